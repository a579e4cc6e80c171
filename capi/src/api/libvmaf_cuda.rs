use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use vmaf_twin::BorrowedDevice;

use super::libvmaf::{VmafContext, VmafPictureParameters, lock};
use super::picture::VmafPicture;
use crate::boundary::{Failure, Result, given, guard, look_up};
use crate::picture::Pool;

/// Names a CUDA context, and holds nothing else. Once it is imported you may pass it to free().
pub struct VmafCudaState {
    context: *mut c_void,
}

impl VmafCudaState {
    fn open(&self) -> Result<BorrowedDevice> {
        if self.context.is_null() {
            return Ok(BorrowedDevice::primary_cuda()?);
        }
        // SAFETY: the program keeps its context until it has closed ours, as it does for libvmaf.
        Ok(unsafe { BorrowedDevice::cuda(self.context, ()) }?)
    }
}

#[repr(C)]
pub struct VmafCudaConfiguration {
    /// A CUcontext that outlives every VmafContext and picture in it, or NULL for the first
    /// card's primary context.
    cu_ctx: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum VmafCudaPicturePreallocationMethod {
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE,
    /// `data` holds device addresses. Fill them on the default stream or one that it waits for.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE,
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST,
    /// The same as HOST: uploads go through page-locked memory of the library's own.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
}

#[repr(C)]
pub struct VmafCudaPictureConfiguration {
    pic_params: VmafPictureParameters,
    pic_prealloc_method: MaybeUninit<VmafCudaPicturePreallocationMethod>,
}

/// Loads the driver, and checks that the CUDA context can be used.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_state_init(
    cu_state: Option<&mut MaybeUninit<*mut VmafCudaState>>,
    cfg: VmafCudaConfiguration,
) -> c_int {
    guard(|| {
        let cu_state = given(cu_state, "cu_state")?;
        let state = VmafCudaState {
            context: cfg.cu_ctx,
        };
        state.open()?;
        // SAFETY: the memory fits a state. It is from malloc because the API has no call to free it.
        let memory = unsafe {
            libc::malloc(size_of_val(&state))
                .cast::<MaybeUninit<_>>()
                .as_mut()
        };
        let memory = memory.ok_or_else(|| Failure::new(libc::ENOMEM, "out of memory"))?;
        cu_state.write(memory.write(state));
        Ok(())
    })
}

/// Moves the features of the context's models to that card. Call it before the first picture.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_import_state(
    vmaf: Option<&VmafContext>,
    cu_state: Option<&mut VmafCudaState>,
) -> c_int {
    guard(|| lock(vmaf)?.use_cuda(given(cu_state, "cu_state")?.open()?))
}

/// Makes a pool of pictures, which grows as needed.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_preallocate_pictures(
    vmaf: Option<&VmafContext>,
    cfg: VmafCudaPictureConfiguration,
) -> c_int {
    use VmafCudaPicturePreallocationMethod::*;
    let is_on_device = [
        (VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE, None),
        (VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE, Some(true)),
        (VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST, Some(false)),
        (
            VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
            Some(false),
        ),
    ];
    guard(|| {
        let mut context = lock(vmaf)?;
        let method = look_up(
            &cfg.pic_prealloc_method,
            &is_on_device,
            "preallocation method",
        )?;
        if let Some(is_on_device) = method {
            let device = is_on_device.then(|| context.cuda().cloned()).transpose()?;
            context.cuda_pool = Some(Pool::new(cfg.pic_params.format()?, device, 2)?);
        }
        Ok(())
    })
}

/// Takes a picture from that pool. If an extractor reads chroma, vmaf_read_pictures() refuses a
/// device picture whose U or V has not been written since this call.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_fetch_preallocated_picture(
    vmaf: Option<&VmafContext>,
    pic: Option<&mut MaybeUninit<VmafPicture>>,
) -> c_int {
    guard(|| {
        let context = lock(vmaf)?;
        let missing =
            || Failure::invalid("call vmaf_cuda_preallocate_pictures first, with a method");
        let pool = context.cuda_pool.as_ref().ok_or_else(missing)?;
        given(pic, "pic")?.write(VmafPicture::new(pool.fetch(context.may_read_chroma())?));
        Ok(())
    })
}
