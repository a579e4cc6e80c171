//! ssimulacra2's oracle, which is the crate of that name, since libvmaf has no such extractor.

use ::ssimulacra2::{LinearRgb, compute_frame_ssimulacra2};
use vmaf_twin::Chroma;
use vmaf_twin_testkit::{Bound, Content, Picture, Scores, at_least, banded, clip};

use crate::case::{Case, Memo};

/// Smaller pictures lack a scale. The crate then gives weights to the wrong channels.
const ALL_SCALES: u32 = 113;

/// Every case but the smallest pictures grows until the crate can judge it.
pub fn fitted(mut case: Case) -> Case {
    if case.clip.format.width().min(case.clip.format.height()) > 32 {
        case.clip = at_least(ALL_SCALES, case.clip);
        case.clip.frames = case.clip.frames.min(11);
    }
    case
}

/// The matrices that neither the default nor the example reaches, and smooth gradients. On those a
/// blur that rounds worse than the references' scores clearly lower.
pub fn more_cases() -> Vec<Case> {
    let clip = clip((131, 117), Chroma::Yuv420, 10, Content::Natural);
    let case = |matrix| Case::new(clip).feature(&format!("ssimulacra2=yuv_matrix={matrix}"));
    let smooth = Case::new(banded((640, 360), 8, 3)).feature("ssimulacra2");
    vec![case(1), case(2), smooth]
}

/// Where a scale is flat, its SSIM is the blur's rounding error over a small constant, and those
/// errors do not average out.
pub const FLAT_BOUND: Bound = Bound::absolute(0.4);

pub fn bound(case: &Case) -> Option<Bound> {
    use Content::{Checkerboard, Flat, Stripes};
    matches!(case.clip.content, Flat | Stripes | Checkerboard).then_some(FLAT_BOUND)
}

pub fn oracle(case: &Case) -> Option<Result<Scores, String>> {
    static RUNS: Memo<Result<Scores, String>> = Memo::new();
    let format = case.clip.format;
    // light.rs has the other options.
    let is_usual = !case.features[0].contains('=') || case.features[0].contains("yuv_matrix");
    (is_usual && format.width().min(format.height()) >= ALL_SCALES)
        .then(|| RUNS.get(case.to_string(), || scores(case)))
}

fn scores(case: &Case) -> Result<Scores, String> {
    let option = case.features[0].split_once("yuv_matrix=");
    let matrix = option.map_or(0, |(_, value)| value.parse().expect("a number"));
    let (mut scores, mut values) = (Scores::default(), Vec::new());
    for index in (0..case.clip.frames).step_by(case.subsample as usize) {
        let (reference, distorted) = &case.pairs()[index];
        let value = compute_frame_ssimulacra2(linear(reference, matrix), linear(distorted, matrix))
            .map_err(|error| error.to_string())?;
        (scores.frames).push((index as u64, vec![("ssimulacra2".to_owned(), value)]));
        values.push(value);
    }
    scores
        .pooled
        .push(("ssimulacra2".to_owned(), pooled(&values)));
    Ok(scores)
}

pub fn pooled(values: &[f64]) -> [f64; 4] {
    let mean = |term: fn(&f64) -> f64| values.iter().map(term).sum::<f64>() / values.len() as f64;
    [
        values.iter().copied().fold(f64::MAX, f64::min),
        values.iter().copied().fold(f64::MIN, f64::max),
        mean(|value| *value),
        1.0 / mean(|value| 1.0 / (value + 1.0)) - 1.0,
    ]
}

pub fn linear(picture: &Picture, matrix: usize) -> LinearRgb {
    let (is_grey, format) = (
        picture.format().chroma() == Chroma::Yuv400,
        picture.format(),
    );
    let picture = if is_grey { picture } else { &picture.to_444() };
    let (width, height) = (format.width() as usize, format.height() as usize);
    let (kr, kb) = [(0.2126, 0.0722), (0.299, 0.114)][matrix % 2];
    let (black, luma_range, chroma_range) = [(16.0, 219.0, 224.0), (0.0, 255.0, 255.0)][matrix / 2];
    let peak = f64::from((1 << format.depth()) - 1);
    let pixel = |at: usize| {
        let level = |plane| 255.0 * f64::from(picture.at(plane, at % width, at / width)) / peak;
        let chroma = |plane| {
            if is_grey {
                0.0
            } else {
                (level(plane) - 127.5) / chroma_range
            }
        };
        let y = (level(0) - black) / luma_range;
        let (r, b) = (
            y + 2.0 * (1.0 - kr) * chroma(2),
            y + 2.0 * (1.0 - kb) * chroma(1),
        );
        [r, (y - kr * r - kb * b) / (1.0 - kr - kb), b].map(|value| {
            match value.clamp(0.0, 1.0) as f32 {
                dark @ ..=0.04045 => dark / 12.92,
                bright => ((bright + 0.055) / 1.055).powf(2.4),
            }
        })
    };
    LinearRgb::new((0..width * height).map(pixel).collect(), width, height).expect("the size fits")
}
