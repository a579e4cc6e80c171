//! Lets the elements around us find one another's device, so that all inputs arrive on the same.

use gst::prelude::*;

use super::neighbours::has_vulkan_decoder;

/// Queries the peer of `pad` for the context `name`, and returns the object in it.
pub fn object_beyond(pad: &gst::Pad, name: &str) -> Option<gst::Object> {
    let mut query = gst::query::Context::new(name);
    pad.peer_query(&mut query);
    query.context()?.structure().get(name).ok()
}

/// Answers a context query on `asking` by forwarding it to our other pads, or else from the
/// application's context.
///
/// Vulkan elements find a device and a queue in no other way than by this query. Two Vulkan decoders
/// are kept on a device each, since on one they would submit to the same queue under different locks.
pub fn answer(
    element: &gst::Element,
    asking: &gst::Pad,
    passed_on: &gst::Pad,
    query: &mut gst::query::Context,
) -> bool {
    let inputs = element.sink_pads();
    let is_for_vulkan = query.context_type().starts_with("gst.vulkan.");
    let decoded = Vec::from_iter(
        inputs
            .iter()
            .filter(|pad| is_for_vulkan && has_vulkan_decoder(pad)),
    );
    let is_apart = |pad: &gst::Pad| decoded.len() > 1 && decoded.contains(&pad) && pad != passed_on;
    let mut pads = element.src_pads().into_iter().chain(inputs.clone());
    if !is_apart(asking)
        && pads.any(|pad| pad != *asking && !is_apart(&pad) && pad.peer_query(query))
    {
        return true;
    }
    let given = element.context(query.context_type());
    given.map(|context| query.set_context(&context)).is_some()
}
