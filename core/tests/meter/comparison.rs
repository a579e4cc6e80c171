//! The convex hull and the BD-rates.

use vmaf_twin::comparison::{BdRate, Comparison};
use vmaf_twin::meter::Results;

use crate::rig::{features_only, results, run_one, small};

crate::tests![
    bd_rates_are_those_of_the_package_bjontegaard,
    curves_that_give_no_answer_give_a_reason,
    the_hull_leaves_out_what_a_mix_of_others_beats,
    an_encode_that_lacks_frames_is_on_no_hull,
    the_first_named_group_is_the_anchor,
];

/// The bit rates, then the scores.
type Curve = (Vec<f64>, Vec<f64>);

/// Real results of this feature, with these curves' figures in place of their own.
fn ladder(feature: &str, curves: &[(&str, Curve)]) -> Vec<Results> {
    let (reference, distorted) = small(1);
    let real = results(&run_one(features_only(&[feature]), &reference, &distorted)).clone();
    let mut all = Vec::new();
    for (codec, (rates, scores)) in curves {
        for (&rate, &score) in rates.iter().zip(scores) {
            let mut results = real.clone();
            let info = results.distorted.as_mut().unwrap();
            (info.name, info.codec, info.bit_rate) = (
                Some(format!("{codec}-{rate}")),
                Some(codec.to_string()),
                Some(rate as u64),
            );
            results.metrics[0].1.mean = score;
            all.push(results);
        }
    }
    all
}

fn bd_rate(feature: &str, anchor: Curve, test: Curve) -> BdRate {
    Comparison::of(&ladder(feature, &[("a", anchor), ("b", test)]), &[])
        .bd_rates
        .remove(0)
}

fn curve(rates: &[u32], scores: &[u32]) -> Curve {
    [rates, scores]
        .map(|values| values.iter().copied().map(f64::from).collect())
        .into()
}

fn bd_rates_are_those_of_the_package_bjontegaard() {
    let cases: Vec<(Curve, Curve, f64)> =
        serde_json::from_str(include_str!("../../../tests/oracles/recorded/bd_rate.json")).unwrap();
    assert_eq!(cases.len(), 24);
    let mirrored = |(rates, scores): &Curve| {
        (
            rates.clone(),
            scores.iter().map(|score| 200.0 - score).collect(),
        )
    };
    for (anchor, test, expected) in cases {
        for found in [
            bd_rate("delta_e_itp", mirrored(&anchor), mirrored(&test)),
            bd_rate("float_psnr", anchor, test),
        ] {
            assert!(
                (found.percent.unwrap() - expected).abs() < 1e-8,
                "{found:?} for {expected}"
            );
        }
    }
}

fn curves_that_give_no_answer_give_a_reason() {
    let anchor = curve(&[100, 200, 400, 800], &[30, 34, 37, 39]);
    for (test, has_figure, message) in [
        (
            curve(&[100, 200, 400], &[31, 35, 38]),
            false,
            "too few points",
        ),
        (
            curve(&[100, 200, 400, 800], &[31, 35, 35, 38]),
            false,
            "b has 3",
        ),
        (
            curve(&[100, 200, 400, 800], &[39, 41, 42, 43]),
            false,
            "do not overlap",
        ),
        (
            curve(&[100, 200, 400, 800], &[38, 41, 42, 43]),
            true,
            "share only 8%",
        ),
        (
            curve(&[100, 200, 300, 400, 800], &[31, 35, 33, 38, 40]),
            true,
            "4 of the 5",
        ),
    ] {
        let found = bd_rate("float_psnr", anchor.clone(), test);
        assert!(
            found.percent.is_some() == has_figure
                && found.message.as_ref().unwrap().contains(message),
            "{found:?}"
        );
    }
}

fn the_hull_leaves_out_what_a_mix_of_others_beats() {
    let mut all = ladder(
        "float_psnr",
        &[(
            "a",
            curve(&[400, 100, 200, 300, 500, 150], &[40, 30, 36, 37, 39, 60]),
        )],
    );
    all[5].complete = Some(false);
    let comparison = Comparison::of(&all, &[]);
    assert_eq!(comparison.metrics[0].hull, [1, 2, 0]);
    assert!(
        comparison
            .encodes
            .iter()
            .map(|encode| encode.on_hull)
            .eq([true, true, true, false, false, false])
    );
}

fn an_encode_that_lacks_frames_is_on_no_hull() {
    let mut all = ladder(
        "float_psnr",
        &[("a", curve(&[100, 200, 50], &[30, 36, 50]))],
    );
    (all[0].pairs, all[1].pairs, all[2].pairs) = (100, 96, 50);
    let comparison = Comparison::of(&all, &[]);
    assert_eq!(comparison.metrics[0].hull, [0, 1]);
    assert!(
        comparison.warnings[0].ends_with(": a-50 (50)"),
        "{:?}",
        comparison.warnings
    );
}

fn the_first_named_group_is_the_anchor() {
    let all = ladder(
        "float_psnr",
        &[
            ("a", curve(&[100, 200, 400, 800], &[30, 34, 37, 39])),
            ("b", curve(&[50, 100, 200, 400], &[30, 34, 37, 39])),
        ],
    );
    let groups = ["new=b-*", " a- "].map(|text| text.parse().unwrap());
    let found = Comparison::of(&all, &groups).bd_rates.remove(0);
    assert_eq!(
        (&*found.anchor, &*found.group, found.percent.map(f64::round)),
        ("new", "a-", Some(100.0))
    );
}
