//! Support for live streams: waking the element while an input sends nothing, and detecting that stall.

use std::time::Duration;

use gst::{ClockTime, prelude::*};
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::meter::{Input, Side, Timing};

use crate::input::Meter;

/// How often the streaming thread looks for finished scores, and how often for a stall.
const WHILE_SCORING: ClockTime = ClockTime::from_mseconds(2);
const WHILE_IDLE: ClockTime = ClockTime::from_mseconds(20);

/// Fixes up two kinds of latency answer, because the aggregator treats a stream as not live if its
/// latency query fails. An input whose demuxer has had no data cannot answer, so we answer for it; it
/// is asked again at its first buffer. And one input's maximum latency may be below the other's
/// minimum, so we remove the maximum: our pads queue enough to cover it.
pub fn mend_latency_answers(pad: &AggregatorPad) {
    let asked = gst::PadProbeType::QUERY_UPSTREAM | gst::PadProbeType::PUSH;
    pad.add_probe(asked, |pad, probed| {
        let Some(gst::QueryViewMut::Latency(query)) =
            probed.query_mut().map(|query| query.view_mut())
        else {
            return gst::PadProbeReturn::Ok;
        };
        let (is_live, least) = match pad.peer().map(|peer| peer.query(query.query_mut())) {
            Some(true) => (query.result().0, query.result().1),
            Some(false) if !pad.has_current_caps() => (false, ClockTime::ZERO),
            _ => return gst::PadProbeReturn::Ok,
        };
        query.set(is_live, least, ClockTime::NONE);
        gst::PadProbeReturn::Handled
    });
}

/// When the aggregator should call us although a pad has no buffer.
#[derive(Clone, Default)]
pub struct Alarm {
    /// A running time, to which the aggregator adds its latency.
    pub time: ClockTime,
    /// It is due at once if every pad of one of these sets has a buffer.
    pub triggers: Vec<[Option<AggregatorPad>; 2]>,
}

impl Alarm {
    pub fn next_time(&self) -> ClockTime {
        let mut triggers = self.triggers.iter();
        match triggers.any(|pads| pads.iter().flatten().all(|pad| pad.has_buffer())) {
            true => ClockTime::ZERO,
            false => self.time,
        }
    }
}

/// The state of one rendition's two inputs.
#[derive(Default)]
pub struct Liveness {
    position: usize,
    /// The running time less the latency, as of the latest step. `None` unless the stream is live.
    now: Option<ClockTime>,
    latency: ClockTime,
    /// Whether each input is live itself, once it has answered.
    inputs: [Option<bool>; 2],
    is_stalled: [bool; 2],
}

impl Liveness {
    pub fn new(position: usize) -> Self {
        Self {
            position,
            ..Self::default()
        }
    }

    pub fn update(&mut self, element: &Aggregator, meter: &mut Meter) {
        self.now = element.latency().map(|latency| {
            self.latency = latency;
            let running = element.current_running_time().unwrap_or_default();
            running.saturating_sub(latency)
        });
        meter.set_live(self.is_live());
        // Until the latency has passed, no frame is due.
        if self
            .now
            .is_some_and(|now| now.is_zero() || element.current_state() != gst::State::Playing)
        {
            self.is_stalled = [false; 2];
            for side in Side::BOTH {
                meter.note_activity(Input::of(self.position, side), Timing::default());
            }
        }
    }

    pub fn is_live(&self) -> bool {
        self.now.is_some()
    }

    /// Whether this input is live: its frames arrive in real time, so it must not be blocked.
    pub fn is_live_input(&self, side: Side) -> bool {
        self.is_live() && self.inputs[side as usize] != Some(false)
    }

    pub fn has_live_input(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.is_live_input(side))
    }

    /// Tells the meter whether a live input has a frame waiting. `head` is that frame's timing.
    pub fn watch(
        &mut self,
        meter: &mut Meter,
        side: Side,
        pad: &AggregatorPad,
        head: Option<Timing>,
    ) -> vmaf_twin::Result<()> {
        let input = Input::of(self.position, side);
        let Some(timing) = head.filter(|_| self.is_live()) else {
            if self.is_live_input(side) {
                self.is_stalled[side as usize] = meter.check_stall(input)?;
            }
            return Ok(());
        };
        self.is_stalled[side as usize] = false;
        meter.note_activity(input, timing);
        if self.inputs[side as usize].is_none() {
            let mut query = gst::query::Latency::new();
            self.inputs[side as usize] = pad.peer_query(&mut query).then(|| query.result().0);
        }
        Ok(())
    }

    /// Whether a frame may be passed on without a partner. A file's frame must first be due by the clock.
    pub fn is_due(&self, side: Side, timing: Timing) -> bool {
        self.is_live_input(side) || self.lead(timing).is_none_or(|lead| lead <= 0)
    }

    /// Whether a live frame is late, or further ahead than its latency and `margin` explain.
    pub fn is_off_the_clock(&self, timing: Timing, margin: Duration) -> bool {
        let longest = (Duration::from(self.latency) + margin).as_nanos() as i128;
        self.lead(timing)
            .is_some_and(|lead| !(0..=longest).contains(&lead))
    }

    /// The nanoseconds until a frame must leave.
    fn lead(&self, timing: Timing) -> Option<i128> {
        Some(i128::from(timing.start?) - i128::from(self.now?.nseconds()))
    }

    pub fn is_stalled(&self, side: Side) -> bool {
        self.is_stalled[side as usize]
    }

    /// The running time at which to look for scores and stalls again.
    pub fn next_look(&self, is_scoring: bool) -> ClockTime {
        let has_stall = Side::BOTH.into_iter().any(|side| self.is_stalled(side));
        let has_file = self.inputs.contains(&Some(false));
        let pause = if is_scoring || (has_stall && has_file) {
            WHILE_SCORING
        } else {
            WHILE_IDLE
        };
        self.now.unwrap_or_default() + pause
    }
}
