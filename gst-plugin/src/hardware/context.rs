//! Lets the elements around us find one another's device, so that both inputs arrive on the same.

use gst::prelude::*;

/// Queries the peer of `pad` for the context `name`, and returns the object in it.
pub fn object_beyond(pad: &gst::Pad, name: &str) -> Option<gst::Object> {
    let mut query = gst::query::Context::new(name);
    pad.peer_query(&mut query);
    query.context()?.structure().get(name).ok()
}

/// Answers a context query on `asking` by forwarding it to our other pads, or else from the
/// application's context.
///
/// Vulkan elements find a device and a queue in no other way than by this query.
pub fn answer(element: &gst::Element, asking: &gst::Pad, query: &mut gst::query::Context) -> bool {
    let mut pads = element.src_pads().into_iter().chain(element.sink_pads());
    if pads.any(|pad| pad != *asking && pad.peer_query(query)) {
        return true;
    }
    let given = element.context(query.context_type());
    given.map(|context| query.set_context(&context)).is_some()
}
