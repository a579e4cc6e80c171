//! The definition, in loops that the compiler vectorises for each instruction set.
//!
//! A scale goes through a ring of strips, each one block high. Threads share out first the strips
//! of a band, to convert them and blur their rows, then its columns, to blur and compare those.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::blur::{Block, SIDE, State, ZERO, blur, transpose};
use super::colour::{Source, cone, linear_light, xyb};
use super::map::{self, Grid};
use super::params::{self, COARSE_UNIT, FINE_UNIT, STABILISER};
use super::weights::needs_variances;
use super::{ERRORS, Pyramid, SUMS_OF_SCALE};
use crate::backend::cpu::{Samples, Work};
use crate::extractor::float::read_colours;
use crate::extractor::light::RUN;

const MOMENTS: usize = params::MOMENTS as usize;
/// The most strips in a band.
const MAX_BAND: usize = 8;
/// The blocks of a strip that a task compares.
const TASK_BLOCKS: usize = 8;

/// One channel of a square of both pictures.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Square {
    values: [Block; 2],
    /// The moments, blurred along the rows.
    moments: [Block; MOMENTS],
}

/// Linear red, green and blue of a run of pixels.
type Colours = [[f32; RUN]; 3];

/// Of the ring, the columns' states, and the linear RGB of the odd and of the even scales.
pub(super) fn scratch_words(pyramid: &Pyramid) -> [usize; 4] {
    let blocks = pyramid.sizes[0].0.div_ceil(SIDE);
    let colours = |scale: usize| {
        let size = pyramid.sizes.get(scale);
        size.map_or(0, |(width, height)| {
            2 * width.div_ceil(RUN) * height * size_of::<Colours>()
        })
    };
    let ring = (MAX_BAND + 2) * blocks * 3 * size_of::<Square>();
    [
        ring,
        blocks * 3 * MOMENTS * size_of::<State>(),
        colours(1),
        colours(2),
    ]
    .map(|bytes| bytes / 4)
}

pub(super) fn run(pyramid: &Pyramid, work: &Work, scratch: &mut [f32]) {
    let [ring, states, odd, _] = scratch_words(pyramid);
    let (ring, rest) = scratch.split_at_mut(ring);
    let (states, rest) = rest.split_at_mut(states);
    let (odd, even) = rest.split_at_mut(odd);
    let (mut source, mut halved) = (cast_slice_mut(even), cast_slice_mut(odd));
    for (index, &(width, height)) in pyramid.sizes.iter().enumerate() {
        let scale = Scale {
            pyramid,
            work,
            index,
            width,
            height,
            source,
        };
        scale.run(cast_slice_mut(ring), cast_slice_mut(states), halved);
        std::mem::swap(&mut source, &mut halved);
    }
}

struct Scale<'a> {
    pyramid: &'a Pyramid,
    work: &'a Work<'a>,
    index: usize,
    width: usize,
    height: usize,
    /// Row after row, for all scales but the first.
    source: &'a [[Colours; 2]],
}

impl Scale<'_> {
    fn run(
        &self,
        ring: &mut [[Square; 3]],
        states: &mut [[[State; MOMENTS]; 3]],
        halved: &mut [[Colours; 2]],
    ) {
        let cpu = self.work.cpu;
        let (blocks, strips) = (self.width.div_ceil(SIDE), self.height.div_ceil(SIDE));
        let band = cpu.threads().min(MAX_BAND);
        let (slots, states) = (band + 2, &mut states[..blocks]);
        let ring = &mut ring[..slots * blocks];
        states.fill(Zeroable::zeroed());
        let (next_width, next_height) = self.pyramid.sizes.get(self.index + 1).unwrap_or(&(0, 0));
        let next_runs = next_width.div_ceil(RUN);
        let mut halves =
            halved[..next_runs * next_height].chunks_mut((next_runs * SIDE / 2).max(1));

        for first in (0..strips).step_by(band) {
            let end = strips.min(first + band);
            let (wrapped, ahead) = ring.split_at_mut(first % slots * blocks);
            let free = ahead.chunks_mut(blocks).chain(wrapped.chunks_mut(blocks));
            let tasks = (first..end).zip(free).map(|task| (task, halves.next()));
            cpu.share_out(end - first, tasks, |((strip, squares), mut halved)| {
                cpu.isa.compile(
                    #[inline(always)]
                    || {
                        self.convert(strip * SIDE, squares, halved.take());
                        for channel in 0..3 {
                            self.blur_rows(squares, channel);
                        }
                    },
                )
            });

            // A strip's columns need the next strip's too.
            let ready = first as isize - 1..end as isize - isize::from(end < strips);
            let strip_at = |strip: isize| {
                let inside = usize::try_from(strip).ok().filter(|&strip| strip < strips);
                inside.map(|strip| &ring[strip % slots * blocks..][..blocks])
            };
            cpu.each_chunk(states, TASK_BLOCKS, |task, states| {
                for strip in ready.clone() {
                    let around = [strip - 1, strip, strip + 1].map(strip_at);
                    cpu.isa.compile(
                        #[inline(always)]
                        || self.compare(around, strip, task * TASK_BLOCKS, states),
                    );
                }
            });
        }
    }

    fn moments(&self, channel: usize) -> usize {
        if needs_variances(channel, self.index) {
            MOMENTS
        } else {
            2
        }
    }

    /// Sets a strip's values, and its share of the next scale.
    #[inline(always)]
    fn convert(
        &self,
        top: usize,
        squares: &mut [[Square; 3]],
        mut halved: Option<&mut [[Colours; 2]]>,
    ) {
        let (rows, next_runs) = (SIDE.min(self.height - top), self.width.div_ceil(2 * RUN));
        for side in 0..2 {
            if rows < SIDE {
                (squares.as_flattened_mut().iter_mut())
                    .for_each(|square| square.values[side] = ZERO);
            }
            for row in (0..rows).step_by(2) {
                for (run, squares) in squares.chunks_mut(RUN / SIDE).enumerate() {
                    let count = RUN.min(self.width - run * RUN);
                    let mut both = [[[0.0; RUN]; 3]; 2];
                    for (step, colours) in both.iter_mut().enumerate() {
                        // An odd last row or column is its own neighbour.
                        let row = (rows - 1).min(row + step);
                        self.read(side, run, top + row, colours);
                        if count < RUN {
                            colours
                                .iter_mut()
                                .for_each(|line| line[count] = line[count - 1]);
                        }
                        store_xyb(colours, count, squares, side, row);
                    }
                    if let Some(halved) = &mut halved {
                        halve(
                            &both,
                            &mut halved[row / 2 * next_runs + run / 2][side],
                            run % 2,
                        );
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn read(&self, side: usize, run: usize, y: usize, colours: &mut Colours) {
        if self.index > 0 {
            *colours = self.source[y * self.width.div_ceil(RUN) + run][side];
            return;
        }
        let frame = [self.work.reference, self.work.distorted][side];
        let matrix = match &self.pyramid.sources[side] {
            Source::Usual(matrix) => matrix,
            Source::Other(light) => return *colours = light.read(frame, run * RUN, y),
        };
        // The matrix of a grey picture ignores what stands in for its chroma.
        let components = if frame.format.has_chroma() {
            [0, 1, 2]
        } else {
            [0; 3]
        };
        let picture = components.map(|component| Samples::of(frame, component));
        let yuv = read_colours::<RUN>(&picture, frame.format.chroma(), run * RUN, y);
        for i in 0..RUN {
            [colours[0][i], colours[1][i], colours[2][i]] =
                matrix.rgb([yuv[0][i], yuv[1][i], yuv[2][i]]);
        }
        for value in colours.as_flattened_mut() {
            *value = linear_light(*value);
        }
    }

    #[inline(always)]
    fn blur_rows(&self, squares: &mut [[Square; 3]], channel: usize) {
        let moments = self.moments(channel);
        let (mut states, mut blurred) = ([State::default(); MOMENTS], ZERO);
        // The latest three blocks' moments, turned so that each line is a column.
        let mut recent = [[ZERO; MOMENTS]; 3];
        for next in 0..=squares.len() {
            let [a, b, aa, bb, ab] = &mut recent[next % 3];
            let values = squares.get(next).map(|square| &square[channel].values);
            transpose(values.map_or(&ZERO, |values| &values[0]), a);
            transpose(values.map_or(&ZERO, |values| &values[1]), b);
            if moments == MOMENTS {
                let (a, b) = (a.as_flattened(), b.as_flattened());
                for (product, one, two) in [(aa, a, a), (bb, b, b), (ab, a, b)] {
                    for (i, product) in product.as_flattened_mut().iter_mut().enumerate() {
                        *product = one[i] * two[i];
                    }
                }
            }
            for (moment, state) in states[..moments].iter_mut().enumerate() {
                blur(
                    state,
                    [1, 2, 3].map(|age| &recent[(next + age) % 3][moment]),
                    &mut blurred,
                );
                if next > 0 {
                    transpose(&blurred, &mut squares[next - 1][channel].moments[moment]);
                }
            }
        }
    }

    /// Blurs the columns of some blocks of the middle strip, and adds up their errors.
    #[inline(always)]
    fn compare(
        &self,
        around: [Option<&[[Square; 3]]>; 3],
        strip: isize,
        first: usize,
        states: &mut [[[State; MOMENTS]; 3]],
    ) {
        for channel in 0..3 {
            let (mut totals, mut blurred) = ([0.0; ERRORS], [ZERO; MOMENTS]);
            for (block, states) in (first..).zip(states.iter_mut()) {
                let squares = around.map(|strip| strip.map(|squares| &squares[block][channel]));
                for moment in 0..self.moments(channel) {
                    let blocks = squares
                        .map(|square| square.map_or(&ZERO, |square| &square.moments[moment]));
                    blur(&mut states[channel][moment], blocks, &mut blurred[moment]);
                }
                let Some(square) = squares[1] else { continue };
                let rows = SIDE.min(self.height - strip as usize * SIDE);
                let has_variances = self.moments(channel) == MOMENTS;
                let columns = column_errors(&square.values, &blurred, 0..rows, has_variances);
                if let Some(grid) = self.pyramid.grids.get(self.index) {
                    let corner = (block * SIDE, strip as usize * SIDE);
                    self.add_to_map(grid, corner, channel, &square.values, &blurred);
                }
                for (total, columns) in totals.iter_mut().zip(&columns) {
                    *total +=
                        f64::from(columns.iter().take(self.width - block * SIDE).sum::<f32>());
                }
            }
            let parts = totals.map(|total: f64| {
                let coarse = total * f64::from(COARSE_UNIT);
                [
                    coarse as i64,
                    (coarse.fract() * f64::from(FINE_UNIT)) as i64,
                ]
            });
            (self.work).add(
                self.index * SUMS_OF_SCALE + channel * 2 * ERRORS,
                parts.as_flattened(),
            );
        }
    }

    /// For a square with this top left corner. It is kept out of the loops, since few frames need a map.
    #[inline(never)]
    fn add_to_map(
        &self,
        grid: &Grid,
        (left, top): (usize, usize),
        channel: usize,
        values: &[Block; 2],
        blurred: &[Block; MOMENTS],
    ) {
        let weights = map::weights(channel, self.index);
        for y in 0..SIDE.min(self.height - top) {
            let errors = column_errors(values, blurred, y..y + 1, self.moments(channel) == MOMENTS);
            for x in 0..SIDE.min(self.width - left) {
                let weighted: f32 = weights
                    .iter()
                    .zip(&errors)
                    .map(|(weight, errors)| weight * errors[x])
                    .sum();
                self.work
                    .add(grid.sum_at(left + x, top + y), &[weighted as i64]);
            }
        }
    }
}

/// Puts the first `count` of a run's colours into a row of its squares, and zero after them.
#[inline(always)]
fn store_xyb(
    [r, g, b]: &Colours,
    count: usize,
    squares: &mut [[Square; 3]],
    side: usize,
    row: usize,
) {
    let mut planes = [[0.0; RUN]; 3];
    for (kind, plane) in planes.iter_mut().enumerate() {
        for i in 0..RUN {
            plane[i] = cone(kind, [r[i], g[i], b[i]]);
        }
    }
    let [x, y, blue] = &mut planes;
    for i in 0..RUN {
        [x[i], y[i], blue[i]] = xyb([x[i], y[i], blue[i]]);
    }
    for (channel, plane) in planes.iter_mut().enumerate() {
        plane[count..].fill(0.0);
        for (square, line) in squares.iter_mut().zip(plane.as_chunks().0) {
            square[channel].values[side][row] = *line;
        }
    }
}

/// Averages two rows of a run into the first or the second half of a run of the next scale.
#[inline(always)]
fn halve([upper, lower]: &[Colours; 2], halved: &mut Colours, half: usize) {
    for ((upper, lower), line) in upper.iter().zip(lower).zip(halved) {
        for (i, mean) in line[half * RUN / 2..][..RUN / 2].iter_mut().enumerate() {
            *mean = (upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]) * 0.25;
        }
    }
}

/// The sums of each error down the columns of a square.
#[inline(always)]
fn column_errors(
    [a, b]: &[Block; 2],
    blurred: &[Block; MOMENTS],
    rows: Range<usize>,
    has_variances: bool,
) -> [[f32; SIDE]; ERRORS] {
    let [mean_a, mean_b, aa, bb, ab] = blurred;
    let positive = |value: f32| if value > 0.0 { value } else { 0.0 };
    let mut sums = [[0.0; SIDE]; ERRORS];
    for y in rows.start..rows.end.min(SIDE) {
        let mut errors = [[0.0; SIDE]; ERRORS / 2];
        if has_variances {
            for x in 0..SIDE {
                let (one, two) = (mean_a[y][x], mean_b[y][x]);
                let spread = (aa[y][x] - one * one) + (bb[y][x] - two * two) + STABILISER;
                let shared = 2.0 * (ab[y][x] - one * two) + STABILISER;
                errors[0][x] =
                    positive((spread - (1.0 - (one - two) * (one - two)) * shared) / spread);
            }
        }
        for x in 0..SIDE {
            let (one, two) = (
                (a[y][x] - mean_a[y][x]).abs(),
                (b[y][x] - mean_b[y][x]).abs(),
            );
            let gain = (two - one) / (1.0 + one);
            (errors[1][x], errors[2][x]) = (positive(gain), positive(-gain));
        }
        for (kind, errors) in errors.iter().enumerate() {
            for (x, error) in errors.iter().enumerate() {
                sums[kind][x] += error;
                sums[ERRORS / 2 + kind][x] += (error * error) * (error * error);
            }
        }
    }
    sums
}
