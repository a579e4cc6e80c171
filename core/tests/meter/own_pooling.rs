//! Metrics whose result is not the mean of their frames, and those that depend on a frame's place.

use vmaf_twin::meter::{Gate, Outcome};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};

use crate::rig::{features_only, results, run_one, small};

pub fn trials() -> [Trial; 3] {
    [
        Trial::test("own_pooling::gates_use_it", gates_use_it),
        Trial::test(
            "own_pooling::is_of_the_scored_frames",
            is_of_the_scored_frames,
        ),
        Trial::test(
            "own_pooling::only_repeats_are_frozen",
            only_repeats_are_frozen,
        ),
    ]
}

fn series(outcomes: &[Outcome<u64>], key: &str) -> Vec<f64> {
    let value = |outcome: &Outcome<u64>| match outcome {
        Outcome::Scored(pair) => pair.scores.get(key),
        _ => None,
    };
    outcomes.iter().filter_map(value).collect()
}

/// One identical pair makes the mean infinite, which would pass any gate.
fn gates_use_it() -> Result<(), Failed> {
    let (reference, mut distorted) = small(5);
    distorted[2] = reference[2].clone();
    let mut settings = features_only(&["xpsnr"]);
    settings.gates = vec![
        Gate::at_least("xpsnr_y=90")?,
        Gate::at_least("xpsnr_y.mean=90")?,
    ];
    let outcomes = run_one(settings, &reference, &distorted);
    let results = results(&outcomes);
    let [own, mean] = [&results.gates[0], &results.gates[1]];
    assert_eq!((&*own.rule, own.passed), ("xpsnr_y >= 90", false));
    assert_eq!(own.value, Some(results.own_pooling("xpsnr_y").unwrap()));
    assert_eq!((&*mean.rule, mean.passed), ("xpsnr_y.mean >= 90", true));
    Ok(())
}

fn is_of_the_scored_frames() -> Result<(), Failed> {
    let (reference, distorted) = small(7);
    let mut settings = features_only(&["xpsnr=frame_rate=60", "siti"]);
    let all = run_one(settings.clone(), &reference, &distorted);
    settings.request.subsample = 2;
    let some = run_one(settings, &reference, &distorted);
    let [xpsnr, ti] = ["xpsnr_y", "ti"].map(|key| {
        let expected = Vec::from_iter(series(&all, key).into_iter().step_by(2));
        assert_eq!(series(&some, key), expected, "{key}");
        expected
    });
    let roots = xpsnr.iter().map(|decibels| 10_f64.powf(-decibels / 20.0));
    for (key, expected) in [
        ("xpsnr_y", -20.0 * (roots.sum::<f64>() / 4.0).log10()),
        ("ti", ti[1..].iter().sum::<f64>() / 3.0),
    ] {
        let found = results(&some).own_pooling(key).unwrap();
        assert!(
            (found - expected).abs() < 1e-9,
            "{key}: {found}, not {expected}"
        );
    }
    Ok(())
}

fn only_repeats_are_frozen() -> Result<(), Failed> {
    let (reference, distorted) = small(6);
    let stalled = [0, 0, 2, 2, 2, 5].map(|index| distorted[index].clone());
    let mut settings = features_only(&["artifacts"]);
    for (subsample, frozen) in [(1, &[0., 1., 0., 1., 1., 0.][..]), (3, &[0., 1.])] {
        settings.request.subsample = subsample;
        let outcomes = run_one(settings.clone(), &reference, &stalled);
        assert_eq!(series(&outcomes, "freeze"), frozen);
    }
    Ok(())
}
