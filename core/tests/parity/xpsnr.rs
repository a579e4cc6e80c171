//! The clips on which xpsnr is held against FFmpeg's filter.

use vmaf_twin::Chroma::{Yuv400, Yuv420, Yuv422, Yuv444};
use vmaf_twin_testkit::libtest_mimic::Trial;
use vmaf_twin_testkit::{Clip, Content, clip};

use crate::case::Case;
use crate::recorded::{self, Sample, Source};

pub fn trials() -> Vec<Trial> {
    let sample = |(size, chroma, depth, content, rate)| {
        let clip = Clip {
            frames: if rate < 32 { 2 } else { 3 },
            ..clip(size, chroma, depth, content)
        };
        Sample {
            rate: (rate, 1),
            ..Sample::new(Source::Seeded(clip), "")
        }
    };
    let sizes = [
        // Either side of the smallest picture with weights, and a single row of blocks.
        ((46, 44), Yuv420, 8, Content::Natural, 25),
        ((45, 45), Yuv444, 8, Content::Natural, 60),
        ((700, 4), Yuv420, 8, Content::Natural, 25),
        // The last blocks are one pixel wide and high.
        ((353, 289), Yuv420, 8, Content::Natural, 31),
        ((353, 289), Yuv422, 9, Content::Sharpened, 32),
        ((320, 180), Yuv400, 12, Content::Noise, 50),
        ((320, 180), Yuv420, 14, Content::Banded, 25),
        ((320, 180), Yuv420, 16, Content::Natural, 60),
        // Either side of the largest with smoothed weights.
        ((640, 480), Yuv420, 8, Content::Natural, 30),
        ((642, 480), Yuv420, 10, Content::Natural, 120),
        // Either side of the largest with cells of one pixel. Then last blocks of 2, 14 and 16 pixels.
        ((2048, 1152), Yuv400, 8, Content::Natural, 25),
        ((2042, 1158), Yuv420, 8, Content::Natural, 60),
        ((2054, 1150), Yuv400, 10, Content::Natural, 25),
        ((2056, 1150), Yuv400, 16, Content::Natural, 50),
    ];
    let mut samples = Vec::from(sizes.map(sample));
    for (index, sample) in Sample::of_every_colour((192, 108), 5)
        .into_iter()
        .enumerate()
    {
        let options = ["", "frame_rate=59.94"][index % 2];
        samples.push(Sample { options, ..sample });
    }
    recorded::trials("xpsnr", samples)
}

/// Cells of 2x2 that the edges cut, in a last tile of one column, and the filters' largest results.
pub fn more_cases() -> Vec<Case> {
    let case = |(size, depth, content)| {
        Case::new(clip(size, Yuv420, depth, content)).feature("xpsnr=frame_rate=60")
    };
    let cases = [
        ((2049, 1153), 9, Content::Stripes),
        ((130, 78), 11, Content::Checkerboard),
    ];
    cases.map(case).into()
}
