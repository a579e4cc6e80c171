//! Computes a frame's fingerprint: on the GPU that holds the frame if possible, or else on the CPU.

use super::fingerprint::Fingerprint;
use crate::backend::cpu::{Cpu, CpuExecutor};
use crate::backend::gpu::{Program, check};
use crate::backend::{DeviceFeature, Executor, Job, Kernels};
use crate::extractor::Reads;
use crate::extractor::fingerprint::{Cells, GRID};
use crate::frame::Kind;
use crate::meter::prepare::{Area, Conversion, Cut};
use crate::{Format, Frame, FrameImport, Orientation, Result};

const CELLS: usize = GRID * GRID;

/// How the pictures of one input are looked at, so that they are like the other's.
#[derive(Clone, Default)]
pub(crate) struct View {
    /// Whether they will be turned upright.
    pub is_upright: bool,
    pub cut: Option<Cut>,
    /// What gives the luma that will be scored, if that is known.
    pub conversion: Option<Conversion>,
}

/// Computes the fingerprints of one input.
#[derive(Default)]
pub(crate) struct Fingerprinter {
    view: View,
    /// With the kind of frame that it was made for.
    reader: Option<((Kind, Orientation), Reader)>,
    previous: Option<Fingerprint>,
}

struct Reader {
    executor: Box<dyn Executor>,
    /// For each component that makes up luma: its weight, and the part that is read.
    terms: Vec<(f32, Area)>,
    constant: f32,
    sums: Vec<i64>,
}

impl Fingerprinter {
    pub fn new(view: View) -> Self {
        Self {
            view,
            ..Self::default()
        }
    }

    /// Returns the fingerprint, and the kind of copy, if any, that was needed to read the frame.
    pub fn fingerprint(&mut self, frame: &Frame) -> Result<(Fingerprint, FrameImport)> {
        let (cells, import) = self.cells(frame)?;
        let fingerprint = Fingerprint::new(cells.into_iter(), self.previous.as_ref());
        self.previous = Some(fingerprint.clone());
        Ok((fingerprint, import))
    }

    pub fn has_just_seen_detail(&self) -> bool {
        self.previous.as_ref().is_some_and(Fingerprint::is_detailed)
    }

    /// As [`Self::fingerprint`], but only each cell's mean luma, on the scale of 8 bits.
    pub fn cells(&mut self, frame: &Frame) -> Result<([f32; CELLS], FrameImport)> {
        let orientation = if self.view.is_upright {
            frame.orientation()
        } else {
            Orientation::default()
        };
        let kind = (frame.kind(), orientation);
        let (_, reader) = match &mut self.reader {
            Some(known) if known.0 == kind => known,
            stale => stale.insert((kind, Reader::new(frame, orientation, &self.view)?)),
        };
        reader.executor.submit(&Job::of_one(frame))?;
        reader.executor.collect(true, &mut reader.sums)?;
        let mut stored = [reader.constant; CELLS];
        for (&(weight, area), sums) in reader.terms.iter().zip(reader.sums.chunks(CELLS)) {
            let means = Cells::means(area, frame.format().depth(), sums);
            stored
                .iter_mut()
                .zip(means)
                .for_each(|(cell, mean)| *cell += weight * mean);
        }
        // The picture is read as it is stored, and only the cells are turned.
        let upright = std::array::from_fn(|cell| {
            let Area { x, y, .. } =
                Area::pixel(cell % GRID, cell / GRID).as_stored(orientation, (GRID, GRID));
            stored[y * GRID + x]
        });
        Ok((upright, reader.executor.costliest_import()))
    }
}

impl Reader {
    fn new(frame: &Frame, orientation: Orientation, view: &View) -> Result<Self> {
        let (format, cpu) = (frame.format(), Cpu::new(1, 0)?);
        let conversion = view
            .conversion
            .clone()
            .or_else(|| Conversion::of_rgb(frame));
        let weights = conversion.map_or([1.0, 0.0, 0.0, 0.0], |conversion| conversion.weights[0]);
        let upright = orientation.upright(format.component_size(0));
        let area = Cut::area_in(view.cut, upright).as_stored(orientation, upright);
        let components = (0..if format.has_chroma() { 3 } else { 1 })
            .filter(|&component| weights[component].abs() > 1e-6);
        let parts = Vec::from_iter(components.map(|component| {
            (
                component,
                area.rescaled(format.component_size(0), format.component_size(component)),
            )
        }));
        let terms = parts
            .iter()
            .map(|&(component, area)| (weights[component] as f32, area))
            .collect();
        let kernels = || {
            let mut kernels = Kernels::default();
            for &(component, area) in &parts {
                kernels.add(
                    Box::new(Cells { component, area }),
                    Reads::references(0).with_chroma(component > 0),
                    true,
                );
            }
            kernels
        };
        let on_cpu = || -> Result<Box<dyn Executor>> {
            Ok(Box::new(CpuExecutor::new(cpu.clone(), kernels(), None)?))
        };
        let executor = match frame.device().map(|borrowed| borrowed.device) {
            Some(device) if device.info().features.contains(&DeviceFeature::Int64) => {
                let program = Program::new(&kernels(), format, None);
                let on_device = || device.clone().executor(program.clone(), cpu.clone());
                match check::once(&*device, &program, || {
                    compare(format, [on_device()?, on_cpu()?])
                })? {
                    None => on_device()?,
                    Some(objection) => {
                        log::warn!("the fingerprints {objection}; computing them on the CPU");
                        on_cpu()?
                    }
                }
            }
            _ => on_cpu()?,
        };
        Ok(Self {
            executor,
            terms,
            constant: (weights[3] / 256.0) as f32,
            sums: Vec::new(),
        })
    }
}

fn compare(format: Format, executors: [Box<dyn Executor>; 2]) -> Result<check::Verdict> {
    let (job, mut sums) = (
        Job::of_one(&check::picture(format, 0, true)?),
        [Vec::new(), Vec::new()],
    );
    for (mut executor, sums) in executors.into_iter().zip(&mut sums) {
        executor.submit(&job)?;
        executor.collect(true, sums)?;
    }
    Ok((sums[0] != sums[1]).then(|| "a sum differs from the CPU's".into()))
}
