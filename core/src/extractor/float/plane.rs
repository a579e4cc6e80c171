//! Planes of floats, read a part of a row at a time.

use crate::Format;
use crate::backend::cpu::Samples;
use crate::backend::cpu::simd::Isa;
use crate::frame::HostFrame;

/// The offset that puts mid-grey at zero.
pub const CENTRED: f32 = -128.0;

/// What a step of a sample is worth on the scale of 8 bits.
pub fn sample_unit(format: Format) -> f32 {
    1.0 / (1 << (format.depth() - 8)) as f32
}

/// The part of a component that counts. As in libvmaf, odd chroma sizes round down.
pub fn scored_size(format: Format, component: usize) -> (usize, usize) {
    let (across, down) = match component {
        0 => (0, 0),
        _ => format.chroma().shifts(),
    };
    (
        (format.width() >> across) as usize,
        (format.height() >> down) as usize,
    )
}

/// What lies beyond the edges. Each bit says that a mirror image starts with the edge sample: the
/// low one before the start, the high one after the end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Border {
    /// `c b | a b c | b a`
    Mirror = 0,
    /// `c b | a b c | c b`
    Lopsided = 2,
    /// `b a | a b c | c b`
    Symmetric = 3,
}

impl Border {
    /// The position inside `0..size` that stands for `position`.
    #[inline(always)]
    pub fn inside(self, mut position: isize, size: usize) -> usize {
        if position < 0 {
            position = -position - (self as isize & 1);
        }
        if position >= size as isize {
            position = 2 * size as isize - 2 - position + (self as isize >> 1);
        }
        position.max(0) as usize
    }
}

/// The values that are converted at once.
const RUN: usize = 512;

/// Floats in rows, which may be computed as they are read.
pub trait Plane: Sync {
    fn size(&self) -> (usize, usize);

    /// Fills `out` from column `x` of row `y` on.
    fn read(&self, x: usize, y: usize, out: &mut [f32]);

    /// As [`Self::read`], for a span that may reach beyond the edges. It must hold the values
    /// that it mirrors.
    fn read_beyond(&self, x: isize, y: isize, border: Border, out: &mut [f32]) {
        let (width, height) = self.size();
        let before = (-x).max(0) as usize;
        let end = out.len().min((width as isize - x) as usize);
        let row = border.inside(y, height);
        self.read(x.max(0) as usize, row, &mut out[before..end]);
        for index in (0..before).chain(end..out.len()) {
            let mirrored = border.inside(x + index as isize, width) as isize - x;
            out[index] = out[(mirrored.max(0) as usize).min(end - 1)];
        }
    }
}

/// The [`scored_size`] of a picture's component, on the scale of 8 bits and moved by an offset.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    isa: Isa,
    samples: Samples<'a>,
    size: (usize, usize),
    unit: f32,
    offset: f32,
}

impl<'a> Component<'a> {
    pub fn new(isa: Isa, frame: &'a HostFrame, component: usize, offset: f32) -> Self {
        Self {
            isa,
            samples: Samples::of(frame, component),
            size: scored_size(frame.format, component),
            unit: sample_unit(frame.format),
            offset,
        }
    }
}

impl Plane for Component<'_> {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read(&self, x: usize, y: usize, out: &mut [f32]) {
        self.isa.compile(
            #[inline(always)]
            || {
                let (mut samples, unit, offset) = ([0; RUN], self.unit, self.offset);
                for (index, out) in out.chunks_mut(RUN).enumerate() {
                    let samples = &mut samples[..out.len()];
                    self.samples.read(x + index * RUN, y, samples);
                    for (out, &sample) in out.iter_mut().zip(&*samples) {
                        *out = f32::from(sample) * unit + offset;
                    }
                }
            },
        );
    }
}

/// The first component less the second.
pub struct Difference<'a>(pub [Component<'a>; 2]);

impl Plane for Difference<'_> {
    fn size(&self) -> (usize, usize) {
        self.0[0].size
    }

    fn read(&self, x: usize, y: usize, out: &mut [f32]) {
        let ([first, second], mut line) = (&self.0, [0.0; RUN]);
        first.read(x, y, out);
        for (out, x) in out.chunks_mut(RUN).zip((x..).step_by(RUN)) {
            second.read(x, y, &mut line[..out.len()]);
            first.isa.compile(
                #[inline(always)]
                || (out.iter_mut().zip(&line)).for_each(|(out, second)| *out -= second),
            );
        }
    }
}

/// A plane in memory, row after row.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub values: &'a [f32],
    pub size: (usize, usize),
}

impl Plane for Stored<'_> {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read(&self, x: usize, y: usize, out: &mut [f32]) {
        out.copy_from_slice(&self.values[y * self.size.0 + x..][..out.len()]);
    }
}
