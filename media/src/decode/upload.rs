//! Makes a frame that software has decoded into the one that NVDEC would have given.

use std::slice;

use ffmpeg_sys_next::{self as sys, AVPixelFormat::*};

use super::nvdec::{Nvdec, Share};
use crate::frame::allocated;
use crate::{OwnedFrame, Result, Storage, unreadable};

pub(super) struct Uploader {
    card: Share,
    /// The latest picture in NVDEC's layout. Its memory is used again.
    staging: Option<OwnedFrame>,
}

impl Uploader {
    pub fn new(nvdec: &Nvdec) -> Result<Self> {
        Ok(Self {
            card: nvdec.share()?,
            staging: None,
        })
    }

    pub fn upload(&mut self, frame: &mut OwnedFrame) -> Result<OwnedFrame> {
        let stored = frame.storage();
        let is_even = (stored.width | stored.height) % 2 == 0;
        let format = match stored.format {
            AV_PIX_FMT_YUV420P | AV_PIX_FMT_YUVJ420P if is_even => AV_PIX_FMT_NV12,
            AV_PIX_FMT_YUV420P10LE if is_even => AV_PIX_FMT_P010LE,
            _ => return Err(unreadable(format!("NVDEC has no {stored} pictures"))),
        };
        let storage = Storage { format, ..stored };
        let reused = self.staging.take().filter(|old| old.storage() == storage);
        let staging = self
            .staging
            .insert(reused.map_or_else(|| OwnedFrame::allocate(storage), Ok)?);
        // SAFETY: the frames have one even size and these formats, and the second is ours alone.
        unsafe {
            match format {
                AV_PIX_FMT_NV12 => interleave(frame, staging, |sample: u8| sample),
                _ => interleave(frame, staging, |sample: u16| sample << 6),
            }
        }
        let mut copy = self.card.copy(staging, storage)?;
        // SAFETY: both frames are ours.
        allocated(unsafe { sys::av_frame_copy_props(copy.as_mut_ptr(), frame.as_mut_ptr()) })?;
        Ok(copy)
    }
}

/// # Safety
/// Both frames have one even size, and samples of this type in 4:2:0. `from` has three planes. `to` has
/// two, which nothing else uses.
unsafe fn interleave<T: Copy>(from: &OwnedFrame, to: &mut OwnedFrame, align: impl Fn(T) -> T) {
    let (width, height) = (from.width as usize, from.height as isize);
    // SAFETY: the caller's promise; each row below lies within its plane.
    unsafe {
        let row = |frame: &OwnedFrame, plane: usize, y: isize| {
            frame.data[plane]
                .offset(y * frame.linesize[plane] as isize)
                .cast::<T>()
        };
        for y in 0..height {
            let luma = slice::from_raw_parts(row(from, 0, y), width);
            let out = slice::from_raw_parts_mut(row(to, 0, y), width);
            for (out, &sample) in out.iter_mut().zip(luma) {
                *out = align(sample);
            }
        }
        for y in 0..height / 2 {
            let [cb, cr] =
                [1, 2].map(|plane| slice::from_raw_parts(row(from, plane, y), width / 2));
            let out = slice::from_raw_parts_mut(row(to, 1, y).cast::<[T; 2]>(), width / 2);
            for ((out, &cb), &cr) in out.iter_mut().zip(cb).zip(cr) {
                *out = [align(cb), align(cr)];
            }
        }
    }
}
