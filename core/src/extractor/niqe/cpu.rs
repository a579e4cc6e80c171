//! The moments of each patch of one picture.
//!
//! Where a picture is flat, rounding alone gives the normalised values their signs, and those are
//! counted. So this works in double precision, and adds in the order of Netflix's code.

use super::{KINDS, PATCH};
use crate::Format;
use crate::backend::cpu::Work;
use crate::extractor::natural::{Moments, Plane, RADIUS, WINDOW};

const SPAN: usize = PATCH + 2 * RADIUS;

pub(super) fn run(work: &Work, format: Format, scratch: &mut [f32]) {
    let (width, height) = format.component_size(0);
    let (whole, rest) = scratch.split_at_mut(width * height);
    let (narrow, halved) = rest.split_at_mut(width / 2 * height);
    let whole = Plane::of_luma(work, whole, 1.0 / (1 << (format.depth() - 8)) as f32);
    let [across, down] = [width, height].map(halving_taps);
    let narrow = Plane::make(work, narrow, across.len(), |y, out| {
        for (out, (first, weights)) in out.iter_mut().zip(&across) {
            *out = weighted(weights, whole.row(y as isize)[*first..].iter().copied());
        }
    });
    let halved = Plane::make(
        work,
        &mut halved[..across.len() * down.len()],
        across.len(),
        |y, out| {
            let (first, weights) = &down[y];
            for (x, out) in out.iter_mut().enumerate() {
                *out = weighted(
                    weights,
                    narrow.values[first * narrow.width + x..]
                        .iter()
                        .copied()
                        .step_by(narrow.width),
                );
            }
        },
    );
    let columns = width / PATCH;
    work.cpu
        .each_strip(0..columns * (height / PATCH), 1, |patch| {
            for (scale, plane) in [whole, halved].into_iter().enumerate() {
                let side = PATCH >> scale;
                let moments = work.cpu.isa.compile(
                    #[inline(always)]
                    || {
                        moments(
                            plane,
                            patch.start % columns * side,
                            patch.start / columns * side,
                            side,
                        )
                    },
                );
                // Only this task adds to these sums, so they can hold the bits of doubles.
                work.add(
                    (2 * patch.start + scale) * KINDS * Moments::COUNT,
                    bytemuck::cast_slice(&moments),
                );
            }
        });
}

fn weighted(weights: &[f64], values: impl Iterator<Item = f32>) -> f32 {
    weights
        .iter()
        .zip(values)
        .fold(0.0, |sum, (weight, value)| sum + weight * f64::from(value)) as f32
}

/// For each output: its first input, and the weights of a Catmull-Rom cubic that is stretched by the
/// scale. At the edges the weights that remain add up to one.
fn halving_taps(inputs: usize) -> Vec<(usize, Vec<f64>)> {
    let scale = inputs as f64 / (inputs / 2) as f64;
    let cubic = |at: f64| match at.abs() {
        at @ ..1.0 => (1.5 * at - 2.5) * at * at + 1.0,
        at @ ..2.0 => -0.5 * (((at - 5.0) * at + 8.0) * at - 4.0),
        _ => 0.0,
    };
    let taps = |output: usize| {
        let centre = (output as f64 + 0.5) * scale;
        let [first, end] =
            [-2.0, 2.0].map(|reach| ((centre + reach * scale + 0.5) as usize).min(inputs));
        let weights = (first..end).map(|input| cubic((input as f64 + 0.5 - centre) / scale));
        let sum: f64 = weights.clone().sum();
        (first, weights.map(|weight| weight / sum).collect())
    };
    (0..inputs / 2).map(taps).collect()
}

#[inline(always)]
fn windowed(window: &[f64; RADIUS + 1], value: impl Fn(usize) -> f64) -> f64 {
    let add = |sum, tap: usize| sum + (value(tap) + value(2 * RADIUS - tap)) * window[RADIUS - tap];
    (0..RADIUS).fold(value(RADIUS) * window[0], add)
}

/// Of a patch's values, then of their products with the neighbours above, to the left, and on both
/// diagonals. Those wrap around within the patch.
#[inline(always)]
fn moments(plane: Plane, left: usize, top: usize, side: usize) -> [Moments; KINDS] {
    let (mut lines, window) = ([[0.0; SPAN]; SPAN], *WINDOW);
    for (y, line) in (top as isize - RADIUS as isize..).zip(&mut lines[..side + 2 * RADIUS]) {
        plane.read(left as isize - RADIUS as isize, y, line);
    }
    // With a wrapped column on each side.
    let mut normal = [[0.0; PATCH + 2]; PATCH];
    for (rows, out) in lines.windows(2 * RADIUS + 1).zip(&mut normal[..side]) {
        let (mut means, mut squares) = ([0.0; SPAN], [0.0; SPAN]);
        for x in 0..SPAN {
            means[x] = windowed(&window, |tap| rows[tap][x].into());
            squares[x] = windowed(&window, |tap| f64::from(rows[tap][x]).powi(2));
        }
        for x in 0..side.min(PATCH) {
            let (mean, square) = (
                windowed(&window, |tap| means[x + tap]),
                windowed(&window, |tap| squares[x + tap]),
            );
            out[1 + x] = ((f64::from(rows[RADIUS][RADIUS + x]) - mean)
                / ((square - mean * mean).abs().sqrt() + 1.0)) as f32;
        }
        (out[0], out[side + 1]) = (out[side], out[1]);
    }
    let (mut all, mut values) = ([Moments::default(); KINDS], [0.0; PATCH * PATCH]);
    for (moments, neighbour) in
        all.iter_mut()
            .zip([None, Some((1, 1)), Some((0, 0)), Some((1, 0)), Some((1, 2))])
    {
        for (y, values) in values.chunks_mut(side).take(side).enumerate() {
            values.copy_from_slice(&normal[y][1..=side]);
            if let Some((up, first)) = neighbour {
                values
                    .iter_mut()
                    .zip(&normal[(y + side - up) % side][first..])
                    .for_each(|(value, other)| *value *= other);
            }
        }
        moments.add(&values[..side * side]);
    }
    all
}
