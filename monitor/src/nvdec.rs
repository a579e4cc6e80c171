//! Has NVIDIA's decoders leave their frames on the card, all in one CUDA context.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Context, Result};
use gst::{glib, prelude::*};

/// Those whose standards define every bit of the picture, so that the scores are those of software decoding.
const CODECS: [&str; 5] = ["h264", "h265", "vp8", "vp9", "av1"];

static OPEN: Mutex<BTreeMap<usize, Nvdec>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Nvdec {
    context: gst::Context,
    factories: Vec<gst::ElementFactory>,
}

impl Nvdec {
    pub fn of_card(index: usize) -> Result<Self> {
        let mut open = OPEN.lock().unwrap();
        if let Some(known) = open.get(&index) {
            return Ok(known.clone());
        }
        let card = if index == 0 {
            String::new()
        } else {
            format!("device{index}")
        };
        let names = CODECS.iter().map(|codec| format!("nv{codec}{card}dec"));
        let factories = Vec::from_iter(names.filter_map(|name| gst::ElementFactory::find(&name)));
        let first = factories
            .first()
            .context("GStreamer's nvcodec plugin has no decoder for the card")?;
        let context = new_context(first)?;
        factories
            .iter()
            .for_each(|factory| factory.set_rank(gst::Rank::PRIMARY + 1));
        Ok(open
            .entry(index)
            .or_insert(Self { context, factories })
            .clone())
    }

    /// `decoder` is the pipeline's `uridecodebin`, and `wanted` the caps of its sink.
    pub fn serve(&self, pipeline: &gst::Pipeline, decoder: &gst::Element, wanted: gst::Caps) {
        pipeline.set_context(&self.context);
        let own = self.factories.clone();
        decoder.connect("autoplug-select", false, move |values| {
            let factory = values[3].get::<gst::ElementFactory>().ok()?;
            let verdict = if is_nvidias(&factory) && !own.contains(&factory) {
                "skip"
            } else {
                "try"
            };
            glib::EnumClass::with_type(glib::Type::from_name("GstAutoplugSelectResult")?)?
                .to_value_by_nick(verdict)
        });
        // A decoder chooses its memory before it is linked, and takes the system's unless it is told otherwise.
        decoder.connect("autoplug-query", false, move |values| {
            let asking = values[2]
                .get::<gst::Element>()
                .ok()
                .and_then(|element| element.factory());
            Some(
                (asking.is_some_and(|factory| is_nvidias(&factory)) && answer(&values[3], &wanted))
                    .into(),
            )
        });
        // Newer decoders can lend out their own surfaces, of which too few could wait for a partner.
        pipeline.connect_deep_element_added(|_, _, element| {
            if element.has_property("num-output-surfaces") {
                element.set_property("num-output-surfaces", 1u32);
            }
        });
    }
}

fn is_nvidias(factory: &gst::ElementFactory) -> bool {
    factory.plugin_name().is_some_and(|name| name == "nvcodec")
}

/// Returns whether it was a query for caps.
#[allow(unsafe_code)]
fn answer(query: &glib::Value, wanted: &gst::Caps) -> bool {
    let Ok(query) = query.get::<&gst::QueryRef>() else {
        return false;
    };
    // SAFETY: the signal lends its query to the handler, to be answered in place.
    let query = unsafe { gst::QueryRef::from_mut_ptr(query.as_mut_ptr()) };
    let gst::QueryViewMut::Caps(query) = query.view_mut() else {
        return false;
    };
    let filter = query.filter_owned().unwrap_or_else(gst::Caps::new_any);
    query.set_result(&wanted.intersect_with_mode(&filter, gst::CapsIntersectMode::First));
    true
}

/// A decoder that is given no context makes one as it opens, and posts it.
fn new_context(factory: &gst::ElementFactory) -> Result<gst::Context> {
    let (decoder, bus) = (factory.create().build()?, gst::Bus::new());
    decoder.set_bus(Some(&bus));
    let _ = decoder.set_state(gst::State::Ready);
    let message = bus.pop_filtered(&[gst::MessageType::HaveContext]);
    decoder.set_state(gst::State::Null)?;
    match message.as_ref().map(|message| message.view()) {
        Some(gst::MessageView::HaveContext(posted)) => Ok(posted.context()),
        _ => Err(anyhow::anyhow!("{} cannot open the card", factory.name())),
    }
}
