//! Small pictures that stand for frames while they are compared.

use crate::backend::cpu::{Cpu, CpuExecutor};
use crate::backend::gpu::Program;
use crate::backend::{DeviceFeature, Executor, Job, Kernels, Source};
use crate::extractor::fingerprint::Cells;
use crate::frame::Kind;
use crate::{Frame, FrameImport, Result};

/// The mean luma of each cell of a grid, which compression and scaling hardly change.
#[derive(Clone)]
pub(super) struct Fingerprint {
    /// Less their mean.
    cells: Vec<f32>,
    mean: f32,
    deviation: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Distance {
    /// The logarithm of the mean squared difference. Only its differences mean anything, since
    /// each encode has a noise of its own.
    pub level: f32,
    /// Whether the two could be versions of one picture at all.
    pub resembles: bool,
}

impl Fingerprint {
    /// What a difference in brightness or contrast counts for. It must tell the frames of a fade
    /// apart, yet not drown the motion where one input has another colour range.
    const TONE_WEIGHT: f32 = 1.0 / 64.0;
    /// A squared difference that is as good as none.
    const FLOOR: f32 = 1e-4;

    pub fn new(cells: impl Iterator<Item = f32>) -> Self {
        let mut cells: Vec<_> = cells.collect();
        let count = cells.len() as f32;
        let mean = cells.iter().sum::<f32>() / count;
        cells.iter_mut().for_each(|cell| *cell -= mean);
        let deviation = (cells.iter().map(|cell| cell * cell).sum::<f32>() / count).sqrt();
        Self {
            cells,
            mean,
            deviation,
        }
    }

    pub fn distance(&self, other: &Self) -> Distance {
        // Separate sums, so that it vectorises.
        let mut sums = [0.0; 16];
        for (ours, theirs) in self
            .cells
            .as_chunks::<16>()
            .0
            .iter()
            .zip(other.cells.as_chunks::<16>().0)
        {
            for lane in 0..sums.len() {
                sums[lane] += (ours[lane] - theirs[lane]).powi(2);
            }
        }
        let squares = sums.iter().sum::<f32>() / self.cells.len() as f32;
        let contrast = (self.deviation - other.deviation).powi(2);
        let brightness = (self.mean - other.mean).powi(2);
        let shape = (squares - contrast).max(0.0);
        let energy = self.deviation.powi(2) + other.deviation.powi(2);
        Distance {
            level: (shape + Self::TONE_WEIGHT * (contrast + brightness) + Self::FLOOR).ln(),
            // A correlation of 0.7 or, for flat pictures, two steps of noise; and a change of range.
            resembles: squares <= 0.3 * energy + 4.0 && brightness <= 24.0 * 24.0,
        }
    }
}

/// Makes one input's fingerprints where its frames lie.
#[derive(Default)]
pub(super) struct Fingerprinter {
    /// With the kind of frames that it was made for.
    executor: Option<(Kind, Box<dyn Executor>)>,
    sums: Vec<i64>,
}

impl Fingerprinter {
    /// Also returns what it cost to read the frame.
    pub fn print(&mut self, frame: &Frame) -> Result<(Fingerprint, FrameImport)> {
        let kind = frame.kind();
        let (_, executor) = match &mut self.executor {
            Some(known) if known.0 == kind => known,
            stale => stale.insert((kind, start(frame)?)),
        };
        executor.submit(&Job {
            reference: Source::new(frame.clone()),
            distorted: Source::new(frame.clone()),
            scored: true,
        })?;
        executor.collect(true, &mut self.sums)?;
        let print = Fingerprint::new(Cells::means(frame.format(), &self.sums));
        Ok((print, executor.costliest_import()))
    }
}

fn start(frame: &Frame) -> Result<Box<dyn Executor>> {
    let (format, cpu) = (frame.format(), Cpu::new(1, 0)?);
    let mut kernels = Kernels::default();
    kernels.add(Box::new(Cells(format)), true);
    match frame.on_any_device().map(|picture| picture.device().device) {
        Some(device) if device.info().features.contains(&DeviceFeature::Int64) => {
            device.executor(Program::new(&kernels, format), cpu)
        }
        _ => Ok(Box::new(CpuExecutor::new(cpu, kernels)?)),
    }
}
