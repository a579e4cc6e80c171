//! The fingerprints of all the frames of one video. They are kept in a file, since a film has too many for memory.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable};

use super::recorder::Extent;
use crate::backend::cpu::Cpu;
use crate::backend::cpu::simd::Isa;
use crate::error::error;
use crate::extractor::fingerprint::GRID;
use crate::meter::pairing::{Distance, Fingerprint};
use crate::meter::time::SteadyClock;
use crate::{Error, Ratio, Result};

const BLOCKS: usize = 31;
const RECORDS_IN_A_BLOCK: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    /// On the video's steady clock.
    pub time: i64,
    /// Each cell's mean luma, on the scale of 16 bits.
    pub cells: [u16; GRID * GRID],
}

pub(crate) struct Track {
    file: File,
    clock: SteadyClock,
    pub frames: usize,
    /// How many of them are not flat, as a black frame is.
    pub detailed_frames: usize,
    /// What the video states.
    pub rate: Option<Ratio>,
    /// The cells that fingerprints leave out, if any.
    pub covered: Option<Vec<bool>>,
    /// For speed: blocks of records that were read lately, each with its first frame.
    recent: RefCell<[(usize, Vec<Record>); BLOCKS]>,
}

pub(super) fn failure(cause: io::Error) -> Error {
    error!(
        Io,
        "cannot keep the frames' fingerprints in the temporary folder: {cause}"
    )
}

fn read(file: &File, first: usize, records: &mut [Record]) -> Result<()> {
    let start = (first * size_of::<Record>()) as u64;
    file.read_exact_at(bytemuck::cast_slice_mut(records), start)
        .map_err(failure)
}

impl Track {
    /// `file` has the records.
    pub(super) fn new(file: File, extent: Extent) -> Self {
        Self {
            file,
            clock: extent.clock,
            frames: extent.frames,
            detailed_frames: extent.detailed_frames,
            rate: extent.rate,
            covered: None,
            recent: RefCell::default(),
        }
    }

    pub(super) fn record(&self, frame: usize) -> Result<Record> {
        let (block, place) = (frame / RECORDS_IN_A_BLOCK, frame % RECORDS_IN_A_BLOCK);
        let (first, records) = &mut self.recent.borrow_mut()[block % BLOCKS];
        if *first != frame - place || place >= records.len() {
            *first = frame - place;
            let count = self
                .frames
                .saturating_sub(*first)
                .clamp(place + 1, RECORDS_IN_A_BLOCK);
            records.resize(count, Record::zeroed());
            read(&self.file, *first, records).inspect_err(|_| records.clear())?;
        }
        Ok(records[place])
    }

    /// `previous` is that of the frame before, if the cells that have just changed should weigh more.
    pub fn fingerprint(&self, frame: usize, previous: Option<&Fingerprint>) -> Result<Fingerprint> {
        Ok(self
            .record(frame)?
            .fingerprint_without(self.covered.as_deref(), previous))
    }

    /// How far a picture is from each of these frames. For speed, it reads many at once.
    pub fn distances(
        &self,
        picture: &Fingerprint,
        frames: Range<usize>,
        cpu: &Cpu,
    ) -> Result<Vec<Distance>> {
        const AT_ONCE: usize = 128;
        let (file, covered) = (&self.file, self.covered.as_deref());
        let block = |first: usize| {
            let mut records = vec![Record::zeroed(); AT_ONCE.min(frames.end - first)];
            read(file, first, &mut records)?;
            Ok(Vec::from_iter(records.into_iter().map(|record| {
                picture.distance(&record.fingerprint_without(covered, None))
            })))
        };
        let mut blocks = vec![Ok(Vec::new()); frames.len().div_ceil(AT_ONCE)];
        cpu.each_chunk(&mut blocks, 1, |index, own| {
            own[0] = block(frames.start + index * AT_ONCE)
        });
        Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// In nanoseconds since the first frame.
    pub fn time(&self, frame: usize) -> Result<i64> {
        Ok(self.record(frame)?.time)
    }

    /// The mean time from one frame to the next, in nanoseconds.
    pub fn frame_length(&self) -> f64 {
        let mean = self
            .clock
            .now
            .checked_div(self.frames as i64 - 1)
            .unwrap_or(0);
        (if mean > 0 {
            mean
        } else {
            self.clock.frame.max(1)
        }) as f64
    }
}

impl Record {
    /// The covered cells get the mean of the others.
    fn fingerprint_without(
        mut self,
        covered: Option<&[bool]>,
        previous: Option<&Fingerprint>,
    ) -> Fingerprint {
        if let Some(covered) = covered {
            let open = self
                .cells
                .iter()
                .zip(covered)
                .filter(|(_, is_covered)| !**is_covered);
            let mean = open
                .clone()
                .map(|(&cell, _)| usize::from(cell))
                .sum::<usize>()
                / open.count();
            let hidden = self
                .cells
                .iter_mut()
                .zip(covered)
                .filter(|(_, is_covered)| **is_covered);
            hidden.for_each(|(cell, _)| *cell = mean as u16);
        }
        self.fingerprint(previous)
    }

    pub fn fingerprint(&self, previous: Option<&Fingerprint>) -> Fingerprint {
        let cells = self.cells.iter().map(|&cell| f32::from(cell) / 256.0);
        Isa::best(0).compile(
            #[inline(always)]
            || Fingerprint::new(cells, previous),
        )
    }
}
