//! One of libav's decoders, which takes packets and gives frames.

use std::ffi::c_int;
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ffmpeg_sys_next as sys;

use super::complaints::Complaints;
use super::container::{Container, MAX_PIXELS, text_of};
use super::nvdec::Share;
use super::{Nvdec, Options};
use crate::{Error, OwnedFrame, Result, unreadable};

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It may use every core.
    Alone,
    /// It has one thread.
    OneOfSeveral,
    /// It has this many threads.
    Spare(usize),
}

pub(super) struct Context {
    raw: NonNull<sys::AVCodecContext>,
    card: Option<Share>,
    has_started: bool,
    complaints: Arc<Complaints>,
}

// SAFETY: libav's contexts may move between threads, as long as one uses them at a time.
unsafe impl Send for Context {}

impl Context {
    /// It may still decode in software, if NVDEC does not take the stream.
    pub fn open(
        container: &Container,
        options: &Options,
        nvdec: Option<&Nvdec>,
        role: Role,
    ) -> Result<Self> {
        let in_hardware = nvdec.zip(Nvdec::decoder_for(container.parameters()));
        // SAFETY: each pointer is checked before it is used, and `Drop` frees the context.
        unsafe {
            let kind = in_hardware.map_or(
                sys::avcodec_find_decoder(container.parameters().codec_id),
                |(_, kind)| kind,
            );
            if kind.is_null() {
                return Err(unreadable(format!(
                    "there is no decoder for its codec ({}), or it is encrypted",
                    container.codec_name()
                )));
            }
            let card = in_hardware.map(|(nvdec, _)| nvdec.share()).transpose()?;
            let raw = NonNull::new(sys::avcodec_alloc_context3(kind)).ok_or(Error::OutOfMemory)?;
            let mut owned = Self {
                raw,
                card,
                has_started: false,
                complaints: Arc::default(),
            };
            let context = owned.raw.as_mut();
            owned.complaints.listen_to(context);
            let copied = sys::avcodec_parameters_to_context(context, container.parameters());
            (context.max_pixels, context.pkt_timebase) = (MAX_PIXELS, container.stream().time_base);
            context.thread_count = match role {
                Role::Alone => in_hardware.is_some().into(),
                Role::OneOfSeveral => 1,
                Role::Spare(threads) => threads as c_int,
            };
            // Without this, a margin at the left or the top is cut off only as far as alignment allows.
            context.flags |= sys::AV_CODEC_FLAG_UNALIGNED as i32;
            if options.without_film_grain {
                context.export_side_data |= sys::AV_CODEC_EXPORT_DATA_FILM_GRAIN;
            }
            if let Some(card) = &owned.card {
                card.attach(context);
            }
            match copied.min(sys::avcodec_open2(context, kind, ptr::null_mut())) {
                0.. => Ok(owned),
                code => Err(unreadable(format!(
                    "its {} decoder cannot start: {}",
                    container.codec_name(),
                    text_of(code)
                ))),
            }
        }
    }

    /// `None` says that there are no more packets. Returns libav's code.
    pub fn send(&mut self, packet: Option<&sys::AVPacket>) -> c_int {
        let _call = self.card.as_ref().map(Share::call);
        let is_first = !mem::replace(&mut self.has_started, true);
        // SAFETY: the context is open, and the packet is valid or null.
        let send = || unsafe {
            sys::avcodec_send_packet(self.raw.as_ptr(), packet.map_or(ptr::null(), ptr::from_ref))
        };
        match &self.card {
            Some(card) if is_first => card.start_alone(send),
            _ => send(),
        }
    }

    /// Returns libav's code.
    pub fn receive(&mut self, frame: &mut OwnedFrame) -> Result<c_int> {
        let _call = self.card.as_ref().map(Share::call);
        // SAFETY: the context is open, and the frame is ours.
        let code = unsafe { sys::avcodec_receive_frame(self.raw.as_ptr(), frame.as_mut_ptr()) };
        if self.complaints.lacks_memory.load(Ordering::Relaxed) {
            return Err(Error::OutOfMemory);
        }
        if let Some(card) = self.card.as_ref().filter(|_| code >= 0) {
            card.copy_out(frame)?;
        }
        Ok(code)
    }

    /// Whether it has had to hide errors since this was last asked, in a frame that may be still to come.
    pub fn has_hidden_errors(&self) -> bool {
        self.complaints
            .has_hidden_errors
            .swap(false, Ordering::Relaxed)
    }

    pub fn has_one_thread(&self) -> bool {
        // SAFETY: the context is open.
        unsafe { self.raw.as_ref() }.thread_count == 1
    }

    /// Forgets all frames, so that it can go on at a key frame.
    pub fn flush(&mut self) {
        // SAFETY: the context is open.
        unsafe { sys::avcodec_flush_buffers(self.raw.as_ptr()) }
    }

    /// FFmpeg 9 no longer tells.
    pub fn has_film_grain(&self) -> bool {
        #[cfg(not(ffmpeg_9_0))]
        // SAFETY: the context is open.
        return unsafe { self.raw.as_ref() }.properties & sys::FF_CODEC_PROPERTY_FILM_GRAIN as u32
            != 0;
        #[cfg(ffmpeg_9_0)]
        false
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { sys::avcodec_free_context(&mut self.raw.as_ptr()) }
    }
}
