//! Smooths the timestamps of frames that arrive in bursts.

use gst::{ClockTime, prelude::*};

/// A step in time that is this much longer than a frame is a jump, not a run of dropped frames.
const LONGEST_HOLE: ClockTime = ClockTime::from_seconds(2);
/// Waiting this long for a frame counts as a buffer underrun.
const UNDERRUN: ClockTime = ClockTime::from_mseconds(500);
const USUAL_DURATION: ClockTime =
    ClockTime::from_nseconds(vmaf_twin::meter::Timing::USUAL_DURATION as u64);

/// Spreads out the frames of a feed that is not live to GStreamer, such as HLS, as a player would.
#[derive(Default)]
pub struct Pace {
    /// The latest frame's timestamp, and when it was due.
    latest: Option<(Option<ClockTime>, ClockTime)>,
}

impl Pace {
    /// When to deliver a frame that arrived at `now`, after a wait of `awaited`.
    ///
    /// After an underrun the schedule restarts from now, which buffers that much more for the next
    /// burst. Delay that we caused ourselves is caught up, or the latency would only ever grow.
    pub fn due(
        &mut self,
        time: Option<ClockTime>,
        duration: Option<ClockTime>,
        now: ClockTime,
        awaited: ClockTime,
    ) -> ClockTime {
        let duration = duration.unwrap_or(USUAL_DURATION);
        let due = self.latest.map_or(now, |(before, was_due)| {
            let step = time.zip(before).and_then(|(a, b)| a.checked_sub(b));
            let step = step.filter(|step| step.saturating_sub(duration) <= LONGEST_HOLE);
            was_due.saturating_add(step.unwrap_or(duration))
        });
        let due = if awaited >= UNDERRUN {
            due.max(now)
        } else {
            due
        };
        self.latest = Some((time, due));
        due
    }
}

/// Keeps a live feed's timestamps apart. Its demuxer adjusts them towards the arrival times, and after
/// a burst so quickly that frames get almost the same time. Pairing would treat those as extra frames.
#[derive(Default)]
pub struct Slew {
    latest: Option<ClockTime>,
}

impl Slew {
    /// Follows the feed's times, but shortens no frame by more than a tenth.
    pub fn time(&mut self, stated: ClockTime, duration: Option<ClockTime>) -> ClockTime {
        let shortest = duration.map(|duration| duration - duration / 10);
        let earliest = self.latest.opt_saturating_add(shortest);
        let earliest = earliest.filter(|earliest| earliest.saturating_sub(stated) <= LONGEST_HOLE);
        *self.latest.insert(stated.max(earliest.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame is given as its timestamp, its arrival time and the wait for it, in milliseconds.
    fn dues<const N: usize>(frames: [[u64; 3]; N]) -> [u64; N] {
        let (mut pace, frame) = (Pace::default(), Some(ClockTime::from_mseconds(40)));
        frames.map(|frame_times| {
            let [time, now, awaited] = frame_times.map(ClockTime::from_mseconds);
            pace.due(Some(time), frame, now, awaited).mseconds()
        })
    }

    #[test]
    fn a_burst_is_spread_out_with_its_holes_and_without_its_jumps() {
        let burst = [500, 540, 700, 90_000, 0, 40].map(|time| [time, 7000, 0]);
        assert_eq!(dues(burst), [7000, 7040, 7200, 7240, 7280, 7320]);
    }

    #[test]
    fn live_frames_that_fall_together_are_kept_apart() {
        let (mut slew, frame) = (Slew::default(), Some(ClockTime::from_mseconds(40)));
        let times = [9000, 9000, 9070, 9075, 9300, 9340, 100].map(|stated| {
            slew.time(ClockTime::from_mseconds(stated), frame)
                .mseconds()
        });
        assert_eq!(times, [9000, 9036, 9072, 9108, 9300, 9340, 100]);
    }

    #[test]
    fn only_a_feed_that_ran_dry_falls_behind() {
        assert_eq!(
            dues([[0, 0, 0], [40, 900, 899], [80, 901, 1]]),
            [0, 900, 940]
        );
        assert_eq!(dues([[0, 0, 0], [40, 900, 1], [80, 901, 1]]), [0, 40, 80]);
    }
}
