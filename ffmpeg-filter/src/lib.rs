//! The Rust half of the `libvmaf` filter. This file is the boundary that `vmaf_twin.h` declares.
//!
//! Functions return 0 or, having logged the cause, an `AVERROR`. A `twin` argument is a pointer that
//! [`vmaf_twin_open`] gave and that has not been closed, used by one thread at a time.

mod annotate;
mod av;
mod conversions;
mod failure;
mod filter;
mod formats;
mod framesync;
mod further;
mod hardware;
mod import;
mod intake;
mod logging;
mod names;
mod options;
mod outbox;
mod pad;
mod presenter;
mod stock;
mod stream;
mod timeline;

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ffmpeg_sys_next::{AVColorSpace, AVFrame, AVPixelFormat};
use vmaf_twin::Matrix;

use av::{Log, OwnedFrame};
use failure::{Failure, Result};
use filter::Filter;
use framesync::Pairing;
use hardware::Hardware;
use intake::Link;
use options::Options;
use pad::Pad;

/// Keeps failures and panics on this side of the boundary.
fn guarded(log: Log, work: impl FnOnce() -> Result<()>) -> c_int {
    match catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Failure::bug())) {
        Ok(()) => 0,
        Err(failure) => {
            log.error(&failure.message);
            failure.code
        }
    }
}

/// Runs one step. After a failure the filter has no score to give, since it would miss frames.
fn step(twin: &mut Filter, work: impl FnOnce(&mut Filter) -> Result<()>) -> c_int {
    let code = guarded(twin.log, || work(twin));
    if code < 0 {
        guarded(twin.log, || {
            twin.abandon();
            Ok(())
        });
    }
    code
}

/// Whether frames of this format are scored as they are.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_reads_format(format: AVPixelFormat, prepare: c_int) -> c_int {
    formats::is_readable(format, prepare != 0).into()
}

/// Checks the options. It starts no device and touches no file, because ffmpeg also makes a
/// filter only to count its pads.
///
/// # Safety
/// `log_context` outlives the filter, and the strings of `options` are null or valid.
#[unsafe(no_mangle)]
unsafe extern "C" fn vmaf_twin_open(
    twin: &mut *mut Filter,
    log_context: *mut c_void,
    options: &Options,
    graph_threads: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    let log = unsafe { Log::new(log_context) };
    guarded(log, || {
        logging::start();
        // SAFETY: the caller's promise.
        let settings = unsafe { options.parse(graph_threads) }?;
        *twin = Box::into_raw(Box::new(Filter::new(log, settings)));
        Ok(())
    })
}

/// How many distorted inputs the options ask for.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_renditions(twin: &Filter) -> c_int {
    twin.renditions() as c_int
}

/// Opens the report and, unless an input is on a device, starts the scorer.
///
/// # Safety
/// `links` has one for each rendition and one for the reference, in the order of the pads.
#[unsafe(no_mangle)]
unsafe extern "C" fn vmaf_twin_configure(
    twin: &mut Filter,
    links: *const Link,
    hardware: Hardware,
) -> c_int {
    // SAFETY: the caller's promise.
    let links = unsafe { std::slice::from_raw_parts(links, twin.renditions() + 1) };
    step(twin, |twin| twin.configure(links, hardware))
}

/// Takes over `distorted`, to score it against `reference`, or to pass it on if there is none.
/// The numbers are the frames' own in their inputs.
///
/// # Safety
/// Both are valid frames, and the caller owns `distorted`.
#[unsafe(no_mangle)]
unsafe extern "C" fn vmaf_twin_send(
    twin: &mut Filter,
    distorted: *mut AVFrame,
    reference: *const AVFrame,
    pairing: Pairing,
    distorted_number: i64,
    reference_number: i64,
) -> c_int {
    step(twin, |twin| {
        // SAFETY: the caller's promise.
        let distorted = unsafe { OwnedFrame::take(distorted) }?;
        // SAFETY: the caller's promise.
        let reference = (!reference.is_null()).then(|| unsafe { OwnedFrame::share(reference) });
        let numbers = [reference_number, distorted_number].map(|number| number.max(0) as u64);
        twin.running()?
            .send(distorted, reference.transpose()?, pairing, numbers)
    })
}

/// FFmpeg converts a pad's video from one matrix to another, without having been told to.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_note_conversion(
    twin: &mut Filter,
    pad: c_int,
    from: AVColorSpace,
    to: AVColorSpace,
) {
    step(twin, |twin| {
        conversions::note_matrix(
            &mut twin.running()?.meter,
            Pad(pad as usize),
            [from, to].map(|matrix| {
                Matrix::from_h273(matrix as u32)
                    .map_or("unknown".to_owned(), |matrix| matrix.to_string())
            }),
        );
        Ok(())
    });
}

/// FFmpeg converts a pad's video to full range, or to limited range, without having been told to.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_note_range_conversion(twin: &mut Filter, pad: c_int, to_full: c_int) {
    step(twin, |twin| {
        conversions::note_range(&mut twin.running()?.meter, Pad(pad as usize), to_full != 0);
        Ok(())
    });
}

/// The pad to read next where framesync does not make the pairs, or -1 if there is no more to read.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_wanted_input(twin: &Filter) -> c_int {
    twin.wanted_input().map_or(-1, |pad| pad.0 as c_int)
}

/// Takes over the next frame of the pad that is wanted. A null frame is that input's end.
///
/// # Safety
/// The frame is null, or valid and the caller's own.
#[unsafe(no_mangle)]
unsafe extern "C" fn vmaf_twin_send_one(
    twin: &mut Filter,
    pad: c_int,
    frame: *mut AVFrame,
) -> c_int {
    step(twin, |twin| {
        // SAFETY: the caller's promise.
        let frame = (!frame.is_null()).then(|| unsafe { OwnedFrame::take(frame) });
        twin.running()?
            .send_one(Pad(pad as usize), frame.transpose()?)
    })
}

/// Hands over the next distorted frame if its scores are out, and otherwise leaves `frame` alone.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_receive(twin: &mut Filter, frame: &mut *mut AVFrame) -> c_int {
    step(twin, |twin| {
        if let Some(scored) = twin.receive()? {
            *frame = scored.into_raw();
        }
        Ok(())
    })
}

/// No more pairs will come: every held frame can be received after this. `surplus` tells if one
/// input had frames left.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_end_input(twin: &mut Filter, surplus: Pairing) -> c_int {
    step(twin, |twin| twin.end_input(surplus))
}

/// No more frames will be received: writes the report for those that were. Later calls do nothing.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_end_output(twin: &mut Filter, is_interrupted: c_int) -> c_int {
    step(twin, |twin| {
        twin.end_output((is_interrupted != 0).then_some("ffmpeg was interrupted, or has failed"))
    })
}

/// Prints the score and the receipt, and frees the filter, if there is one.
#[unsafe(no_mangle)]
extern "C" fn vmaf_twin_close(twin: Option<Box<Filter>>) {
    if let Some(twin) = twin {
        guarded(twin.log, || twin.close());
    }
}
