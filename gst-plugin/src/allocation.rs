//! Answers the inputs' allocation queries.

use gst::prelude::*;
use gst_video::{VideoInfo, VideoMeta};

use crate::hardware::Memory;

/// Tells upstream that we hold `held` buffers. If they are passed on through `src_pad`, the answer also
/// covers downstream's requirements and the buffers that it holds.
pub fn answer(query: &mut gst::query::Allocation, held: u32, src_pad: Option<&gst::Pad>) -> bool {
    let (Some(caps), needs_pool) = query.get_owned() else {
        return false;
    };
    let Ok(info) = VideoInfo::from_caps(&caps) else {
        return false;
    };
    let on_device = Memory::of(caps.features(0)) != Memory::System;
    let (mut min_buffers, mut reads_strides) = (held, true);
    if let Some(src_pad) = src_pad {
        let mut downstream = gst::query::Allocation::new(Some(&caps), needs_pool && on_device);
        src_pad.peer_query(&mut downstream);
        for (pool, size, min, max) in downstream.allocation_pools() {
            min_buffers = min_buffers.max(held + min);
            // An encoder can read only device memory that was made for it.
            if on_device && pool.is_some() {
                let max = if max == 0 { 0 } else { max + held };
                query.add_allocation_pool(pool.as_ref(), size, min + held, max);
            }
        }
        reads_strides = on_device || downstream.find_allocation_meta::<VideoMeta>().is_some();
    }
    if query.allocation_pools().next().is_none() {
        query.add_allocation_pool(None::<&gst::BufferPool>, info.size() as u32, min_buffers, 0);
    }
    if reads_strides {
        query.add_allocation_meta::<VideoMeta>(None);
    }
    true
}
