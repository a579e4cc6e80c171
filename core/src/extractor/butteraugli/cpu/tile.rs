//! The distances of one tile. Its rows go one by one through all the stages, each of which lags behind
//! the one before by the radius of its filter. So only a ring of rows is kept of each plane.

use std::ops::Range;

use super::lines::{FIRST_OWN, LENGTH, Line, MARGIN, Ring, Span, WIDTH};
use super::{RowPair, Scale};
use crate::backend::cpu::Workspace;
use crate::extractor::butteraugli::model;
use crate::extractor::butteraugli::params::{self, LINE_WEIGHTS, WEIGHT_OF_CHANGED_ACTIVITY};
use crate::extractor::float::Border;

const ADAPTATION: isize = params::ADAPTATION_RADIUS as isize;
const LOW: isize = params::LOW_RADIUS as isize;
const MIDDLE: isize = params::MIDDLE_RADIUS as isize;
const HIGH: isize = params::HIGH_RADIUS as isize;
const MASK: isize = params::MASK_RADIUS as isize;
const EROSION: isize = params::EROSION_RADIUS as isize;
const LINE: isize = params::LINE_RADIUS as isize;

/// How many rows each stage is ahead of the distances.
const MASK_LEAD: isize = EROSION;
const HIGH_LEAD: isize = MASK_LEAD + MASK;
const MIDDLE_LEAD: isize = HIGH_LEAD + HIGH;
const LOW_LEAD: isize = MIDDLE_LEAD + MIDDLE;
const RESPONSE_LEAD: isize = LOW_LEAD + LOW;
const LIGHT_LEAD: isize = RESPONSE_LEAD + ADAPTATION;

/// Enough for all that a [`Tile`] holds.
const LINES: usize = 560;

const fn taps(radius: isize) -> usize {
    2 * radius as usize + 1
}

/// One line of each plane at a place.
#[inline(always)]
fn at<const N: usize>(lines: &[Line], x: usize) -> [f32; N] {
    let mut values = [0.0; N];
    for (plane, value) in values.iter_mut().enumerate() {
        *value = lines[plane][x];
    }
    values
}

/// What reads a plane around a place in the middle row.
#[inline(always)]
fn near<const ROWS: usize>(rows: &[&[Line; 1]; ROWS], x: usize) -> impl Fn(isize, isize) -> f32 {
    #[inline(always)]
    move |across, down| rows[(ROWS / 2).wrapping_add_signed(down)][0][x.wrapping_add_signed(across)]
}

/// The Gaussians of a tile, and room for their results.
struct Blurs<'a> {
    scale: &'a Scale<'a>,
    span: Span,
    /// For each Gaussian. They are zero outside the picture, which keeps all later planes zero there.
    column_gains: &'a [Line],
    between: &'a mut Line,
    blurred: &'a mut [Line; 6],
}

impl Blurs<'_> {
    fn blur<const N: usize>(&mut self, index: usize, y: isize, rows: &[&[Line; N]]) -> &[Line; 6] {
        let taps = &self.scale.butteraugli.gaussians[index];
        let row_gain = gain(index, taps, y, self.scale.size.1);
        let gains = (row_gain, &self.column_gains[index]);
        (self.span).blur(taps, rows, gains, self.between, self.blurred);
        self.blurred
    }
}

/// What makes up for the taps that fall outside the picture. The first Gaussian mirrors it instead.
fn gain(index: usize, taps: &[f32], position: isize, size: usize) -> f32 {
    let is_outside = |position| !(0..size as isize).contains(&position);
    let lost = |(tap, weight): (isize, &f32)| {
        weight
            * f32::from(u8::from(is_outside(position - tap)) + u8::from(is_outside(position + tap)))
    };
    match (is_outside(position), index) {
        (true, _) => 0.0,
        (_, 0) => 1.0,
        _ => 1.0 / (1.0 - (0..).zip(taps).map(lost).sum::<f32>()),
    }
}

struct Tile<'a> {
    scale: &'a Scale<'a>,
    left: usize,
    /// The places that are inside the picture, and those of the tile's own columns.
    inside: Range<usize>,
    own: Span,
    blurs: Blurs<'a>,
    /// The three cones of the reference, then of the distorted picture.
    light: Ring<'a, 6>,
    responses: Ring<'a, 5>,
    above_low: Ring<'a, 5>,
    above_middle: Ring<'a, 4>,
    activities: Ring<'a, 2>,
    masks: Ring<'a, 1>,
    middle_differences: Ring<'a, 2>,
    high_differences: Ring<'a, 4>,
    /// Of the low, middle and high bands, and of the activity.
    errors: [Ring<'a, 1>; 4],
    /// For what a stage needs only within one row.
    spare: &'a mut [Line; 6],
}

/// Fills `out` with the tile that starts at `left` and `top`.
pub fn run(scale: &Scale, left: usize, top: usize, out: &mut [RowPair]) {
    const { assert!(LIGHT_LEAD as usize <= FIRST_OWN - MARGIN) };
    let (isa, (width, height)) = (scale.work.cpu.isa, scale.size);
    let mut workspace = Workspace::new(LINES * size_of::<Line>());
    let room = &mut workspace.room();
    let lines = room.take::<Line>(18);
    lines.as_flattened_mut().fill(0.0);
    let ([between, column_gains @ ..], lines) =
        lines.split_first_chunk_mut::<6>().expect("18 lines");
    let (blurred, spare) = lines.split_first_chunk_mut().expect("12 lines");
    for (index, line) in column_gains.iter_mut().enumerate() {
        for (x, value) in (left as isize - FIRST_OWN as isize..).zip(line) {
            *value = gain(index, &scale.butteraugli.gaussians[index], x, width);
        }
    }
    let inside =
        FIRST_OWN.saturating_sub(left).max(MARGIN)..(FIRST_OWN + width - left).min(LENGTH - MARGIN);
    let span = |places| Span { isa, places };
    let rows = height as isize;
    let mut tile = Tile {
        scale,
        left,
        own: span(FIRST_OWN..FIRST_OWN + WIDTH.min(width - left)),
        blurs: Blurs {
            scale,
            // With the mirrored columns.
            span: span(MARGIN..(inside.end + ADAPTATION as usize).min(LENGTH - MARGIN)),
            column_gains,
            between,
            blurred,
        },
        inside,
        light: Ring::new(room, 2 * ADAPTATION + 1, rows, 0.0),
        responses: Ring::new(room, 2 * LOW + 1, rows, 0.0),
        above_low: Ring::new(room, 2 * MIDDLE + 1, rows, 0.0),
        above_middle: Ring::new(room, 2 * HIGH + 1, rows, 0.0),
        activities: Ring::new(room, 2 * MASK + 1, rows, 0.0),
        masks: Ring::new(room, 2 * EROSION + 1, rows, f32::INFINITY),
        middle_differences: Ring::new(room, MIDDLE_LEAD + LINE + 1, rows, 0.0),
        high_differences: Ring::new(room, HIGH_LEAD + LINE + 1, rows, 0.0),
        errors: [LOW_LEAD, MIDDLE_LEAD, HIGH_LEAD, MASK_LEAD]
            .map(|lead| Ring::new(room, lead + 1, rows, 0.0)),
        spare: spare.try_into().expect("6 lines"),
    };

    let (top, bottom) = (top as isize, height.min(top + 2 * out.len()) as isize);
    for step in top - 2 * LIGHT_LEAD..bottom {
        // A stage also starts as many rows above the tile as it is ahead.
        let row = |lead| Some(step + lead).filter(|y| (0.max(top - lead)..rows).contains(y));
        if let Some(y) = row(LIGHT_LEAD) {
            tile.read_light(y);
            if scale.finer.is_none() && (top..bottom).contains(&y) && (y % 2 == 1 || y + 1 == rows)
            {
                tile.halve(y, &mut out[(y - top) as usize / 2]);
            }
        }
        row(RESPONSE_LEAD).inspect(|&y| tile.respond(y));
        row(LOW_LEAD).inspect(|&y| tile.split_low(y));
        row(MIDDLE_LEAD).inspect(|&y| tile.split_middle(y));
        row(HIGH_LEAD).inspect(|&y| tile.split_high(y));
        row(MASK_LEAD).inspect(|&y| tile.make_mask(y));
        if let Some(y) = row(0) {
            let pair = &mut out[(y - top) as usize / 2];
            tile.combine(y, &mut pair.distances[y as usize % 2]);
        }
    }
}

impl Tile<'_> {
    fn read_light(&mut self, y: isize) {
        let (mut lines, Range { start, end }) = (self.light.row_mut(y), self.inside.clone());
        let parts = lines.each_mut().map(|line| &mut line[start..end]);
        (self.scale).read(self.left + start - FIRST_OWN, y as usize, parts);
        for line in lines {
            for step in 0..ADAPTATION as usize {
                line[start - 1 - step] = line[start + step];
                line[end + step] = line[end - 1 - step];
            }
        }
    }

    /// Takes the means of two by two pixels. An odd last row or column is its own neighbour.
    fn halve(&self, y: isize, out: &mut RowPair) {
        let (upper, lower) = (self.light.row(y & !1), self.light.row(y));
        self.own.isa.compile(
            #[inline(always)]
            || {
                for ((out, upper), lower) in out.halved.iter_mut().zip(upper).zip(lower) {
                    let mut means = [0.0; WIDTH / 2];
                    for (index, mean) in means.iter_mut().enumerate() {
                        let x = FIRST_OWN + 2 * index;
                        *mean = 0.25 * ((upper[x] + lower[x]) + (upper[x + 1] + lower[x + 1]));
                    }
                    *out = means;
                }
            },
        );
    }

    fn respond(&mut self, y: isize) {
        let mirrored =
            |row| Border::Symmetric.inside(y + row as isize - ADAPTATION, self.scale.size.1);
        let rows: [_; taps(ADAPTATION)] =
            std::array::from_fn(|row| self.light.row(mirrored(row) as isize));
        self.blurs.blur(0, y, &rows);
        let (
            light,
            Blurs {
                span,
                blurred,
                column_gains,
                ..
            },
        ) = (self.light.row(y), &self.blurs);
        let inside = &column_gains[0];
        for (cone, line) in self.spare.iter_mut().enumerate() {
            let (light, around, dark) = (&light[cone], &blurred[cone], params::DARK[cone % 3]);
            span.fill(
                [line],
                #[inline(always)]
                |x| [model::response(light[x], around[x], dark) * inside[x]],
            );
        }
        let cones = &*self.spare;
        span.fill(
            self.responses.row_mut(y),
            #[inline(always)]
            |x| {
                let [l0, m0, s0, l1, m1, s1] = at(cones, x);
                [l0 - m0, l0 + m0, l1 - m1, l1 + m1, s0 - s1]
            },
        );
    }

    fn split_low(&mut self, y: isize) {
        let (span, all) = (self.blurs.span.clone(), self.responses.row(y));
        let low = self
            .blurs
            .blur(1, y, &self.responses.around::<{ taps(LOW) }>(y));
        let ([a, b, c, d, e], [error]) = (self.above_low.row_mut(y), self.errors[0].row_mut(y));
        span.fill(
            [a, b, c, d, e, error],
            #[inline(always)]
            |x| model::low_band(at(all, x), at(low, x)),
        );
    }

    fn split_middle(&mut self, y: isize) {
        let (span, all) = (self.blurs.span.clone(), self.above_low.row(y));
        let middle = self
            .blurs
            .blur(2, y, &self.above_low.around::<{ taps(MIDDLE) }>(y));
        let ([a, b, c, d], [e, f]) = (
            self.above_middle.row_mut(y),
            self.middle_differences.row_mut(y),
        );
        let [error] = self.errors[1].row_mut(y);
        span.fill(
            [a, b, c, d, e, f, error],
            #[inline(always)]
            |x| model::middle_band(at(all, x), at(middle, x)),
        );
    }

    fn split_high(&mut self, y: isize) {
        let (span, all) = (self.blurs.span.clone(), self.above_middle.row(y));
        let high = self
            .blurs
            .blur(3, y, &self.above_middle.around::<{ taps(HIGH) }>(y));
        let ([a, b, c, d], [e, f]) = (self.high_differences.row_mut(y), self.activities.row_mut(y));
        let [error] = self.errors[2].row_mut(y);
        span.fill(
            [a, b, c, d, e, f, error],
            #[inline(always)]
            |x| model::high_bands(at(all, x), at(high, x)),
        );
    }

    fn make_mask(&mut self, y: isize) {
        let span = self.blurs.span.clone();
        let [reference, distorted, ..] =
            self.blurs
                .blur(4, y, &self.activities.around::<{ taps(MASK) }>(y));
        let ([mask], [error]) = (self.masks.row_mut(y), self.errors[3].row_mut(y));
        span.fill(
            [mask, error],
            #[inline(always)]
            |x| {
                [
                    reference[x],
                    WEIGHT_OF_CHANGED_ACTIVITY * model::square(reference[x] - distorted[x]),
                ]
            },
        );
        mask[..self.inside.start].fill(f32::INFINITY);
        mask[self.inside.end..].fill(f32::INFINITY);
    }

    fn combine(&mut self, y: isize, out: &mut [f32; WIDTH]) {
        let middle = self.middle_differences.around::<{ taps(LINE) }>(y);
        let high = self.high_differences.around::<{ taps(LINE) }>(y);
        for (plane, energy) in self.spare.iter_mut().enumerate() {
            let rows: [_; taps(LINE)] = std::array::from_fn(|row| match plane {
                0 | 1 => std::array::from_ref(&middle[row][plane]),
                _ => std::array::from_ref(&high[row][plane - 2]),
            });
            let weight = LINE_WEIGHTS[plane];
            if plane < 4 {
                self.own.fill(
                    [energy],
                    #[inline(always)]
                    |x| [weight * model::sparse_lines(near(&rows, x))],
                );
            } else {
                self.own.fill(
                    [energy],
                    #[inline(always)]
                    |x| [weight * model::dense_lines(near(&rows, x))],
                );
            }
        }
        let (masks, energies) = (self.masks.around::<{ taps(EROSION) }>(y), &*self.spare);
        let [[low], [middle], [high], [activity]] = self.errors.each_ref().map(|ring| ring.row(y));
        let distances = &mut self.blurs.blurred[0];
        self.own.fill(
            [distances],
            #[inline(always)]
            |x| {
                let [a, b, c, d, e, f] = at(energies, x);
                let detail = (middle[x] + high[x] + activity[x]) + (a + b + c) + (d + e + f);
                [model::masked_distance(
                    low[x],
                    detail,
                    model::eroded(near(&masks, x)),
                )]
            },
        );
        out.copy_from_slice(&distances[FIRST_OWN..][..WIDTH]);
    }
}
