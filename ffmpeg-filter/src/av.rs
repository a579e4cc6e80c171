//! Safe forms of what the filter uses of libavutil.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr;

use ffmpeg_sys_next::{self as sys, AVRational};
pub use vmaf_twin_media::{DeviceRef, OwnedFrame};

/// Text for C, which cannot hold a NUL. One could only come from a model file.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// `None` if the time is unknown or out of range.
pub fn nanoseconds(ticks: i64, time_base: AVRational) -> Option<i64> {
    let ticks = Some(ticks).filter(|&ticks| ticks != sys::AV_NOPTS_VALUE)?;
    let product = i128::from(ticks) * i128::from(time_base.num) * 1_000_000_000;
    product.checked_div(time_base.den.into())?.try_into().ok()
}

/// To the nearest tick. An unknown time stays so.
pub fn rescale(ticks: i64, from: AVRational, to: AVRational) -> i64 {
    match ticks {
        sys::AV_NOPTS_VALUE => ticks,
        // SAFETY: it only computes.
        _ => unsafe { sys::av_rescale_q(ticks, from, to) },
    }
}

/// Writes lines to FFmpeg's log under the filter's name.
#[derive(Clone, Copy)]
pub struct Log(*mut c_void);

impl Log {
    /// Under no filter's name.
    pub const GLOBAL: Self = Self(ptr::null_mut());

    /// # Safety
    /// `context` starts with an `AVClass` pointer, and outlives every copy of the result.
    pub unsafe fn new(context: *mut c_void) -> Self {
        Self(context)
    }

    pub fn error(self, line: &str) {
        self.write(sys::AV_LOG_ERROR, line);
    }

    pub fn warning(self, line: &str) {
        self.write(sys::AV_LOG_WARNING, line);
    }

    pub fn info(self, line: &str) {
        self.write(sys::AV_LOG_INFO, line);
    }

    pub fn write(self, level: c_int, line: &str) {
        // SAFETY: the context is null or alive (see `new`), and the format takes exactly one string.
        unsafe { sys::av_log(self.0, level, c"%s\n".as_ptr(), c_text(line).as_ptr()) }
    }
}

/// Splits `key=value:key=value` by FFmpeg's own rules of quoting and escaping.
pub fn parse_pairs(text: &str) -> Option<Vec<(String, String)>> {
    let mut dictionary = ptr::null_mut();
    let mut pairs = Vec::new();
    // SAFETY: the strings end in NUL; entries are read before the dictionary, which is ours, is freed.
    unsafe {
        let code = sys::av_dict_parse_string(
            &mut dictionary,
            c_text(text).as_ptr(),
            c"=".as_ptr(),
            c":".as_ptr(),
            0,
        );
        let owned = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
        let after =
            |entry| sys::av_dict_get(dictionary, c"".as_ptr(), entry, sys::AV_DICT_IGNORE_SUFFIX);
        let mut entry = after(ptr::null());
        while let Some(pair) = entry.as_ref() {
            pairs.push((owned(pair.key), owned(pair.value)));
            entry = after(entry);
        }
        sys::av_dict_free(&mut dictionary);
        (code >= 0).then_some(pairs)
    }
}
