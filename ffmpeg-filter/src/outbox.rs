//! Distorted frames wait here, in order, until their scores are out.

use std::collections::VecDeque;

use crate::av::OwnedFrame;

struct Held {
    frame: OwnedFrame,
    is_waiting: bool,
}

#[derive(Default)]
pub struct Outbox {
    frames: VecDeque<Held>,
    /// How many have left.
    sent: u64,
}

impl Outbox {
    /// Returns the ticket that frees it.
    pub fn add(&mut self, frame: OwnedFrame) -> u64 {
        let is_waiting = true;
        self.frames.push_back(Held { frame, is_waiting });
        self.sent + self.frames.len() as u64 - 1
    }

    /// Frees a frame to leave, and returns it unless it has had to leave already.
    pub fn resolve(&mut self, ticket: u64) -> Option<&mut OwnedFrame> {
        let held = self
            .frames
            .get_mut(ticket.checked_sub(self.sent)? as usize)?;
        held.is_waiting = false;
        Some(&mut held.frame)
    }

    pub fn frames_held(&self) -> usize {
        self.frames.len()
    }

    pub fn has_one_ready(&self) -> bool {
        self.frames.front().is_some_and(|held| !held.is_waiting)
    }

    pub fn take_oldest(&mut self) -> Option<OwnedFrame> {
        let held = self.frames.pop_front()?;
        self.sent += 1;
        Some(held.frame)
    }
}
