//! NVIDIA's hardware decoder. Its frames stay on the card.

use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use ffmpeg_sys_next::{self as sys, AVCodecID, AVPixelFormat};
use vmaf_twin::{BorrowedDevice, Frame};

use super::container::text_of;
use super::driver::{self, Stream};
use super::pool::FramePool;
use crate::{DeviceRef, OwnedFrame, Result, Shape, Storage, lend_cuda, unreadable};

/// `AV_CUDA_USE_PRIMARY_CONTEXT`. The core uses that context too, so one start of the driver serves both.
const PRIMARY_CONTEXT: c_int = 1;

/// The start of `AVCUDADeviceContext`, whose header needs CUDA's own.
#[repr(C)]
struct Handles {
    context: *mut c_void,
    stream: *mut c_void,
}

/// A card that any number of decoders can share.
#[derive(Clone)]
pub struct Nvdec {
    device: Arc<DeviceRef>,
    borrowed: BorrowedDevice,
    index: usize,
    /// For the latest few sizes and formats.
    pools: Arc<Mutex<Vec<Arc<FramePool>>>>,
}

fn handles(device: &DeviceRef) -> &Handles {
    // SAFETY: our devices are CUDA's, and the structure lives as long as the device.
    unsafe { &*(*device.context()).hwctx.cast() }
}

impl Nvdec {
    /// Opens the CUDA card with this index.
    pub fn open(index: usize) -> Result<Self> {
        let (mut made, name) = (
            ptr::null_mut(),
            CString::new(index.to_string()).unwrap_or_default(),
        );
        // SAFETY: a device that was made is valid, and its context lives as long as any reference to it.
        unsafe {
            sys::av_log_set_level(sys::AV_LOG_QUIET);
            let code = sys::av_hwdevice_ctx_create(
                &mut made,
                sys::AVHWDeviceType::AV_HWDEVICE_TYPE_CUDA,
                name.as_ptr(),
                ptr::null_mut(),
                PRIMARY_CONTEXT,
            );
            let device = ptr::NonNull::new(made).map(DeviceRef);
            let device = Arc::new(device.ok_or_else(|| {
                unreadable(format!(
                    "libav cannot open CUDA device {index}: {}",
                    text_of(code)
                ))
            })?);
            Ok(Self {
                borrowed: BorrowedDevice::cuda(handles(&device).context, device.clone())?,
                device,
                index,
                pools: Arc::default(),
            })
        }
    }

    /// How many hardware decoders the card has, and how many bytes of its memory are free.
    pub fn capacity(&self) -> Option<(usize, usize)> {
        driver::capacity(handles(&self.device).context)
    }

    /// The same card with a stream of its own, so that its decoder waits for no other.
    pub(super) fn with_own_stream(&self) -> Result<(Self, Stream)> {
        let own = Self {
            pools: self.pools.clone(),
            ..Self::open(self.index)?
        };
        let stream = Stream::new(handles(&own.device).context, own.device.clone())?;
        // SAFETY: nothing uses the new device yet. FFmpeg leaves the stream to its owner.
        unsafe { (*(*own.device.context()).hwctx.cast::<Handles>()).stream = stream.raw() };
        Ok((own, stream))
    }

    /// NVDEC has few surfaces, so each frame is copied out of its own, in the order of our stream. One
    /// that was decoded in software stays as it is.
    pub(super) fn keep(&self, mut frame: OwnedFrame) -> Result<OwnedFrame> {
        const MOST_POOLS: usize = 16;
        let Some(format) = frame.hardware_pool().map(|own| own.sw_format) else {
            return Ok(frame);
        };
        let storage = Storage {
            format,
            ..frame.storage()
        };
        if storage.height % 2 == 1 {
            return Err(unreadable(
                "NVDEC cannot follow it to an odd height; use --decoder software",
            ));
        }
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = match pools.iter().find(|pool| pool.storage == storage) {
            Some(pool) => pool.clone(),
            None => {
                let pool = Arc::new(FramePool::new(&self.device, storage)?);
                pools.insert(0, pool.clone());
                pools.truncate(MOST_POOLS);
                pool
            }
        };
        drop(pools);
        pool.copy(&mut frame)
    }

    /// The decoder that can use NVDEC, if that gives the same samples as software does. Older codecs
    /// leave their rounding open, other formats would come with another depth, and libav loses an odd
    /// picture's last chroma.
    pub(super) fn decoder_for(stream: &sys::AVCodecParameters) -> Option<*const sys::AVCodec> {
        use AVPixelFormat::{AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV420P10LE, AV_PIX_FMT_YUVJ420P};
        let formats = [
            AV_PIX_FMT_YUV420P,
            AV_PIX_FMT_YUVJ420P,
            AV_PIX_FMT_YUV420P10LE,
        ]
        .map(|format| format as c_int);
        let name = match stream.codec_id {
            _ if !formats.contains(&stream.format) || (stream.width | stream.height) % 2 == 1 => {
                return None;
            }
            AVCodecID::AV_CODEC_ID_H264 => c"h264",
            AVCodecID::AV_CODEC_ID_HEVC => c"hevc",
            AVCodecID::AV_CODEC_ID_VP9 => c"vp9",
            AVCodecID::AV_CODEC_ID_AV1 => c"av1",
            _ => return None,
        };
        // SAFETY: the name ends with a zero.
        Some(unsafe { sys::avcodec_find_decoder_by_name(name.as_ptr()) })
            .filter(|decoder| !decoder.is_null())
    }

    /// For a decoder that is not open yet.
    pub(super) fn attach(&self, decoder: &mut sys::AVCodecContext) {
        // SAFETY: our reference is valid, and the decoder frees the new one.
        decoder.hw_device_ctx = unsafe { sys::av_buffer_ref(self.device.0.as_ptr()) };
    }

    /// The frame must come from a decoder that this was attached to.
    pub(super) fn lend(&self, frame: OwnedFrame) -> Result<Frame> {
        let shape = Shape::new(frame.visible_part()?)?;
        // SAFETY: the frame is on this device, and has that shape.
        unsafe { lend_cuda(&self.borrowed, handles(&self.device).stream, frame, &shape) }
    }
}
