//! brisque and niqe, on real video and on seeded clips.

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin::Format;
use vmaf_twin_testkit::libtest_mimic::Trial;
use vmaf_twin_testkit::{Clip, Content, clip};

use crate::recorded::{self, Sample, Source};

pub fn trials() -> Vec<Trial> {
    let seeded = |size, depth, content| {
        Source::Seeded(Clip {
            frames: 1,
            ..clip(size, Yuv420, depth, content)
        })
    };
    let real = |name, width, height, depth| {
        Source::Real(name, Format::new(width, height, Yuv420, depth).unwrap(), 3)
    };
    let sources = [
        seeded((400, 300), 8, Content::Natural),
        seeded((333, 219), 10, Content::Sharpened),
        seeded((400, 300), 8, Content::Banded),
        real("src01", 576, 324, 10),
        real("sparks", 480, 270, 10),
        real("akiyo", 352, 288, 8),
    ];
    let samples = Vec::from(sources.map(|source| Sample::new(source, "")));
    ["brisque", "niqe"]
        .into_iter()
        .flat_map(|name| recorded::trials(name, samples.clone()))
        .collect()
}
