//! Scores raw 8-bit 4:2:0 renditions against one reference, whatever their delay, and writes a report.
//!
//!     cargo run --release --example renditions -- 320 240 out.json ref.yuv low.yuv high.yuv

use std::{env, error::Error, fs::File, io::Read};

use vmaf_twin::meter::{Input, InputInfo, Outcome, Output, Pairing, Settings, Timing};
use vmaf_twin::{Chroma, Format, Frame, Layout, Meter, ReportFormat};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, width, height, report, reference, renditions @ ..] = &Vec::from_iter(env::args())[..]
    else {
        return Err("usage: renditions WIDTH HEIGHT REPORT REFERENCE DISTORTED...".into());
    };
    let format = Format::new(width.parse()?, height.parse()?, Chroma::Yuv420, 8)?;
    let size = format.packed_size(Layout::Planar) as u64;
    let source = File::open(reference)?;
    let files: Vec<_> = renditions
        .iter()
        .map(File::open)
        .collect::<Result<_, _>>()?;

    let mut settings = Settings::default();
    settings.pairing = Pairing::Content;
    settings.outputs = vec![Output::new(report, ReportFormat::Json)];
    let distorted = renditions.iter().map(InputInfo::named).collect();
    let mut meter = Meter::new(settings, Some(InputInfo::named(reference)), distorted)?;

    while let Some(input) = meter.wants() {
        let file = match input {
            Input::Distorted(position) => &files[position],
            _ => &source,
        };
        let mut bytes = Vec::new();
        if file.take(size).read_to_end(&mut bytes)? == 0 {
            meter.end(input)?;
        } else {
            let frame = Frame::packed(format, Layout::Planar, bytes)?;
            meter.push(input, frame, Timing::default(), ())?;
        }
        print_outcomes(&mut meter, renditions)?;
    }
    meter.finish()?;
    Ok(print_outcomes(&mut meter, renditions)?)
}

fn print_outcomes(meter: &mut Meter, names: &[String]) -> vmaf_twin::Result<()> {
    while let Some((position, outcome)) = meter.poll()? {
        let name = &names[position];
        match outcome {
            Outcome::Warning(warning) => eprintln!("{name}: {warning}"),
            Outcome::Concluded(all) => println!("{name}: {:?}", all.score().map(|s| s.mean)),
            _ => {}
        }
    }
    Ok(())
}
