//! Support for live streams: waking the element while an input sends nothing, and detecting that stall.

use std::time::Duration;

use gst::{ClockTime, prelude::*};
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::meter::{Side, Timing};

use crate::input::{Input, Meter};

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
#[derive(Clone, Copy, Default)]
pub struct Alarm {
    /// A running time, to which the aggregator adds its latency.
    time: ClockTime,
    /// The inputs whose buffers we would take at once.
    is_eager: [bool; 2],
}

impl Alarm {
    pub fn next_time(self, pads: &[AggregatorPad; 2]) -> ClockTime {
        let mut inputs = pads.iter().zip(self.is_eager);
        match inputs.any(|(pad, is_eager)| is_eager && pad.has_buffer()) {
            true => ClockTime::ZERO,
            false => self.time,
        }
    }
}

#[derive(Default)]
pub struct Liveness {
    /// The running time less the latency, as of the latest step. `None` unless the stream is live.
    now: Option<ClockTime>,
    latency: ClockTime,
    /// Whether each input is live itself, once it has answered.
    inputs: [Option<bool>; 2],
    is_stalled: [bool; 2],
}

impl Liveness {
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
            Side::BOTH
                .into_iter()
                .for_each(|side| meter.note_activity(side, Timing::default()));
        }
    }

    pub fn is_live(&self) -> bool {
        self.now.is_some()
    }

    /// Whether this input is live: its frames arrive in real time, so it must not be blocked.
    pub fn is_live_input(&self, side: Side) -> bool {
        self.is_live() && self.inputs[side as usize] != Some(false)
    }

    /// Tells the meter whether a live input has a frame at the head of its pad.
    pub fn watch(
        &mut self,
        meter: &mut Meter,
        side: Side,
        pad: &AggregatorPad,
        head: Option<&Input>,
    ) -> vmaf_twin::Result<()> {
        let Some(input) = head.filter(|_| self.is_live()) else {
            if self.is_live_input(side) {
                self.is_stalled[side as usize] = meter.check_stall(side)?;
            }
            return Ok(());
        };
        self.is_stalled[side as usize] = false;
        meter.note_activity(side, input.timing());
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

    pub fn alarm(&self, is_scoring: bool, is_eager: [bool; 2]) -> Alarm {
        let has_stall = Side::BOTH.into_iter().any(|side| self.is_stalled(side));
        let has_file = self.inputs.contains(&Some(false));
        let pause = if is_scoring || (has_stall && has_file) {
            WHILE_SCORING
        } else {
            WHILE_IDLE
        };
        let time = self.now.unwrap_or_default() + pause;
        Alarm { time, is_eager }
    }
}
