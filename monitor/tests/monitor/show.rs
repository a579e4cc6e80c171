//! Sends videos at their own pace, on one schedule that counts in frames.

use std::collections::VecDeque;
use std::time::Instant;

use vmaf_twin::meter::Side;

use crate::{
    net::Sender,
    program::Monitor,
    video::{FRAME, Video},
};

/// The last frames of a stream stay in its demuxer, parser and decoder until more come.
pub const IN_DECODER: usize = 4;

struct Act<'a> {
    side: Side,
    /// Each frame's tick and bytes.
    frames: VecDeque<(usize, &'a [u8])>,
    sender: Sender,
}

pub struct Show<'a> {
    monitor: &'a Monitor,
    acts: Vec<Act<'a>>,
    tick: usize,
    due: Instant,
    sent: [usize; 2],
    /// How many streams each feed has.
    ends: [usize; 2],
    /// How many frames the monitor may be behind before the show waits, so that no socket overflows.
    /// The reference is kept close, since a freeze shows only against a reference that has moved on.
    pub lead: [usize; 2],
}

impl<'a> Show<'a> {
    pub fn new(monitor: &'a Monitor) -> Self {
        Show {
            monitor,
            acts: Vec::new(),
            tick: 0,
            due: Instant::now(),
            sent: [0; 2],
            ends: [0; 2],
            lead: [15, 60],
        }
    }

    pub fn add(&mut self, side: Side, video: &'a Video, start: usize, sender: Sender) {
        let ticks = video.shots.iter().map(|shot| start + shot.slot);
        let frames = ticks.zip(video.chunks.iter().map(Vec::as_slice)).collect();
        self.acts.push(Act {
            side,
            frames,
            sender,
        });
        self.ends[side as usize] += 1;
    }

    /// Closes the senders that have sent all.
    pub fn hang_up(&mut self) {
        self.acts.retain(|act| !act.frames.is_empty());
    }

    /// Sends all that is due before this tick.
    pub fn play_to(&mut self, end: usize) {
        while self.tick < end {
            for act in &mut self.acts {
                if let Some((_, chunk)) = act.frames.pop_front_if(|(tick, _)| *tick <= self.tick) {
                    (act.sender)(chunk);
                    self.sent[act.side as usize] += 1;
                }
            }
            self.tick += 1;
            if self.tick.is_multiple_of(10) {
                Side::BOTH
                    .into_iter()
                    .for_each(|side| self.await_all_but(side, self.lead[side as usize]));
            }
            // A short delay is made up, and a long one is not.
            self.due = (self.due + FRAME).max(Instant::now() - 5 * FRAME);
            std::thread::sleep(self.due.saturating_duration_since(Instant::now()));
        }
    }

    pub fn await_all_but(&self, side: Side, frames: usize) {
        let wanted = self.sent[side as usize].saturating_sub(frames);
        let what = format!("{wanted} {side} frames");
        self.monitor
            .process
            .wait_until(&what, || self.monitor.received(side) >= wanted);
    }

    /// Sends the rest, and waits for it to arrive.
    pub fn finish(&mut self) {
        while self.acts.iter().any(|act| !act.frames.is_empty()) {
            self.play_to(self.tick + 1);
        }
        for side in Side::BOTH {
            self.await_all_but(side, self.ends[side as usize] * IN_DECODER);
        }
    }
}
