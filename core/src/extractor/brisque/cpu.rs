//! The sums of one picture.
//!
//! Where a picture is flat, rounding alone gives the normalised values their signs, and those are
//! counted. So this works in single precision, and fuses where OpenCV does.

use super::{KINDS, SUM_UNIT};
use crate::Format;
use crate::backend::cpu::Work;
use crate::extractor::natural::{Moments, Plane, RADIUS, STRIP, WINDOW};

const TILE: usize = 256;
const TAPS: usize = 2 * RADIUS + 1;

pub(super) fn run(work: &Work, format: Format, scratch: &mut [f32]) {
    let (width, height) = format.component_size(0);
    let (whole, rest) = scratch.split_at_mut(width * height);
    let (normal, halved) = rest.split_at_mut(width * height);
    let whole = Plane::of_luma(
        work,
        whole,
        (1.0 / f64::from(255 << (format.depth() - 8))) as f32,
    );
    let halved = halve(work, whole, &mut halved[..(width / 2) * (height / 2)]);
    for (scale, plane) in [whole, halved].into_iter().enumerate() {
        let (values, width) = (&mut normal[..plane.values.len()], plane.width);
        work.cpu.each_chunk(values, STRIP * width, |strip, rows| {
            work.cpu.isa.compile(
                #[inline(always)]
                || normalise(plane, strip * STRIP, rows),
            );
        });
        work.cpu.each_strip(0..plane.height(), STRIP, |rows| {
            let moments = work.cpu.isa.compile(
                #[inline(always)]
                || moments(Plane { values, width }, rows),
            );
            let sums: [f64; KINDS * Moments::COUNT] = bytemuck::cast(moments);
            work.add(scale * sums.len(), &sums.map(|sum| (sum * SUM_UNIT) as i64));
        });
    }
}

/// The first input of an output of Keys's cubic with a = -0.75, and its four weights.
fn cubic(output: usize, inputs: usize) -> (isize, [f32; 4]) {
    let position = ((output as f64 + 0.5) * inputs as f64 / (inputs / 2) as f64 - 0.5) as f32;
    let (whole, part) = (position as isize, position - position as isize as f32);
    let near = |at: f32| (1.25 * at - 2.25) * at * at + 1.0;
    let [a, b, c] = [
        -0.75 * part * (1.0 - part) * (1.0 - part),
        near(part),
        near(1.0 - part),
    ];
    (whole - 1, [a, b, c, 1.0 - a - b - c])
}

fn halve<'a>(work: &Work, whole: Plane, values: &'a mut [f32]) -> Plane<'a> {
    let across = Vec::from_iter((0..whole.width / 2).map(|x| cubic(x, whole.width)));
    Plane::make(work, values, across.len(), |y, out| {
        let (top, down) = cubic(y, whole.height());
        let rows = [0, 1, 2, 3].map(|tap| whole.row(top + tap));
        for (out, (left, weights)) in out.iter_mut().zip(&across) {
            let columns =
                [0, 1, 2, 3].map(|tap| (left + tap).clamp(0, whole.width as isize - 1) as usize);
            let along =
                |row: &[f32]| (0..4).fold(0.0, |sum, tap| sum + row[columns[tap]] * weights[tap]);
            *out = (0..4)
                .rev()
                .fold(0.0, |sum, tap| sum + along(rows[tap]) * down[tap]);
        }
    })
}

/// A variance that rounding has made negative gives no number.
#[inline(always)]
fn normalise(plane: Plane, top: usize, out: &mut [f32]) {
    let window = WINDOW.map(|weight| weight as f32);
    for left in (0..plane.width).step_by(TILE) {
        // For the latest rows: the means along them, of the values and of their squares.
        let mut ring = [[[0.0f32; TILE]; 2]; TAPS];
        for step in 0..out.len() / plane.width + 2 * RADIUS {
            let (mut line, y) = (
                [0.0; TILE + 2 * RADIUS],
                (top + step) as isize - RADIUS as isize,
            );
            plane.read(left as isize - RADIUS as isize, y, &mut line);
            for means in &mut ring[step % TAPS] {
                for (x, mean) in means.iter_mut().enumerate() {
                    *mean = (0..TAPS).fold(0.0, |sum, tap| {
                        line[x + tap].mul_add(window[tap.abs_diff(RADIUS)], sum)
                    });
                }
                line.iter_mut().for_each(|value| *value *= *value);
            }
            let Some(row) = step.checked_sub(2 * RADIUS) else {
                continue;
            };
            let mut means = [[0.0; TILE]; 2];
            for (power, means) in means.iter_mut().enumerate() {
                let lines: [_; TAPS] = std::array::from_fn(|tap| &ring[(row + tap) % TAPS][power]);
                for (x, mean) in means.iter_mut().enumerate() {
                    let add = |sum, at: usize| {
                        (lines[RADIUS - at][x] + lines[RADIUS + at][x]).mul_add(window[at], sum)
                    };
                    *mean = (1..RADIUS + 1).fold(lines[RADIUS][x] * window[0], add);
                }
            }
            let outputs = out[row * plane.width..][left..plane.width].iter_mut();
            for ((out, value), (mean, square)) in outputs
                .zip(&plane.row((top + row) as isize)[left..])
                .zip(means[0].iter().zip(&means[1]))
            {
                *out = (value - mean) / ((square - mean * mean).sqrt() + 1.0 / 255.0);
            }
        }
    }
}

/// Of the values, then of their products with the neighbours to the right, below, and on both diagonals.
#[inline(always)]
fn moments(plane: Plane, rows: std::ops::Range<usize>) -> [Moments; KINDS] {
    let (mut all, mut products) = ([Moments::default(); KINDS], [0.0; TILE]);
    for y in rows.start as isize..rows.end as isize {
        all[0].add(plane.row(y));
        for (moments, (down, right)) in all[1..].iter_mut().zip([(0, 1), (1, 0), (1, 1), (-1, 1)]) {
            if !(0..plane.height() as isize).contains(&(y + down)) {
                continue;
            }
            for (own, other) in plane
                .row(y)
                .chunks(TILE)
                .zip(plane.row(y + down)[right..].chunks(TILE))
            {
                products
                    .iter_mut()
                    .zip(own.iter().zip(other))
                    .for_each(|(product, (a, b))| *product = a * b);
                moments.add(&products[..other.len()]);
            }
        }
    }
    all
}
