//! Bounds how far the decoders may be ahead of the reader, and so their memory.

use std::sync::{Condvar, Mutex, PoisonError};

/// Positions count packets from the start of the file. The nearest frames thus always have room.
pub(super) struct Window {
    pub frames: usize,
    /// Where the reader is, until it has left.
    reader: Mutex<Option<usize>>,
    moved: Condvar,
}

impl Window {
    pub fn new(frames: usize, reader: usize) -> Self {
        Self {
            frames,
            reader: Mutex::new(Some(reader)),
            moved: Condvar::new(),
        }
    }

    /// `None` closes it.
    pub fn move_to(&self, position: Option<usize>) {
        *self.reader.lock().unwrap_or_else(PoisonError::into_inner) = position;
        self.moved.notify_all();
    }

    /// `None` if it has been closed.
    pub fn wait_for(&self, position: usize) -> Option<()> {
        let reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let is_too_far = |reader: &mut Option<usize>| {
            reader.is_some_and(|reader| position >= reader + self.frames)
        };
        self.moved.wait_while(reader, is_too_far).ok()?.map(drop)
    }
}
