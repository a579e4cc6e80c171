//! The second pass on the CPU: Canny's edges in the smoothed picture, and their widths.

use std::ops::Range;

use super::params::{DIAGONAL_STEP, EDGES, REACH, STRAIGHT_STEP, STRONG, TANGENT, WEAK, WIDTHS};
use crate::backend::cpu::{Work, Workspace};

const STRIP: usize = 128;

/// The step across an edge of each direction. The last two are the diagonals.
const DIRECTIONS: [(isize, isize); 4] = [(1, 0), (0, 1), (1, 1), (1, -1)];

/// The bits of a pixel's mark. A strong one has both.
const IS_WEAK: u8 = 1;
const IS_STRONG: u8 = 2;

struct Smoothed<'a> {
    samples: &'a [u8],
    width: usize,
    height: usize,
}

pub(super) fn run(work: &Work, samples: &[u8], (width, height): (usize, usize)) {
    let picture = Smoothed {
        samples,
        width,
        height,
    };
    work.cpu.each_strip(1..height - 1, STRIP, |rows| {
        let (edges, widths) = work.cpu.isa.compile(
            #[inline(always)]
            || picture.strip(rows),
        );
        work.add(EDGES as usize, &[edges]);
        work.add(WIDTHS as usize, &[widths]);
    });
}

impl Smoothed<'_> {
    /// The number of edge pixels, and the sum of their widths.
    #[inline(always)]
    fn strip(&self, rows: Range<usize>) -> (i64, i64) {
        let (width, padded) = (self.width, self.width.next_multiple_of(64));
        let mut workspace = Workspace::new(13 * padded);
        let mut room = workspace.room();
        // Three rows of each, oldest first. The marks are a row behind the others.
        let mut gradients = [(); 3].map(|()| room.take::<u16>(width));
        let mut directions = [(); 3].map(|()| room.take::<u8>(width));
        let mut marks = [(); 3].map(|()| room.take::<u8>(width));
        let are_edges = room.take::<u8>(padded);
        // The first and the last column stay zero.
        gradients.iter_mut().for_each(|row| row.fill(0));
        marks.iter_mut().for_each(|row| row.fill(0));
        are_edges.fill(0);

        let (mut edges, mut widths) = (0, 0);
        for y in rows.start.saturating_sub(2)..rows.end + 2 {
            gradients.rotate_left(1);
            directions.rotate_left(1);
            marks.rotate_left(1);
            if (1..self.height - 1).contains(&y) {
                let window = [y - 1, y, y + 1].map(|y| &self.samples[y * width..][..width]);
                sobel(window, gradients[2], directions[2]);
            } else {
                gradients[2].fill(0);
            }
            mark_ridges(
                gradients.each_ref().map(|row| &**row),
                directions[1],
                marks[2],
            );
            if y < rows.start + 2 {
                continue;
            }
            join(marks.each_ref().map(|row| &**row), are_edges);
            for (chunk, bytes) in are_edges.as_chunks::<64>().0.iter().enumerate() {
                let mut bits = as_bits(bytes);
                while bits != 0 {
                    let x = 64 * chunk + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    let edge_width = self.edge_width(x, y - 2, directions[0][x].into());
                    edges += i64::from(edge_width > 0);
                    widths += i64::from(edge_width);
                }
            }
        }
        (edges, widths)
    }

    /// The distance between the extremes on both sides of a pixel. Zero if the picture ends before one.
    #[inline(always)]
    fn edge_width(&self, x: usize, y: usize, direction: usize) -> i32 {
        let (across, down) = DIRECTIONS[direction % 4];
        let (at, stride) = (y * self.width + x, down * self.width as isize + across);
        let rises = self.samples[at] > self.samples[at.wrapping_add_signed(-stride)];
        let mut steps = 0;
        for way in [-1, 1] {
            let room = |place: usize, step: isize, length: usize| match step * way {
                0 => usize::MAX,
                1 => length - 1 - place,
                _ => place,
            };
            let room = room(x, across, self.width).min(room(y, down, self.height));
            // With its bits flipped, a falling slope rises.
            let flip = if rises == (way > 0) { 0 } else { 255 };
            let (mut at, mut last, mut taken) = (at, self.samples[at] ^ flip, 0);
            while taken < room.min(REACH as usize) {
                at = at.wrapping_add_signed(way * stride);
                let next = self.samples[at] ^ flip;
                if next <= last {
                    break;
                }
                (last, taken) = (next, taken + 1);
            }
            if taken == room && room < REACH as usize {
                return 0;
            }
            steps += taken as i32;
        }
        steps
            * if direction < 2 {
                STRAIGHT_STEP
            } else {
                DIAGONAL_STEP
            }
    }
}

/// A row without its first and last pixel, moved one to the left, not at all, and one to the right.
#[inline(always)]
fn shifted<T>(row: &[T], count: usize) -> [&[T]; 3] {
    [&row[..count], &row[1..][..count], &row[2..][..count]]
}

#[inline(always)]
fn sobel([above, middle, below]: [&[u8]; 3], gradients: &mut [u16], directions: &mut [u8]) {
    let count = gradients.len() - 2;
    let [above, middle, below] = [
        shifted(above, count),
        shifted(middle, count),
        shifted(below, count),
    ];
    let (gradients, directions) = (&mut gradients[1..][..count], &mut directions[1..][..count]);
    for x in 0..count {
        let less = |a: &[u8], b: &[u8]| i16::from(a[x]) - i16::from(b[x]);
        let (falling, rising) = (less(below[2], above[0]), less(above[2], below[0]));
        let across = falling + rising + 2 * less(middle[2], middle[0]);
        let down = falling - rising + 2 * less(below[1], above[1]);
        let (run, rise) = (across.unsigned_abs(), down.unsigned_abs());
        let shallow = ((u32::from(run) * TANGENT as u32) >> 16) as u16;
        let diagonal = if across ^ down < 0 { 3 } else { 2 };
        let steep = if rise > 2 * run + shallow {
            1
        } else {
            diagonal
        };
        gradients[x] = run + rise;
        directions[x] = if rise <= shallow { 0 } else { steep };
    }
}

/// Marks the pixels whose gradient is larger than those of both neighbours across the edge.
#[inline(always)]
fn mark_ridges([above, middle, below]: [&[u16]; 3], directions: &[u8], marks: &mut [u8]) {
    let count = marks.len() - 2;
    let [above, middle, below] = [
        shifted(above, count),
        shifted(middle, count),
        shifted(below, count),
    ];
    let (directions, marks) = (&directions[1..][..count], &mut marks[1..][..count]);
    for x in 0..count {
        let if_towards = |direction, a: &[u16], b: &[u16]| {
            a[x].max(b[x]) * u16::from(directions[x] == direction)
        };
        let beside = if_towards(0, middle[0], middle[2])
            | if_towards(1, above[1], below[1])
            | if_towards(2, above[0], below[2])
            | if_towards(3, above[2], below[0]);
        let exceeds = |limit: i32| u8::from(middle[1][x] > beside.max(limit as u16));
        marks[x] = (exceeds(WEAK) * IS_WEAK) | (exceeds(STRONG) * IS_STRONG);
    }
}

/// One for each marked pixel that is strong or touches a strong one.
#[inline(always)]
fn join([above, middle, below]: [&[u8]; 3], are_edges: &mut [u8]) {
    let count = middle.len() - 2;
    let [above, middle, below] = [
        shifted(above, count),
        shifted(middle, count),
        shifted(below, count),
    ];
    let are_edges = &mut are_edges[1..][..count];
    for x in 0..count {
        let any = |row: [&[u8]; 3]| row[0][x] | row[1][x] | row[2][x];
        are_edges[x] = middle[1][x] & ((any(above) | any(middle) | any(below)) / IS_STRONG);
    }
}

/// A bit for each byte, which is zero or one. The product gathers eight of them in its top byte.
#[inline(always)]
fn as_bits(bytes: &[u8; 64]) -> u64 {
    let eights = bytes.as_chunks().0.iter().enumerate();
    eights.fold(0, |bits, (index, &eight)| {
        bits | (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index)
    })
}
