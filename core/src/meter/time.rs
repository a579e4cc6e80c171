//! Frame timestamps: pairing by timestamp, and a clock that ignores timestamp jumps.

use super::Side;
use crate::Ratio;

pub(crate) const SECOND: i64 = 1_000_000_000;

/// A frame's position in its input, as far as the host knows it. By default every field is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// When it is shown, in nanoseconds.
    pub start: Option<i64>,
    /// For how long, in nanoseconds.
    pub duration: Option<i64>,
    /// Its number in its input. Without one, the meter counts on from the frame before.
    pub number: Option<u64>,
}

impl Timing {
    /// A frame that is shown at `start` for `duration`, both in nanoseconds.
    pub fn new(start: Option<i64>, duration: Option<i64>) -> Self {
        Self {
            start,
            duration,
            number: None,
        }
    }

    /// The frame of this number in a video of a constant rate, which starts at time zero.
    pub fn at_rate(number: u64, rate: Ratio) -> Self {
        let duration = SECOND as f64 / rate.value();
        Self {
            start: Some((number as f64 * duration).round() as i64),
            duration: Some(duration.round() as i64),
            number: Some(number),
        }
    }

    /// How much later than `other` it starts, or zero if either has no time.
    pub(super) fn lag_behind(self, other: Self) -> i64 {
        let starts = self.start.zip(other.start);
        starts.map_or(0, |(own, other)| own.saturating_sub(other))
    }

    /// The frame duration, in nanoseconds, that is assumed if a stream states neither rate nor duration.
    pub const USUAL_DURATION: i64 = SECOND / 25;

    /// Its start in seconds.
    pub fn seconds(self) -> Option<f64> {
        self.start.map(seconds)
    }

    /// The duration, unless it is implausibly short: a variable-rate stream may state one tick for every frame.
    fn length(self) -> Option<i64> {
        self.duration
            .filter(|&duration| duration > CONTAINER_ROUNDING as i64)
    }
}

pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / SECOND as f64
}

/// The result of comparing the timestamps of each input's next frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    /// They belong together.
    Pair,
    /// This side's frame is the earlier one, so no frame still to come can be its partner.
    Unmatched(Side),
}

/// The tolerance when no frame duration is known: Matroska and FLV round timestamps to milliseconds.
const CONTAINER_ROUNDING: u64 = 1_000_000;

/// Pairs frames that start less than half a frame apart. The shorter duration is used, so that no other
/// frame of either input can be nearer. Frames without a timestamp pair in order.
pub(super) fn by_timestamp(reference: Timing, distorted: Timing) -> Decision {
    let shorter = reference
        .length()
        .into_iter()
        .chain(distorted.length())
        .min();
    let tolerance = shorter.map_or(CONTAINER_ROUNDING, |d| d.unsigned_abs().div_ceil(2));
    match reference.start.zip(distorted.start) {
        Some((reference, distorted)) if reference.abs_diff(distorted) >= tolerance => {
            Decision::Unmatched(Side::BOTH[usize::from(distorted < reference)])
        }
        _ => Decision::Pair,
    }
}

/// One input's time since its first frame. A timestamp that jumps, wraps or is missing counts as
/// one frame later.
#[derive(Clone, Copy, Default)]
pub(crate) struct SteadyClock {
    latest: Option<Timing>,
    has_stood: bool,
    /// When the latest frame starts.
    pub now: i64,
    /// How long it lasts.
    pub frame: i64,
}

impl SteadyClock {
    /// A longer step between frames of a usual length is a jump, not a run of dropped frames.
    const LONGEST_HOLE: i64 = 2 * SECOND;
    /// Caps a frame's duration, so that sums of absurd durations cannot overflow.
    const LONGEST_FRAME: i64 = 60 * SECOND;

    /// Advances to the next frame. Returns how much further its timestamp moved than this clock did.
    pub fn advance(&mut self, timing: Timing) -> i64 {
        let (mut step, mut left_out) = (Timing::USUAL_DURATION, 0);
        if let Some(latest) = self.latest {
            let stated = timing.start.zip(latest.start);
            // Rounding can give two frames one time, and the next step makes up for that.
            let least = if self.has_stood { 1 } else { -self.frame };
            step = stated
                .map(|(now, before)| now.saturating_sub(before))
                .filter(|step| (least..=self.frame + Self::LONGEST_HOLE).contains(step))
                .unwrap_or(self.frame);
            left_out = stated.map_or(0, |_| timing.lag_behind(latest).saturating_sub(step));
            self.has_stood = step <= 0;
            self.now = self.now.saturating_add(step);
        }
        self.frame = timing
            .length()
            .or((step > 0).then_some(step))
            .unwrap_or(self.frame)
            .min(Self::LONGEST_FRAME);
        self.latest = Some(timing);
        left_out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i64 = 1_000_000;

    fn slot(start: i64, duration: Option<i64>) -> Timing {
        Timing::new(Some(start), duration)
    }

    fn frames(fps: i64, numbers: impl IntoIterator<Item = i64>) -> Vec<Timing> {
        let frame = |n| slot(n * SECOND / fps, Some(SECOND / fps));
        numbers.into_iter().map(frame).collect()
    }

    fn pairs(reference: &[Timing], distorted: &[Timing]) -> Vec<(usize, usize)> {
        let (mut r, mut d, mut found) = (0, 0, Vec::new());
        while r < reference.len() && d < distorted.len() {
            match by_timestamp(reference[r], distorted[d]) {
                Decision::Pair => {
                    found.push((r, d));
                    (r, d) = (r + 1, d + 1);
                }
                Decision::Unmatched(Side::Reference) => r += 1,
                Decision::Unmatched(Side::Distorted) => d += 1,
            }
        }
        found
    }

    #[test]
    fn a_containers_rounding_is_the_same_time() {
        for duration in [Some(33_000_000), Some(SECOND / 90_000), Some(0), None] {
            let rounded = [0, 33, 67].map(|ms| slot(ms * MS, duration));
            let exact = [0, 33_333_333, 66_666_666].map(|ns| slot(ns, duration));
            assert_eq!(pairs(&exact, &rounded), [(0, 0), (1, 1), (2, 2)]);
        }
    }

    #[test]
    fn a_dropped_frame_costs_only_its_partner() {
        let found = pairs(&frames(30, [0, 1, 2, 4]), &frames(30, [0, 2, 3, 4]));
        assert_eq!(found, [(0, 0), (2, 1), (3, 3)]);
    }

    #[test]
    fn unequal_rates_pair_the_frames_that_coincide() {
        let (fast, slow) = (frames(60, 0..6), frames(30, 0..3));
        assert_eq!(pairs(&fast, &slow), [(0, 0), (2, 1), (4, 2)]);
        assert_eq!(pairs(&slow, &fast), [(0, 0), (1, 2), (2, 4)]);
    }

    #[test]
    fn half_a_frame_apart_is_ambiguous_and_left_unpaired() {
        let at = |start| slot(start, Some(40_000_000));
        assert_eq!(by_timestamp(at(0), at(20 * MS - 1)), Decision::Pair);
        let earlier = Decision::Unmatched(Side::Distorted);
        assert_eq!(by_timestamp(at(0), at(-20 * MS)), earlier);
    }

    #[test]
    fn frames_without_a_time_pair_in_order() {
        let timeless = Timing::default();
        assert_eq!(by_timestamp(timeless, slot(500 * MS, None)), Decision::Pair);
    }

    #[test]
    fn the_steady_clock_keeps_holes_and_closes_jumps() {
        let mut clock = SteadyClock::default();
        let times = [900, 940, 1060, 90_000, 90_040, 0, 0, 80, 80, 80].map(|ms| {
            clock.advance(slot(ms * MS, Some(40 * MS)));
            clock.now / MS
        });
        assert_eq!(times, [0, 40, 160, 200, 240, 280, 280, 360, 360, 400]);
    }
}
