//! Finds the other elements that submit work on the Vulkan images that we read.

use gst::prelude::*;
use gst_base::prelude::*;

use super::Memory;
use crate::element::Vmaf;
use crate::upstream;

/// Whether its pads name Vulkan images, as those of a queue or a tee do not.
fn knows_images(element: &gst::Element) -> bool {
    let names_them = |features: &gst::CapsFeaturesRef| {
        !features.is_any() && features.contains(Memory::Vulkan.feature())
    };
    let templates = element.pad_template_list();
    templates.iter().any(|template| {
        template
            .caps()
            .iter_with_features()
            .any(|(_, features)| names_them(features))
    })
}

fn is_application(element: &gst::Element) -> bool {
    element
        .factory()
        .is_some_and(|factory| matches!(factory.name().as_str(), "appsrc" | "appsink"))
}

/// Whether it may work on images without taking their lock, which our own elements do take.
fn is_user(element: &gst::Element) -> bool {
    let is_passing = element
        .downcast_ref::<gst_base::BaseTransform>()
        .is_some_and(|filter| filter.is_passthrough());
    (is_application(element) || knows_images(element)) && !is_passing && !element.is::<Vmaf>()
}

/// Whether a user comes after this source pad. With `is_our_thread`, only one on another thread counts.
pub fn has_user_after(source: &gst::Pad, is_our_thread: bool) -> bool {
    let Some(sink) = source.peer() else {
        return false;
    };
    let counts =
        |element: gst::Element| is_user(&element) && (!is_our_thread || is_application(&element));
    sink.parent_element().is_some_and(counts)
        || upstream::links(&sink).any(|next| {
            has_user_after(
                &next,
                is_our_thread && next.task_state() == gst::TaskState::Stopped,
            )
        })
}

/// The source pad of the element that makes the images for this input, and whether a branch on their
/// way leads to another user.
pub fn producer(input: &gst::Pad) -> Option<(gst::Pad, bool)> {
    let mut has_other_users = false;
    for source in upstream::sources(input) {
        if source
            .parent_element()
            .is_some_and(|element| is_user(&element))
        {
            return Some((source, has_other_users));
        }
        let siblings = upstream::links(&source)
            .take(1)
            .flat_map(|sink| upstream::links(&sink));
        has_other_users |= siblings
            .filter(|other| *other != source)
            .any(|other| has_user_after(&other, false));
    }
    None
}

pub fn has_vulkan_decoder(input: &gst::Pad) -> bool {
    let mut elements = upstream::sources(input).filter_map(|source| source.parent_element());
    elements.any(|element| {
        element
            .metadata("klass")
            .is_some_and(|kind| kind.contains("Decoder"))
            && knows_images(&element)
    })
}
