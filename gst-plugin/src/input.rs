//! A buffer at the head of a sink pad, with the caps and the segment that give it meaning.

use std::sync::Arc;

use gst::ClockTime;
use gst_base::prelude::*;
use gst_video::VideoInfo;
use vmaf_twin::Description;
use vmaf_twin::meter::Timing;

use crate::{description, hardware::Memory, message::Times};

pub struct VideoCaps {
    pub caps: gst::Caps,
    pub info: VideoInfo,
    pub memory: Memory,
    description: Description,
}

impl VideoCaps {
    pub fn new(caps: gst::Caps) -> Option<VideoCaps> {
        Some(VideoCaps {
            info: VideoInfo::from_caps(&caps).ok()?,
            memory: Memory::of(caps.features(0)),
            description: description::of_caps(caps.structure(0)?),
            caps,
        })
    }

    /// With other caps for downstream, which must get those that upstream sent.
    pub fn passed_on_as(self, caps: gst::Caps) -> VideoCaps {
        VideoCaps { caps, ..self }
    }

    /// What the caps and the buffer's flags say of its picture.
    pub fn describe(&self, buffer: &gst::Buffer) -> Description {
        let mut description = self.description;
        description.field_order = description
            .field_order
            .or(description::field_order(&self.info, buffer));
        description
    }

    pub fn frame_duration(&self) -> Option<ClockTime> {
        let fps = self.info.fps();
        let frames = u64::try_from(fps.numer()).ok().filter(|&n| n > 0)?;
        ClockTime::SECOND.mul_div_floor(u64::try_from(fps.denom()).ok()?, frames)
    }
}

pub type Meter = vmaf_twin::Meter<Tag>;

/// What goes through the meter with a frame.
#[derive(Clone)]
pub struct Tag {
    /// Its place in the outbox, if it goes on.
    pub ticket: Option<u64>,
    pub times: Times,
    pub video: Option<Arc<VideoCaps>>,
}

pub struct Input {
    pub buffer: gst::Buffer,
    /// `None` if the stream is not in time format.
    pub segment: Option<gst::FormattedSegment<ClockTime>>,
    /// `None` if the pad has had no caps.
    pub video: Option<Arc<VideoCaps>>,
    /// Once the meter reads its Vulkan images in place.
    pub loan: Option<vmaf_twin::VulkanLoan>,
}

impl Input {
    pub fn peek(pad: &gst_base::AggregatorPad, video: Option<Arc<VideoCaps>>) -> Option<Input> {
        // Read first: a flush in between then leaves no buffer, rather than one with no segment.
        let segment = pad.segment().downcast().ok();
        Some(Input {
            buffer: pad.peek_buffer()?,
            segment,
            video,
            loan: None,
        })
    }

    /// The aggregator hands us gap events as empty buffers.
    pub fn is_gap(&self) -> bool {
        self.buffer.flags().contains(gst::BufferFlags::GAP) && self.buffer.size() == 0
    }

    pub fn nominal_duration(&self) -> Option<ClockTime> {
        self.video.as_ref()?.frame_duration()
    }

    pub fn duration(&self) -> Option<ClockTime> {
        self.buffer.duration().or_else(|| self.nominal_duration())
    }

    pub fn times(&self) -> Times {
        let (timestamp, segment) = (self.buffer.pts(), self.segment.as_ref());
        Times {
            timestamp,
            stream_time: segment.and_then(|segment| segment.to_stream_time(timestamp)),
            running_time: segment.and_then(|segment| segment.to_running_time(timestamp)),
            duration: self.duration(),
        }
    }

    pub fn timing(&self) -> Timing {
        let nanoseconds = |time: u64| i64::try_from(time).ok();
        match self.running_span() {
            Some((start, duration)) => {
                Timing::new(start.try_into().ok(), duration.and_then(nanoseconds))
            }
            None => Timing::new(
                None,
                self.duration()
                    .and_then(|time| nanoseconds(time.nseconds())),
            ),
        }
    }

    fn running_span(&self) -> Option<(i128, Option<u64>)> {
        let (segment, timestamp) = (self.segment.as_ref()?, self.buffer.pts()?);
        let mut start = match segment.to_running_time_full(timestamp)? {
            gst::Signed::Positive(time) => i128::from(time.nseconds()),
            gst::Signed::Negative(time) => -i128::from(time.nseconds()),
        };
        let running = |length: ClockTime| (length.nseconds() as f64 / segment.rate().abs()) as u64;
        let mut duration = self.duration().map(running);
        // After a seek, decoders cut the first frame to the segment's start. Two different frames
        // can then bear the same time, so go by where the frame really began.
        if segment.start() == Some(timestamp)
            && !timestamp.is_zero()
            && let (Some(left), Some(whole)) = (duration, self.nominal_duration().map(running))
            && left < whole
        {
            start -= i128::from(whole - left) * segment.rate().signum() as i128;
            duration = Some(whole);
        }
        Some((start, duration))
    }
}
