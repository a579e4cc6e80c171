//! What a decoder tells only libav's log. With several threads, FFmpeg 5.1 often loses a frame's error flags.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use ffmpeg_sys_next as sys;

#[derive(Default)]
pub(super) struct Complaints {
    pub has_hidden_errors: AtomicBool,
    pub lacks_memory: AtomicBool,
}

impl Complaints {
    /// # Safety
    /// This must outlive the decoder, which must not be open yet.
    pub unsafe fn listen_to(&self, decoder: &mut sys::AVCodecContext) {
        decoder.opaque = ptr::from_ref(self).cast_mut().cast();
        // SAFETY: any thread may call that function, with whatever libav logs.
        unsafe { sys::av_log_set_callback(Some(listen)) }
    }
}

/// `Arguments` is C's `va_list`, whose type differs between processors.
unsafe extern "C" fn listen<Arguments>(
    speaker: *mut c_void,
    _level: c_int,
    format: *const c_char,
    _: Arguments,
) {
    // SAFETY: a speaker starts with its class. A decoder's threads have copies of its `opaque`, which
    // only `listen_to` sets.
    let (complaints, text) = unsafe {
        if speaker.is_null() || *speaker.cast::<*const sys::AVClass>() != sys::avcodec_get_class() {
            return;
        }
        let opaque = (*speaker.cast::<sys::AVCodecContext>()).opaque;
        (
            opaque.cast::<Complaints>().as_ref(),
            CStr::from_ptr(format).to_bytes(),
        )
    };
    if let Some(complaints) = complaints {
        let lacks_memory =
            text.ends_with(b"get_buffer() failed\n") || text.starts_with(b"Could not allocate");
        complaints
            .lacks_memory
            .fetch_or(lacks_memory, Ordering::Relaxed);
        complaints
            .has_hidden_errors
            .fetch_or(text.starts_with(b"concealing"), Ordering::Relaxed);
    }
}
