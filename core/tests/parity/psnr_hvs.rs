//! What psnr_hvs is held against.

use vmaf_twin::Chroma::{Yuv400, Yuv420};
use vmaf_twin::Format;
use vmaf_twin_testkit::Scores;

use crate::case::Case;

/// libvmaf refuses more than 12 bits, and its single-precision sum drifts on large pictures. There
/// the oracle is its code with 64-bit numbers.
pub fn oracle(case: &Case) -> (&'static str, Option<Result<Scores, String>>) {
    let (mut case, format) = (case.clone(), case.clip.format);
    let (width, height, depth) = (format.width(), format.height(), format.depth());
    let is_grey = format.chroma() == Yuv400;
    let luma_only = is_grey || case.features[0].ends_with("enable_chroma=false");
    if is_grey {
        // libvmaf needs chroma, which leaves the clip's luma as it is.
        case.clip.format = Format::new(width, height, Yuv420, depth).unwrap();
    }
    let (name, feature) = match depth > 12 || height >= 1080 {
        true => ("libvmaf64", "wide_psnr_hvs"),
        false => ("libvmaf", "psnr_hvs"),
    };
    case.features = vec![feature.to_owned()];
    let mut scores = case.libvmaf();
    if luma_only && let Ok(scores) = &mut scores {
        (scores.frames.iter_mut()).for_each(|(_, values)| take_luma_as_total(values));
        take_luma_as_total(&mut scores.pooled);
    }
    (name, Some(scores))
}

fn take_luma_as_total<T: Copy>(values: &mut Vec<(String, T)>) {
    values.retain(|(key, _)| key == "psnr_hvs_y");
    values.push(("psnr_hvs".to_owned(), values[0].1));
}
