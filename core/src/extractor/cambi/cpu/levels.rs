//! The planes of 10-bit levels that contrasts are found in, each level with its mark of texture.

use std::ops::Range;

use super::super::params::{FLAT_RADIUS, Measurement, TEXTURED};
use crate::backend::cpu::{Cpu, Samples, Work};

const STRIP: usize = 128;
const RADIUS: usize = FLAT_RADIUS as usize;
const SIDE: usize = 2 * RADIUS + 1;
const TILE: usize = 2048;
/// The smoothing and the test for equal neighbours each reach one sample further.
const MARGINS: usize = 2 * RADIUS + 2;
const SPAN: usize = TILE + MARGINS;
const MARK: u16 = TEXTURED as u16;

/// Fills a plane from the picture.
pub(super) fn read(work: &Work, measurement: &Measurement, plane: &mut [u16]) {
    let (samples, (width, height)) = (work.pair(0)[measurement.picture], measurement.size());
    let plane = &mut plane[..width * height];
    (work.cpu).each_strip_into(0..height, STRIP, plane, STRIP * width, |rows, out| {
        for left in (0..width).step_by(TILE) {
            work.cpu.isa.compile(
                #[inline(always)]
                || read_tile(&samples, measurement, left, rows.clone(), out),
            );
        }
    });
}

#[inline(always)]
fn read_tile(
    samples: &Samples,
    measurement: &Measurement,
    left: usize,
    rows: Range<usize>,
    out: &mut [u16],
) {
    let (width, height) = measurement.size();
    let count = TILE.min(width - left);
    let span = count + MARGINS;
    let inside = RADIUS.saturating_sub(left)..span.min(width + RADIUS - left);
    let columns = &measurement.columns[left + inside.start - RADIUS..][..inside.len()];
    let tested = inside.start..inside.end.min(span - 2);
    // Rings of rows, and for each column the sum of the ring of flags.
    let mut lines = [[0; SPAN]; 2];
    let mut levels = [[0; SPAN]; 8];
    let mut equal = [[0u16; SPAN]; SIDE];
    let mut column_sums = [0; SPAN];
    for step in 0..rows.len() + MARGINS {
        let y = (rows.start + step) as isize - RADIUS as isize;
        let row = measurement.rows[y.clamp(0, height as isize - 1) as usize];
        let line = &mut lines[step % 2][..span];
        read_row(
            samples,
            measurement,
            columns,
            row,
            &mut line[inside.clone()],
        );
        let last = line[inside.end - 1];
        line[inside.end..].fill(last);

        let (above, below) = (&lines[(step + 1) % 2][..span], &lines[step % 2][..span]);
        let smoothed = &mut levels[step % 8][..span - 1];
        if measurement.smooths_dither {
            for i in 0..span - 1 {
                smoothed[i] = (above[i] + above[i + 1] + below[i] + below[i + 1]) >> 2;
            }
        } else {
            smoothed.copy_from_slice(&above[..span - 1]);
        }

        let is_inside = u16::from(step >= 2 && (0..height as isize).contains(&(y - 2)));
        let (above, below) = (&levels[(step + 7) % 8], &levels[step % 8][tested.clone()]);
        let (here, right) = (&above[tested.clone()], &above[1..][tested.clone()]);
        let flags = &mut equal[step % SIDE][tested.clone()];
        let sums = &mut column_sums[tested.clone()];
        for i in 0..tested.len() {
            let flag = u16::from((here[i] == right[i]) & (here[i] == below[i])) & is_inside;
            sums[i] = sums[i] + flag - flags[i];
            flags[i] = flag;
        }

        if let Some(row) = step.checked_sub(MARGINS) {
            let centres = &levels[(step - RADIUS - 1) % 8][RADIUS..][..count];
            let out = &mut out[row * width + left..][..count];
            let threshold = measurement.flat_threshold;
            for ((out, level), sums) in out.iter_mut().zip(centres).zip(column_sums.windows(SIDE)) {
                let is_flat = sums.iter().sum::<u16>() > threshold;
                *out = level | if is_flat { 0 } else { MARK };
            }
        }
    }
}

/// The samples in these columns of a row, at 10 bits.
#[inline(always)]
fn read_row(
    samples: &Samples,
    measurement: &Measurement,
    columns: &[u32],
    row: u32,
    out: &mut [u16],
) {
    if measurement.columns.len() == samples.width {
        samples.read(columns[0] as usize, row as usize, out);
    } else {
        let (mut run, mut held) = ([0; SPAN], 0..0);
        for (out, &column) in out.iter_mut().zip(columns) {
            let column = column as usize;
            if column >= held.end {
                held = column..samples.width.min(column + SPAN);
                samples.read(column, row as usize, &mut run[..held.len()]);
            }
            *out = run[column - held.start];
        }
    }
    match measurement.depth {
        depth @ ..10 => out.iter_mut().for_each(|sample| *sample <<= 10 - depth),
        10 => {}
        depth => {
            for sample in out {
                *sample = (*sample >> (depth - 10)) + (*sample >> (depth - 11) & 1);
            }
        }
    }
}

/// Takes the even columns of the even rows.
pub(super) fn halve(cpu: &Cpu, finer: &[u16], finer_width: usize, out: &mut [u16], width: usize) {
    cpu.each_chunk(out, STRIP * width, |strip, out| {
        cpu.isa.compile(
            #[inline(always)]
            || {
                for (y, out) in (strip * STRIP..).zip(out.chunks_mut(width)) {
                    let row = &finer[2 * y * finer_width..][..finer_width];
                    for (out, pair) in out.iter_mut().zip(row.as_chunks::<2>().0) {
                        *out = pair[0];
                    }
                    out[width - 1] = row[2 * (width - 1)];
                }
            },
        );
    });
}

/// The commonest of three levels, or else the least.
#[inline(always)]
fn mode([a, b, c]: [u16; 3]) -> u16 {
    let unless_a = if b == c { b } else { a.min(b).min(c) };
    if (a == b) | (a == c) { a } else { unless_a }
}

/// Takes the mode across, then down. As in libvmaf, the first and the last row stay as they are.
pub(super) fn filter(cpu: &Cpu, plane: &[u16], out: &mut [u16], width: usize) {
    let height = out.len() / width;
    cpu.each_chunk(out, STRIP * width, |strip, out| {
        cpu.isa.compile(
            #[inline(always)]
            || {
                let row = |y: usize| &plane[y * width..][..width];
                for (y, out) in (strip * STRIP..).zip(out.chunks_exact_mut(width)) {
                    if y == 0 || y == height - 1 {
                        out.copy_from_slice(row(y));
                    } else {
                        filter_row([row(y - 1), row(y), row(y + 1)], out);
                    }
                }
            },
        );
    });
}

#[inline(always)]
fn filter_row([above, here, below]: [&[u16]; 3], out: &mut [u16]) {
    #[inline(always)]
    fn across(three: &[u16]) -> u16 {
        mode([three[0] & !MARK, three[1] & !MARK, three[2] & !MARK])
    }
    let windows = above.windows(3).zip(here.windows(3)).zip(below.windows(3));
    for (out, ((above, here), below)) in out[1..].iter_mut().zip(windows) {
        *out = mode([across(above), across(here), across(below)]) | here[1] & MARK;
    }
    for x in [0, out.len() - 1] {
        out[x] = mode([above[x] & !MARK, here[x] & !MARK, below[x] & !MARK]) | here[x] & MARK;
    }
}
