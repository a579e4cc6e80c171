//! Plain loops that the compiler vectorises for each instruction set.
//!
//! A task is a tile. No pixel's distance depends on where the tiles end, so their height can suit the
//! number of threads.

mod lines;
mod tile;

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::params::SCALE_WEIGHTS;
use super::{Butteraugli, FIRST_CELL};
use crate::backend::cpu::Work;
use crate::extractor::float::fixed_sum;
use crate::extractor::light::RUN;
use crate::extractor::map::CELL;
use lines::WIDTH;

/// A tile also works on 74 rows that are not its own, so it should be much higher than that.
const LEAST_TILE_HEIGHT: usize = 128;

/// Two rows of a column of tiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowPair {
    distances: [[f32; WIDTH]; 2],
    /// Both pictures' light at half size.
    halved: [[f32; WIDTH / 2]; 6],
}

/// The largest distance, and the sums of the powers. They are doubles, as words that need no alignment.
type Pool = [[u32; 2]; FIRST_CELL];

/// The pairs of rows in a column of tiles.
fn pairs_down(size: (usize, usize)) -> usize {
    size.1.div_ceil(2)
}

/// Of the full size, the half size, and the pools.
pub(super) fn scratch_words(butteraugli: &Butteraugli) -> [usize; 3] {
    let bytes =
        |size: (usize, usize)| size.0.div_ceil(WIDTH) * pairs_down(size) * size_of::<RowPair>();
    let pools = butteraugli.size.1.div_ceil(CELL) * size_of::<Pool>();
    [
        bytes(butteraugli.size),
        butteraugli.halved.map_or(0, bytes),
        pools,
    ]
    .map(|bytes| bytes / 4)
}

pub(super) fn run(butteraugli: &Butteraugli, work: &Work, scratch: &mut [u32]) {
    let [full, half, pools] = scratch_words(butteraugli);
    let (full, rest) = scratch.split_at_mut(full);
    let (half, rest) = rest.split_at_mut(half);
    let scale = |size, finer| Scale {
        butteraugli,
        work,
        size,
        finer,
    };
    let full = scale(butteraugli.size, None).run(cast_slice_mut(full));
    let half = (butteraugli.halved).map(|size| scale(size, Some(full)).run(cast_slice_mut(half)));

    let pools: &mut [Pool] = cast_slice_mut(&mut rest[..pools]);
    work.cpu.each_chunk(pools, 1, |strip, pools| {
        pools[0] = bytemuck::cast(work.cpu.isa.compile(
            #[inline(always)]
            || pool_strip(butteraugli, work, full, half, strip),
        ));
    });
    let pools = pools.iter().map(|&pool| bytemuck::cast(pool));
    let [largest, sums @ ..] = pools.fold([0.0; FIRST_CELL], merged);
    let bits = |value: f64| i64::from((value as f32).to_bits());
    work.add(0, &[bits(largest)]);
    if largest > 0.0 {
        let shares = [0, 1, 2].map(|index| sums[index] / powers(largest)[index + 1]);
        work.add(1, &shares.map(bits));
    }
}

/// The pool of one distance.
#[inline(always)]
fn powers(distance: f64) -> [f64; FIRST_CELL] {
    let cube = distance * distance * distance;
    [distance, cube, cube * cube, (cube * cube) * (cube * cube)]
}

#[inline(always)]
fn merged(a: [f64; FIRST_CELL], b: [f64; FIRST_CELL]) -> [f64; FIRST_CELL] {
    [
        if a[0] > b[0] { a[0] } else { b[0] },
        a[1] + b[1],
        a[2] + b[2],
        a[3] + b[3],
    ]
}

/// One size's results, column of tiles after column.
#[derive(Clone, Copy)]
struct Results<'a> {
    pairs: &'a [RowPair],
    pairs_down: usize,
}

impl Results<'_> {
    fn pair(&self, column: usize, index: usize) -> &RowPair {
        &self.pairs[column * self.pairs_down + index]
    }

    fn distances(&self, column: usize, y: usize) -> &[f32; WIDTH] {
        &self.pair(column, y / 2).distances[y % 2]
    }
}

struct Scale<'a> {
    butteraugli: &'a Butteraugli,
    work: &'a Work<'a>,
    size: (usize, usize),
    /// What the half size is made from.
    finer: Option<Results<'a>>,
}

impl Scale<'_> {
    fn run<'r>(&self, pairs: &'r mut [RowPair]) -> Results<'r> {
        let (cpu, pairs_down) = (self.work.cpu, pairs_down(self.size));
        let columns = self.size.0.div_ceil(WIDTH);
        let strips = (cpu.threads().div_ceil(columns)).min(self.size.1.div_ceil(LEAST_TILE_HEIGHT));
        let share = pairs_down.div_ceil(strips);
        let tiles = pairs
            .chunks_mut(pairs_down)
            .enumerate()
            .flat_map(|(column, pairs)| {
                let tiles = pairs.chunks_mut(share).enumerate();
                tiles.map(move |(strip, out)| (column * WIDTH, 2 * strip * share, out))
            });
        cpu.share_out(columns * strips, tiles, |(left, top, out)| {
            tile::run(self, left, top, out)
        });
        Results { pairs, pairs_down }
    }

    /// Fills parts of a row from column `left` on: the reference's three cones, then the other picture's.
    fn read(&self, left: usize, y: usize, mut parts: [&mut [f32]; 6]) {
        let Some(finer) = self.finer else {
            return self.read_pictures(left, y, parts);
        };
        let (mut x, end) = (left, left + parts[0].len());
        while x < end {
            let (pair, from) = (finer.pair(x / (WIDTH / 2), y), x % (WIDTH / 2));
            let count = (WIDTH / 2 - from).min(end - x);
            for (part, halved) in parts.iter_mut().zip(&pair.halved) {
                part[x - left..][..count].copy_from_slice(&halved[from..][..count]);
            }
            x += count;
        }
    }

    fn read_pictures(&self, left: usize, y: usize, mut parts: [&mut [f32]; 6]) {
        let frames = [self.work.reference, self.work.distorted];
        let sides = self.butteraugli.lights.iter().zip(frames);
        for ((light, frame), parts) in sides.zip(parts.chunks_mut(3)) {
            self.work.cpu.isa.compile(
                #[inline(always)]
                || {
                    for first in (0..parts[0].len()).step_by(RUN) {
                        for (part, run) in parts.iter_mut().zip(&light.read(frame, left + first, y))
                        {
                            match part[first..].first_chunk_mut() {
                                Some(whole) => *whole = *run,
                                None => part[first..]
                                    .iter_mut()
                                    .zip(run)
                                    .for_each(|(out, value)| *out = *value),
                            }
                        }
                    }
                },
            );
        }
    }
}

/// Mixes the two sizes' distances in a row of cells, pools them, and adds them to any map.
#[inline(always)]
fn pool_strip(
    butteraugli: &Butteraugli,
    work: &Work,
    full: Results,
    half: Option<Results>,
    strip: usize,
) -> [f64; FIRST_CELL] {
    const LANES: usize = 16;
    let (width, height) = butteraugli.size;
    let mut lanes = [[0.0; LANES]; FIRST_CELL];
    for (column, left) in (0..width).step_by(WIDTH).enumerate() {
        let (count, mut sums_down) = (WIDTH.min(width - left), [0.0; WIDTH]);
        for y in (strip * CELL..height).take(CELL) {
            let mut row = *full.distances(column, y);
            if let Some(half) = half {
                let coarse = &half.distances(column / 2, y / 2)[column % 2 * WIDTH / 2..];
                for (pair, coarse) in row.as_chunks_mut::<2>().0.iter_mut().zip(coarse) {
                    pair[0] = SCALE_WEIGHTS[0] * pair[0] + SCALE_WEIGHTS[1] * coarse;
                    pair[1] = SCALE_WEIGHTS[0] * pair[1] + SCALE_WEIGHTS[1] * coarse;
                }
            }
            row[count..].fill(0.0);
            for distances in row.as_chunks::<LANES>().0 {
                for (lane, &distance) in distances.iter().enumerate() {
                    let [a, b, c, d] = &mut lanes;
                    [a[lane], b[lane], c[lane], d[lane]] = merged(
                        [a[lane], b[lane], c[lane], d[lane]],
                        powers(distance.into()),
                    );
                }
            }
            sums_down
                .iter_mut()
                .zip(row)
                .for_each(|(sum, distance)| *sum += distance);
        }
        if let Some(cells) = butteraugli.cells {
            let first = FIRST_CELL + strip * cells.columns + left / CELL;
            for (cell, sums) in (first..).zip(sums_down[..count].chunks(CELL)) {
                work.add(cell, &[fixed_sum(sums, |sum| sum)]);
            }
        }
    }
    let pools = (0..LANES).map(|lane| lanes.map(|values| values[lane]));
    pools.fold([0.0; FIRST_CELL], merged)
}
