//! Workers on spare cores and on other cards. Nothing ever waits for one: it decodes a segment well ahead
//! of the regular workers, and if it fails or is late, they decode that segment as usual.

use std::sync::Arc;
use std::thread;

use ffmpeg_sys_next::AVCodecID;

use super::splitter::Splitter;
use super::worker::{Job, Team, Worker};
use super::{Decoded, Origin};
use crate::decode::container::Container;
use crate::decode::context::{Context, Role};
use crate::decode::upload::Uploader;
use crate::decode::{Nvdec, Options};

/// A worker retires after this many segments in a row that were of no use.
const MOST_LOSSES: u32 = 4;

/// In packets. With a short lead, it lets several workers start at once.
const SLACK: usize = 128;

/// A decoder that helps those of [`Parallelism`](super::Parallelism).
#[derive(Clone, Copy)]
pub enum Spare {
    /// In software, with this many threads.
    Cores(usize),
    /// On the CUDA card with this index. The card that already decodes gets a second context, whose
    /// frames take the same way as those of another card.
    Card(usize),
}

/// The splitter is the spare workers' own, and cuts where that of the regular ones does.
pub(super) fn start(splitter: &mut Splitter, container: &mut Container, lead: usize) {
    let Splitter {
        options,
        workers_to_start,
        ..
    } = splitter;
    // Helping now would slow the start of the card's own decoders.
    options.nvdec.iter().for_each(Nvdec::await_starts);
    for (&spare, team) in options.spares.iter().zip(workers_to_start.drain(..)) {
        if let Some(worker) = SpareWorker::open(spare, container, options, team, lead) {
            let _ = thread::Builder::new()
                .name("spare".into())
                .spawn(move || worker.run());
        }
    }
}

struct SpareWorker {
    worker: Worker,
    /// For software that helps a card.
    uploader: Option<Uploader>,
    /// How many packets ahead of the regular workers a segment must be, to be finished in time.
    lead: usize,
}

impl SpareWorker {
    /// `options.nvdec` is what the regular workers decode with.
    fn open(
        spare: Spare,
        container: &mut Container,
        options: &Options,
        team: Arc<Team>,
        lead: usize,
    ) -> Option<Self> {
        let (context, uploader) = match (spare, &options.nvdec) {
            (Spare::Cores(threads), nvdec) => (
                in_software(container, options, threads)?,
                nvdec.as_ref().map(Uploader::new).transpose().ok()?,
            ),
            (Spare::Card(index), nvdec) => {
                let other = nvdec.as_ref()?.helper(index).ok()?;
                let context = Context::open(container, options, Some(&other), Role::OneOfSeveral);
                (context.ok()?, None)
            }
        };
        Some(Self {
            worker: Worker { context, team },
            uploader,
            lead,
        })
    }

    fn run(mut self) -> Option<()> {
        let (team, mut losses) = (self.worker.team.clone(), 0);
        while losses < MOST_LOSSES && self.lead < team.window.frames {
            let job = team.jobs.lock().ok()?.recv().ok()?;
            // Frames that are decoded sooner than needed only take memory.
            let nearest = job.position.saturating_sub(2 * self.lead + SLACK);
            let front = team.board.wait_for(nearest)?;
            if job.position < front + self.lead {
                continue;
            }
            let frames = self.decode(&job);
            let is_used = frames.is_some_and(|frames| team.board.publish(job.position, frames));
            let needed = (team.board.front()? - front) * 3 / 2;
            if is_used {
                (losses, self.lead) = (0, needed.max((self.lead + needed).div_ceil(2)));
            } else {
                (losses, self.lead) = (losses + 1, needed.max(2 * self.lead));
                self.worker.context.flush();
            }
        }
        None
    }

    fn decode(&mut self, job: &Job) -> Option<Vec<Decoded>> {
        let (team, mut frames) = (self.worker.team.clone(), Vec::new());
        self.worker.decode(job, &mut |mut decoded| {
            (team.board.front()? <= job.position).then_some(())?;
            decoded.origin = Origin::Spare;
            if let Some(uploader) = &mut self.uploader {
                decoded.frame = uploader.upload(&mut decoded.frame).ok()?;
                decoded.origin = Origin::Upload;
            }
            // A card that lacks the codec leaves it to libav's software.
            (decoded.frame.storage().is_on_device() == team.is_on_card).then_some(())?;
            frames.push(decoded);
            Some(())
        })?;
        (!self.worker.context.has_hidden_errors()).then_some(frames)
    }
}

fn in_software(container: &mut Container, options: &Options, threads: usize) -> Option<Context> {
    // AV1 has another decoder in software, which describes its frames in its own way.
    (container.parameters().codec_id != AVCodecID::AV_CODEC_ID_AV1).then_some(())?;
    let options = Options {
        // NVDEC adds no grain to H.264 or HEVC.
        without_film_grain: options.without_film_grain || options.nvdec.is_some(),
        ..options.clone()
    };
    // libav's threads inherit this one's priority, so they take only the time that nothing else wants.
    let open = move || {
        // SAFETY: it takes no pointer, and on Linux applies to this thread alone.
        unsafe { libc::nice(19) };
        Context::open(container, &options, None, Role::Spare(threads)).ok()
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, open)
            .ok()?
            .join()
            .ok()?
    })
}
