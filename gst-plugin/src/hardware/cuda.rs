//! GStreamer's CUDA contexts and memory.

use std::{ffi::c_void, mem::MaybeUninit, ptr::null_mut, sync::LazyLock};

use gst::glib::translate::from_glib_none;
use gst_video::{VideoInfo, VideoMeta};
use vmaf_twin::{BorrowedDevice, Frame};

use super::{
    Library,
    abi::{GST_MAP_CUDA, GstCudaMemory},
    instance_of, unusable,
};
use crate::{picture, reporter::Halt};

pub const CONTEXT: &str = "gst.cuda.context";

type Getter = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

struct Api {
    is_cuda_memory: unsafe extern "C" fn(*mut gst::ffi::GstMemory) -> gst::glib::ffi::gboolean,
    context_handle: Getter,
    /// Get a memory's stream, and that stream's handle. In GStreamer 1.22 memory has no stream, and its
    /// writers wait for their own work.
    stream: Option<(Getter, Getter)>,
    _library: Library,
}

static API: LazyLock<Option<Api>> = LazyLock::new(|| {
    let library = Library::open("libgstcuda-1.0.so.0");
    // SAFETY: the types are those of the headers, and the library is kept.
    unsafe {
        let stream = library.function(c"gst_cuda_memory_get_stream");
        Some(Api {
            is_cuda_memory: library.function(c"gst_is_cuda_memory")?,
            context_handle: library.function(c"gst_cuda_context_get_handle")?,
            stream: stream.zip(library.function(c"gst_cuda_stream_get_handle")),
            _library: library,
        })
    }
});

pub fn borrow(context: &gst::Object) -> Result<BorrowedDevice, Halt> {
    let (Some(api), Some(raw)) = (&*API, instance_of(context, "GstCudaContext")) else {
        return Err(unusable("the CUDA context is not one of libgstcuda's"));
    };
    // SAFETY: it is a GstCudaContext, which keeps its handle valid.
    Ok(unsafe { BorrowedDevice::cuda((api.context_handle)(raw), context.clone()) }?)
}

/// A buffer's CUDA memory, which holds all its planes.
pub struct Surface<'a> {
    api: &'static Api,
    buffer: &'a gst::Buffer,
    memory: *mut GstCudaMemory,
}

impl<'a> Surface<'a> {
    pub fn of(buffer: &'a gst::Buffer) -> Option<Self> {
        let api = API.as_ref().filter(|_| buffer.n_memory() == 1)?;
        let memory = buffer.peek_memory(0).as_mut_ptr();
        // SAFETY: the buffer keeps the memory.
        (unsafe { (api.is_cuda_memory)(memory) } != 0).then_some(Surface {
            api,
            buffer,
            memory: memory.cast(),
        })
    }

    pub fn context(&self) -> gst::Object {
        // SAFETY: a CUDA memory keeps its context.
        unsafe { from_glib_none((*self.memory).context) }
    }

    /// `device` must be borrowed from [`Self::context`].
    pub fn frame(&self, device: &BorrowedDevice, info: &VideoInfo) -> Result<Frame, Halt> {
        let planes = self.planes(info).ok_or_else(|| picture::unreadable(info))?;
        let start = self.address()?;
        let planes = planes.map(|(offset, pitch)| (start + offset as u64, pitch));
        let (format, layout) = (picture::format(info)?, picture::layout(info));
        // SAFETY: the planes lie within the memory. The buffer keeps it and its stream, and keeps
        // it from being written or going back to its pool.
        Ok(unsafe {
            let stream = self.api.stream.map_or(null_mut(), |(stream, handle)| {
                handle(stream(self.memory.cast()))
            });
            Frame::cuda(device, format, layout, &planes, stream, self.buffer.clone())
        }?)
    }

    /// Each plane's offset and pitch, if they make a picture of `info` within the memory.
    fn planes(&self, info: &VideoInfo) -> Option<[(usize, usize); 3]> {
        if let Some(meta) = self.buffer.meta::<VideoMeta>() {
            return picture::checked_planes(info, self.buffer, (&*meta).into());
        }
        // SAFETY: a CUDA memory describes itself from its allocation on.
        let own: VideoInfo = unsafe { from_glib_none(&raw mut (*self.memory).info) };
        picture::checked_planes(info, self.buffer, (&own).into())
    }

    /// Mapping also queues the upload of anything that was written through a mapping on the host.
    fn address(&self) -> Result<u64, Halt> {
        let (memory, mut map) = (self.memory.cast(), MaybeUninit::uninit());
        let flags = gst::ffi::GST_MAP_READ | GST_MAP_CUDA;
        // SAFETY: a mapping that succeeds fills `map`. The address is the allocation's own, so it
        // outlasts the mapping.
        unsafe {
            if gst::ffi::gst_memory_map(memory, map.as_mut_ptr(), flags) == 0 {
                let text = "GStreamer cannot map a frame's CUDA memory";
                return Err(Halt::failure(gst::ResourceError::Read, text));
            }
            let address = map.assume_init_ref().data as u64;
            gst::ffi::gst_memory_unmap(memory, map.as_mut_ptr());
            Ok(address)
        }
    }
}
