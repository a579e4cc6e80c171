//! Copies Vulkan frames that another thread may still work on, before they reach ours.
//!
//! GStreamer reads and raises an image's semaphore value without a lock, and its decoders go on using
//! the frames that they have sent. If we submitted work at the same time, both would signal the same
//! value, and the next wait would never end. The producer's own thread is the one safe place, so a
//! probe there copies each frame that is not ours alone. The buffer itself travels on as it is.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_video::VideoInfo;
use vmaf_twin::Frame;

use super::images::Images;
use super::{Devices, Memory, neighbours};
use crate::logging::CAT;
use crate::pads::Slot;
use crate::picture;
use crate::reporter::Halt;

/// It bounds the list if the buffers are dropped on their way to us.
const MOST_UNDER_WAY: usize = 4096;

#[derive(Default)]
pub struct Guard {
    probe: Mutex<Option<Probe>>,
    copies: Mutex<Copies>,
}

#[derive(Default)]
struct Copies {
    /// In the order of their buffers, each with the [identity](Images::identity) of its original.
    under_way: VecDeque<(usize, Frame)>,
    failure: Option<Halt>,
}

struct Probe {
    source: gst::Pad,
    id: Option<gst::PadProbeId>,
    has_other_users: bool,
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.id
            .take()
            .into_iter()
            .for_each(|id| self.source.remove_probe(id));
    }
}

impl Guard {
    /// The copy that was made of these images, if one was.
    pub fn copy_of(&self, images: &Images, info: &VideoInfo) -> Result<Option<Frame>, Halt> {
        let mut copies = self.copies.lock().unwrap();
        copies.failure.take().map_or(Ok(()), Err)?;
        let under_way = &mut copies.under_way;
        let Some(position) = under_way
            .iter()
            .position(|(original, _)| *original == images.identity())
        else {
            return Ok(None);
        };
        // Its own entry stays, since videorate may repeat the buffer.
        under_way.drain(..position);
        let (copy, format) = (under_way[0].1.clone(), picture::format(info)?);
        Ok((copy.format() == format).then_some(copy))
    }

    fn note(&self, original: usize, copy: Result<Option<Frame>, Halt>) {
        let mut copies = self.copies.lock().unwrap();
        let copy = copy.unwrap_or_else(|failure| {
            copies.failure = Some(failure);
            None
        });
        let under_way = &mut copies.under_way;
        let Some(copy) = copy else {
            return under_way.retain(|(earlier, _)| *earlier != original);
        };
        // The images have been filled anew, or are being sent twice.
        for (_, stale) in under_way
            .iter_mut()
            .filter(|(earlier, _)| *earlier == original)
        {
            *stale = copy.clone();
        }
        under_way.drain(..under_way.len().saturating_sub(MOST_UNDER_WAY));
        under_way.push_back((original, copy));
    }
}

impl Devices {
    /// Watches the element that makes an input's frames. Call it whenever the pipeline may have changed.
    pub fn guard(self: &Arc<Self>, slot: Slot) {
        let found = Memory::readable()
            .any(|memory| memory == Memory::Vulkan)
            .then(|| neighbours::producer(&self.pads[slot.0]));
        let mut probe = self.guards[slot.0].probe.lock().unwrap();
        let Some((source, has_other_users)) = found.flatten() else {
            return *probe = None;
        };
        if probe.as_ref().is_some_and(|probe| {
            (&probe.source, probe.has_other_users) == (&source, has_other_users)
        }) {
            return;
        }
        let devices = Arc::downgrade(self);
        let id = source.add_probe(gst::PadProbeType::BUFFER, move |source, probed| {
            if let Some((devices, buffer)) = devices.upgrade().zip(probed.buffer()) {
                let is_shared = has_other_users || is_held_elsewhere(buffer);
                if let Some(images) = Images::of(buffer) {
                    devices.guards[slot.0].note(
                        images.identity(),
                        devices.copy(slot, source, images, is_shared),
                    );
                }
            }
            gst::PadProbeReturn::Ok
        });
        *probe = Some(Probe {
            source,
            id,
            has_other_users,
        });
    }

    /// `None` for images that we can read later, where they are.
    fn copy(
        &self,
        slot: Slot,
        source: &gst::Pad,
        images: Images,
        is_shared: bool,
    ) -> Result<Option<Frame>, Halt> {
        let device = self.borrow(slot, Memory::Vulkan, images.device())?;
        let is_foreign = images.foreign_owner(&device).is_some();
        let caps = source
            .current_caps()
            .filter(|_| (is_shared || is_foreign) && images.can_be_copied());
        let Some(info) = caps.and_then(|caps| VideoInfo::from_caps(&caps).ok()) else {
            return Ok(None);
        };
        gst::log!(
            CAT,
            obj = source,
            "copying a {} frame, whose images are not ours alone",
            slot.side()
        );
        // The core copies foreign images by itself.
        let frame = images.frame(&device, &info)?;
        Ok(Some(if is_foreign {
            frame
        } else {
            frame.duplicate()?
        }))
    }
}

/// A decoder may hold the memory through another buffer.
fn is_held_elsewhere(buffer: &gst::Buffer) -> bool {
    // SAFETY: the buffer keeps its memories.
    let references = |memory: &gst::MemoryRef| unsafe { (*memory.as_ptr()).mini_object.refcount };
    !buffer.is_writable() || buffer.iter_memories().any(|memory| references(memory) > 1)
}
