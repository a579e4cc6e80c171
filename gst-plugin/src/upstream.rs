//! Walks the pipeline before an input.

use gst::prelude::*;

/// The pads that `pad` leads to within its element.
pub fn links(pad: &gst::Pad) -> impl Iterator<Item = gst::Pad> + use<> {
    let links = pad.iterate_internal_links().into_iter();
    links.map_while(Result::ok)
}

/// The source pads that feed `pad`, the nearest first. At an element with several inputs it
/// follows the first.
pub fn sources(pad: &gst::Pad) -> impl Iterator<Item = gst::Pad> + use<> {
    std::iter::successors(pad.peer(), |source| links(source).next()?.peer())
}
