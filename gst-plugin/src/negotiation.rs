//! Brings the inputs to one size and format, each in the cheapest memory.

use std::{
    collections::HashMap,
    sync::{Condvar, Mutex},
    time::Duration,
};

use gst::prelude::*;
use vmaf_twin::meter::Side;

use crate::{
    hardware::Memory,
    pads::Slot,
    upstream::{self, links},
};

const SIZE: &[&str] = &["width", "height"];
const FORMAT: &[&str] = &["format"];
const SIZE_AND_FORMAT: &[&str] = &["width", "height", "format"];

/// How long an input that can adapt waits for the other's first caps. There must be a timeout, since
/// one thread may feed both inputs.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Which of the video's properties upstream is able to change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    None,
    Format,
    Size,
}

impl Freedom {
    fn of(offer: &gst::CapsRef) -> Freedom {
        let is_free = |fields| {
            let mut choices = restrict(offer, fields);
            choices.simplify();
            !choices.is_fixed()
        };
        if is_free(SIZE) {
            Freedom::Size
        } else if is_free(FORMAT) {
            Freedom::Format
        } else {
            Freedom::None
        }
    }
}

/// `caps` with every field removed except `fields`.
fn restrict(caps: &gst::CapsRef, fields: &[&str]) -> gst::Caps {
    let keep = |structure: &gst::StructureRef| {
        let kept = structure
            .iter()
            .filter(|(name, _)| fields.contains(&name.as_str()));
        gst::Structure::from_iter(
            structure.name(),
            kept.map(|(name, value)| (name, value.clone())),
        )
    };
    caps.iter().map(keep).collect()
}

/// Any caps, in any memory, that agree with `caps` in `fields`.
fn like(caps: &gst::CapsRef, fields: &[&str]) -> gst::Caps {
    let mut like = restrict(caps, fields);
    let any_memory = gst::CapsFeatures::new_any();
    like.make_mut().set_features_simple(Some(any_memory));
    like
}

/// The part of `caps` in device memory, and the part in system memory.
fn split_by_memory(caps: &gst::CapsRef) -> [gst::Caps; 2] {
    [false, true].map(|wants_system| {
        let all = caps.iter_with_features();
        all.filter(|(_, features)| (Memory::of(Some(features)) == Memory::System) == wants_system)
            .map(|(structure, features)| (structure.to_owned(), features.to_owned()))
            .collect()
    })
}

/// The part of `possible` that is on offer. Uploaders can also pass system memory through, and take our first choice.
pub fn device_memory_first(possible: &gst::Caps, offer: Option<&gst::CapsRef>) -> gst::Caps {
    let offered =
        offer.map(|offer| offer.intersect_with_mode(possible, gst::CapsIntersectMode::First));
    let [mut ordered, in_system] = split_by_memory(offered.as_ref().unwrap_or(possible));
    ordered.make_mut().append(in_system);
    ordered
}

/// The input that this one should be like. For the reference, that is the first rendition.
fn counterpart(slot: Slot) -> Slot {
    Slot::of(0, slot.side().other())
}

#[derive(Default)]
struct InputState {
    /// Its latest caps, ahead of the buffers that are still queued.
    caps: Option<gst::Caps>,
    /// Set while it waits for its counterpart's caps.
    waiting: Option<Freedom>,
    stream_id: Option<String>,
}

#[derive(Default)]
struct State {
    inputs: HashMap<Slot, InputState>,
    may_wait: bool,
}

impl State {
    fn of(&mut self, slot: Slot) -> &mut InputState {
        self.inputs.entry(slot).or_default()
    }

    /// Whether an input and its counterpart have the same stream ID. One thread may then feed both, so
    /// it must not wait on one for the other's caps.
    fn has_one_source(&mut self, slot: Slot) -> bool {
        let own = self.of(slot).stream_id.clone();
        own.is_some() && own == self.of(counterpart(slot)).stream_id
    }
}

/// Shared by the upstream threads.
#[derive(Default)]
pub struct Negotiation {
    state: Mutex<State>,
    changed: Condvar,
}

impl Negotiation {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap());
        self.changed.notify_all();
    }

    pub fn reset(&self, may_wait: bool) {
        self.update(|state| {
            *state = State::default();
            state.may_wait = may_wait;
        });
    }

    pub fn set_caps(&self, slot: Slot, caps: gst::Caps) {
        self.update(|state| state.of(slot).caps = Some(caps));
    }

    pub fn set_stream(&self, slot: Slot, id: &str) {
        self.update(|state| state.of(slot).stream_id = Some(id.to_owned()));
    }

    pub fn stop_waiting(&self) {
        self.update(|state| state.may_wait = false);
    }

    /// Blocks an input that can adapt until the other has caps. Otherwise the faster decoder would
    /// decide which video is scaled, and so change the score. The input with more `Freedom` adapts,
    /// or the distorted one if they are equal.
    pub fn await_other(&self, slot: Slot, offer: &gst::CapsRef) {
        let (freedom, other) = (Freedom::of(offer), counterpart(slot));
        if freedom == Freedom::None {
            return;
        }
        let leads = |theirs| {
            counterpart(other) == slot
                && (freedom < theirs || (freedom == theirs && slot.side() == Side::Reference))
        };
        let must_wait = |state: &mut State| {
            state.may_wait
                && !state.has_one_source(slot)
                && state.of(other).caps.is_none()
                && !state.of(other).waiting.is_some_and(leads)
        };
        self.update(|state| state.of(slot).waiting = Some(freedom));
        let state = self.state.lock().unwrap();
        let waited = self
            .changed
            .wait_timeout_while(state, LONGEST_WAIT, must_wait);
        let (mut state, wait) = waited.unwrap();
        state.of(slot).waiting = None;
        state.may_wait &= !wait.timed_out();
    }

    /// The part of `possible` that is most like the other input.
    ///
    /// An input that cannot match is still accepted, so that our error can name both formats; a refusal
    /// would only say "not negotiated". A scaler picks any offered size that saves it work, so it is
    /// offered only the best match.
    pub fn answer(
        &self,
        slot: Slot,
        possible: gst::Caps,
        offer: Option<&gst::CapsRef>,
    ) -> gst::Caps {
        let intersect = |a: &gst::CapsRef, b: &gst::CapsRef| {
            a.intersect_with_mode(b, gst::CapsIntersectMode::First)
        };
        let other = self
            .state
            .lock()
            .unwrap()
            .of(counterpart(slot))
            .caps
            .clone();
        let like_other = |fields| Some(like(other.as_ref()?, fields));
        let Some(offer) = offer else {
            let Some(same) = like_other(SIZE_AND_FORMAT) else {
                return possible;
            };
            let mut preferred_first = intersect(&possible, &same);
            preferred_first.make_mut().append(possible);
            return preferred_first;
        };
        let possible = device_memory_first(&possible, Some(offer));
        [SIZE_AND_FORMAT, SIZE, FORMAT]
            .into_iter()
            .filter_map(|fields| Some(intersect(&possible, like_other(fields)?.as_ref())))
            .find(|caps| !caps.is_empty())
            .unwrap_or(possible)
    }
}

/// Whether the caps query on `slot` comes through a tee that has no caps yet and may feed the other
/// input too. If that input is behind an encoder, it has no stream ID to compare yet, and may not be
/// linked.
pub fn may_feed_both(slot: Slot, pads: &[impl IsA<gst::Pad>]) -> bool {
    let fork = |slot: Slot| fork_without_caps(pads.get(slot.0)?.as_ref());
    let reference = fork(Slot::REFERENCE);
    reference.is_some() && reference == fork(slot)
}

fn fork_without_caps(pad: &gst::Pad) -> Option<gst::Pad> {
    let upstream =
        |sink: &gst::Pad| links(&sink.peer().filter(|src| !src.has_current_caps())?).next();
    std::iter::successors(upstream(pad), upstream).find(|sink| links(sink).count() > 1)
}

/// Removes device memory from `possible` if `pad` is fed by a converter that works only in system
/// memory. Otherwise the decoder before it could choose device memory, which the converter can only
/// pass through.
pub fn convertible(pad: &gst::Pad, possible: gst::Caps, offer: Option<&gst::CapsRef>) -> gst::Caps {
    let needs_system = upstream::sources(pad).find_map(|src| {
        let [on_device, _] = split_by_memory(&src.pad_template_caps());
        if !on_device.is_empty() {
            return Some(false);
        }
        let element = src.parent_element()?;
        let kind = element.metadata(gst::ELEMENT_METADATA_KLASS)?;
        (kind.contains("Converter") || kind.contains("Scaler")).then_some(true)
    });
    let [_, in_system] = split_by_memory(&possible);
    let can_have_it = !in_system.is_empty() && offer.is_none_or(|o| o.can_intersect(&in_system));
    match needs_system == Some(true) && can_have_it {
        true => in_system,
        false => possible,
    }
}

/// Asks upstream of `pad` to renegotiate to the size and format of `caps`. False if it cannot.
pub fn ask_to_follow(pad: &gst::Pad, caps: &gst::CapsRef) -> bool {
    let offer = pad.peer_query_caps(Some(&like(caps, SIZE)));
    !offer.is_empty() && pad.push_event(gst::event::Reconfigure::new())
}
