//! How much there is to score, going by the files' headers. It decides whether a GPU is worth starting.

use std::num::NonZero;
use std::thread;

use vmaf_twin::{Backend, Request};
use vmaf_twin_media::Outline;

use super::Videos;
use super::flags::FileFlags;

#[derive(Clone, Copy)]
pub struct Workload {
    /// Those of all the pairs in the whole files, so that every part is scored on the same back end.
    pixels: f64,
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

impl Workload {
    /// `None` for a pipe or a URL, and if the reference does not state its length.
    pub fn of(videos: &Videos, flags: &FileFlags) -> Option<Self> {
        (!videos.has_a_stream()).then_some(())?;
        let Outline { pixels, frames } = Outline::of(&videos[0].path, &videos[0].options)?;
        let scaled = flags
            .scale
            .map_or(0, |(width, height)| u64::from(width) * u64::from(height));
        let frames = frames.min(videos[0].limit);
        Some(Self {
            pixels: pixels.max(scaled) as f64 * frames as f64 * videos.distorted().len() as f64,
        })
    }

    /// Whether the CPU would be done in about the time that a GPU takes to start and to stop.
    pub fn suits_the_cpu(self, request: &Request) -> bool {
        /// What a core decodes and scores with one model in that time, with a margin.
        const PIXELS_FOR_A_CORE: f64 = 14e6;
        let names_a_twin = request.features.iter().any(|feature| {
            let is_its_own = |backend| feature.name().ends_with(&format!("_{backend}"));
            Backend::DEVICES.iter().any(is_its_own)
        });
        let metrics = (request.models.len() + request.features.len()).max(1);
        let threads = match request.threads {
            0 => cores(),
            threads => threads.min(cores()),
        };
        !names_a_twin && self.pixels * (metrics as f64) < PIXELS_FOR_A_CORE * threads as f64
    }

    /// Whether starting a card takes a good part of the run.
    pub fn is_brief(self) -> bool {
        /// About 1,000 pairs of 1080p.
        const PIXELS: f64 = 2e9;
        self.pixels < PIXELS
    }

    /// Whether the run is long enough to pay for starting further cards.
    pub fn is_long(self) -> bool {
        /// About 10,000 pairs of 1080p.
        const PIXELS: f64 = 2e10;
        self.pixels > PIXELS
    }
}
