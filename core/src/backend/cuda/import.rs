//! A host's CUDA context, and its frames.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::sys;

use super::driver::{Current, call};
use super::{Context, load_driver};
use crate::error::{bail, error};
use crate::frame::{DevicePicture, PlaneSize};
use crate::{BorrowedDevice, Format, Frame, Layout, Result, memory};

impl BorrowedDevice {
    /// Borrows a `CUcontext`. `owner` is dropped once nothing of ours is left in the context.
    ///
    /// # Safety
    ///
    /// The context must stay valid for as long as `owner` lives.
    pub unsafe fn cuda(context: *mut c_void, owner: impl Send + Sync + 'static) -> Result<Self> {
        let unusable = |cause| error!(Unavailable, "the cuda backend cannot start: {cause}");
        load_driver().map_err(unusable)?;
        let mut context = Context::new(context.cast(), "the host's context".into(), owner);
        let mut device = 0;
        let current = Current::push(&context)?;
        // SAFETY: it writes one value.
        unsafe { call!(context, cuCtxGetDevice(&mut device)) }?;
        drop(current);
        context.describe(device).map_err(unusable)?;
        Ok(lend(&Arc::new(context)))
    }
}

fn lend(context: &Arc<Context>) -> BorrowedDevice {
    BorrowedDevice {
        device: context.clone(),
        importer: context.clone(),
    }
}

pub(super) struct CudaPicture {
    /// Each plane's address and pitch.
    pub planes: [(sys::CUdeviceptr, usize); 3],
    pub stream: sys::CUstream,
    owner: Box<dyn Send + Sync>,
    pub context: Arc<Context>,
}

// SAFETY: a stream may be used from any thread that has its context current.
unsafe impl Send for CudaPicture {}
// SAFETY: as above.
unsafe impl Sync for CudaPicture {}

impl Drop for CudaPicture {
    fn drop(&mut self) {
        if self.context.watchdog.has_fired() {
            std::mem::forget(std::mem::replace(&mut self.owner, Box::new(())));
        }
    }
}

impl Frame {
    /// A picture in CUDA memory, as each plane's device address and pitch in bytes. To crop it,
    /// give the address of the first visible sample and the visible format.
    ///
    /// Our work waits for all that is queued on `stream` (a `CUstream`, null for the default one)
    /// when the frame is pushed. `owner` is dropped once the device has finished with the picture.
    ///
    /// # Safety
    ///
    /// The planes and the stream must belong to the device's context and stay valid for as long as
    /// `owner` lives. Nothing may write to the planes from the push until then.
    pub unsafe fn cuda(
        device: &BorrowedDevice,
        format: Format,
        layout: Layout,
        planes: &[(u64, usize)],
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let Ok(context) = device.importer.clone().downcast::<Context>() else {
            bail!(
                Picture,
                "a CUDA frame needs a CUDA device, not a {} one",
                device.backend()
            );
        };
        let mut checked = [(0, 0); 3];
        for (index, size) in format.planes(layout).enumerate() {
            let (address, pitch) = planes.get(index).copied().unwrap_or_default();
            let is_aligned = (address as usize | pitch).is_multiple_of(format.sample_bytes());
            // Kernels find a sample by a 32-bit offset.
            let is_in_reach = pitch.saturating_mul(size.rows) <= u32::MAX as usize;
            if address == 0 || pitch < size.row_bytes || !is_aligned || !is_in_reach {
                bail!(
                    Picture,
                    "plane {index} of a {format} picture needs aligned rows of {} bytes within 4 GiB, \
                     but is at {address:#x} with a pitch of {pitch}",
                    size.row_bytes
                );
            }
            checked[index] = (address, pitch);
        }
        let picture = CudaPicture {
            planes: checked,
            stream: stream.cast(),
            owner: Box::new(owner),
            context,
        };
        Ok(Self::on_device(format, layout, picture))
    }
}

impl CudaPicture {
    /// Copies each plane to an address and pitch in that kind of memory, and waits for it.
    ///
    /// # Safety
    ///
    /// The targets must have room for the planes, and nothing else may be using them.
    unsafe fn copy_planes(
        &self,
        sizes: impl Iterator<Item = PlaneSize>,
        kind: sys::CUmemorytype,
        targets: [(u64, usize); 3],
    ) -> Result<()> {
        let _current = Current::push(&self.context)?;
        let mut planes = sizes.zip(self.planes).zip(targets);
        let copied = planes.try_for_each(|((size, from), to)| {
            // The driver reads only the address that goes with each kind of memory.
            let copy = sys::CUDA_MEMCPY2D {
                srcXInBytes: 0,
                srcY: 0,
                srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
                srcHost: std::ptr::null(),
                srcDevice: from.0,
                srcArray: std::ptr::null_mut(),
                srcPitch: from.1,
                dstXInBytes: 0,
                dstY: 0,
                dstMemoryType: kind,
                dstHost: to.0 as *mut c_void,
                dstDevice: to.0,
                dstArray: std::ptr::null_mut(),
                dstPitch: to.1,
                WidthInBytes: size.row_bytes,
                Height: size.rows,
            };
            // SAFETY: the frame's maker vouched for the plane, and the caller for the target.
            unsafe { call!(self.context, cuMemcpy2DAsync_v2(&copy, self.stream)) }
        });
        // SAFETY: the frame's maker vouched for the stream.
        copied.and(unsafe { self.context.wait_for(self.stream) })
    }
}

impl DevicePicture for CudaPicture {
    fn download(&self, format: Format, layout: Layout) -> Result<Frame> {
        let (starts, size) = format.staged_planes(layout, 3);
        let mut bytes = memory::zeroed::<u8>(size)?;
        // A copy to such memory waits inside the driver, with no time limit.
        // SAFETY: the frame's maker vouched for the stream.
        unsafe { self.context.wait_for(self.stream) }?;
        let address = bytes.as_mut_ptr() as u64;
        let targets = starts.map(|(start, pitch)| (address + start as u64, pitch));
        let kind = sys::CUmemorytype::CU_MEMORYTYPE_HOST;
        // SAFETY: `bytes` was made for these planes.
        unsafe { self.copy_planes(format.planes(layout), kind, targets) }?;
        Frame::staged(format, layout, bytes, starts)
    }

    fn device(&self) -> BorrowedDevice {
        lend(&self.context)
    }

    fn new_like(&self, format: Format, layout: Layout) -> Result<Frame> {
        // The driver may refuse a copy within the device to a pitch that it would not have chosen.
        const PITCH_ALIGNMENT: usize = 512;
        let (mut starts, mut size) = ([(0, 0); 3], 0);
        for (start, plane) in starts.iter_mut().zip(format.planes(layout)) {
            *start = (size, plane.row_bytes.next_multiple_of(PITCH_ALIGNMENT));
            size += start.1 * plane.rows;
        }
        own_frame(&self.context, format, layout, starts, size)
    }

    fn copy_to(&self, target: &Frame) -> Result<()> {
        let sizes = target.format().planes(target.layout());
        let kind = sys::CUmemorytype::CU_MEMORYTYPE_DEVICE;
        // SAFETY: the target was made like this picture, and nothing is reading it.
        unsafe { self.copy_planes(sizes, kind, borrowed(target)?.planes) }
    }
}

/// A frame in new memory of this size, with each plane's start and pitch.
pub(super) fn own_frame(
    context: &Arc<Context>,
    format: Format,
    layout: Layout,
    starts: [(usize, usize); 3],
    size: usize,
) -> Result<Frame> {
    let memory = context.memory(size)?;
    let planes = starts.map(|(start, pitch)| (memory.raw + start as u64, pitch));
    // The default stream always stays valid.
    let default_stream = std::ptr::null_mut();
    // SAFETY: the planes lie in `memory`, which the frame owns.
    unsafe {
        Frame::cuda(
            &lend(context),
            format,
            layout,
            &planes,
            default_stream,
            memory,
        )
    }
}

pub(super) fn borrowed(frame: &Frame) -> Result<&CudaPicture> {
    frame
        .device_picture()
        .ok_or_else(|| error!(Device, "a frame that CUDA reads in place is not CUDA's"))
}
