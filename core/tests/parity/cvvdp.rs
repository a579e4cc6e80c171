//! ColorVideoVDP against its authors' package: colours, displays, frame rates, still pictures and maps.

use vmaf_twin::Chroma::{Yuv420, Yuv444};
use vmaf_twin::{Format, OptionKind, Scorer, extractors};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Clip, Content, Picture, clip};

use crate::case::Case;
use crate::compare::note_difference;
use crate::path::{PATHS, Path, SCALAR};
use crate::recorded::{self, HLG, PQ, Sample, Source};

/// In JOD. A cell has the mean of the distortion, and the oracle's that of its cost. The bands are
/// also enlarged more simply.
const MAP_BOUND: f32 = 0.1;

/// Flashes score on both sides of -1, where the harmonic mean has a pole that magnifies any rounding.
/// The recorded samples have them in motion.
pub fn fitted(mut case: Case) -> Case {
    if case.clip.content == Content::Flashes {
        case.clip.frames = 1;
    }
    case
}

fn seeded(size: (u32, u32), content: Content, frames: usize, tags: &'static str) -> Sample {
    let chroma = if (size.0 | size.1).is_multiple_of(2) {
        Yuv420
    } else {
        Yuv444
    };
    let depth = if tags.is_empty() { 8 } else { 10 };
    Sample::new(
        Source::Seeded(Clip {
            frames,
            ..clip(size, chroma, depth, content)
        }),
        tags,
    )
}

fn samples() -> Vec<Sample> {
    let natural = |size, frames, tags| seeded(size, Content::Natural, frames, tags);
    // The package knows no other matrices and primaries.
    let mut samples = Vec::from_iter(
        [1, 20]
            .into_iter()
            .flat_map(|frames| Sample::of_every_colour((132, 78), frames)),
    );
    samples.retain(|sample| ["", PQ, HLG].contains(&sample.tags));
    for tags in ["", PQ] {
        samples.extend(Content::ALL.map(|content| seeded((66, 50), content, 4, tags)));
    }
    let akiyo = Source::Real("akiyo", Format::new(352, 288, Yuv420, 8).unwrap(), 1);
    samples.extend([
        Sample::new(akiyo, ""),
        natural((66, 50), 3, "full bt709 bt709 bt709"),
    ]);
    // Odd and even sides, levels too small to blur, several tiles, and every band.
    let sizes = [
        (4, 4),
        (7, 6),
        (131, 77),
        (130, 77),
        (131, 78),
        (963, 13),
        (9, 200),
        (960, 540),
    ];
    samples.extend(sizes.map(|size| natural(size, 2, "")));
    let rates = [(1, 1), (24000, 1001), (30, 1), (60000, 1001), (120, 1)];
    samples.extend(rates.map(|rate| Sample {
        rate,
        ..natural((66, 50), 36, "")
    }));
    samples.push(Sample {
        options: "frame_rate=50",
        ..natural((66, 50), 20, "")
    });

    let cvvdp = extractors()
        .find(|extractor| extractor.name == "cvvdp")
        .unwrap();
    let OptionKind::Choice { words, .. } = cvvdp.options[0].kind else {
        panic!("the first option is not the display");
    };
    for display in &words[1..] {
        let signals = if display.contains("hdr") {
            &[PQ, HLG][..]
        } else {
            &[""]
        };
        let options = &*format!("display={display}").leak();
        samples.extend(signals.iter().map(|tags| Sample {
            options,
            ..natural((132, 78), 2, tags)
        }));
    }
    samples
}

pub fn trials() -> Vec<Trial> {
    let mut trials = recorded::trials("cvvdp", samples());
    trials.extend(
        PATHS
            .iter()
            .map(|path| path.trial("cvvdp::recorded_map", move || map_is_the_oracles(path))),
    );
    trials
}

fn last_map(sample: &Sample, path: &Path) -> Result<Vec<f32>, Failed> {
    let (mut request, pairs) = (path.request(), sample.pairs()?);
    (request.models, request.features, request.maps) = (Vec::new(), vec!["cvvdp".parse()?], true);
    let mut scorer = Scorer::new(&request, pairs[0].0.format())?;
    let frame = |picture: &Picture| picture.frame().with_description(sample.description());
    for (reference, distorted) in &pairs {
        scorer.push(frame(reference), frame(distorted))?;
    }
    scorer.finish()?;
    path.check_receipt(&request, scorer.receipt())?;
    let last = std::iter::from_fn(|| scorer.pull().unwrap())
        .last()
        .unwrap();
    Ok(last.maps()[0].values.clone())
}

fn map_is_the_oracles(path: &Path) -> Result<(), Failed> {
    let sample = Sample {
        options: "maps=true",
        ..seeded((132, 78), Content::Natural, 6, "")
    };
    let found = last_map(&sample, path)?;
    let oracle = Vec::from_iter(
        recorded::values("cvvdp", &sample)?["map"]
            .iter()
            .map(|&value| value as f32),
    );
    for (against, expected, bound) in [
        ("recorded", oracle, MAP_BOUND),
        (SCALAR.name, last_map(&sample, &SCALAR)?, 1e-3),
    ] {
        assert_eq!(found.len(), expected.len());
        let largest = found
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs())
            .max_by(f32::total_cmp)
            .unwrap();
        note_difference(["cvvdp's map", path.name, against], largest.into());
        assert!(largest <= bound, "{found:?} is not {expected:?}");
    }
    Ok(())
}
