//! The definition, in loops that the compiler vectorises for each instruction set.
//!
//! SSIM is written in the pictures' sum and difference. Its loss is then a small number from small
//! numbers, and keeps its digits in single precision.

use std::ops::Range;

use super::Errors;
use super::params::WINDOW;
use crate::backend::cpu::Work;
use crate::extractor::float::WideSum;
use crate::extractor::light::RUN;

const STRIP: usize = 96;
const TAPS: usize = WINDOW.len();
const SPAN: usize = 6 * RUN;
const TILE: usize = SPAN - (TAPS - 1);

pub(super) fn run(errors: &Errors, work: &Work) {
    let (width, height) = errors.size;
    work.cpu.each_strip(0..height, STRIP, |rows| {
        for left in (0..width).step_by(TILE) {
            let [squares, losses] = work.cpu.isa.compile(
                #[inline(always)]
                || tile(errors, work, left, rows.clone()),
            );
            work.add(0, [squares.0, losses.0].as_flattened());
        }
    });
}

/// The squared errors of a tile's pixels, and the losses of the windows that start in it.
#[inline(always)]
fn tile(errors: &Errors, work: &Work, left: usize, rows: Range<usize>) -> [WideSum; 2] {
    let ((width, height), [mut squares, mut losses]) = (errors.size, <[WideSum; 2]>::default());
    let span = SPAN.min(width - left);
    // For the latest rows: the sum, the difference, and their squares.
    let mut ring = [[[0.0f32; SPAN]; 4]; TAPS];
    for y in rows.start..height.min(rows.end + TAPS - 1) {
        let mut encoded = [[0.0; SPAN]; 2];
        for ((line, light), frame) in encoded
            .iter_mut()
            .zip(&errors.lights)
            .zip([work.reference, work.distorted])
        {
            for (x, run) in (left..left + span)
                .step_by(RUN)
                .zip(line.as_chunks_mut::<RUN>().0)
            {
                for (value, luminance) in run.iter_mut().zip(light.read(frame, x, y)[1]) {
                    *value = if luminance > 1.0 { luminance } else { 1.0 };
                }
                errors.encoding.apply(run);
            }
        }
        let newest = &mut ring[y % TAPS];
        for x in 0..SPAN {
            let (sum, difference) = (encoded[0][x] + encoded[1][x], encoded[0][x] - encoded[1][x]);
            [newest[0][x], newest[1][x], newest[2][x], newest[3][x]] =
                [sum, difference, sum * sum, difference * difference];
        }
        if y < rows.end {
            squares.add(&newest[3][..TILE.min(span)]);
        }
        if y + 1 < rows.start + TAPS || span < TAPS {
            continue;
        }
        let mut moments = [[0.0; TILE]; 4];
        for (moment, along) in moments.iter_mut().enumerate() {
            let lines: [_; TAPS] = std::array::from_fn(|tap| &ring[(y + 1 + tap) % TAPS][moment]);
            let mut down = [0.0; SPAN];
            for (x, sum) in down.iter_mut().enumerate() {
                (0..TAPS).for_each(|tap| *sum += WINDOW[tap] * lines[tap][x]);
            }
            for (x, sum) in along.iter_mut().enumerate() {
                (0..TAPS).for_each(|tap| *sum += WINDOW[tap] * down[x + tap]);
            }
        }
        let (mut row, positive) = (
            [0.0; TILE],
            |value: f32| if value > 0.0 { value } else { 0.0 },
        );
        for (x, loss) in row.iter_mut().enumerate() {
            let (level, shift) = (moments[0][x] * moments[0][x], moments[1][x] * moments[1][x]);
            let (spread, noise) = (
                positive(moments[2][x] - level),
                positive(moments[3][x] - shift),
            );
            let of_means = shift / (0.5 * (level + shift) + errors.stabilisers[0]);
            let of_structure = noise / (0.5 * (spread + noise) + errors.stabilisers[1]);
            *loss = positive(of_means + of_structure - of_means * of_structure);
        }
        losses.add(&row[..span + 1 - TAPS]);
    }
    [squares, losses]
}
