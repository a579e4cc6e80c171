//! Distorted frames wait here, in order, until their scores are out.

use std::collections::VecDeque;

use crate::av::OwnedFrame;

struct Held {
    frame: OwnedFrame,
    is_waiting: bool,
    /// The number of the reference that it was paired with.
    reference: Option<u64>,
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
        self.frames.push_back(Held {
            frame,
            is_waiting: true,
            reference: None,
        });
        self.sent + self.frames.len() as u64 - 1
    }

    /// Frees a frame to leave, and returns it unless it has had to leave already.
    pub fn resolve(&mut self, ticket: u64, reference: Option<u64>) -> Option<&mut OwnedFrame> {
        let held = self
            .frames
            .get_mut(ticket.checked_sub(self.sent)? as usize)?;
        (held.is_waiting, held.reference) = (false, reference);
        Some(&mut held.frame)
    }

    pub fn frames_held(&self) -> usize {
        self.frames.len()
    }

    pub fn has_one_ready(&self) -> bool {
        self.frames.front().is_some_and(|held| !held.is_waiting)
    }

    pub fn oldest_reference(&self) -> Option<u64> {
        self.frames.front()?.reference
    }

    pub fn take_oldest(&mut self) -> Option<OwnedFrame> {
        let held = self.frames.pop_front()?;
        self.sent += 1;
        Some(held.frame)
    }
}
