//! Where spare workers leave the segments that they have decoded, for the regular workers to find.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Decoded;

/// Positions count packets from the start of the file.
pub(super) struct Board {
    state: Mutex<State>,
    moved: Condvar,
}

#[derive(Default)]
struct State {
    /// The position after the start of the latest segment that a regular worker has taken.
    front: usize,
    is_closed: bool,
    segments: BTreeMap<usize, Vec<Decoded>>,
}

impl Board {
    /// The regular workers begin at this position, or soon after it.
    pub fn new(front: usize) -> Self {
        Self {
            state: Mutex::new(State {
                front,
                ..State::default()
            }),
            moved: Condvar::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a regular worker that has come to this segment: its frames, if they are ready.
    pub fn take(&self, position: usize) -> Option<Vec<Decoded>> {
        let mut state = self.state();
        state.front = state.front.max(position + 1);
        self.moved.notify_all();
        state.segments.remove(&position)
    }

    /// Returns whether the frames came in time.
    pub fn publish(&self, position: usize, frames: Vec<Decoded>) -> bool {
        let mut state = self.state();
        let is_in_time = !state.is_closed && position >= state.front;
        if is_in_time {
            state.segments.insert(position, frames);
        }
        is_in_time
    }

    /// How far the regular workers have come. `None` once the reader has left.
    pub fn front(&self) -> Option<usize> {
        self.wait_for(0)
    }

    /// The same, once they have come this far.
    pub fn wait_for(&self, position: usize) -> Option<usize> {
        let is_behind = |state: &mut State| !state.is_closed && state.front < position;
        let state = self.moved.wait_while(self.state(), is_behind).ok()?;
        (!state.is_closed).then_some(state.front)
    }

    pub fn close(&self) {
        self.state().is_closed = true;
        self.moved.notify_all();
    }
}
