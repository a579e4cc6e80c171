//! An extractor that keeps state from pair to pair, which cvvdp does, gives the bits of a plain run.

use vmaf_twin::meter::{Input, InputInfo, Outcome, Settings, Timing};
use vmaf_twin::{Backend, BackendChoice, Description, Frame, Meter, Ratio};
use vmaf_twin_testkit::device_trial;
use vmaf_twin_testkit::libtest_mimic::Trial;

use crate::rig::{features_only, run, run_one, small};

pub fn trials() -> impl Iterator<Item = Trial> {
    let tests = [
        ("in_a_range", in_a_range as fn(_)),
        ("subsampled", subsampled),
        ("in_renditions", in_renditions),
        ("after_an_interruption", after_an_interruption),
    ];
    Backend::ALL.iter().flat_map(move |&backend| {
        tests.map(|(name, test)| {
            device_trial(format!("state::{name}::{backend}"), backend, move || {
                let mut settings = features_only(&["cvvdp"]);
                settings.request.backend = BackendChoice::Named(backend);
                (settings.request.fallback, settings.request.threads) = (false, 3);
                test(settings);
                Ok(())
            })
        })
    })
}

/// At this rate the history is longer than at the one that is assumed until a frame has come.
fn clips() -> [Vec<Frame>; 2] {
    let mut description = Description::default();
    description.rate = Ratio::new(60, 1);
    let described = |frame: Frame| frame.with_description(description);
    <[_; 2]>::from(small(40)).map(|frames| frames.into_iter().map(described).collect())
}

fn values<T>(outcomes: &[Outcome<T>]) -> Vec<f64> {
    let values = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Scored(pair) => pair.scores.get("cvvdp"),
        _ => None,
    });
    values.collect()
}

fn in_a_range(mut settings: Settings) {
    let [reference, distorted] = clips();
    let whole = values(&run_one(settings.clone(), &reference, &distorted));
    // The first is no still picture, although it has one frame.
    for range in [0..1, 5..9, 27..40] {
        settings.range = Some(range.start as u64..range.end as u64);
        assert_eq!(
            values(&run_one(settings.clone(), &reference, &distorted)),
            whole[range]
        );
    }
}

fn subsampled(mut settings: Settings) {
    let [reference, distorted] = clips();
    let whole = values(&run_one(settings.clone(), &reference, &distorted));
    settings.request.subsample = 7;
    let some = values(&run_one(settings, &reference, &distorted));
    assert_eq!(some.len(), 6);
    assert_eq!(some, Vec::from_iter(whole.into_iter().step_by(7)));
}

fn in_renditions(settings: Settings) {
    let [reference, distorted] = clips();
    let renditions = [&distorted[..], &reference[1..], &reference[..]];
    let together = run(settings.clone(), Some(&reference), &renditions).unwrap();
    assert_eq!(values(&together[2]), [10.0; 40]);
    for (outcomes, distorted) in together.iter().zip(renditions) {
        assert_eq!(
            values(outcomes),
            values(&run_one(settings.clone(), &reference, distorted))
        );
    }
}

fn after_an_interruption(settings: Settings) {
    let [reference, distorted] = clips();
    let info = InputInfo::default;
    let mut meter = Meter::new(settings.clone(), Some(info()), vec![info()]).unwrap();
    let (mut outcomes, mut expected) = (Vec::new(), Vec::new());
    for part in [0..21, 21..40] {
        for number in part.clone() {
            for (input, frames) in [
                (Input::Reference, &reference),
                (Input::Distorted(0), &distorted),
            ] {
                meter
                    .push(input, frames[number].clone(), Timing::default(), ())
                    .unwrap();
            }
        }
        meter.end(Input::Reference).unwrap();
        outcomes.extend(std::iter::from_fn(|| Some(meter.poll().unwrap()?.1)));
        expected.extend(values(&run_one(
            settings.clone(),
            &reference[part.clone()],
            &distorted[part],
        )));
    }
    assert_eq!(expected.len(), 40);
    assert_eq!(values(&outcomes), expected);
}
