//! The ways in which a distorted frame finds its reference.

mod content;
mod in_turn;

use std::collections::VecDeque;
use std::time::Duration;

pub(super) use content::{Fingerprint, MOST_POOL_FRAMES_HELD};

use super::{Event, Origin, Pairing, Settings, Side};
use crate::{Frame, Result};

/// What became of frames. Each input's keep their order.
#[allow(
    clippy::large_enum_variant,
    reason = "most are pairs, and a box would allocate for each"
)]
pub(super) enum Matched<T> {
    /// The reference, then the distorted frame.
    Pair([(Frame, Origin<T>); 2]),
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
}

pub(super) fn pairer<T: Clone + Send + 'static>(
    settings: &Settings,
    has_reference: bool,
) -> Box<dyn Pairer<T>> {
    match settings.pairing {
        _ if !has_reference => Box::new(NoReference {
            frames: VecDeque::new(),
            has_ended: false,
        }),
        Pairing::Order | Pairing::Host => Box::new(in_turn::InTurn::by_order()),
        Pairing::Timestamp => Box::new(in_turn::InTurn::by_timestamp()),
        Pairing::Content => Box::new(content::Matcher::new(Duration::from_secs_f64(
            settings.max_offset,
        ))),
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
