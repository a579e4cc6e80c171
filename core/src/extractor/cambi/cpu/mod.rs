//! The definition, in loops that the compiler vectorises for each instruction set.

mod contrast;
mod levels;

use contrast::{HISTOGRAM_WORDS, TILE};

use super::heatmaps::Heatmaps;
use super::params::{Measurement, SCALES, covered};
use crate::Format;
use crate::backend::cpu::Work;
use crate::extractor::map::Cells;

const CACHE_LINE_WORDS: usize = 16;
const MAX_TILES: usize = 16384usize.div_ceil(TILE);

/// The words for the histograms, for the contrasts, and for each of two planes of levels.
fn parts(measurement: &Measurement) -> [usize; 3] {
    let (width, height) = measurement.scale_sizes()[0];
    let tiles = width.div_ceil(TILE);
    let (full_width, full_height) = measurement.size();
    [
        tiles * HISTOGRAM_WORDS,
        tiles * TILE * height,
        (full_width * full_height).div_ceil(2),
    ]
}

pub(super) fn scratch_words(measurement: &Measurement) -> usize {
    let [histograms, contrasts, plane] = parts(measurement);
    CACHE_LINE_WORDS + histograms + contrasts + 2 * plane
}

/// Each scale's sum of pooled contrasts.
pub(super) fn run(
    work: &Work,
    measurement: &Measurement,
    heatmaps: Option<&Heatmaps>,
    scratch: &mut [u32],
) -> [i64; SCALES as usize] {
    let (cpu, [histograms, contrasts, plane]) = (work.cpu, parts(measurement));
    let misaligned = scratch.as_ptr().align_offset(4 * CACHE_LINE_WORDS);
    let (histograms, rest) = scratch[misaligned.min(CACHE_LINE_WORDS)..].split_at_mut(histograms);
    let (contrasts, rest) = rest.split_at_mut(contrasts);
    let (mut finer, mut spare) = bytemuck::cast_slice_mut(rest).split_at_mut(2 * plane);

    levels::read(work, measurement, finer);
    let (sizes, counts) = (measurement.scale_sizes(), measurement.pooled_counts());
    let mut finer_width = measurement.size().0;
    std::array::from_fn(|scale| {
        let (width, height) = sizes[scale];
        if scale > 0 || measurement.starts_halved {
            levels::halve(cpu, finer, finer_width, &mut spare[..width * height], width);
        } else {
            std::mem::swap(&mut finer, &mut spare);
        }
        levels::filter(cpu, spare, &mut finer[..width * height], width);
        finer_width = width;

        let (levels, share) = (&finer[..width * height], TILE * height);
        let lengths = &mut [0; MAX_TILES][..width.div_ceil(TILE)];
        let memory = (histograms.chunks_mut(HISTOGRAM_WORDS)).zip(contrasts.chunks_mut(share));
        let tiles = (0..).step_by(TILE).zip(lengths.iter_mut()).zip(memory);
        let threads = cpu.threads().min(width.div_ceil(TILE));
        cpu.share_out(threads, tiles, |((left, length), (histograms, out))| {
            let tile = contrast::Tile {
                measurement,
                levels,
                width,
                left,
                keeps_zeros: heatmaps.is_some() || measurement.map.is_some(),
            };
            *length = cpu.isa.compile(
                #[inline(always)]
                || tile.contrasts(histograms, out),
            );
        });
        let at =
            |x: usize, y: usize| f32::from_bits(contrasts[x / TILE * share + y * TILE + x % TILE]);
        if let Some(map) = measurement.map {
            let unit = measurement.unit();
            add_to_map(work, map, scale, sizes[scale], |x, y| {
                (at(x, y) * unit) as u32
            });
        }
        if let Some(heatmaps) = heatmaps {
            let pixels = (0..width * height).map(|index| at(index % width, index / width));
            work.report(heatmaps.write(scale, work.frame, pixels));
        }

        let mut end = 0;
        for (tile, &length) in lengths.iter().enumerate() {
            contrasts.copy_within(tile * share..tile * share + length, end);
            end += length;
        }
        let count = counts[scale] as usize;
        cpu.isa.compile(
            #[inline(always)]
            || sum_of_largest(&mut contrasts[..end], count, measurement.unit()),
        )
    })
}

/// Adds each cell's mean contrast at one scale, with that scale's weight in the score.
fn add_to_map(
    work: &Work,
    (format, first): (Format, usize),
    scale: usize,
    (width, height): (usize, usize),
    contrast: impl Fn(usize, usize) -> u32 + Sync,
) {
    let (cells, picture) = (Cells::of(format), format.component_size(0));
    work.cpu.each_strip(0..cells.rows(), 8, |strip| {
        for row in strip {
            let rows = covered(row, picture.1, height);
            for column in 0..cells.columns {
                let columns = covered(column, picture.0, width);
                let of_row = |y| {
                    columns
                        .clone()
                        .map(|x| i64::from(contrast(x, y)))
                        .sum::<i64>()
                };
                let mean =
                    rows.clone().map(of_row).sum::<i64>() / (rows.len() * columns.len()) as i64;
                work.add(
                    first + row * cells.columns + column,
                    &[mean << (SCALES as usize - 1 - scale)],
                );
            }
        }
    });
}

/// Takes the bits of contrasts, which are in the order of their values, and sums in fixed point.
#[inline(always)]
fn sum_of_largest(mut contrasts: &mut [u32], count: usize, unit: f32) -> i64 {
    let mut positive = 0u32;
    for &bits in contrasts.iter() {
        positive += u32::from(bits != 0);
    }
    if positive as usize > count {
        let smaller = contrasts.len() - count;
        contrasts = contrasts.select_nth_unstable(smaller - 1).2;
    }
    let mut sum = 0;
    for &bits in contrasts.iter() {
        // A cast does the same, but its test for overflow keeps the loop from being vectorised.
        let scaled = (f32::from_bits(bits) * unit).to_bits();
        let whole = (scaled << 8 | 1 << 31).checked_shr(158 - (scaled >> 23));
        sum += i64::from(whole.unwrap_or(0));
    }
    sum
}
