//! The text lines of a YUV4MPEG2 stream: one at the start, and one before each frame.
//!
//! It uses nothing else of this crate, so that tests and fuzzers can include the file.

use std::io::{self, BufRead, ErrorKind, Read};

use vmaf_twin::{Chroma, ChromaSiting, ColorRange, Description, FieldOrder, Format, Ratio};

pub const SIGNATURE: &[u8] = b"YUV4MPEG2";
const MAX_LINE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub format: Format,
    pub description: Description,
}

pub fn read_header(reader: &mut impl BufRead) -> Result<Header, String> {
    let line = read_line(reader).map_err(|error| format!("its Y4M header {error}"))?;
    let line = String::from_utf8_lossy(&line);
    let tag = |name| {
        line.split_ascii_whitespace()
            .rev()
            .find_map(|tag| tag.strip_prefix(name))
    };
    let size = |name, what| {
        let text = tag(name).ok_or_else(|| format!("its Y4M header gives no {what}"))?;
        text.parse()
            .map_err(|_| format!("its Y4M header gives the {what} as '{}'", shown(text)))
    };
    let colour = tag("C").or(tag("XYSCSS=")).unwrap_or("420");
    let (chroma, depth) = colour_space(&colour.to_ascii_lowercase()).ok_or_else(|| {
        format!(
            "its Y4M colour space '{}' is not mono, 420, 422 or 444 at 8 to 16 bits",
            shown(colour)
        )
    })?;
    let (width, height) = (size("W", "width")?, size("H", "height")?);
    let format = Format::new(width, height, chroma, depth).map_err(|error| error.to_string())?;

    // No score depends on these, so a tag that makes no sense is merely unknown.
    let ratio = |name| tag(name)?.parse::<Ratio>().ok();
    let mut description = Description::default();
    description.rate = ratio("F").filter(|rate| (0.001..=10_000.0).contains(&rate.value()));
    description.pixel_aspect = ratio("A");
    description.field_order = match tag("I") {
        Some("p") => Some(FieldOrder::Progressive),
        Some("t") => Some(FieldOrder::TopFirst),
        Some("b") => Some(FieldOrder::BottomFirst),
        _ => None,
    };
    description.color.range = match tag("XCOLORRANGE=").map(str::to_ascii_uppercase).as_deref() {
        Some("FULL") => Some(ColorRange::Full),
        Some("LIMITED") => Some(ColorRange::Limited),
        _ => None,
    };
    description.color.chroma_siting = match colour.to_ascii_lowercase().as_str() {
        "420jpeg" => Some(ChromaSiting::Center),
        "420mpeg2" => Some(ChromaSiting::Left),
        "420paldv" => Some(ChromaSiting::TopLeft),
        _ => None,
    };
    Ok(Header {
        format,
        description,
    })
}

/// A file's text, made fit for a terminal.
fn shown(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}

fn colour_space(name: &str) -> Option<(Chroma, u32)> {
    let families = [
        ("mono", Chroma::Yuv400),
        ("420", Chroma::Yuv420),
        ("422", Chroma::Yuv422),
        ("444", Chroma::Yuv444),
    ];
    let (rest, chroma) = (families.into_iter())
        .find_map(|(prefix, chroma)| Some((name.strip_prefix(prefix)?, chroma)))?;
    let depth = match rest {
        "" | "jpeg" | "mpeg2" | "paldv" => 8,
        _ => rest.strip_prefix('p').unwrap_or(rest).parse().ok()?,
    };
    Some((chroma, depth))
}

/// Reads `FRAME` and its parameters, none of which changes how the samples are stored.
pub fn skip_frame_line(reader: &mut impl BufRead) -> io::Result<()> {
    let mut marker = [0; 5];
    reader.read_exact(&mut marker)?;
    if &marker != b"FRAME" {
        let cause = "does not start with FRAME: the file is damaged, or its header is wrong";
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    read_line(reader).map(drop)
}

fn read_line(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match reader.take(MAX_LINE as u64).read_until(b'\n', &mut line)? {
        _ if line.ends_with(b"\n") => Ok(line),
        MAX_LINE => {
            let cause = format!("has more than {MAX_LINE} bytes of tags");
            Err(io::Error::new(ErrorKind::InvalidData, cause))
        }
        _ => Err(io::Error::new(ErrorKind::UnexpectedEof, "is cut short")),
    }
}
