//! What only the host of a live stream, or of small buffer pools, needs of the meter.

use std::time::Instant;

use super::pacer::Pacer;
use super::stall::StallDetector;
use super::time::{Decision, by_timestamp};
use super::{Buffering, Event, Input, Meter, Pairing, Side, Timing};
use crate::{BorrowedDevice, Format, Result, Warning};

/// For hosts that schedule frames themselves.
impl<T: Clone + Send + 'static> Meter<T> {
    /// Starts the scorers ahead of the first pair, so that a fault shows early, and says how many
    /// frames they will keep. `devices` are those that the frames will lie on, the reference's first.
    pub fn prepare(&mut self, format: Format, devices: &[BorrowedDevice]) -> Result<Buffering> {
        let device = self.shared.pick_device(devices.iter().cloned());
        let mut buffering = Buffering::default();
        for rendition in &mut self.renditions {
            buffering = rendition.prepare(&mut self.shared, format, device.clone())?;
        }
        Ok(buffering)
    }

    /// Blocks until every pushed pair is computed, so that the meter holds as few frames as it can.
    /// A measurement that may skip never blocks.
    pub fn wait(&mut self) -> Result<()> {
        self.for_all(|rendition, shared| rendition.pace(shared, Pacer::wait))
    }

    /// Whether a later [`poll`](Self::poll) could give more without another frame.
    pub fn is_busy(&self) -> bool {
        self.renditions
            .iter()
            .any(|rendition| rendition.pacer().is_some_and(Pacer::is_busy))
    }

    /// Says whether the frames come in real time. It decides what [`Overload::Auto`](super::Overload)
    /// means for the measurements that begin from now on.
    pub fn set_live(&mut self, is_live: bool) {
        self.shared.is_live = is_live;
    }

    /// For a host that queues its frames: says when the next one was received. A meter that may skip then
    /// catches up even if preparing the frames alone takes too long, by skipping them unprepared.
    pub fn note_arrival(&mut self, when: Instant) {
        self.shared.arrival = Some(when);
    }

    /// Whether pairs are skipped when scoring cannot keep up.
    pub fn may_skip(&self) -> bool {
        let current = self
            .renditions
            .iter()
            .find_map(|rendition| rendition.pacer());
        current.map_or(self.shared.would_skip(), Pacer::may_skip)
    }

    /// For a host that can see each input's next frame without taking it: which of these two would
    /// be left without a partner. The host can [skip](Self::skip_unmatched) that one and keep the other.
    /// Only pairing by timestamp ever names one, and it then warns that the timestamps differ.
    pub fn look_ahead(
        &mut self,
        rendition: usize,
        reference: Timing,
        distorted: Timing,
    ) -> Option<Side> {
        let Decision::Unmatched(side) = by_timestamp(reference, distorted) else {
            return None;
        };
        (self.shared.settings.pairing == Pairing::Timestamp).then_some(())?;
        self.renditions
            .get_mut(rendition)?
            .warn_of_timestamps(&self.shared);
        Some(side)
    }

    /// Counts a frame as unmatched without taking its picture, as when its partner's input has stalled.
    pub fn skip_unmatched(
        &mut self,
        input: impl Into<Input>,
        timing: Timing,
        tag: T,
    ) -> Result<()> {
        let input = input.into();
        self.is_finished = false;
        self.for_input(input, |rendition, state, shared| {
            rendition.add_unmatched(
                shared,
                input.side(),
                state.number(timing, tag.clone()),
                None,
            )
        })
    }

    /// As [`wants`](Self::wants), for the pairs of the distorted input at this position alone.
    pub fn wanted_by(&self, position: usize) -> Option<Side> {
        let rendition = self.renditions.get(position)?;
        (rendition.pairer.wants()).filter(|_| !rendition.is_satisfied(&self.shared))
    }

    /// As [`is_exhausted`](Self::is_exhausted), for the distorted input at this position alone.
    pub fn is_exhausted_for(&self, position: usize) -> bool {
        (self.renditions.get(position)).is_none_or(|rendition| rendition.pairer.is_exhausted())
    }

    /// As [`warn`](Self::warn), for the distorted input at this position alone.
    pub fn warn_about(&mut self, position: usize, warning: Warning) {
        if let Some(rendition) = self.renditions.get_mut(position) {
            rendition.ledger.warn(warning);
        }
    }

    /// Adds an event of the host's own for the distorted input at this position. It comes back as an
    /// outcome, and goes into the logs.
    pub fn announce(&mut self, position: usize, event: Event) -> Result<()> {
        self.for_input(Input::Distorted(position), |rendition, _, shared| {
            rendition.ledger.add_event(shared, event.clone())
        })
    }

    /// Says that an input is alive: a frame with this timing has come, or is waiting to be read.
    pub fn note_activity(&mut self, input: impl Into<Input>, timing: Timing) {
        // An input that the meter lacks has nothing to note.
        let _ = self.for_input(input.into(), |_, state, _| {
            state.stall = Some(StallDetector::after(timing));
            Ok(())
        });
    }

    /// Raises [`Event::Stalled`], once, if an input has had no [activity](Self::note_activity) for a
    /// second, or for three frames if that is longer. Returns whether it is stalled.
    pub fn check_stall(&mut self, input: impl Into<Input>) -> Result<bool> {
        let (input, mut is_stalled) = (input.into(), false);
        self.for_input(input, |rendition, state, shared| {
            let stall = state
                .stall
                .get_or_insert_with(|| StallDetector::after(Timing::default()));
            if stall.has_just_stalled() {
                let input = input.side();
                rendition.add_event(shared, Event::Stalled { input })?;
            }
            is_stalled |= stall.pause().is_some();
            Ok(())
        })?;
        Ok(is_stalled)
    }

    /// Forgets every frame and outcome so far, as after a seek. Reports start again, and logs go on.
    pub fn restart(&mut self) {
        log::debug!("restarting");
        self.is_finished = false;
        self.renditions
            .iter_mut()
            .for_each(|rendition| rendition.restart(&self.shared));
        self.shared.prepared_reference = None;
        self.shared.outputs.restart();
        self.states
            .fill_with(|| super::InputState::both(&self.shared));
    }
}
