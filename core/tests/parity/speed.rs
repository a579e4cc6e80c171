//! What SpEED needs beyond the common cases: larger pictures, its modes, and singular planes.

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Content, clip, grown_for_speed};

use crate::case::Case;
use crate::path::SCALAR;

/// The widest window leaves eigenvalues far below the noise's variance. libvmaf finds them in single
/// precision, to a ten-millionth of the largest, and a plane of four blocks does not average that out.
pub fn widest_bound() -> Bound {
    Bound {
        limit: 5e-4,
        ..Bound::of_speed()
    }
}

pub fn oracle_bound(case: &Case) -> Bound {
    match case.features[0].ends_with("=speed_kernelscale=3.7113") {
        true => widest_bound(),
        false => Bound::of_speed(),
    }
}

pub fn fitted(extractor: &str, case: Case) -> Case {
    let mut clip = grown_for_speed(extractor, case.clip);
    if extractor == "speed_chroma" {
        clip.frames = clip.frames.min(13);
    }
    Case { clip, ..case }
}

/// Every way to scale and to weight, and the smallest pictures.
pub fn more_cases(extractor: &str) -> Vec<Case> {
    let case = |size, options: &str| {
        Case::new(clip(size, Yuv420, 8, Content::Natural))
            .feature(&format!("{extractor}={options}"))
    };
    let methods = ["nearest", "bilinear", "bicubic", "lanczos4"];
    let scaled = |factor| {
        methods.map(|method| format!("speed_prescale={factor}:speed_prescale_method={method}"))
    };
    let mut cases = Vec::from(scaled(0.77).map(|options| case((449, 437), &options)));
    if extractor == "speed_chroma" {
        // libvmaf's speed_temporal writes outside its buffers when it enlarges.
        cases.extend(scaled(2.2).map(|options| case((201, 153), &options)));
        cases
            .extend((1..=6).map(|mode| case((449, 437), &format!("speed_weight_var_mode={mode}"))));
        cases.push(case((160, 161), "speed_kernelscale=3.7113"));
    } else {
        cases.push(case((81, 80), "speed_kernelscale=3.7113"));
    }
    let both =
        case((449, 437), "speed_sigma_nn=1").feature(&format!("{extractor}=speed_kernelscale=2"));
    cases.push(both);
    cases
}

pub fn trials() -> [Trial; 1] {
    [Trial::test("speed_chroma::refusals", refusals)]
}

fn refusals() -> Result<(), Failed> {
    for (size, feature, expected) in [
        ((160, 90), "speed_chroma", "needs at least 160x160"),
        (
            (640, 360),
            "speed_chroma=ps=0.4",
            "at least 398x398 with these options",
        ),
        ((640, 79), "speed_temporal", "needs at least 80x80"),
        ((640, 360), "speed_temporal=ks=1.2", "cannot be 1.2"),
    ] {
        let case = Case::new(clip(size, Yuv420, 8, Content::Flat)).feature(feature);
        let message = case.run(&SCALAR).err().unwrap_or_default();
        assert!(message.contains(expected), "{case}: '{message}'");
    }
    Ok(())
}
