//! Safe forms of what the filter uses of libavutil.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use ffmpeg_sys_next as sys;

use crate::failure::{Failure, Result};

/// Text for C, which cannot hold a NUL. One could only come from a model file.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// For calls whose only way to fail is an allocation.
fn allocated(code: c_int) -> Result<()> {
    if code < 0 {
        Err(Failure::out_of_memory())
    } else {
        Ok(())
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
        let mut entry = sys::av_dict_iterate(dictionary, ptr::null());
        while let Some(pair) = entry.as_ref() {
            pairs.push((owned(pair.key), owned(pair.value)));
            entry = sys::av_dict_iterate(dictionary, entry);
        }
        sys::av_dict_free(&mut dictionary);
        (code >= 0).then_some(pairs)
    }
}

/// An `AVFrame` of our own. Its pixels may be shared with other frames.
pub struct OwnedFrame(NonNull<sys::AVFrame>);

// SAFETY: a frame's buffers are counted atomically, and any thread may release them.
unsafe impl Send for OwnedFrame {}
// SAFETY: nothing is written through a shared reference.
unsafe impl Sync for OwnedFrame {}

impl OwnedFrame {
    /// # Safety
    /// `frame` is a valid frame that nothing else will use or free, or null from a failed allocation.
    pub unsafe fn take(frame: *mut sys::AVFrame) -> Result<Self> {
        NonNull::new(frame)
            .map(Self)
            .ok_or_else(Failure::out_of_memory)
    }

    /// A new reference to the pixels of `frame`.
    ///
    /// # Safety
    /// `frame` is valid.
    pub unsafe fn share(frame: *const sys::AVFrame) -> Result<Self> {
        // SAFETY: the caller's promise; the clone is ours.
        unsafe { Self::take(sys::av_frame_clone(frame)) }
    }

    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: our frame is valid.
        unsafe { Self::share(self.0.as_ptr()) }
    }

    /// The same picture in new buffers, with rows from top to bottom.
    pub fn copy_pixels(&self) -> Result<Self> {
        // SAFETY: the new frame is ours alone, and has buffers of the source's shape before the copy.
        unsafe {
            let copy = Self::take(sys::av_frame_alloc())?;
            let frame = copy.0.as_ptr();
            ((*frame).width, (*frame).height, (*frame).format) =
                (self.width, self.height, self.format);
            allocated(sys::av_frame_get_buffer(frame, 0))?;
            allocated(sys::av_frame_copy(frame, self.0.as_ptr()))?;
            Ok(copy)
        }
    }

    /// The pool that it came from, if it is on a device.
    pub fn hardware_pool(&self) -> Option<&sys::AVHWFramesContext> {
        // SAFETY: that buffer holds such a context, and the frame's reference keeps it alive.
        unsafe {
            self.hw_frames_ctx
                .as_ref()?
                .data
                .cast::<sys::AVHWFramesContext>()
                .as_ref()
        }
    }

    pub fn has_metadata_under(&self, prefix: &CStr) -> bool {
        let flags = sys::AV_DICT_IGNORE_SUFFIX;
        // SAFETY: it only reads the frame's dictionary.
        !unsafe { sys::av_dict_get(self.metadata, prefix.as_ptr(), ptr::null(), flags) }.is_null()
    }

    /// `is_new` spares FFmpeg a search of all the keys for one to replace.
    pub fn set_metadata(&mut self, key: &CStr, value: &CStr, is_new: bool) -> Result<()> {
        let flags = if is_new { sys::AV_DICT_MULTIKEY } else { 0 };
        // SAFETY: the dictionary belongs to this frame alone, and copies both strings.
        allocated(unsafe {
            sys::av_dict_set(
                &mut self.0.as_mut().metadata,
                key.as_ptr(),
                value.as_ptr(),
                flags,
            )
        })
    }

    pub fn add_side_data(&mut self, kind: sys::AVFrameSideDataType, bytes: &[u8]) -> Result<()> {
        // SAFETY: the list of side data belongs to this frame alone, and the new entry has room for `bytes`.
        unsafe {
            let entry = sys::av_frame_new_side_data(self.0.as_ptr(), kind, bytes.len());
            let entry = entry.as_ref().ok_or_else(Failure::out_of_memory)?;
            ptr::copy_nonoverlapping(bytes.as_ptr(), entry.data, bytes.len());
        }
        Ok(())
    }

    pub fn into_raw(self) -> *mut sys::AVFrame {
        ManuallyDrop::new(self).0.as_ptr()
    }
}

impl Deref for OwnedFrame {
    type Target = sys::AVFrame;

    fn deref(&self) -> &sys::AVFrame {
        // SAFETY: our frame is valid until we drop it.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for OwnedFrame {
    fn drop(&mut self) {
        // SAFETY: the frame is ours, and is not used again.
        unsafe { sys::av_frame_free(&mut self.0.as_ptr()) }
    }
}

/// A reference that keeps one of FFmpeg's devices open.
pub struct DeviceRef(NonNull<sys::AVBufferRef>);

// SAFETY: the reference is counted atomically, and an open device's context does not change.
unsafe impl Send for DeviceRef {}
// SAFETY: as above.
unsafe impl Sync for DeviceRef {}

impl DeviceRef {
    pub fn of(pool: &sys::AVHWFramesContext) -> Result<Self> {
        // SAFETY: a pool holds a valid reference to its device.
        let reference = unsafe { sys::av_buffer_ref(pool.device_ref) };
        NonNull::new(reference)
            .map(Self)
            .ok_or_else(Failure::out_of_memory)
    }

    pub fn context(&self) -> *mut sys::AVHWDeviceContext {
        // SAFETY: our reference is valid until we drop it.
        unsafe { self.0.as_ref() }.data.cast()
    }
}

impl Drop for DeviceRef {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and is not used again.
        unsafe { sys::av_buffer_unref(&mut self.0.as_ptr()) }
    }
}
