//! Finds gradients that have become staircases.
//!
//! `cambi` does not serve here. It is highest for the steps of one code that every clean 8-bit
//! gradient has, and does not see the large steps of a posterised one.

use std::ops::RangeInclusive;

use super::picture::Picture;

/// The fewest pixels across a band.
const NARROWEST: usize = 4;
/// How far a band's luma may be from that of its first pixel.
const RIPPLE: f32 = 1.3;
/// The most pixels between two bands, which scaling and a slanted edge make.
const WIDEST_EDGE: usize = 4;
/// A smaller step of luma may be rounding. A larger one, in any colour, is the edge of an object.
const STEPS: RangeInclusive<f32> = 3.0..=44.0;
/// The share of a step that must lie at its edge.
const SHARPNESS: f32 = 0.85;
/// Quantisation makes equal steps, so one is at most this many times the one before.
const MOST_UNEVEN: f32 = 1.5;

/// A flat run of pixels in a row or a column.
struct Band {
    start: usize,
    end: usize,
    /// Near its start, in its middle and near its end.
    luma: [f32; 3],
    color: [u8; 3],
}

/// The share of the picture that lies on staircases, along its rows or along its columns.
pub fn banded_share(thumbnail: &Picture) -> f32 {
    let (width, height) = (thumbnail.width, thumbnail.luma.len() / thumbnail.width);
    let rows = (0..height).map(|y| on_stairs(&bands(thumbnail, y * width, 1, width)));
    let columns = (0..width).map(|x| on_stairs(&bands(thumbnail, x, width, height)));
    rows.sum::<usize>().max(columns.sum()) as f32 / (width * height) as f32
}

fn bands(thumbnail: &Picture, first: usize, stride: usize, length: usize) -> Vec<Band> {
    let luma = |at: usize| thumbnail.luma[first + at * stride];
    let (mut bands, mut start) = (Vec::new(), 0);
    while start < length {
        let end = (start..length).find(|&at| (luma(at) - luma(start)).abs() > RIPPLE);
        let end = end.unwrap_or(length);
        if end - start < NARROWEST {
            start += 1;
            continue;
        }
        let middle = (start + end) / 2;
        bands.push(Band {
            start,
            end,
            luma: [start + 1, middle, end - 2].map(luma),
            color: thumbnail.colors[first + middle * stride],
        });
        start = end;
    }
    bands
}

/// The pixels in bands that have a step down on one side and a like step up on the other.
fn on_stairs(bands: &[Band]) -> usize {
    let is_stair = |three: &&[Band]| {
        let steps = step(&three[0], &three[1]).zip(step(&three[1], &three[2]));
        steps.is_some_and(|(first, second)| {
            (1.0 / MOST_UNEVEN..=MOST_UNEVEN).contains(&(first / second))
        })
    };
    let stairs = bands.windows(3).filter(is_stair);
    stairs.map(|three| three[2].start - three[1].start).sum()
}

fn step(from: &Band, to: &Band) -> Option<f32> {
    let (step, edge) = (to.luma[1] - from.luma[1], to.start - from.end);
    let mut colors = from.color.iter().zip(to.color);
    let is_one_surface = colors.all(|(from, to)| f32::from(from.abs_diff(to)) <= *STEPS.end());
    // A smooth slope also falls into runs, but does much of its climbing within them.
    let is_sharp = (to.luma[0] - from.luma[2]) / step >= SHARPNESS;
    (edge <= WIDEST_EDGE && is_one_surface && STEPS.contains(&step.abs()) && is_sharp)
        .then_some(step)
}
