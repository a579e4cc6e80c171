//! Pairs frames as a survey says. If that is only a guess, it keeps what is needed to check it.

use std::collections::VecDeque;

use super::in_turn::InTurn;
use super::offset::Announcer;
use super::{Matched, Pairer};
use crate::meter::survey::{Alignment, Plan, Recorder, Recorders};
use crate::meter::time::Decision;
use crate::meter::{Origin, Side, Survey, Timing};
use crate::{Frame, Result};

pub(super) struct Surveyed<T> {
    survey: Survey,
    queue: InTurn<T>,
    /// How many frames of each input have come.
    counts: [u64; 2],
    first_start: Option<i64>,
    /// While the plan is a guess.
    unchecked: Option<Unchecked>,
    announcer: Announcer,
    /// Events, and the pair that they come before.
    next: VecDeque<Matched<T>>,
}

/// The fingerprints so far, and the pairs that the guess has made.
type Unchecked = (Option<[Recorder; 2]>, Vec<[u32; 2]>);

impl<T> Surveyed<T> {
    /// The frames that come first are those of `first_pair`.
    pub fn new(survey: Survey, first_pair: u64, of_reference: &Recorders) -> Self {
        let plan = survey.plan.clone();
        let decide = move |reference: Timing, distorted: Timing| {
            let frame = distorted.number.unwrap_or(0) as usize;
            let partner = match &plan {
                Plan::Guessed(guess) => guess.partner(frame, distorted.start.unwrap_or(0)),
                Plan::Known(Alignment { pairs, .. }) => {
                    let found = pairs.binary_search_by_key(&frame, |pair| pair[1] as usize);
                    found.ok().map(|position| pairs[position][0].into())
                }
            };
            match partner.cmp(&reference.number) {
                std::cmp::Ordering::Less => Decision::Unmatched(Side::Distorted),
                std::cmp::Ordering::Equal => Decision::Pair,
                std::cmp::Ordering::Greater => Decision::Unmatched(Side::Reference),
            }
        };
        let unchecked = matches!(survey.plan, Plan::Guessed(_)).then(|| {
            let [reference, distorted] = Side::BOTH.map(|side| survey.view(side, survey.cuts));
            (
                Some([of_reference.fresh(reference), Recorder::new(distorted)]),
                Vec::new(),
            )
        });
        Self {
            unchecked,
            counts: survey.frames_from(first_pair),
            survey,
            queue: InTurn::new(decide),
            first_start: None,
            announcer: Announcer::default(),
            next: VecDeque::new(),
        }
    }

    /// Queues the events that come before a pair.
    fn announce(&mut self, [reference, distorted]: [&Origin<T>; 2]) {
        let frame = distorted.number as u32;
        let disruption = match &self.survey.plan {
            Plan::Known(Alignment { disruptions, .. }) => {
                disruptions.get(disruptions.partition_point(|known| known.frames.end <= frame))
            }
            Plan::Guessed(_) => None,
        };
        match disruption.filter(|disruption| {
            disruption
                .events
                .first()
                .is_some_and(|(at, _)| *at <= frame)
        }) {
            Some(disruption) => {
                self.announcer.forget();
                let due = disruption.events.iter().filter(|(at, _)| *at == frame);
                self.next
                    .extend(due.map(|(_, event)| Matched::Event(event.clone())));
            }
            None => self.next.extend(
                self.announcer
                    .add_pair([reference.timing, distorted.timing])
                    .map(Matched::Event),
            ),
        }
    }
}

impl<T: Send> Pairer<T> for Surveyed<T> {
    fn push(&mut self, side: Side, frame: Frame, mut origin: Origin<T>) -> Result<()> {
        let frame = self.survey.tagged(frame);
        if let Some((Some(recorders), _)) = &self.unchecked {
            recorders[side as usize].add(
                self.counts[side as usize] as usize,
                &frame,
                origin.timing,
            )?;
        }
        // A survey counts frames and time from the start of each video.
        origin.number = self.counts[side as usize];
        self.counts[side as usize] += 1;
        if side == Side::Distorted {
            self.first_start = self.first_start.or(origin.timing.start);
        }
        let start = origin
            .timing
            .start
            .zip(self.first_start)
            .map(|(start, first)| start.saturating_sub(first));
        self.queue.push_as(
            side,
            frame,
            Timing {
                start,
                number: Some(origin.number),
                ..origin.timing
            },
            origin,
        );
        Ok(())
    }

    fn end(&mut self, side: Side) {
        self.queue.end(side);
    }

    fn has_ended(&self, side: Side) -> bool {
        self.queue.has_ended(side)
    }

    fn pull(&mut self) -> Option<Matched<T>> {
        if self.next.is_empty() {
            let matched = match self.queue.pull()? {
                Matched::Pair(pair) => {
                    let origins = pair.each_ref().map(|(_, origin)| origin);
                    if let Some((_, made)) = &mut self.unchecked {
                        made.push(origins.map(|origin| origin.number as u32));
                    }
                    self.announce(origins);
                    Matched::Pair(pair)
                }
                Matched::TooEarly(side, origin) => {
                    self.announcer.add_unmatched();
                    Matched::Unmatched(side, origin)
                }
                other => other,
            };
            self.next.push_back(matched);
        }
        self.next.pop_front()
    }

    fn wants(&self) -> Option<Side> {
        self.queue.wants()
    }

    fn is_exhausted(&self) -> bool {
        self.queue.is_exhausted()
    }

    fn confirm(&mut self) -> Result<Option<(&Survey, bool)>> {
        if let Some((Some([reference, distorted]), _)) = &self.unchecked
            && self.counts != [0; 2]
        {
            self.survey = self
                .survey
                .aligned(&mut [reference.track()?, distorted.track()?])?;
        }
        let is_right = match (&mut self.unchecked, &self.survey.plan) {
            (Some((recorders, made)), Plan::Known(alignment)) => {
                *recorders = None;
                *made == alignment.pairs
            }
            _ => true,
        };
        Ok(Some((&self.survey, is_right)))
    }
}
