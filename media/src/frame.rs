//! Safe forms of libav's frames.

use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;

use ffmpeg_sys_next as sys;
use vmaf_twin::{Frame, FrameImport, HostPlanes};

use crate::{Error, Extent, Result, Shape, Storage};

/// For calls whose only way to fail is an allocation.
pub(crate) fn allocated(code: c_int) -> Result<()> {
    if code < 0 {
        Err(Error::OutOfMemory)
    } else {
        Ok(())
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
        NonNull::new(frame).map(Self).ok_or(Error::OutOfMemory)
    }

    /// A new reference to the pixels of `frame`.
    ///
    /// # Safety
    /// `frame` is valid.
    pub unsafe fn share(frame: *const sys::AVFrame) -> Result<Self> {
        // SAFETY: the caller's promise; the clone is ours.
        unsafe { Self::take(sys::av_frame_clone(frame)) }
    }

    /// One without a picture.
    pub fn empty() -> Result<Self> {
        // SAFETY: the new frame is ours.
        unsafe { Self::take(sys::av_frame_alloc()) }
    }

    /// One with buffers that are still to be filled.
    pub fn allocate(storage: Storage) -> Result<Self> {
        let mut new = Self::empty()?;
        let frame = new.as_mut_ptr();
        // SAFETY: the frame is ours alone.
        unsafe {
            ((*frame).width, (*frame).height, (*frame).format) =
                (storage.width, storage.height, storage.format as c_int);
            allocated(sys::av_frame_get_buffer(frame, 0))?;
        }
        Ok(new)
    }

    pub fn as_mut_ptr(&mut self) -> *mut sys::AVFrame {
        self.0.as_ptr()
    }

    /// It must have a picture.
    pub fn storage(&self) -> Storage {
        // SAFETY: the format of a picture is one of this enum, which is made from libav's own headers.
        let format = unsafe { std::mem::transmute::<c_int, sys::AVPixelFormat>(self.format) };
        Storage {
            width: self.width,
            height: self.height,
            format,
        }
    }

    /// In its time base. Zero if it is not known.
    pub fn length(&self) -> i64 {
        #[cfg(ffmpeg_6_0)]
        return self.duration;
        #[cfg(not(ffmpeg_6_0))]
        self.pkt_duration
    }

    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: our frame is valid.
        unsafe { Self::share(self.0.as_ptr()) }
    }

    /// The same picture in new buffers, with rows from top to bottom.
    pub fn copy_pixels(&self) -> Result<Self> {
        let mut copy = Self::allocate(self.storage())?;
        // SAFETY: both frames have buffers of one shape.
        allocated(unsafe { sys::av_frame_copy(copy.as_mut_ptr(), self.0.as_ptr()) })?;
        Ok(copy)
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
            let entry = entry.as_ref().ok_or(Error::OutOfMemory)?;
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

/// A frame in system memory whose planes have these extents, and strides no smaller than their rows.
pub struct SoftwareFrame {
    frame: OwnedFrame,
    planes: [Extent; 3],
}

impl SoftwareFrame {
    /// Lends a frame to the core. Only rows that run backwards, as after `vflip`, are copied.
    ///
    /// # Safety
    /// The frame's planes must be in system memory, and have this shape.
    pub unsafe fn lend(mut frame: OwnedFrame, shape: &Shape) -> Result<Frame> {
        let runs_forward = |(plane, stride): (&Extent, c_int)| {
            plane.row_bytes == 0 || stride as isize >= plane.row_bytes as isize
        };
        let mut import = FrameImport::Direct;
        if !shape.planes.iter().zip(frame.linesize).all(runs_forward) {
            frame = frame.copy_pixels()?;
            import = FrameImport::HostCopy;
        }
        Ok(Frame::host(
            shape.format,
            shape.layout,
            Self {
                frame,
                planes: shape.planes,
            },
        )?
        .copied(import))
    }
}

impl HostPlanes for SoftwareFrame {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let Some(extent) = self.planes.get(index).filter(|extent| extent.row_bytes > 0) else {
            return (&[], 0);
        };
        let stride = self.frame.linesize[index] as usize;
        // A cropped frame's last row may have no padding after it.
        let length = stride * (extent.rows - 1) + extent.row_bytes;
        // SAFETY: the plane has `rows` rows, `stride` apart. Our reference keeps its buffer alive, and
        // makes it read-only for all other holders.
        let bytes = unsafe { slice::from_raw_parts(self.frame.data[index], length) };
        (bytes, stride)
    }
}
