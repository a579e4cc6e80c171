//! Renditions that share their reference's work keep the bits of runs of their own.

use std::sync::Arc;

use vmaf_twin::meter::{
    Crop, Input, InputInfo, Outcome, Pairing, Preparation, Settings, Survey, Timing,
};
use vmaf_twin::{Backend, BackendChoice, Chroma, Frame, Layout, Meter, Ratio};
use vmaf_twin_testkit::libtest_mimic::Trial;
use vmaf_twin_testkit::{Clip, Content, clip, device_trial};

use crate::rig::{bits, frames_of, run, run_one};

pub fn trials() -> impl Iterator<Item = Trial> {
    let tests = [
        (
            "whatever_frames_each_lacks",
            whatever_frames_each_lacks as fn(_),
        ),
        ("in_any_number", in_any_number),
    ];
    Backend::ALL.iter().flat_map(move |&backend| {
        tests.map(|(name, test)| {
            device_trial(format!("sharing::{name}::{backend}"), backend, move || {
                test(backend);
                Ok(())
            })
        })
    })
}

fn values(outcomes: &[Outcome<u64>]) -> Vec<String> {
    let pairs = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Scored(pair) => Some(bits((&pair.scores, pair.receipt.frame_import))),
        _ => None,
    });
    pairs.collect()
}

fn settings_for(backend: Backend) -> Settings {
    let mut settings = Settings::default();
    settings.request.backend = BackendChoice::Named(backend);
    settings
        .request
        .models
        .push("version=vmaf_v0.6.1neg:name=neg".parse().unwrap());
    settings.request.features =
        Vec::from_iter(["psnr", "float_motion"].map(|name| name.parse().unwrap()));
    settings
}

/// The renditions lack different frames, so that their groups form, change and break up.
fn whatever_frames_each_lacks(backend: Backend) {
    // Wider than a tile of the CPU's.
    let (reference, distorted) = frames_of(Clip {
        frames: 20,
        ..clip((660, 40), Chroma::Yuv420, 8, Content::Natural)
    });
    let with_a_drop = [&distorted[..9], &distorted[10..]].concat();
    let renditions = [
        &distorted[..],
        &with_a_drop,
        &reference[3..],
        &distorted[..14],
        &reference,
    ];
    let timed = |frames: &[Frame]| {
        let timings = (0..).map(|number| Timing::at_rate(number, Ratio::new(25, 1).unwrap()));
        Vec::from_iter(frames.iter().cloned().zip(timings)).into_iter()
    };
    let mut cropped = Preparation::default();
    cropped.scale = Some((330, 36));
    cropped.crop = Crop::None;
    for (threads, cpumask, subsample, preparation) in [
        (1, 0, 1, None),
        (2, 16, 3, Some(cropped)),
        (6, u64::MAX, 1, None),
    ] {
        let mut settings = settings_for(backend);
        (
            settings.request.threads,
            settings.request.cpumask,
            settings.request.subsample,
        ) = (threads, cpumask, subsample);
        (settings.pairing, settings.may_hold_many_frames) = (Pairing::Survey, threads > 2);
        let survey = |own: &&[Frame]| {
            Survey::of_whole_videos(&Preparation::default(), |side| {
                timed([&reference[..], own][side as usize])
            })
            .unwrap()
        };
        (settings.surveys, settings.preparation) =
            (renditions.iter().map(survey).collect(), preparation);
        let together = run(settings.clone(), Some(&reference), &renditions).unwrap();
        for (position, own) in renditions.iter().enumerate() {
            let mut alone = settings.clone();
            (alone.surveys, alone.may_hold_many_frames) = (vec![survey(own)], false);
            let expected = values(&run_one(alone, &reference, own));
            assert_eq!(expected.len(), own.len());
            assert_eq!(
                values(&together[position]),
                expected,
                "{position} with {threads} threads"
            );
        }
    }
}

/// More renditions than a group has room for. Dropping the meter gives the frames back.
fn in_any_number(backend: Backend) {
    let pictures = Clip {
        frames: 4,
        ..clip((48, 40), Chroma::Yuv420, 10, Content::Natural)
    };
    let (reference, distorted) = frames_of(pictures);
    let renditions = [&distorted[..], &reference].repeat(5);
    let together = run(settings_for(backend), Some(&reference), &renditions).unwrap();
    for (own, outcomes) in renditions.iter().zip(&together) {
        assert_eq!(
            values(outcomes),
            values(&run_one(settings_for(backend), &reference, own))
        );
    }

    let format = reference[0].format();
    let bytes: Arc<[u8]> = vec![0; format.packed_size(Layout::Planar)].into();
    let inputs = vec![InputInfo::default(); 3];
    let mut meter = Meter::new(settings_for(backend), Some(InputInfo::default()), inputs).unwrap();
    for input in [Input::Reference, Input::Distorted(0), Input::Distorted(1)].repeat(3) {
        let frame = Frame::packed(format, Layout::Planar, bytes.clone()).unwrap();
        meter.push(input, frame, Timing::default(), ()).unwrap();
    }
    drop(meter);
    assert_eq!(Arc::strong_count(&bytes), 1);
}
