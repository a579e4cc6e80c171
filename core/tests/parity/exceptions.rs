//! Where the gate treats an extractor unlike the others.

use vmaf_twin::{Chroma, OptionInfo};
use vmaf_twin_testkit::{Bound, Content, Scores, clip};

use crate::case::Case;
use crate::path::{Path, SCALAR};
use crate::suites::Suite;
use crate::{butteraugli, cambi, cvvdp, float, psnr_hvs, speed, ssimulacra2, v1};

/// The frames of the 2160p case. The costliest, whose frames do not depend on each other, get one.
pub fn frames_at_2160p(subject: &str) -> usize {
    match subject {
        "float_vif" | "float_ms_ssim" | "float_models" | "ssimulacra2" | "butteraugli" => 1,
        _ => 3,
    }
}

/// One of the common cases, changed to suit an extractor.
pub fn fitted(extractor: &str, case: Case) -> Case {
    match extractor {
        "cambi" => cambi::fitted(case),
        "cvvdp" => cvvdp::fitted(case),
        "speed_chroma" | "speed_temporal" => speed::fitted(extractor, case),
        "ssimulacra2" => ssimulacra2::fitted(case),
        _ => case,
    }
}

/// Cases for what one example of each option does not reach.
pub fn more_cases(extractor: &str) -> Vec<Case> {
    match extractor {
        "speed_chroma" | "speed_temporal" => speed::more_cases(extractor),
        "ssimulacra2" => ssimulacra2::more_cases(),
        "xpsnr" => crate::xpsnr::more_cases(),
        "butteraugli" => butteraugli::more_cases(),
        _ => Vec::new(),
    }
}

/// Whether a twin refuses large pictures for want of memory, on a device whose buffers are the smallest
/// that Vulkan allows. Any other device must score them.
pub fn may_refuse(suite: &Suite, path: &Path, message: &str) -> bool {
    let is_lavapipe = || {
        let small = Case::new(clip((8, 8), Chroma::Yuv420, 8, Content::Natural)).feature("psnr");
        small
            .run(path)
            .is_ok_and(|(_, receipt)| receipt.device.contains("llvmpipe"))
    };
    suite.subject() == "cvvdp"
        && ["1080p", "2160p"].contains(&suite.group)
        && message.contains("cannot run")
        && is_lavapipe()
}

/// Whether libvmaf takes an option into its keys and never applies it.
pub fn only_renames(extractor: &str, option: &OptionInfo) -> bool {
    (extractor, option.name) == ("speed_temporal", "speed_max_val")
}

/// As [`Bound::exceptional`], with the models' keys.
pub fn bound(subject: &str, case: &Case, key: &str) -> Option<Bound> {
    match subject {
        "v1_models" => Some(v1::bound(key)),
        _ => float::bound(case, key).or(Bound::exceptional(subject, key)),
    }
}

/// As [`bound`], with those that hold against the oracle only.
pub fn oracle_bound(subject: &str, case: &Case, key: &str) -> Option<Bound> {
    match subject {
        "speed_chroma" => Some(speed::oracle_bound(case)),
        "ssimulacra2" => ssimulacra2::bound(case),
        "float_vif" => Bound::exceptional(subject, key).and(Some(float::VIF_SUM_BOUND)),
        "float_adm" => Bound::exceptional(subject, key).and(Some(float::ADM_SUM_BOUND)),
        _ => bound(subject, case, key),
    }
}

/// The name of what an extractor on the CPU is held against, and its scores if it can give any.
pub fn oracle(extractor: &str, case: &Case) -> (&'static str, Option<Result<Scores, String>>) {
    match extractor {
        "motion_v2" => ("motion", Some(motion_under_v2_keys(case))),
        "butteraugli" => ("the crate", butteraugli::oracle(case)),
        "cambi" => ("libvmaf", cambi::oracle(case)),
        "psnr_hvs" => psnr_hvs::oracle(case),
        "ssim" => ssim_without_overflow(case),
        // Their oracles have cases of their own, in recorded.rs.
        "cvvdp" | "delta_e_itp" | "pu21" | "brisque" | "niqe" => ("nothing", None),
        "xpsnr" | "siti" | "artifacts" => ("nothing", None),
        "ssimulacra2" => ("the crate", ssimulacra2::oracle(case)),
        _ => ("libvmaf", case.oracle()),
    }
}

/// libvmaf's 32-bit products overflow above 12 bits a sample.
fn ssim_without_overflow(case: &Case) -> (&'static str, Option<Result<Scores, String>>) {
    if case.clip.format.depth() <= 12 {
        return ("libvmaf", Some(case.libvmaf()));
    }
    let features = vec!["wide_ssim".to_owned()];
    let wide = Case {
        features,
        ..case.clone()
    };
    ("libvmaf64", Some(wide.libvmaf()))
}

/// libvmaf has folded motion_v2 into motion.
fn motion_under_v2_keys(case: &Case) -> Result<Scores, String> {
    let mut case = case.clone();
    case.features[0] = case.features[0].replacen("motion_v2", "motion", 1);
    let (mut scores, _) = case.run(&SCALAR)?;
    let in_frames = scores.frames.iter_mut().flat_map(|frame| &mut frame.1);
    let in_pools = scores.pooled.iter_mut().map(|(key, _)| key);
    for key in in_frames.map(|(key, _)| key).chain(in_pools) {
        *key = key
            .replace("motion_sad", "motion_v2_sad")
            .replace("integer_motion2", "VMAF_integer_feature_motion2_v2_score")
            .replace("integer_motion3", "VMAF_integer_feature_motion3_v2_score");
    }
    Ok(scores)
}
