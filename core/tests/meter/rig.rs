//! Runs a meter over frames in memory.

use std::path::Path;

use vmaf_twin::meter::{Input, InputInfo, Outcome, Output, Results, Settings, Timing};
use vmaf_twin::{Chroma, Frame, Meter, Precision, Ratio, ReportFormat, Result, StoredReport};
use vmaf_twin_testkit::{Clip, Content, clip};

/// A reference and its distorted version.
pub fn frames_of(clip: Clip) -> (Vec<Frame>, Vec<Frame>) {
    clip.pairs()
        .map(|(reference, distorted)| (reference.frame(), distorted.frame()))
        .unzip()
}

pub fn small(frames: usize) -> (Vec<Frame>, Vec<Frame>) {
    frames_of(Clip {
        frames,
        ..clip((96, 72), Chroma::Yuv420, 8, Content::Natural)
    })
}

pub fn features_only(features: &[&str]) -> Settings {
    let mut settings = Settings::default();
    settings.request.models.clear();
    settings.request.features = features
        .iter()
        .map(|feature| feature.parse().unwrap())
        .collect();
    settings
}

pub fn with_output(mut settings: Settings, path: &Path, format: ReportFormat) -> Settings {
    let mut output = Output::new(path, format);
    output.precision = Precision::Max;
    settings.outputs.push(output);
    settings
}

pub fn read_one(path: &Path) -> StoredReport {
    let [report] = StoredReport::read(path).unwrap().try_into().unwrap();
    report
}

/// Each distorted input's outcomes. A frame's tag is its number.
pub fn run(
    settings: Settings,
    reference: Option<&[Frame]>,
    distorted: &[&[Frame]],
) -> Result<Vec<Vec<Outcome<u64>>>> {
    let infos = (0..distorted.len()).map(|position| InputInfo::named(format!("encode {position}")));
    let mut meter = Meter::new(
        settings,
        reference.map(|_| InputInfo::named("source")),
        infos.collect(),
    )?;
    let mut numbers = vec![meter.frames_needed().start; 1 + distorted.len()];
    let mut outcomes = Vec::from_iter(distorted.iter().map(|_| Vec::new()));
    let mut poll = |meter: &mut Meter<u64>| {
        while let Some((position, outcome)) = meter.poll()? {
            outcomes[position].push(outcome);
        }
        Ok(())
    };
    while let Some(input) = meter.wants() {
        let (frames, number) = match input {
            Input::Distorted(position) => (distorted[position], &mut numbers[1 + position]),
            _ => (reference.unwrap(), &mut numbers[0]),
        };
        match frames.get(*number as usize) {
            Some(frame) => meter.push(
                input,
                frame.clone(),
                Timing::at_rate(*number, Ratio::new(25, 1).unwrap()),
                *number,
            )?,
            None => meter.end(input)?,
        }
        *number += 1;
        poll(&mut meter)?;
    }
    meter.finish()?;
    poll(&mut meter)?;
    Ok(outcomes)
}

/// The outcomes of one distorted input.
pub fn run_one(settings: Settings, reference: &[Frame], distorted: &[Frame]) -> Vec<Outcome<u64>> {
    run(settings, Some(reference), &[distorted])
        .unwrap()
        .remove(0)
}

pub fn results(outcomes: &[Outcome<u64>]) -> &Results {
    match outcomes.last() {
        Some(Outcome::Concluded(results)) => results,
        other => panic!("the last outcome is {other:?}"),
    }
}

/// Text that is the same only for the same bits.
pub fn bits(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}
