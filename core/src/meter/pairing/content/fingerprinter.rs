//! Computes a frame's fingerprint: on the GPU that holds the frame if possible, or else on the CPU.

use super::fingerprint::Fingerprint;
use crate::backend::cpu::{Cpu, CpuExecutor};
use crate::backend::gpu::Program;
use crate::backend::{DeviceFeature, Executor, Job, Kernels};
use crate::extractor::Reads;
use crate::extractor::fingerprint::Cells;
use crate::frame::Kind;
use crate::{Frame, FrameImport, Result};

/// Computes the fingerprints of one input.
#[derive(Default)]
pub(super) struct Fingerprinter {
    /// The executor, and the kind of frame that it was made for.
    executor: Option<(Kind, Box<dyn Executor>)>,
    sums: Vec<i64>,
    previous: Option<Fingerprint>,
}

impl Fingerprinter {
    /// Returns the fingerprint, and the kind of copy, if any, that was needed to read the frame.
    pub fn fingerprint(&mut self, frame: &Frame) -> Result<(Fingerprint, FrameImport)> {
        let kind = frame.kind();
        let (_, executor) = match &mut self.executor {
            Some(known) if known.0 == kind => known,
            stale => stale.insert((kind, start(frame)?)),
        };
        executor.submit(&Job::of_one(frame))?;
        executor.collect(true, &mut self.sums)?;
        let cells = Cells::means(frame.format(), &self.sums);
        let fingerprint = Fingerprint::new(cells, self.previous.as_ref());
        self.previous = Some(fingerprint.clone());
        Ok((fingerprint, executor.costliest_import()))
    }
}

fn start(frame: &Frame) -> Result<Box<dyn Executor>> {
    let (format, cpu) = (frame.format(), Cpu::new(1, 0)?);
    let mut kernels = Kernels::default();
    kernels.add(Box::new(Cells(format)), Reads::references(0), true);
    match frame.device().map(|borrowed| borrowed.device) {
        Some(device) if device.info().features.contains(&DeviceFeature::Int64) => {
            device.executor(Program::new(&kernels, format, None), cpu)
        }
        _ => Ok(Box::new(CpuExecutor::new(cpu, kernels, None)?)),
    }
}
