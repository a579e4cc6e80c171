//! The sink pads: one for the reference, and one for each rendition.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use gst::{glib, prelude::*, subclass::prelude::*};
use gst_base::{AggregatorPad, prelude::*, subclass::prelude::*};
use vmaf_twin::meter::{self, Side};

use crate::{live, picture};

const REFERENCE: &str = "ref_sink";
const FIRST_RENDITION: &str = "dist_sink";
const FURTHER_RENDITIONS: &str = "dist_sink_%u";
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

pub fn templates() -> &'static [gst::PadTemplate] {
    static TEMPLATES: LazyLock<[gst::PadTemplate; 4]> = LazyLock::new(|| {
        use gst::PadDirection::{Sink, Src};
        use gst::PadPresence::{Always, Request};
        let (plain, named) = (AggregatorPad::static_type(), RenditionPad::static_type());
        [
            (REFERENCE, Sink, Always, plain),
            (FIRST_RENDITION, Sink, Always, named),
            (FURTHER_RENDITIONS, Sink, Request, named),
            ("src", Src, Always, plain),
        ]
        .map(|(name, direction, presence, kind)| {
            let caps = picture::supported_caps(true);
            gst::PadTemplate::with_gtype(name, direction, presence, &caps, kind)
                .expect("the template is valid")
        })
    });
    &*TEMPLATES
}

/// In the order of their slots. While there is a stream, none may be added or forgotten.
pub struct SinkPads(Mutex<Vec<AggregatorPad>>);

impl SinkPads {
    pub fn new(class: &glib::Class<gst::Element>) -> Self {
        let pad = |name| {
            new_pad(
                &class.pad_template(name).expect("the class declares it"),
                name,
            )
        };
        // The reference comes first, so that an unnamed link finds it.
        Self(Mutex::new([REFERENCE, FIRST_RENDITION].map(pad).into()))
    }

    pub fn all(&self) -> Vec<AggregatorPad> {
        self.0.lock().unwrap().clone()
    }

    pub fn get(&self, slot: Slot) -> AggregatorPad {
        self.0.lock().unwrap()[slot.0].clone()
    }

    /// `None` for a pad that has just been released.
    pub fn slot_of(&self, pad: &AggregatorPad) -> Option<Slot> {
        let pads = self.0.lock().unwrap();
        pads.iter().position(|own| own == pad).map(Slot)
    }

    /// Makes a request pad, unless its name is taken. They are kept in the order of their numbers.
    pub fn add(&self, template: &gst::PadTemplate, name: Option<&str>) -> Option<AggregatorPad> {
        let mut pads = self.0.lock().unwrap();
        let numbers = Vec::from_iter(pads.iter().map(|pad| number_in(&pad.name())));
        let next = numbers.last()?.unwrap_or(0).checked_add(1);
        let number = name.and_then(number_in).or(next)?;
        let place = numbers.binary_search(&Some(number)).err()?;
        let pad = new_pad(template, &format!("{BEFORE_THE_NUMBER}{number}"));
        pads.insert(place, pad.clone());
        Some(pad)
    }

    pub fn forget_released(&self) {
        let mut pads = self.0.lock().unwrap();
        pads.retain(|pad| pad.parent().is_some() || number_in(&pad.name()).is_none());
    }
}

fn new_pad(template: &gst::PadTemplate, name: &str) -> AggregatorPad {
    let pad = gst::PadBuilder::<AggregatorPad>::from_template(template)
        .name(name)
        .build();
    live::mend_latency_answers(&pad);
    pad
}

/// The `%u` of a request pad's name.
fn number_in(name: &str) -> Option<u32> {
    name.strip_prefix(BEFORE_THE_NUMBER)?.parse().ok()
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
