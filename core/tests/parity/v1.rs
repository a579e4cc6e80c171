//! The cases of the v1 models, which take cambi, speed_chroma, adm3 and motion3.

use vmaf_twin::Chroma::{Yuv420, Yuv422, Yuv444};
use vmaf_twin::{Format, Layout};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Clip, Content, Oracle, Picture, clip, grown_for_speed, score};

use crate::case::{Case, parse};
use crate::path::{PATHS, Path};
use crate::suites::odd_values;

const SCORE_BOUND: f64 = 0.01;

const MODELS: [&str; 8] = [
    "version=vmaf_v1.0.16_3d0h",
    "version=vmaf_v1.0.16_5d0h:name=far",
    "version=vmaf_v1.0.16_1d5h_2160:name=uhd",
    "version=vmaf_v1.0.16_3d0h_2160:name=uhd_far",
    "version=vmaf_v1.0.16_hfr_3d0h:name=fast",
    "version=vmaf_v1.0.16_hfr_5d0h:name=fast_far",
    "version=vmaf_v1.0.16_hfr_1d5h_2160:name=fast_uhd",
    "version=vmaf_v1.0.16_hfr_3d0h_2160:name=fast_uhd_far",
];

/// Each feature keeps its extractor's bound.
pub fn bound(key: &str) -> Bound {
    match key.to_lowercase().split('_').next() {
        Some("speed") => Bound::of_speed(),
        Some("cambi") => Bound::absolute(1e-6),
        _ if key.contains("integer_") => Bound::EXACT,
        _ => Bound::absolute(SCORE_BOUND),
    }
}

pub fn groups() -> Vec<(&'static str, Vec<Case>)> {
    let case = |size, chroma, depth, content, frames| {
        Case::new(Clip {
            frames,
            ..clip(size, chroma, depth, content)
        })
    };
    let contents = (Content::ALL.into_iter().chain([Content::Banded]))
        // See `plain_chroma`.
        .filter(|&content| content != Content::Identical)
        .map(|content| case((576, 324), Yuv420, 8, content, 3).models(&MODELS[..1]));
    let semi_planar = Case {
        layout: Layout::SemiPlanar,
        padding: 13,
        ..case((645, 643), Yuv420, 10, Content::Natural, 5)
    };
    let every_model = [
        semi_planar,
        case((642, 330), Yuv422, 12, Content::Banded, 3),
        case((331, 333), Yuv444, 16, Content::Sharpened, 3),
    ];
    let grown = |case: Case| {
        let clip = grown_for_speed("speed_chroma", case.clip);
        Case { clip, ..case }.models(&MODELS[..1])
    };
    let large =
        |size, depth, models| vec![case(size, Yuv420, depth, Content::Natural, 3).models(models)];
    vec![
        ("contents", contents.collect()),
        (
            "every_model",
            every_model.map(|case| case.models(&MODELS)).into(),
        ),
        ("odd_values", odd_values().into_iter().map(grown).collect()),
        ("1080p", large((1920, 1080), 8, &MODELS[..2])),
        ("2160p", large((3840, 2160), 10, &MODELS[3..4])),
    ]
}

pub fn trials() -> impl Iterator<Item = Trial> {
    (PATHS.iter()).map(|path| path.trial("v1_models::plain_chroma", move || plain_chroma(path)))
}

/// The models estimate speed_chroma from luma where it is exactly zero. That holds for grey
/// pictures. It does not where one channel is flat, nor where chroma is undistorted: that leaves
/// a rounding error, whose size nothing depends on.
fn plain_chroma(path: &Path) -> Result<(), Failed> {
    let format = Format::new(640, 480, Yuv420, 8)?;
    let (reference, distorted) = Clip::new(format, Content::Natural, 1).pair(0);
    let mut request = path.request();
    request.models = parse(&MODELS[..1])?;
    for (flat_planes, distorted_planes) in [(1..3, 0..1), (1..2, 0..3), (0..0, 0..1), (0..0, 0..0)]
    {
        let paint = |own: &Picture| {
            Picture::from_fn(format, |plane, x, y| match plane {
                _ if flat_planes.contains(&plane) => 128,
                _ if distorted_planes.contains(&plane) => own.at(plane, x, y),
                _ => reference.at(plane, x, y),
            })
        };
        let pair = (paint(&reference), paint(&distorted));
        let (ours, summary) = score(&request, format, [(pair.0.frame(), pair.1.frame())])?;
        path.check_receipt(&request, &summary.receipt)?;
        let theirs = Oracle::new(&MODELS[..1], &[]).score([pair])?;
        let [ours, theirs] = [ours, theirs].map(|scores| scores.series("vmaf")[0]);
        assert!(
            (ours - theirs).abs() <= SCORE_BOUND,
            "{ours}, not {theirs}, with planes {flat_planes:?} flat and {distorted_planes:?} distorted"
        );
    }
    Ok(())
}
