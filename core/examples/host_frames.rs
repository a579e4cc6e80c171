//! Scores two raw 8-bit 4:2:0 videos from system memory, and writes a JSON report.
//!
//!     cargo run --release --example host_frames -- ref.yuv dis.yuv 320 240 out.json

use std::env;
use std::error::Error;
use std::fs::File;
use std::io::Read;

use vmaf_twin::{Chroma, Format, Frame, Layout, Precision, Report, ReportFormat, Request, Scorer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let [_, reference, distorted, width, height, output] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: host_frames REFERENCE DISTORTED WIDTH HEIGHT REPORT".into());
    };
    let format = Format::new(width.parse()?, height.parse()?, Chroma::Yuv420, 8)?;
    let (reference, distorted) = (File::open(reference)?, File::open(distorted)?);

    let mut request = Request::default();
    request.features.push("psnr".parse()?);
    let mut scorer = Scorer::new(&request, format)?;
    let mut report = Report::create(output.as_ref(), ReportFormat::Json, Precision::Legacy)?;

    let mut has_ended = false;
    while !has_ended {
        match read(&reference, format)?.zip(read(&distorted, format)?) {
            Some((reference, distorted)) => scorer.push(reference, distorted)?,
            None => {
                scorer.finish()?;
                has_ended = true;
            }
        }
        while let Some(scores) = scorer.pull()? {
            report.add(&scores)?;
        }
    }

    let summary = scorer.summary();
    let vmaf = summary.get("vmaf").ok_or("there are no frames")?;
    println!("{:.6} on {}", vmaf.mean, summary.receipt.device);
    Ok(report.finish(&summary)?)
}

/// `None` at the end. A frame that is cut short is an error.
fn read(file: &File, format: Format) -> Result<Option<Frame>> {
    let mut bytes = Vec::new();
    let size = format.packed_size(Layout::Planar);
    Ok(match file.take(size as u64).read_to_end(&mut bytes)? {
        0 => None,
        _ => Some(Frame::packed(format, Layout::Planar, bytes)?),
    })
}
