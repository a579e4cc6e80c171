//! Keeps outgoing buffers and events in order until the scores that go on the buffers are ready.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use gst::meta::{CustomMeta, MetaTransformCopy, ParentBufferMeta};
use gst_base::prelude::*;
use vmaf_twin::VulkanLoan;

use crate::hardware::neighbours;
use crate::input::{Input, VideoCaps};
use crate::logging::CAT;
use crate::reporter::Halt;

const META_NAME: &str = "GstTwinVmafMeta";

pub fn register_meta() {
    if !CustomMeta::is_registered(META_NAME) {
        CustomMeta::register(META_NAME, &[]);
    }
}

struct Held {
    /// The events that came between the previous frame and this one.
    events: Vec<gst::Event>,
    input: Input,
    /// When the frame began to wait for its scores, or `None` once it may be sent.
    waits_since: Option<Instant>,
    /// How many renditions have yet to score it or pass it over.
    unresolved: usize,
    /// The frame messages for its meta, each with its rendition's position.
    scores: Vec<(usize, gst::Structure)>,
}

#[derive(Default)]
pub struct Outbox {
    /// Whether the meta lists the scores of each rendition.
    lists_renditions: bool,
    frames: VecDeque<Held>,
    /// How many frames have been sent.
    sent: u64,
    /// The events that came after the last frame.
    events: Vec<gst::Event>,
    sent_video: Option<Arc<VideoCaps>>,
    sent_segment: Option<gst::FormattedSegment<gst::ClockTime>>,
    /// The aggregator sends the segment along with the first buffer, and no event may precede it.
    flowing: bool,
}

impl Outbox {
    pub fn new(lists_renditions: bool) -> Self {
        Self {
            lists_renditions,
            ..Self::default()
        }
    }

    pub fn frames_held(&self) -> usize {
        self.frames.len()
    }

    /// Queues a frame. Returns the ticket that each of these `renditions` passes to [`Self::resolve`].
    pub fn add_frame(&mut self, input: Input, renditions: usize) -> u64 {
        let events = std::mem::take(&mut self.events);
        self.frames.push_back(Held {
            events,
            input,
            waits_since: Some(Instant::now()),
            unresolved: renditions,
            scores: Vec::new(),
        });
        self.sent + self.frames.len() as u64 - 1
    }

    pub fn add_event(&mut self, event: gst::Event) {
        // A long pause arrives as many gap events, and only the latest is needed.
        let is_gap = |event: &gst::Event| event.type_() == gst::EventType::Gap;
        if is_gap(&event) {
            self.events.pop_if(|last| is_gap(last));
        }
        self.events.push(event);
    }

    /// Gives a frame a rendition's scores, if it has any. After the last rendition's, it may be sent.
    /// Does nothing if it was already sent without them.
    pub fn resolve(&mut self, ticket: u64, rendition: usize, scores: Option<&gst::Structure>) {
        let position = ticket.checked_sub(self.sent);
        if let Some(held) = position.and_then(|position| self.frames.get_mut(position as usize)) {
            held.unresolved = held.unresolved.saturating_sub(1);
            held.waits_since.take_if(|_| held.unresolved == 0);
            held.scores
                .extend(scores.map(|scores| (rendition, scores.clone())));
        }
    }

    /// Lets the frames that have waited for more than `longest` be sent without scores.
    pub fn expire(&mut self, longest: Duration) {
        for held in &mut self.frames {
            held.waits_since.take_if(|since| since.elapsed() > longest);
        }
    }

    /// Sends the frames that are ready, in order, and unready ones too while more than `limit` are held.
    pub fn send(&mut self, element: &gst_base::Aggregator, limit: usize) -> Result<(), Halt> {
        while let Some(next) = self.frames.front()
            && (next.waits_since.is_none() || self.frames.len() > limit)
            && let Some(held) = self.frames.pop_front()
        {
            self.sent += 1;
            let when = if held.waits_since.is_some() {
                "before its scores"
            } else {
                "on"
            };
            gst::log!(
                CAT,
                obj = element,
                "sending the frame at {} {when}; {} are held",
                held.input.buffer.pts().display(),
                self.frames.len()
            );
            self.send_frame(element, held)?;
        }
        if self.frames.is_empty() && self.flowing {
            send_events(element, &mut self.events);
        }
        Ok(())
    }

    fn send_frame(&mut self, element: &gst_base::Aggregator, held: Held) -> Result<(), Halt> {
        let (mut events, mut input) = (held.events, held.input);
        if !held.scores.is_empty() {
            attach(&mut input.buffer, held.scores, self.lists_renditions);
        }
        if self.flowing {
            send_events(element, &mut events);
        }
        if let Some(video) = input.video
            && !self
                .sent_video
                .as_ref()
                .is_some_and(|sent| Arc::ptr_eq(sent, &video))
        {
            element.set_src_caps(&video.caps);
            self.sent_video = Some(video);
        }
        if let Some(segment) = input.segment
            && self.sent_segment.as_ref() != Some(&segment)
        {
            element.update_segment(&segment);
            self.sent_segment = Some(segment);
        }
        // Another thread's work on the images would race with what the meter has yet to do with them.
        if let Some(loan) = input.loan.filter(VulkanLoan::is_outstanding)
            && neighbours::has_user_after(element.src_pad().upcast_ref(), true)
        {
            loan.recall()?;
        }
        element.finish_buffer(input.buffer)?;
        self.flowing = true;
        // Any remaining events came before the stream's first frame, so their gaps are out of date.
        events.retain(|event| event.type_() != gst::EventType::Gap);
        send_events(element, &mut events);
        Ok(())
    }
}

fn send_events(element: &gst_base::Aggregator, events: &mut Vec<gst::Event>) {
    for event in events.drain(..) {
        element.src_pad().push_event(event);
    }
}

/// The meta's own fields are those of the first rendition.
fn attach(buffer: &mut gst::Buffer, mut scores: Vec<(usize, gst::Structure)>, lists_all: bool) {
    scores.sort_by_key(|(position, _)| *position);
    if !buffer.is_writable() {
        *buffer = share(buffer);
    }
    let buffer = buffer.make_mut();
    if let Ok(from_upstream) = CustomMeta::from_mut_buffer(buffer, META_NAME) {
        let _ = from_upstream.remove();
    }
    if let Ok(mut meta) = CustomMeta::add(buffer, META_NAME) {
        let fields = meta.mut_structure();
        if let Some((0, first)) = scores.first() {
            for (name, value) in first.iter() {
                fields.set_value(name, value.clone());
            }
        }
        if lists_all {
            let messages = scores.into_iter().map(|(_, message)| message);
            fields.set("renditions", gst::Array::new(messages));
        }
    }
}

/// A writable buffer over the same pixels. GStreamer's own copy would duplicate memory that is
/// marked as not shareable, and would let the original go back to its pool while still in use.
fn share(original: &gst::Buffer) -> gst::Buffer {
    let mut shared = gst::Buffer::new();
    let buffer = shared.make_mut();
    let header = gst::BufferCopyFlags::FLAGS | gst::BufferCopyFlags::TIMESTAMPS;
    // Only copying memory can fail.
    let _ = original.copy_into(buffer, header, ..);
    for memory in original.iter_memories_owned() {
        buffer.append_memory(memory);
    }
    for meta in original.iter_meta::<gst::Meta>() {
        // A meta that cannot be copied is left behind, as by any copy of a buffer.
        let _ = meta.transform(buffer, &MetaTransformCopy::new(..));
    }
    ParentBufferMeta::add(buffer, original);
    shared
}
