//! The steps on the CPU.

use super::area::Area;
use super::bicubic::Taps;
use super::params::WEIGHT_BITS;
use super::recipe::Recipe;
use super::steps::{Part, Steps};
use crate::backend::cpu::{Cpu, Samples};
use crate::frame::HostFrame;
use crate::memory::zeroed;
use crate::{Format, Frame, FrameImport, Layout, Orientation, Result};

/// The rows that one task takes.
const STRIP: usize = 32;

pub(super) fn apply(recipe: &Recipe, cpu: &Cpu, frame: &Frame) -> Result<Frame> {
    let target = recipe.target;
    let (starts, size) = target.staged_planes(Layout::Planar, 3);
    let mut steps = OnCpu {
        cpu,
        source: frame.to_host()?,
        target,
        starts,
        bytes: zeroed(size)?,
    };
    recipe.follow(&mut steps)?;
    let import = if frame.is_on_host() {
        frame.import
    } else {
        FrameImport::HostCopy
    };
    Ok(Frame::staged(target, Layout::Planar, steps.bytes, starts)?.copied(import))
}

/// One component of a picture, on the scale of 16 bits.
pub(crate) struct Plane {
    pub width: usize,
    pub height: usize,
    samples: Vec<u16>,
}

impl Plane {
    /// A frame's upright luma.
    pub fn luma(frame: &Frame) -> Result<Self> {
        let whole = frame.upright_size();
        let part = Part {
            component: 0,
            orientation: frame.orientation(),
            whole,
            area: Area::whole(whole),
        };
        Self::load(&Cpu::on(None, 0), &frame.to_host()?, part)
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[u16] {
        &self.samples[y * self.width..][..self.width]
    }

    /// Has `fill` make each row, on all threads.
    #[inline(always)]
    fn from_rows(
        cpu: &Cpu,
        (width, height): (usize, usize),
        fill: impl Fn(usize, &mut [u16]) + Sync,
    ) -> Result<Self> {
        let mut samples = zeroed(width * height)?;
        cpu.each_chunk(&mut samples, STRIP * width, |strip, rows| {
            cpu.isa.compile(
                #[inline(always)]
                || {
                    for (y, row) in (strip * STRIP..).zip(rows.chunks_exact_mut(width)) {
                        fill(y, row);
                    }
                },
            )
        });
        Ok(Self {
            width,
            height,
            samples,
        })
    }

    fn load(
        cpu: &Cpu,
        frame: &HostFrame,
        Part {
            component,
            orientation,
            whole,
            area,
        }: Part,
    ) -> Result<Self> {
        let (stored, shift) = (Samples::of(frame, component), 16 - frame.format.depth());
        let read = |area: Area| {
            Self::from_rows(
                cpu,
                area.size(),
                #[inline(always)]
                |y, row| {
                    stored.read(area.x, area.y + y, row);
                    row.iter_mut().for_each(|sample| *sample <<= shift);
                },
            )
        };
        if orientation == Orientation::default() {
            return read(area);
        }
        let kept = read(area.as_stored(orientation, whole))?;
        Self::from_rows(cpu, area.size(), |y, row| {
            for (x, sample) in row.iter_mut().enumerate() {
                let pixel = Area::pixel(x, y).as_stored(orientation, area.size());
                *sample = kept.row(pixel.y)[pixel.x];
            }
        })
    }
}

struct OnCpu<'a> {
    cpu: &'a Cpu,
    source: HostFrame,
    target: Format,
    /// Each plane's start and stride in the result's `bytes`.
    starts: [(usize, usize); 3],
    bytes: Vec<u8>,
}

impl Steps for OnCpu<'_> {
    type Plane = Plane;

    fn load(&mut self, part: Part) -> Result<Plane> {
        Plane::load(self.cpu, &self.source, part)
    }

    fn mix(
        &mut self,
        size: (usize, usize),
        terms: &[(&Plane, i64)],
        constant: i64,
    ) -> Result<Plane> {
        Plane::from_rows(
            self.cpu,
            size,
            #[inline(always)]
            |y, row| {
                let mut sums = vec![constant; row.len()];
                for (plane, weight) in terms {
                    for (sum, &sample) in sums.iter_mut().zip(plane.row(y)) {
                        *sum += weight * i64::from(sample);
                    }
                }
                for (sample, sum) in row.iter_mut().zip(sums) {
                    *sample = (sum >> WEIGHT_BITS).clamp(0, 65535) as u16;
                }
            },
        )
    }

    fn scale_across(&mut self, plane: &Plane, taps: &Taps) -> Result<Plane> {
        Plane::from_rows(
            self.cpu,
            (taps.len(), plane.height),
            #[inline(always)]
            |y, row| taps.apply_across(plane.row(y), row),
        )
    }

    fn scale_down(&mut self, plane: &Plane, taps: &Taps) -> Result<Plane> {
        Plane::from_rows(
            self.cpu,
            (plane.width, taps.len()),
            #[inline(always)]
            |y, row| taps.apply_down(y, plane, row),
        )
    }

    fn store(&mut self, plane: &Plane, component: usize) {
        let (shift, (start, stride)) = (16 - self.target.depth(), self.starts[component]);
        let rounded = |sample: u16| sample.saturating_add(1 << shift >> 1) >> shift;
        self.cpu.each_chunk(
            &mut self.bytes[start..][..stride * plane.height],
            STRIP * stride,
            |strip, bytes| {
                let samples = &plane.samples[strip * STRIP * plane.width..];
                if stride == plane.width {
                    bytes
                        .iter_mut()
                        .zip(samples)
                        .for_each(|(byte, &sample)| *byte = rounded(sample) as u8);
                } else {
                    let words = bytes.as_chunks_mut().0.iter_mut();
                    words
                        .zip(samples)
                        .for_each(|(word, &sample)| *word = rounded(sample).to_le_bytes());
                }
            },
        );
    }
}
