//! The ways in which a distorted frame finds its reference.

mod content;
mod in_turn;
mod offset;
mod surveyed;

use std::collections::VecDeque;
use std::time::Duration;

pub(super) use content::MOST_POOL_FRAMES_HELD;
pub(crate) use content::{
    Distance, Fingerprint, Fingerprinter, Freezes, GRACE_PERIOD, LOCK_TIMEOUT, NOISE_JUMP, View,
};

use super::shared::Shared;
use super::time::{Decision, by_timestamp};
use super::{Event, Origin, Pairing, Side, Survey};
use crate::{Frame, Result};

/// What became of frames. Each input's keep their order.
#[allow(
    clippy::large_enum_variant,
    reason = "most are pairs, and a box would allocate for each"
)]
pub(super) enum Matched<T> {
    /// The reference, then the distorted frame.
    Pair([(Frame, Origin<T>); 2]),
    /// A pair that was made by its place, since the distorted frame is black, frozen or ruined.
    Damaged([(Frame, Origin<T>); 2]),
    /// It has no partner.
    Unmatched(Side, Origin<T>),
    /// Its timestamp is before that of the other input's next frame, so it has no partner.
    TooEarly(Side, Origin<T>),
    /// The lock was found or lost, or an input froze.
    Event(Event),
}

/// Holds the frames of a reference and one distorted input until their partners are known.
pub(super) trait Pairer<T>: Send {
    /// Takes an input's next frame, also after that input has ended.
    fn push(&mut self, side: Side, frame: Frame, origin: Origin<T>) -> Result<()>;

    fn end(&mut self, side: Side);

    /// Whether an input has ended, and has not returned.
    fn has_ended(&self, side: Side) -> bool;

    /// An input was silent for this long, which its timestamps may not show.
    fn note_pause(&mut self, _side: Side, _pause: Duration) {}

    /// The next decision, if there is one.
    fn pull(&mut self) -> Option<Matched<T>>;

    /// The input to read next, so that the fewest frames wait. `None` once all have ended.
    fn wants(&self) -> Option<Side>;

    /// Whether no pair can follow, unless an input that has ended returns.
    fn is_exhausted(&self) -> bool;

    /// How many frames wait for a search.
    fn waiting(&self) -> usize {
        0
    }

    /// If it follows a survey: that survey, corrected by the frames that have come, and whether the
    /// pairs so far agree with it.
    fn confirm(&mut self) -> Result<Option<(&Survey, bool)>> {
        Ok(None)
    }
}

pub(super) fn pairer<T: Clone + Send + 'static>(
    shared: &Shared,
    rendition: usize,
) -> Box<dyn Pairer<T>> {
    let settings = &shared.settings;
    match (settings.pairing, settings.surveys.get(rendition)) {
        _ if shared.reference.is_none() => Box::new(NoReference {
            frames: VecDeque::new(),
            has_ended: false,
        }),
        (Pairing::Survey, Some(survey)) => Box::new(surveyed::Surveyed::new(
            survey.clone(),
            shared.needed.start,
            &shared.reference_recorders,
        )),
        (Pairing::Order | Pairing::Host | Pairing::Survey, _) => {
            Box::new(in_turn::InTurn::new(|_, _| Decision::Pair))
        }
        (Pairing::Timestamp, _) => Box::new(in_turn::InTurn::new(by_timestamp)),
        (Pairing::Content, _) => Box::new(content::Matcher::new(
            Duration::from_secs_f64(settings.max_offset),
            settings.preparation.clone(),
        )),
    }
}

/// Each distorted frame stands in for its own reference, which no extractor reads.
struct NoReference<T> {
    frames: VecDeque<(Frame, Origin<T>)>,
    has_ended: bool,
}

impl<T: Clone + Send> Pairer<T> for NoReference<T> {
    fn push(&mut self, _: Side, frame: Frame, origin: Origin<T>) -> Result<()> {
        self.frames.push_back((frame, origin));
        self.has_ended = false;
        Ok(())
    }

    fn end(&mut self, _: Side) {
        self.has_ended = true;
    }

    fn has_ended(&self, _: Side) -> bool {
        self.has_ended
    }

    fn pull(&mut self) -> Option<Matched<T>> {
        let frame = self.frames.pop_front()?;
        Some(Matched::Pair([frame.clone(), frame]))
    }

    fn wants(&self) -> Option<Side> {
        (!self.has_ended).then_some(Side::Distorted)
    }

    fn is_exhausted(&self) -> bool {
        self.has_ended && self.frames.is_empty()
    }
}
