//! Chooses the back end and the decoders, where the user has not.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use vmaf_twin::{Backend, BackendChoice, Request};
use vmaf_twin_media::{Nvdec, Parallelism};

use super::flags::{DecoderChoice, FileFlags};
use crate::failure::{Failure, Status};

static HAS_OPENED_NVDEC: AtomicBool = AtomicBool::new(false);

pub fn has_opened_nvdec() -> bool {
    HAS_OPENED_NVDEC.load(Ordering::Relaxed)
}

/// What decodes the videos.
#[derive(Clone)]
pub struct Decoders {
    pub nvdec: Option<Nvdec>,
    /// The card's hardware decoders, and its free bytes.
    capacity: Option<(usize, usize)>,
    /// For each video, if the user has said.
    wanted: Option<usize>,
    videos: usize,
    total_size: f64,
}

/// Names the fastest back end that is there, and opens NVDEC if it is to decode.
pub fn choose(
    request: &mut Request,
    flags: &FileFlags,
    paths: &[PathBuf],
) -> Result<Decoders, Failure> {
    let is_open = !matches!(request.backend, BackendChoice::Named(_));
    let may_score_on_cuda =
        request.gpumask == 0 && (is_open || request.backend == BackendChoice::Named(Backend::Cuda));
    let nvdec = match flags.decoder.unwrap_or(DecoderChoice::Auto) {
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
    Ok(Decoders {
        capacity: nvdec.as_ref().and_then(Nvdec::capacity),
        nvdec,
        wanted: flags.decoders.map(usize::from),
        videos: paths.len(),
        total_size: paths.iter().map(|path| size(path)).sum(),
    })
}

fn size(path: &Path) -> f64 {
    path.metadata().map_or(0, |file| file.len()).max(1) as f64
}

impl Decoders {
    /// A video's share of the decoders, and of the memory for frames that are decoded ahead: in software,
    /// and on the card.
    pub fn share_of(&self, path: &Path) -> [Option<Parallelism>; 2] {
        const IN_SYSTEM_MEMORY: usize = 2 << 30;
        /// A thread leaves its hardware decoder idle while it parses and copies.
        const THREADS_FOR_A_DECODER: f64 = 2.0;
        /// A small picture is quickly decoded, but its thread waits its turn among the large ones.
        const FEWEST: usize = 4;
        /// Starting one of NVDEC's decoders takes as long as decoding many frames.
        const FRAMES_FOR_A_DECODER: u64 = 250;
        // Larger files take longer to decode.
        let share = (size(path) / self.total_size + 1.0 / self.videos as f64) / 2.0;
        let given = |bytes| {
            self.wanted.map(|decoders| Parallelism {
                decoders,
                frames_each: 1,
                bytes,
            })
        };
        let on_card = self.capacity.map(|(decoders, free)| {
            let (bytes, threads) = (
                free / 4 / self.videos,
                THREADS_FOR_A_DECODER * decoders as f64 * share,
            );
            given(bytes).unwrap_or(Parallelism {
                decoders: (threads.ceil() as usize).max(FEWEST.min(decoders)),
                frames_each: FRAMES_FOR_A_DECODER,
                bytes,
            })
        });
        [given(IN_SYSTEM_MEMORY / self.videos), on_card]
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
