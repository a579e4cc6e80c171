//! The sink pads: one for the reference, and one for each rendition.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use gst::{glib, prelude::*, subclass::prelude::*};
use gst_base::{AggregatorPad, prelude::*, subclass::prelude::*};
use vmaf_twin::meter::{self, Side};

pub const REFERENCE: &str = "ref_sink";
pub const FIRST_RENDITION: &str = "dist_sink";
pub const FURTHER_RENDITIONS: &str = "dist_sink_%u";
const BEFORE_THE_NUMBER: &str = "dist_sink_";

/// An input's place in every list of inputs: the reference, and then the renditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub usize);

impl Slot {
    pub const REFERENCE: Slot = Slot(0);

    /// One side of the pairs of the rendition at this position.
    pub fn of(position: usize, side: Side) -> Slot {
        match side {
            Side::Reference => Slot::REFERENCE,
            _ => Slot(position + 1),
        }
    }

    /// The position of its rendition, unless it is the reference.
    pub fn position(self) -> Option<usize> {
        self.0.checked_sub(1)
    }

    pub fn input(self) -> meter::Input {
        self.position()
            .map_or(meter::Input::Reference, meter::Input::Distorted)
    }

    pub fn side(self) -> Side {
        self.input().side()
    }
}

/// The `%u` of a request pad's name.
pub fn number_in(name: &str) -> Option<u32> {
    name.strip_prefix(BEFORE_THE_NUMBER)?.parse().ok()
}

pub fn name_for(number: u32) -> String {
    format!("{BEFORE_THE_NUMBER}{number}")
}

/// Whether its stream is over. A pad that the application has released counts too.
pub fn has_ended(pad: &AggregatorPad) -> bool {
    pad.is_eos() || pad.parent().is_none()
}

glib::wrapper! {
    pub struct RenditionPad(ObjectSubclass<Pad>) @extends AggregatorPad, gst::Pad, gst::Object;
}

impl RenditionPad {
    /// Whether it is being released only because a link to it has to wait for the other pad to appear.
    ///
    /// For `decodebin ! v.dist_sink_1`, a launch line requests the pad, releases it as the decoder has
    /// none yet, and asks again once the stream runs. The other inputs may be well under way by then.
    pub fn awaits_delayed_link(&self, element: &gst::Element) -> bool {
        let adds_pads = |sibling: &gst::Element| {
            sibling.pad_template_list().iter().any(|template| {
                (template.direction(), template.presence())
                    == (gst::PadDirection::Src, gst::PadPresence::Sometimes)
            })
        };
        let bin = element.parent().and_downcast::<gst::Bin>();
        !self.imp().was_used.swap(true, Ordering::Relaxed)
            && element.current_state() == gst::State::Null
            && bin.is_some_and(|bin| bin.children().iter().any(adds_pads))
    }
}

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = RenditionPad)]
pub struct Pad {
    #[property(
        get,
        set,
        nullable,
        mutable_ready,
        blurb = "What messages and reports call this input; by default its file's name, or the pad's"
    )]
    rendition_name: Mutex<Option<String>>,
    /// Whether it has been linked, or released before.
    was_used: AtomicBool,
}

#[glib::object_subclass]
impl ObjectSubclass for Pad {
    const NAME: &'static str = "GstTwinVmafPad";
    type Type = RenditionPad;
    type ParentType = AggregatorPad;
}

#[glib::derived_properties]
impl ObjectImpl for Pad {}

impl GstObjectImpl for Pad {}

impl PadImpl for Pad {
    fn linked(&self, peer: &gst::Pad) {
        self.was_used.store(true, Ordering::Relaxed);
        self.parent_linked(peer);
    }
}

impl AggregatorPadImpl for Pad {}
