//! Feeds a scorer. Under overload it skips pairs, and keeps motion right for those that it scores.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Event;
use crate::scorer::Turn;
use crate::{BorrowedDevice, Error, Format, Frame, FrameScores, Request, Result, Scorer};

/// What happens when pairs come faster than they are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    /// The caller waits.
    Block,
    /// The caller never waits, and pairs that have waited too long are skipped.
    Skip,
}

/// How long a pair may wait for the scorer. It rides out a burst, such as follows a lock.
const PATIENCE: Duration = Duration::from_secs(1);
/// Bounds the memory behind a source that is much faster than real time.
const MOST_WAITING: usize = 128;
/// The same for frames that their pool needs back.
const MOST_SCARCE_WAITING: usize = 2;

enum Waiting {
    Pair([Frame; 2], Instant),
    Break,
}

enum Step {
    Submit([Frame; 2], Turn),
    Omit,
    Break,
}

/// A [`Scorer`] under a rule for overload. Each pushed pair gives one result, in order.
pub struct Pacer {
    scorer: Scorer,
    request: Request,
    overload: Overload,
    /// A pair goes through these three queues in turn. Here it may still be scored.
    waiting: VecDeque<Waiting>,
    /// Skipped, but the next scored pair's motion will need it.
    context: VecDeque<[Frame; 2]>,
    /// Its fate is settled.
    steps: VecDeque<Step>,
    /// How many more pairs the last scored one needs after it.
    owed_after: usize,
    /// How many pairs a new scorer must read before its motion is right.
    owed_before: usize,
    loss: Option<Event>,
}

impl Pacer {
    /// `device` is where the frames lie, if not in system memory.
    pub fn new(
        request: &Request,
        format: Format,
        device: Option<&BorrowedDevice>,
        overload: Overload,
    ) -> Result<Self> {
        Ok(Self {
            scorer: Scorer::start(request, format, device, overload == Overload::Skip)?,
            request: request.clone(),
            overload,
            waiting: VecDeque::new(),
            context: VecDeque::new(),
            steps: VecDeque::new(),
            owed_after: 0,
            owed_before: 0,
            loss: None,
        })
    }

    /// For its receipt, warnings, delay and summary.
    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    /// The rule that it was made with.
    pub fn overload(&self) -> Overload {
        self.overload
    }

    /// How many of an input's scarce frames it may hold, beyond those that the scorer does.
    pub fn most_scarce_held(&self) -> usize {
        let (before, after) = self.scorer.context();
        match self.overload {
            Overload::Block => 0,
            Overload::Skip => MOST_SCARCE_WAITING + 2 * before + after + 1,
        }
    }

    /// Whether a later [`Self::pull`] could give more without another pair.
    pub fn is_busy(&self) -> bool {
        !(self.waiting.is_empty() && self.steps.is_empty() && self.scorer.is_idle())
    }

    /// Takes the next pair.
    pub fn push(&mut self, reference: Frame, distorted: Frame) -> Result<()> {
        if self.overload == Overload::Block {
            let pushed = self.scorer.push(reference, distorted);
            return pushed.or_else(|failure| self.survive(failure));
        }
        self.scorer.check(&reference, &distorted)?;
        let pair = Waiting::Pair([reference, distorted], Instant::now());
        self.waiting.push_back(pair);
        self.pump()
    }

    /// The next pair's result, if it is ready.
    pub fn pull(&mut self) -> Result<Option<FrameScores>> {
        loop {
            match self.scorer.pull() {
                Ok(None) if self.overload == Overload::Skip && self.is_busy() => {
                    // What was omitted or interrupted just now can be pulled.
                    self.pump()?;
                    return self
                        .scorer
                        .pull()
                        .or_else(|e| self.survive(e).map(|()| None));
                }
                Err(failure) => self.survive(failure)?,
                pulled => return pulled,
            }
        }
    }

    /// Blocks until every pushed pair is computed, unless the caller must never wait.
    pub fn wait(&mut self) -> Result<()> {
        match self.overload {
            Overload::Block => self.scorer.wait().or_else(|failure| self.survive(failure)),
            Overload::Skip => Ok(()),
        }
    }

    /// No pair follows soon, so the latest are scored as a stream's last.
    pub fn interrupt(&mut self) -> Result<()> {
        if self.overload == Overload::Block {
            return self
                .scorer
                .interrupt()
                .or_else(|failure| self.survive(failure));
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
                .or_else(|failure| self.survive(failure))?;
            self.pump()?;
        }
        self.scorer.finish()
    }

    /// The loss of the device, once, whether or not scoring went on.
    pub fn take_loss(&mut self) -> Option<Event> {
        self.loss.take()
    }

    fn pump(&mut self) -> Result<()> {
        loop {
            match self.step() {
                Ok(true) => {}
                Ok(false) if self.is_overdue() => self.decide(false),
                Ok(false) => return Ok(()),
                Err(failure) => self.survive(failure)?,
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
            Some(Step::Submit(frames, turn)) => {
                let submitted = self.scorer.submit(frames, turn);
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

    /// Whether the oldest waiting pair must go. The newest is always worth scoring.
    fn is_overdue(&self) -> bool {
        let pairs = || {
            self.waiting.iter().filter_map(|waiting| match waiting {
                Waiting::Pair(frames, _) => Some(frames),
                Waiting::Break => None,
            })
        };
        let is_scarce = |frames: &&[Frame; 2]| frames.iter().any(|frame| frame.is_scarce);
        match self.waiting.front() {
            Some(Waiting::Pair(_, since)) if pairs().nth(1).is_some() => {
                since.elapsed() > PATIENCE
                    || self.waiting.len() > MOST_WAITING
                    || pairs().filter(is_scarce).count() > MOST_SCARCE_WAITING
            }
            Some(Waiting::Break) => true,
            _ => false,
        }
    }

    /// Settles the fate of the oldest waiting pair.
    fn decide(&mut self, is_wanted: bool) {
        let (before, after) = self.scorer.context();
        let as_context = |frames| Step::Submit(frames, Turn::Context);
        match self.waiting.pop_front() {
            Some(Waiting::Pair(frames, _))
                if is_wanted && self.context.len() >= self.owed_before =>
            {
                self.steps.extend(self.context.drain(..).map(as_context));
                self.steps.push_back(Step::Submit(frames, Turn::Scored));
                (self.owed_before, self.owed_after) = (0, after);
            }
            Some(Waiting::Pair(frames, _)) if self.owed_after > 0 => {
                self.owed_after -= 1;
                self.steps.push_back(as_context(frames));
            }
            Some(Waiting::Pair(frames, _)) => {
                self.context.push_back(frames);
                if self.context.len() > before {
                    self.context.pop_front();
                    self.steps.push_back(Step::Omit);
                }
            }
            Some(Waiting::Break) => {
                self.steps
                    .extend(self.context.drain(..).map(|_| Step::Omit));
                self.steps.push_back(Step::Break);
                (self.owed_before, self.owed_after) = (0, 0);
            }
            None => {}
        }
    }

    /// A stream that may skip goes on without its device, if it may fall back.
    fn survive(&mut self, failure: Error) -> Result<()> {
        let Some(loss) = Event::of_failure(&failure).filter(|_| self.scorer.uses_a_device()) else {
            return Err(failure);
        };
        self.loss = Some(loss);
        if self.overload == Overload::Block || !self.request.fallback {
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
        (self.owed_before, self.owed_after) = (self.scorer.context().0, 0);
        Ok(())
    }
}
