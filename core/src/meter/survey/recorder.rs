//! Takes the fingerprints of a video's frames, to make a [`Track`].

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::track::{Record, Track, failure};
use crate::meter::Timing;
use crate::meter::pairing::{Fingerprinter, View};
use crate::meter::time::SteadyClock;
use crate::{Frame, Ratio, Result, memory};

/// What a track knows besides its records.
#[derive(Clone, Default)]
pub(super) struct Extent {
    pub clock: SteadyClock,
    pub frames: usize,
    pub detailed_frames: usize,
    pub rate: Option<Ratio>,
}

/// Renditions that look at their reference alike have clones of one.
#[derive(Clone)]
pub(crate) struct Recorder(Arc<Mutex<Recording>>);

struct Recording {
    /// From the first frame on.
    file: Option<File>,
    extent: Extent,
    fingerprinter: Fingerprinter,
    /// Of the frames whose cells are still to come.
    times: VecDeque<i64>,
}

/// The recorders of a meter's reference.
#[derive(Default)]
pub(crate) struct Recorders(Mutex<Vec<Weak<Mutex<Recording>>>>);

impl Recorders {
    /// One that has this view, and no frames yet.
    pub fn fresh(&self, view: View) -> Recorder {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|recording| recording.strong_count() > 0);
        let mut alive = all.iter().filter_map(Weak::upgrade).map(Recorder);
        let known = alive.find(|recorder| {
            let recording = recorder.lock();
            recording.extent.frames == 0 && recording.fingerprinter.view == view
        });
        known.unwrap_or_else(|| {
            let new = Recorder::new(view);
            all.push(Arc::downgrade(&new.0));
            new
        })
    }
}

impl Recorder {
    pub fn new(view: View) -> Self {
        Self(Arc::new(Mutex::new(Recording {
            file: None,
            extent: Extent::default(),
            fingerprinter: Fingerprinter::new(view),
            times: VecDeque::new(),
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the frame with this number, unless a clone has. For speed it does not wait for a device.
    pub fn add(&self, number: usize, frame: &Frame, timing: Timing) -> Result<()> {
        /// What the lists of pairs take for each frame, while they grow.
        const BYTES: usize = 64;
        let own = &mut *self.lock();
        if number < own.extent.frames {
            return Ok(());
        }
        if number.is_power_of_two() {
            memory::require(BYTES * number, "to pair so many frames")?;
        }
        own.fingerprinter.submit(frame)?;
        own.extent.clock.advance(timing);
        (own.extent.frames, own.extent.rate) = (number + 1, frame.description().rate);
        own.times.push_back(own.extent.clock.now);
        own.write(frame.is_from_fixed_pool)
    }

    /// How many of the frames are not flat.
    pub fn detailed_frames(&self) -> Result<usize> {
        let mut own = self.lock();
        own.write(true).map(|()| own.extent.detailed_frames)
    }

    /// The frames so far.
    pub fn track(&self) -> Result<Track> {
        let mut own = self.lock();
        own.write(true)?;
        Ok(Track::new(
            own.file()?.try_clone().map_err(failure)?,
            own.extent.clone(),
        ))
    }
}

impl Recording {
    fn file(&mut self) -> Result<&mut File> {
        match &mut self.file {
            Some(file) => Ok(file),
            none => Ok(none.insert(tempfile::tempfile().map_err(failure)?)),
        }
    }

    /// Writes the records that are ready, or with `wait` all of them.
    fn write(&mut self, wait: bool) -> Result<()> {
        while let Some(cells) = self.fingerprinter.cells(wait)?
            && let Some(time) = self.times.pop_front()
        {
            let cells = cells.map(|cell| (256.0 * cell + 0.5) as u16);
            let record = Record { time, cells };
            self.extent.detailed_frames += usize::from(!record.fingerprint(None).is_flat());
            self.file()?
                .write_all(bytemuck::bytes_of(&record))
                .map_err(failure)?;
        }
        Ok(())
    }
}
