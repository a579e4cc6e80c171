//! What a meter tells its host.

use std::sync::Arc;

use super::{Results, Side, TimedEvent, Timing, Window};
use crate::{Format, Frame, FrameScores, Receipt, Warning};

/// One thing that has happened to a distorted input and its reference.
///
/// Each frame that is pushed ends in one `Scored` or `Unmatched` for each distorted input that it
/// bears on. The exception is a frame outside the [range](super::Settings::range).
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome<T> {
    /// A measurement has begun: the first pair of this format has gone to the scorer.
    Started(Start),
    /// The reference and the distorted picture after preparation, if the settings
    /// [ask for them](super::Settings::returns_pictures).
    Prepared(Box<[Frame; 2]>),
    /// A pair is done, also one that subsampling left out or that was skipped. Pairs come in their order.
    Scored(Pair<T>),
    /// A frame has no partner. This does not wait for the scores of earlier pairs.
    Unmatched(Unmatched<T>),
    /// A window is full.
    Window(Window),
    /// Something happened to the stream, such as a lock or a stall.
    Event(TimedEvent),
    /// The user should know this. The same warning is not given twice.
    Warning(Warning),
    /// A measurement is over, because the stream was finished or its format changed.
    Concluded(Box<Results>),
}

/// How a measurement begins.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Start {
    /// The format in which its pairs are scored.
    pub format: Format,
    /// How many frames it keeps.
    pub buffering: Buffering,
    /// The keys of the features that the request names, without those that only its models need.
    pub feature_keys: Vec<String>,
}

/// Which frame an outcome is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin<T> {
    /// Its number in its own input.
    pub number: u64,
    /// Its time, as the host gave it.
    pub timing: Timing,
    /// Whatever the host pushed with it.
    pub tag: T,
}

/// A reference and a distorted frame, with their scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pair<T> {
    /// It has no values if subsampling left the pair out, or if it was skipped.
    pub scores: FrameScores,
    /// `None` in a meter without a reference.
    pub reference: Option<Origin<T>>,
    /// The distorted frame.
    pub distorted: Origin<T>,
    /// What has run where, up to this pair.
    pub receipt: Arc<Receipt>,
}

/// A frame that gets no score.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unmatched<T> {
    /// Its input.
    pub side: Side,
    /// The frame.
    pub origin: Origin<T>,
    /// The formats of the reference and the distorted frame, if the cause is that
    /// [they differ](super::Settings::allow_format_mismatch).
    pub formats: Option<[Format; 2]>,
}

/// How many frames a measurement keeps, for a host that has to size its buffer pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffering {
    /// While scoring keeps up, a pair's scores can be polled once this many later pairs are pushed.
    pub delay: usize,
    /// The most frames of one [fixed pool](crate::Frame::with_fixed_pool) that wait besides those,
    /// for a partner or for the scorer.
    pub waiting: usize,
}
