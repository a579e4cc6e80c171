//! Chooses the back end and the decoders, where the user has not.

use std::sync::atomic::{AtomicBool, Ordering};

use vmaf_twin::{Backend, BackendChoice, Request};
use vmaf_twin_media::{Nvdec, Parallelism};

use super::flags::DecoderChoice;
use super::video::Video;
use crate::failure::{Failure, Status};

static HAS_OPENED_NVDEC: AtomicBool = AtomicBool::new(false);

pub fn has_opened_nvdec() -> bool {
    HAS_OPENED_NVDEC.load(Ordering::Relaxed)
}

/// Names the fastest back end that is there, and opens NVDEC if it is to decode.
pub fn choose(request: &mut Request, decoder: DecoderChoice) -> Result<Option<Nvdec>, Failure> {
    let is_open = !matches!(request.backend, BackendChoice::Named(_));
    let may_score_on_cuda =
        request.gpumask == 0 && (is_open || request.backend == BackendChoice::Named(Backend::Cuda));
    let nvdec = match decoder {
        DecoderChoice::Cuda => Some(
            open(request)
                .map_err(|cause| Status::Unavailable.because(format!("--decoder cuda: {cause}")))?,
        ),
        DecoderChoice::Auto if may_score_on_cuda => open(request).ok(),
        _ => None,
    };
    HAS_OPENED_NVDEC.store(nvdec.is_some(), Ordering::Relaxed);
    if is_open && request.device.is_none() {
        request.backend = BackendChoice::Named(if request.gpumask == 0 {
            Backend::first_hardware()
        } else {
            Backend::Cpu
        });
    }
    Ok(nvdec)
}

/// Gives each video its share of the decoders, and of the memory for frames that are decoded ahead.
pub fn share_decoders(videos: &mut [Video], nvdec: Option<&Nvdec>, wanted: Option<u8>) {
    const IN_SYSTEM_MEMORY: usize = 2 << 30;
    /// A thread leaves its hardware decoder idle while it parses and copies.
    const THREADS_FOR_A_DECODER: f64 = 1.5;
    // Larger files take longer to decode.
    let size = |video: &Video| video.path.metadata().map_or(0, |file| file.len()).max(1) as f64;
    let (total, count): (f64, _) = (videos.iter().map(size).sum(), videos.len());
    let (wanted, card) = (wanted.map(usize::from), nvdec.and_then(Nvdec::capacity));
    for video in videos {
        let share = (size(video) / total + 1.0 / count as f64) / 2.0;
        video.options.parallel = [
            wanted.map(|decoders| Parallelism {
                decoders,
                bytes: IN_SYSTEM_MEMORY / count,
            }),
            card.map(|(decoders, free)| Parallelism {
                decoders: wanted
                    .unwrap_or((THREADS_FOR_A_DECODER * decoders as f64 * share).ceil() as usize),
                bytes: free / 4 / count,
            }),
        ];
    }
}

/// On the card that `--device` names.
fn open(request: &Request) -> Result<Nvdec, String> {
    let wanted = request
        .device
        .as_deref()
        .filter(|_| request.backend != BackendChoice::Named(Backend::Vulkan));
    let index = Backend::Cuda
        .device_index(wanted)
        .map_err(|cause| cause.to_string())?;
    Nvdec::open(index).map_err(|cause| cause.to_string())
}
