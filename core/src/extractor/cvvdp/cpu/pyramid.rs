//! Halves and doubles the levels. A level is kept by rows, and each row has [`PLANES`] runs of pixels.

use std::ops::Range;

use super::super::model::Level;
use super::super::params::PYRAMID_TAPS;
use super::math::{LANES, Lanes, lanes, load, store};
use crate::backend::cpu::{Cpu, Workspace};

/// The reference's four channels, then the distorted picture's.
pub const PLANES: usize = 8;
const STRIP: usize = 16;

#[derive(Clone, Copy)]
pub struct Planes<'a> {
    pub level: &'a Level,
    pub values: &'a [f32],
}

impl<'a> Planes<'a> {
    #[inline(always)]
    pub fn row(&self, plane: usize, y: usize) -> &'a [f32] {
        &self.values[(y * PLANES + plane) * self.level.width..][..self.level.width]
    }

    /// Fills `out` with these columns of row `y` of the finer level. They start at an even one, and
    /// `out` and `room` have space to spare.
    #[inline(always)]
    pub fn expand(
        &self,
        plane: usize,
        columns: &Range<usize>,
        y: usize,
        room: &mut [f32],
        out: &mut [f32],
    ) {
        let [outer, between, centre, ..] = PYRAMID_TAPS.map(|tap| 2.0 * tap);
        let (first, end) = (columns.start / 2, columns.end.div_ceil(2));
        let read = first.saturating_sub(1)..self.level.width.min(end + 1);
        let row = |y: usize| &self.row(plane, y.min(self.level.height - 1))[read.clone()];
        let (above, own, below) = (row((y / 2).saturating_sub(1)), row(y / 2), row(y / 2 + 1));
        let taps = if y.is_multiple_of(2) {
            [outer, centre, outer]
        } else {
            [0.0, between, between]
        };
        let skipped = usize::from(first == 0);
        let (down, count) = (&mut room[skipped..], read.len());
        if count < LANES {
            (0..count)
                .for_each(|x| down[x] = taps[0] * above[x] + taps[1] * own[x] + taps[2] * below[x]);
        } else {
            // The last lanes overlap those before them.
            for x in (0..count).step_by(LANES).map(|x| x.min(count - LANES)) {
                let [a, b, c]: [Lanes; 3] = [load(above, x), load(own, x), load(below, x)];
                store(
                    down,
                    x,
                    lanes!(|i| taps[0] * a[i] + taps[1] * b[i] + taps[2] * c[i]),
                );
            }
        }
        room[0] = room[skipped];
        room[skipped + read.len()] = room[skipped + read.len() - 1];
        for x in (0..end - first).step_by(LANES) {
            let [left, own, right]: [Lanes; 3] =
                [load(room, x), load(room, x + 1), load(room, x + 2)];
            let even = lanes!(|i| outer * (left[i] + right[i]) + centre * own[i]);
            let odd = lanes!(|i| between * (own[i] + right[i]));
            for (i, pair) in out[2 * x..][..2 * LANES]
                .as_chunks_mut()
                .0
                .iter_mut()
                .enumerate()
            {
                *pair = [even[i], odd[i]];
            }
        }
    }
}

pub fn reduce(cpu: &Cpu, fine: Planes, coarse: &Level, out: &mut [f32]) {
    let (width, height) = (fine.level.width, fine.level.height);
    let [outer, between, centre, ..] = PYRAMID_TAPS;
    let last_taps = fine.level.last_column_taps();
    let row_words = PLANES * coarse.width;
    cpu.each_strip_into(
        0..coarse.height,
        STRIP,
        out,
        STRIP * row_words,
        |rows, out| {
            let mut workspace = Workspace::new(4 * (width + 6));
            let padded = workspace.room().take::<f32>(width + 6);
            padded[width + 2..].fill(0.0);
            cpu.isa.compile(
                #[inline(always)]
                || {
                    for (index, out) in out.chunks_exact_mut(coarse.width).enumerate() {
                        let (y, plane) = (rows.start + index / PLANES, index % PLANES);
                        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|tap| {
                            let y = (2 * y + tap).checked_sub(2).unwrap_or_else(|| 1 - tap);
                            fine.row(plane, y.min(2 * height - 1 - y))
                        });
                        let (a, b, c, d, e) = (
                            &a[..width],
                            &b[..width],
                            &c[..width],
                            &d[..width],
                            &e[..width],
                        );
                        let down = &mut padded[2..][..width];
                        for x in 0..width {
                            down[x] =
                                outer * (a[x] + e[x]) + between * (b[x] + d[x]) + centre * c[x];
                        }
                        (padded[0], padded[1]) = (padded[3], padded[2]);
                        let pairs = padded.as_chunks::<2>().0;
                        for (((out, left), own), right) in
                            out.iter_mut().zip(pairs).zip(&pairs[1..]).zip(&pairs[2..])
                        {
                            *out = outer * (left[0] + right[0])
                                + between * (left[1] + own[1])
                                + centre * own[0];
                        }
                        let last = padded[2 * (coarse.width - 1)..].iter().zip(last_taps);
                        out[coarse.width - 1] = last.map(|(value, tap)| value * tap).sum();
                    }
                },
            );
        },
    );
}
