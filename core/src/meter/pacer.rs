//! Feeds pairs to a scorer. Under overload it skips some, while keeping the motion of scored pairs exact.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Event;
use crate::scorer::{Role, Setup};
use crate::{
    BorrowedDevice, Description, Error, Format, Frame, FrameScores, Request, Result, Scorer,
};

/// How long a pair may wait for the scorer. Long enough to absorb a burst, such as the one after a lock.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Bounds the memory behind a source that is much faster than real time.
const MOST_WAITING: usize = 128;
/// The limit for frames from a fixed-size buffer pool, which would otherwise run out of buffers.
const MOST_POOL_FRAMES_WAITING: usize = 2;

enum Waiting {
    Pair([Frame; 2], Instant),
    /// It came too late to be scored. It has its pictures only if the pair before needs them for motion.
    Late(Option<[Frame; 2]>),
    Break,
}

enum Step {
    Submit([Frame; 2], Role),
    Omit,
    Break,
}

/// A [`Scorer`] that either blocks or skips pairs under overload. Each pushed pair gives one result, in order.
pub(super) struct Pacer {
    scorer: Scorer,
    request: Request,
    /// Whether pairs are skipped under overload. Otherwise the caller waits.
    may_skip: bool,
    /// Pairs not yet chosen for scoring or skipping. They go on to `steps`, through `context` if skipped.
    waiting: VecDeque<Waiting>,
    /// Skipped pairs that are kept because the next scored pair needs them to measure motion.
    context: VecDeque<[Frame; 2]>,
    /// Work that has been decided, and is waiting for room in the scorer.
    steps: VecDeque<Step>,
    /// How many more pairs must be read to complete the motion of the last scored pair.
    needed_after: usize,
    /// How many pairs a new scorer must read before its motion is right.
    needed_before: usize,
    /// The event for a lost device, until [`Self::take_loss`] takes it.
    loss: Option<Event>,
    has_lost_device: bool,
    /// How many pairs in a row have come in time, and how many too late since.
    runs: [usize; 2],
}

impl Pacer {
    /// `device` holds the frames, unless they are in system memory. With `may_skip`, `setup` must have threads.
    pub fn new(
        request: &Request,
        format: Format,
        device: Option<&BorrowedDevice>,
        setup: Setup,
        may_skip: bool,
    ) -> Result<Self> {
        Ok(Self {
            scorer: Scorer::start(request, format, device, setup)?,
            request: request.clone(),
            may_skip,
            waiting: VecDeque::new(),
            context: VecDeque::new(),
            steps: VecDeque::new(),
            needed_after: 0,
            needed_before: 0,
            loss: None,
            has_lost_device: false,
            runs: [0; 2],
        })
    }

    /// Gives access to the scorer's receipt, warnings, delay and summary.
    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    /// Before the first pair.
    pub fn describe(&mut self, descriptions: [Description; 2]) -> Result<()> {
        self.scorer.describe(descriptions)
    }

    pub fn may_skip(&self) -> bool {
        self.may_skip
    }

    /// How many frames of one input's fixed-size buffer pool the pacer may hold, on top of the scorer's.
    pub fn most_pool_frames_held(&self) -> usize {
        let (before, after) = self.scorer.context();
        match self.may_skip {
            false => 0,
            true => MOST_POOL_FRAMES_WAITING + 2 * before + after + 1,
        }
    }

    /// Whether a later [`Self::pull`] could give more without another pair.
    pub fn is_busy(&self) -> bool {
        !(self.waiting.is_empty() && self.steps.is_empty() && self.scorer.is_idle())
    }

    /// Takes the next pair.
    pub fn push(&mut self, reference: Frame, distorted: Frame) -> Result<()> {
        if !self.may_skip {
            let pushed = self.scorer.push(reference, distorted);
            return pushed.or_else(|failure| self.recover(failure));
        }
        self.scorer.check(&reference, &distorted)?;
        let pair = Waiting::Pair([reference, distorted], Instant::now());
        self.waiting.push_back(pair);
        self.runs = [
            if self.runs[1] > 0 {
                1
            } else {
                self.runs[0] + 1
            },
            0,
        ];
        self.pump()
    }

    /// Whether a pair that has already waited this long for its host is to be [passed over](Self::pass_over).
    /// Pairs are taken in runs, since one alone could only serve the motion of the next.
    pub fn is_late(&self, waited: Duration) -> bool {
        self.may_skip
            && match self.runs {
                [in_time, 0] => waited > LONGEST_WAIT && in_time > self.scorer.context().0,
                _ => waited > LONGEST_WAIT / 4,
            }
    }

    /// Whether the next late pair must come with its pictures.
    pub fn needs_late_pictures(&self) -> bool {
        self.runs[1] < self.scorer.context().1
    }

    /// Skips the next pair.
    pub fn pass_over(&mut self, pictures: Option<[Frame; 2]>) -> Result<()> {
        if let Some([reference, distorted]) = &pictures {
            self.scorer.check(reference, distorted)?;
        }
        self.waiting.push_back(Waiting::Late(pictures));
        self.runs[1] += 1;
        self.pump()
    }

    /// The next pair's result, if it is ready.
    pub fn pull(&mut self) -> Result<Option<FrameScores>> {
        loop {
            match self.scorer.pull() {
                Ok(None) if self.may_skip && self.is_busy() => {
                    // Pumping may omit a pair or interrupt the stream, which makes a result ready at once.
                    self.pump()?;
                    return self
                        .scorer
                        .pull()
                        .or_else(|e| self.recover(e).map(|()| None));
                }
                Err(failure) => self.recover(failure)?,
                pulled => return pulled,
            }
        }
    }

    /// Blocks until every pushed pair is computed, unless the caller must never wait.
    pub fn wait(&mut self) -> Result<()> {
        match self.may_skip {
            false => self.scorer.wait().or_else(|failure| self.recover(failure)),
            true => Ok(()),
        }
    }

    /// Call this when no pair will follow soon. The latest pairs are scored as if the stream ended there.
    pub fn interrupt(&mut self) -> Result<()> {
        if !self.may_skip {
            return self
                .scorer
                .interrupt()
                .or_else(|failure| self.recover(failure));
        }
        if !matches!(self.waiting.back(), Some(Waiting::Break)) {
            self.waiting.push_back(Waiting::Break);
        }
        self.pump()
    }

    /// Ends the stream. All remaining results can then be pulled.
    pub fn finish(&mut self) -> Result<()> {
        self.interrupt()?;
        while self.is_busy() {
            self.scorer
                .wait()
                .or_else(|failure| self.recover(failure))?;
            self.pump()?;
        }
        self.scorer.finish()
    }

    /// Returns the event for a lost device, once, whether or not scoring continued.
    pub fn take_loss(&mut self) -> Option<Event> {
        self.loss.take()
    }

    fn pump(&mut self) -> Result<()> {
        loop {
            match self.step() {
                Ok(true) => {}
                Ok(false) if self.is_overdue() => self.decide(false),
                Ok(false) => return Ok(()),
                Err(failure) => self.recover(failure)?,
            }
        }
    }

    /// Returns whether anything could be done without waiting.
    fn step(&mut self) -> Result<bool> {
        let (has_room, is_idle) = self.scorer.poll()?;
        let is_possible = |step: &mut Step| match step {
            Step::Submit(..) => has_room,
            Step::Omit => true,
            Step::Break => is_idle,
        };
        match self.steps.pop_front_if(is_possible) {
            Some(Step::Submit(frames, role)) => {
                let submitted = self.scorer.submit(frames, role);
                submitted.inspect_err(|_| self.scorer.omit())?;
            }
            Some(Step::Omit) => self.scorer.omit(),
            Some(Step::Break) => self.scorer.interrupt()?,
            None if has_room && self.steps.is_empty() && !self.waiting.is_empty() => {
                self.decide(!self.is_overdue());
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    /// Whether the oldest waiting pair must be skipped now. The newest pair never is.
    fn is_overdue(&self) -> bool {
        let pairs = || {
            self.waiting.iter().filter_map(|waiting| match waiting {
                Waiting::Pair(frames, _) => Some(frames),
                _ => None,
            })
        };
        let is_from_fixed_pool =
            |frames: &&[Frame; 2]| frames.iter().any(|frame| frame.is_from_fixed_pool);
        match self.waiting.front() {
            Some(Waiting::Pair(_, since)) if pairs().nth(1).is_some() || self.runs[1] > 0 => {
                since.elapsed() > LONGEST_WAIT
                    || self.waiting.len() > MOST_WAITING
                    || pairs().filter(is_from_fixed_pool).count() > MOST_POOL_FRAMES_WAITING
            }
            Some(Waiting::Break | Waiting::Late(_)) => true,
            _ => false,
        }
    }

    /// Decides whether the oldest waiting pair is scored, only read for motion, or left out.
    fn decide(&mut self, is_wanted: bool) {
        let (before, after) = self.scorer.context();
        let as_context = |frames| Step::Submit(frames, Role::Context);
        match self.waiting.pop_front() {
            Some(Waiting::Pair(frames, _))
                if is_wanted && self.context.len() >= self.needed_before =>
            {
                self.steps.extend(self.context.drain(..).map(as_context));
                self.steps.push_back(Step::Submit(frames, Role::Scored));
                (self.needed_before, self.needed_after) = (0, after);
            }
            Some(Waiting::Pair(frames, _) | Waiting::Late(Some(frames)))
                if self.needed_after > 0 =>
            {
                self.needed_after -= 1;
                self.steps.push_back(as_context(frames));
            }
            Some(Waiting::Pair(frames, _) | Waiting::Late(Some(frames))) => {
                self.context.push_back(frames);
                if self.context.len() > before {
                    self.context.pop_front();
                    self.steps.push_back(Step::Omit);
                }
            }
            Some(Waiting::Late(None)) => {
                self.steps
                    .extend((0..=self.context.len()).map(|_| Step::Omit));
                self.context.clear();
                self.needed_before = before;
            }
            Some(Waiting::Break) => {
                self.steps
                    .extend(self.context.drain(..).map(|_| Step::Omit));
                self.steps.push_back(Step::Break);
                (self.needed_before, self.needed_after) = (0, 0);
            }
            None => {}
        }
    }

    /// After a lost device, continues on the CPU if both skipping and fallback are allowed. Otherwise fails.
    fn recover(&mut self, failure: Error) -> Result<()> {
        let Some(loss) = Event::of_failure(&failure).filter(|_| self.scorer.device().is_some())
        else {
            return Err(failure);
        };
        if !std::mem::replace(&mut self.has_lost_device, true) {
            self.loss = Some(loss);
        }
        if !self.may_skip || !self.request.fallback {
            return Err(failure);
        }
        self.scorer
            .move_to_cpu(&self.request)
            .map_err(|_| failure)?;
        for step in &mut self.steps {
            if matches!(step, Step::Submit(..)) {
                *step = Step::Omit;
            }
        }
        (self.needed_before, self.needed_after) = (self.scorer.context().0, 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::{Chroma, Layout, Threads};

    fn results(pacer: &mut Pacer, pairs: &[[Frame; 2]]) -> Vec<FrameScores> {
        let mut results = Vec::new();
        for (index, [reference, distorted]) in pairs.iter().cloned().enumerate() {
            let waited = 2 * LONGEST_WAIT * u32::from(index % 50 > 30 && index < 140);
            match pacer.is_late(waited) {
                true => pacer
                    .pass_over(
                        pacer
                            .needs_late_pictures()
                            .then_some([reference, distorted]),
                    )
                    .unwrap(),
                false => pacer.push(reference, distorted).unwrap(),
            }
            results.extend(std::iter::from_fn(|| pacer.pull().unwrap()));
            // Lets the scorer get on now and then, so that the scored pairs are spread out.
            std::thread::sleep(Duration::from_micros(100));
        }
        pacer.finish().unwrap();
        results.extend(std::iter::from_fn(|| pacer.pull().unwrap()));
        results
    }

    #[test]
    fn a_pair_that_is_scored_under_overload_has_the_values_that_it_has_without() {
        let format = Format::new(128, 96, Chroma::Yuv420, 8).unwrap();
        let mut rng = Rng::with_seed(1);
        let mut frame = || {
            let contrast = rng.u8(1..);
            let bytes =
                Vec::from_iter((0..format.packed_size(Layout::Planar)).map(|_| rng.u8(..contrast)));
            Frame::packed(format, Layout::Planar, bytes)
                .unwrap()
                .with_fixed_pool(true)
        };
        let pairs = Vec::from_iter((0..150).map(|_| [frame(), frame()]));
        for motion in [
            "motion",
            "motion=motion_five_frame_window=true:motion_moving_average=true",
            "speed_temporal",
            "float_motion",
        ] {
            let mut request = Request::default();
            (request.models, request.threads) = (Vec::new(), 1);
            request.features = [motion, "ssimulacra2"]
                .map(|name| name.parse().unwrap())
                .into();
            // Scalar code, which no machine runs as fast as the frames come.
            request.cpumask = u64::MAX;
            let setup = Setup {
                threads: Threads::new(1).ok(),
                ..Setup::default()
            };
            let run = |may_skip| {
                results(
                    &mut Pacer::new(&request, format, None, setup.clone(), may_skip).unwrap(),
                    &pairs,
                )
            };
            let (paced, whole) = (run(true), run(false));
            assert!(
                paced.len() == pairs.len() && paced[31..50].iter().all(FrameScores::is_skipped)
            );
            assert!(paced.iter().any(|scores| scores.is_skipped()) && paced[149].is_scored());
            for (paced, whole) in paced.iter().zip(&whole) {
                assert_eq!(
                    (paced.index(), paced.is_scored()),
                    (whole.index(), !paced.is_skipped())
                );
                assert!(
                    paced.is_skipped() || paced.iter().eq(whole.iter()),
                    "{motion}: {paced:?} {whole:?}"
                );
            }
        }
    }
}
