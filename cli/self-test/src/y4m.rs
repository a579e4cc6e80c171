//! Y4M files, with the tags that FFmpeg writes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use vmaf_twin::{Chroma, Format, Layout};

use crate::Picture;

/// The first line of a 30 fps file, with its line feed.
pub fn y4m_header(format: Format) -> String {
    let colour = match (format.chroma(), format.depth()) {
        (Chroma::Yuv400, 8) => "mono".into(),
        (Chroma::Yuv400, depth) => format!("mono{depth}"),
        (Chroma::Yuv420, 8) => "420jpeg".into(),
        (Chroma::Yuv420, depth) => format!("420p{depth}"),
        (Chroma::Yuv422, 8) => "422".into(),
        (Chroma::Yuv422, depth) => format!("422p{depth}"),
        (_, 8) => "444".into(),
        (_, depth) => format!("444p{depth}"),
    };
    let (width, height) = (format.width(), format.height());
    format!("YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C{colour}\n")
}

pub fn write_y4m(path: &Path, format: Format, pictures: &[Picture]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(y4m_header(format).as_bytes())?;
    for picture in pictures {
        file.write_all(b"FRAME\n")?;
        file.write_all(&picture.bytes(Layout::Planar))?;
    }
    Ok(())
}
