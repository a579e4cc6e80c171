//! Every width and height from 1 to 80, and odd sizes above: scores, or an error that names the
//! smallest picture, and the same on every path.

use fastrand::Rng;
use vmaf_twin::Chroma::{Yuv400, Yuv420, Yuv422, Yuv444};
use vmaf_twin::{ExtractorInfo, Format};
use vmaf_twin_testkit::{Content, clip};

use crate::cambi::MIN_LONGER_SIDE;
use crate::case::Case;

const LONGEST: u32 = 80;

/// What the error must say, if the extractor cannot score such pictures with its default options.
pub fn refusal(extractor: &ExtractorInfo, format: Format) -> Option<String> {
    let (name, width, height) = (extractor.name, format.width(), format.height());
    let halves = match (name, format.chroma()) {
        (_, Yuv400) if extractor.needs_chroma => return Some(format!("{name} needs chroma")),
        ("cambi", _) if width.max(height) < MIN_LONGER_SIDE => {
            return Some(format!("a width or a height of at least {MIN_LONGER_SIDE}"));
        }
        ("speed_chroma", Yuv420) => [1, 1],
        ("speed_chroma", Yuv422) => [1, 0],
        _ => [0, 0],
    };
    let [across, down] = halves.map(|shift| extractor.min_size << shift);
    (width < across || height < down).then(|| {
        format!("a {width}x{height} picture is too small: {name} needs at least {across}x{down}")
    })
}

/// With `VMAF_FULL_SWEEP`, each width with each height.
pub fn cases(extractor: &ExtractorInfo) -> Vec<Case> {
    let mut rng = Rng::with_seed(1);
    let mut sizes = Vec::new();
    if std::env::var_os("VMAF_FULL_SWEEP").is_some() {
        sizes.extend((1..=LONGEST).flat_map(|width| (1..=LONGEST).map(move |h| (width, h))));
    }
    // Lengths that it takes are paired with each other, or a refusal would hide half of them.
    let least = extractor.min_size;
    let taken = least..=LONGEST.max(least + 3);
    let mut heights: Vec<_> = taken.clone().collect();
    rng.shuffle(&mut heights);
    sizes.extend(taken.zip(heights));
    let (long, short_sides) = match extractor.name {
        "cambi" => (MIN_LONGER_SIDE, 1..LONGEST + 1),
        _ => (least, 1..least),
    };
    for short in short_sides {
        let long = long + rng.u32(..4);
        sizes.extend([(short, long), (long, short)]);
    }
    let mut odd_side = || (LONGEST.max(long) + rng.u32(..120)) | 1;
    sizes.extend((0..4).map(|_| (odd_side(), odd_side())));

    let content = match extractor.name {
        "cambi" => Content::Banded,
        _ => Content::Natural,
    };
    let case = |(width, height): (u32, u32)| {
        let mut rng = Rng::with_seed((width * 1000 + height).into());
        let chromas = [Yuv420, Yuv420, Yuv422, Yuv444, Yuv400];
        let chroma = chromas[rng.usize(..5 - usize::from(extractor.needs_chroma))];
        let depth = [8, 8, 10, 16][rng.usize(..4)];
        Case::new(clip((width, height), chroma, depth, content)).feature(extractor.name)
    };
    let grey = Case::new(clip((long, least), Yuv400, 8, content)).feature(extractor.name);
    sizes.into_iter().map(case).chain([grey]).collect()
}
