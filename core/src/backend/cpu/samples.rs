//! Reads rows of samples from any layout, so that kernels never see one.

use super::simd::prefetch;
use crate::frame::{HostFrame, Placement};

/// For speed, reading a row prefetches the one this far below it, since kernels work down their tiles.
pub(crate) const ROWS_AHEAD: usize = 4;

/// The position inside `0..size` that stands for `position` beyond an edge: the mirror image,
/// without the edge sample again. Positions further out than that are never used, and are clamped.
#[inline(always)]
pub(crate) fn reflect(position: isize, size: usize) -> usize {
    let last = size as isize - 1;
    (last - (last - position.abs()).abs()).max(0) as usize
}

/// One component of a picture.
#[derive(Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub width: usize,
    pub height: usize,
    bytes: &'a [u8],
    stride: usize,
    placement: Placement,
    /// Samples above this, which the depth does not allow, are read as this.
    max: u16,
}

impl<'a> Samples<'a> {
    pub fn of(frame: &'a HostFrame, component: usize) -> Self {
        let format = frame.format;
        let placement = format.placement(frame.layout, component);
        let (bytes, stride) = frame.planes.plane(placement.plane);
        let (width, height) = format.component_size(component);
        Self {
            width,
            height,
            bytes,
            stride,
            placement,
            max: format.max_sample() as u16,
        }
    }

    /// One of `count` 16-bit pictures whose rows take turns.
    pub fn interleaved(
        samples: &'a [u16],
        (width, height): (usize, usize),
        index: usize,
        count: usize,
    ) -> Self {
        Self {
            width,
            height,
            bytes: bytemuck::cast_slice(samples.get(index * width..).unwrap_or_default()),
            stride: 2 * count * width,
            placement: Placement {
                plane: 0,
                first: 0,
                step: 1,
                shift: 0,
            },
            max: u16::MAX,
        }
    }

    /// Row `y` without a copy, if its samples are consecutive bytes.
    #[inline(always)]
    pub fn row_of_bytes(&self, y: usize) -> Option<&[u8]> {
        (self.max == 255 && self.placement.step == 1)
            .then(|| &self.bytes[y * self.stride..][..self.width])
    }

    /// Fills `out` from column `x` of row `y` on.
    #[inline(always)]
    pub fn read(&self, x: usize, y: usize, out: &mut [u16]) {
        let Placement {
            first, step, shift, ..
        } = self.placement;
        let is_wide = self.max > 255;
        let pixel_bytes = step << usize::from(is_wide);
        let (start, length) = (y * self.stride + x * pixel_bytes, out.len() * pixel_bytes);
        let bytes = &self.bytes[start..][..length];
        let ahead = start + ROWS_AHEAD * self.stride;
        prefetch(self.bytes.get(ahead..ahead + length).unwrap_or_default());
        let first = first as u32 & 1;
        match (is_wide, step) {
            (false, 1) => {
                for (out, &byte) in out.iter_mut().zip(bytes) {
                    *out = byte.into();
                }
            }
            (false, _) => {
                for (out, &both) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *out = u16::from_le_bytes(both) >> (8 * first) & 0xff;
                }
            }
            (true, 1) => {
                for (out, &word) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *out = (u16::from_le_bytes(word) >> shift).min(self.max);
                }
            }
            (true, _) => {
                for (out, &both) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *out = (u32::from_le_bytes(both) >> (16 * first)) as u16 >> shift;
                }
            }
        }
    }

    /// As [`Self::read`], for a span that may reach beyond the edges, where it [`reflect`]s.
    /// The span must hold the samples that it mirrors.
    #[inline(always)]
    pub fn read_reflected(&self, x: isize, y: isize, out: &mut [u16]) {
        let before = (-x).max(0) as usize;
        let inside_end = out.len().min((self.width as isize - x) as usize);
        self.read(
            x.max(0) as usize,
            reflect(y, self.height),
            &mut out[before..inside_end],
        );
        for index in (0..before).chain(inside_end..out.len()) {
            let mirrored = reflect(x + index as isize, self.width) as isize - x;
            out[index] = out[mirrored.max(0) as usize];
        }
    }

    /// Copies the given rows, each at its full width.
    pub fn rows(&self, rows: impl Iterator<Item = usize>) -> Vec<Vec<u16>> {
        let read = |y| {
            let mut row = vec![0; self.width];
            self.read(0, y, &mut row);
            row
        };
        rows.map(read).collect()
    }
}
