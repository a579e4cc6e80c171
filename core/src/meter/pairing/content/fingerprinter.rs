//! Computes a frame's fingerprint: on the GPU that holds the frame if possible, or else on the CPU.

use std::collections::VecDeque;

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
#[derive(Clone, Default, PartialEq)]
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
    pub view: View,
    /// With the kind of frame that it was made for.
    reader: Option<((Kind, Orientation), Reader)>,
    previous: Option<Fingerprint>,
    /// The cells that are ready, of the frames that have been submitted.
    ready: VecDeque<[f32; CELLS]>,
}

struct Reader {
    executor: Box<dyn Executor>,
    /// For each component that makes up luma: its weight, and what each cell's sum is divided by.
    terms: Vec<(f32, Vec<f32>)>,
    constant: f32,
    /// For each upright cell, the one that is stored. The picture is read as it is, and only the cells are turned.
    stored_cells: Vec<usize>,
    sums: Vec<i64>,
    in_flight: usize,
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
        self.submit(frame)?;
        let cells = self.cells(true)?.unwrap_or([0.0; CELLS]);
        let fingerprint = Fingerprint::new(cells.into_iter(), self.previous.as_ref());
        self.previous = Some(fingerprint.clone());
        let import = self
            .reader
            .as_ref()
            .map(|(_, reader)| reader.executor.costliest_import(0));
        Ok((fingerprint, import.unwrap_or(FrameImport::Direct)))
    }

    pub fn has_just_seen_detail(&self) -> bool {
        self.previous.as_ref().is_some_and(Fingerprint::is_detailed)
    }

    /// Starts on a frame, for [`Self::cells`]. A device may hold a few frames until then.
    pub fn submit(&mut self, frame: &Frame) -> Result<()> {
        let orientation = if self.view.is_upright {
            frame.orientation()
        } else {
            Orientation::default()
        };
        let kind = (frame.kind(), orientation);
        if let Some((own, reader)) = &mut self.reader {
            let may_remain = if *own == kind {
                reader.executor.lag()
            } else {
                0
            };
            while reader.in_flight > may_remain {
                self.ready.extend(reader.collect(true)?);
            }
        }
        let (_, reader) = match &mut self.reader {
            Some(known) if known.0 == kind => known,
            stale => stale.insert((kind, Reader::new(frame, orientation, &self.view)?)),
        };
        reader.in_flight += 1;
        reader.executor.submit(&Job::of_one(frame))
    }

    /// The mean luma of each cell of the oldest frame that has been submitted, on the scale of 8 bits.
    pub fn cells(&mut self, wait: bool) -> Result<Option<[f32; CELLS]>> {
        match (self.ready.pop_front(), &mut self.reader) {
            (None, Some((_, reader))) if reader.in_flight > 0 => reader.collect(wait),
            (ready, _) => Ok(ready),
        }
    }
}

impl Reader {
    fn collect(&mut self, wait: bool) -> Result<Option<[f32; CELLS]>> {
        if !self.executor.collect(wait, &mut self.sums)? {
            return Ok(None);
        }
        self.in_flight -= 1;
        let mut stored = [self.constant; CELLS];
        for ((weight, divisors), sums) in self.terms.iter().zip(self.sums.chunks(CELLS)) {
            for ((cell, &sum), divisor) in stored.iter_mut().zip(sums).zip(divisors) {
                *cell += weight * (sum as f32 / divisor);
            }
        }
        Ok(Some(std::array::from_fn(|cell| {
            stored[self.stored_cells[cell]]
        })))
    }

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
            .map(|&(component, area)| {
                (
                    weights[component] as f32,
                    Cells::divisors(area, format.depth()),
                )
            })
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
            Ok(Box::new(CpuExecutor::new(cpu.clone(), kernels())?))
        };
        let executor = match frame.device().map(|borrowed| borrowed.device) {
            Some(device) if device.info().features.contains(&DeviceFeature::Int64) => {
                let program = Program::new(&kernels(), format, device.info().tuning());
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
        let stored_cell = |cell| {
            let Area { x, y, .. } =
                Area::pixel(cell % GRID, cell / GRID).as_stored(orientation, (GRID, GRID));
            y * GRID + x
        };
        Ok(Self {
            stored_cells: (0..CELLS).map(stored_cell).collect(),
            in_flight: 0,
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
