//! The fingerprints of all the frames of one video. They are kept in a file, since a film has too many for memory.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable};

use crate::error::error;
use crate::extractor::fingerprint::GRID;
use crate::memory;
use crate::meter::Timing;
use crate::meter::pairing::{Fingerprint, Fingerprinter, View};
use crate::meter::time::SteadyClock;
use crate::{Error, Frame, Ratio, Result};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    /// On the video's steady clock.
    time: i64,
    /// Each cell's mean luma, on the scale of 16 bits.
    cells: [u16; GRID * GRID],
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
    fingerprinter: Fingerprinter,
}

fn failure(cause: io::Error) -> Error {
    error!(
        Io,
        "cannot keep the frames' fingerprints in the temporary folder: {cause}"
    )
}

impl Track {
    pub fn new(view: View) -> Result<Self> {
        Ok(Self {
            file: tempfile::tempfile().map_err(failure)?,
            clock: SteadyClock::default(),
            frames: 0,
            detailed_frames: 0,
            rate: None,
            covered: None,
            fingerprinter: Fingerprinter::new(view),
        })
    }

    pub fn add(&mut self, frame: &Frame, timing: Timing) -> Result<()> {
        /// What the lists of pairs take for each frame, while they grow.
        const BYTES: usize = 64;
        if self.frames.is_power_of_two() {
            memory::require(BYTES * self.frames, "to pair so many frames")?;
        }
        self.clock.advance(timing);
        self.rate = frame.description().rate;
        let (cells, _) = self.fingerprinter.cells(frame)?;
        let record = Record {
            time: self.clock.now,
            cells: cells.map(|cell| (256.0 * cell).round() as u16),
        };
        let written = self.file.write_all_at(
            bytemuck::bytes_of(&record),
            (self.frames * size_of::<Record>()) as u64,
        );
        self.frames += 1;
        self.detailed_frames += usize::from(!record.fingerprint(None).is_flat());
        written.map_err(failure)
    }

    fn record(&self, frame: usize) -> Result<Record> {
        let mut record = Record::zeroed();
        let read = self.file.read_exact_at(
            bytemuck::bytes_of_mut(&mut record),
            (frame * size_of::<Record>()) as u64,
        );
        read.map(|()| record).map_err(failure)
    }

    /// `previous` is that of the frame before, if the cells that have just changed should weigh more.
    pub fn fingerprint(&self, frame: usize, previous: Option<&Fingerprint>) -> Result<Fingerprint> {
        let mut record = self.record(frame)?;
        if let Some(covered) = &self.covered {
            let open = record
                .cells
                .iter()
                .zip(covered)
                .filter(|(_, is_covered)| !**is_covered);
            let mean = open
                .clone()
                .map(|(&cell, _)| usize::from(cell))
                .sum::<usize>()
                / open.count();
            record
                .cells
                .iter_mut()
                .zip(covered)
                .filter(|(_, is_covered)| **is_covered)
                .for_each(|(cell, _)| *cell = mean as u16);
        }
        Ok(record.fingerprint(previous))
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
    fn fingerprint(&self, previous: Option<&Fingerprint>) -> Fingerprint {
        Fingerprint::new(
            self.cells.iter().map(|&cell| f32::from(cell) / 256.0),
            previous,
        )
    }
}
