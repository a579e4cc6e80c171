//! Runs frames through FFmpeg's own deinterlacers, since those are what encodes are made with.

use std::ffi::{CString, c_int};
use std::ptr;

use ffmpeg_sys_next::{self as sys, AVRational};

use super::container::text_of;
use crate::{Error, OwnedFrame, Result, Storage, unreadable};

/// The unit of the frames' timestamps. Filters divide it, which a nanosecond would not allow.
const MICROSECOND: AVRational = AVRational {
    num: 1,
    den: 1_000_000,
};

pub(super) struct Deinterlacer {
    graph: *mut sys::AVFilterGraph,
    source: *mut sys::AVFilterContext,
    sink: *mut sys::AVFilterContext,
    storage: Storage,
}

// SAFETY: a graph may move between threads, as long as one uses it at a time.
unsafe impl Send for Deinterlacer {}

fn checked(code: c_int) -> Result<()> {
    match code {
        0.. => Ok(()),
        _ => Err(unreadable(format!(
            "it cannot be deinterlaced: {}",
            text_of(code)
        ))),
    }
}

impl Deinterlacer {
    /// `filters` is a chain in FFmpeg's syntax, for frames of this storage and rate.
    pub fn new(filters: &str, storage: Storage, rate: AVRational) -> Result<Self> {
        let Storage {
            width,
            height,
            format,
        } = storage;
        let chain = format!(
            "buffer=video_size={width}x{height}:pix_fmt={}:time_base=1/{}:frame_rate={}/{},{filters},buffersink",
            format as c_int, MICROSECOND.den, rate.num, rate.den
        );
        let chain = CString::new(chain).unwrap_or_default();
        // SAFETY: the graph is checked before it is used, and `Drop` frees it. Its filters are in the chain's order.
        unsafe {
            let graph = sys::avfilter_graph_alloc()
                .as_mut()
                .ok_or(Error::OutOfMemory)?;
            let mut made = Self {
                graph,
                source: ptr::null_mut(),
                sink: ptr::null_mut(),
                storage,
            };
            checked(sys::avfilter_graph_parse_ptr(
                made.graph,
                chain.as_ptr(),
                ptr::null_mut(),
                ptr::null_mut(),
                ptr::null_mut(),
            ))?;
            let (all, count) = ((*made.graph).filters, (*made.graph).nb_filters as usize);
            (made.source, made.sink) = (*all, *all.add(count - 1));
            checked(sys::avfilter_graph_config(made.graph, ptr::null_mut())).map(|()| made)
        }
    }

    pub fn rate(&self) -> AVRational {
        // SAFETY: the graph is configured.
        unsafe { sys::av_buffersink_get_frame_rate(self.sink) }
    }

    /// Takes a frame and its start in nanoseconds, or the end.
    pub fn push(&mut self, frame: Option<(OwnedFrame, i64)>) -> Result<()> {
        let Some((mut frame, start)) = frame else {
            // SAFETY: the graph is configured.
            return checked(unsafe { sys::av_buffersrc_add_frame(self.source, ptr::null_mut()) });
        };
        if frame.storage() != self.storage {
            return Err(unreadable(format!(
                "it changes from {} to {}, so it cannot be deinterlaced",
                self.storage,
                frame.storage()
            )));
        }
        // SAFETY: the frame is ours, and has the storage that the graph was made for.
        unsafe {
            (*frame.as_mut_ptr()).pts = start / 1000;
            checked(sys::av_buffersrc_add_frame(self.source, frame.as_mut_ptr()))
        }
    }

    /// The next frame that is ready, and its start in nanoseconds.
    pub fn pull(&mut self) -> Result<Option<(OwnedFrame, i64)>> {
        let mut frame = OwnedFrame::empty()?;
        // SAFETY: the graph is configured, and the frame is ours.
        unsafe {
            match sys::av_buffersink_get_frame(self.sink, frame.as_mut_ptr()) {
                code if code == sys::AVERROR(sys::EAGAIN) || code == sys::AVERROR_EOF => {
                    return Ok(None);
                }
                code => checked(code)?,
            }
            let start = sys::av_rescale_q(
                frame.pts,
                sys::av_buffersink_get_time_base(self.sink),
                MICROSECOND,
            );
            Ok(Some((frame, start.saturating_mul(1000))))
        }
    }
}

impl Drop for Deinterlacer {
    fn drop(&mut self) {
        // SAFETY: the graph is ours.
        unsafe { sys::avfilter_graph_free(&mut self.graph) }
    }
}
