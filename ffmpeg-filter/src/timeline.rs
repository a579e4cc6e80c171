//! Pairs one of several renditions with the reference, as framesync pairs a single one.
//!
//! Framesync reads the filter's links itself, and advances them all together. So it cannot give each
//! rendition its own end, time base and repeated frames.

use std::ffi::c_int;

use ffmpeg_sys_next::AVRational;
use vmaf_twin::meter::Side::{self, Distorted, Reference};

use crate::framesync::Pairing;

/// `VmafTwinRules`: what framesync would go by for a rendition.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rules {
    /// Of all the times here.
    pub time_base: AVRational,
    /// Times this close are the same.
    rounding: i64,
    by_order: c_int,
    repeats_last: c_int,
    stops_at_shortest: c_int,
    takes_nearest: c_int,
}

/// A frame and its time.
pub type Timed<F> = (i64, F);

/// A distorted frame, at the time at which it is shown, and its reference if it has one.
pub struct Match<F> {
    pub distorted: Timed<F>,
    pub reference: Option<Timed<F>>,
    pub pairing: Pairing,
}

struct Track<F> {
    shown: Option<Timed<F>>,
    next: Option<Timed<F>>,
    has_ended: bool,
}

impl<F> Track<F> {
    /// When its picture changes. A last frame that is not repeated lasts for one tick.
    fn changes_at(&self, repeats_last: bool) -> Option<i64> {
        let last = self.shown.as_ref().filter(|_| !repeats_last);
        (self.next.as_ref().map(|(time, _)| *time)).or(last.map(|(time, _)| time.saturating_add(1)))
    }
}

pub struct Timeline<F> {
    pub rules: Rules,
    tracks: [Track<F>; 2],
    is_over: bool,
    /// Tells if one input has ended while the other had frames left.
    pub surplus: Pairing,
}

impl<F: Clone> Timeline<F> {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            tracks: Side::BOTH.map(|_| Track {
                shown: None,
                next: None,
                has_ended: false,
            }),
            is_over: false,
            surplus: Pairing::SameTime,
        }
    }

    /// The input whose next frame must be known before it can go on. `None` once it is over, if all
    /// its matches have been pulled.
    pub fn wants(&self) -> Option<Side> {
        [Distorted, Reference].into_iter().find(|&side| {
            let track = &self.tracks[side as usize];
            !self.is_over && !track.has_ended && track.next.is_none()
        })
    }

    /// Takes the frame that it wants, or that input's end.
    pub fn push(&mut self, side: Side, frame: Option<Timed<F>>) {
        let track = &mut self.tracks[side as usize];
        (track.has_ended, track.next) = (frame.is_none(), frame);
    }

    pub fn pull(&mut self) -> Option<Match<F>> {
        while !self.is_over && self.wants().is_none() {
            if let Some(found) = self.advance() {
                return Some(found);
            }
        }
        None
    }

    /// Goes to the next time at which a picture changes.
    fn advance(&mut self) -> Option<Match<F>> {
        let ended = self.tracks.each_ref().map(|track| track.has_ended);
        match ended {
            [true, false] => self.surplus = Pairing::ReferenceEnded,
            [false, true] => self.surplus = Pairing::DistortedEnded,
            _ => {}
        }
        let (repeats, stops) = (
            self.rules.repeats_last != 0,
            self.rules.stops_at_shortest != 0,
        );
        // Each of its frames makes a pair.
        let leader = if ended[Distorted as usize] {
            Reference
        } else {
            Distorted
        };
        self.align_reference();
        let mut changes = self
            .tracks
            .each_ref()
            .map(|track| track.changes_at(repeats && !stops));
        let now = changes.into_iter().flatten().min();
        let Some(now) = now.filter(|_| leader == Distorted || (repeats && ended != [true; 2]))
        else {
            self.is_over = true;
            return None;
        };
        if leader == Distorted && self.prefers_next_reference(now, changes[Reference as usize]) {
            changes[Reference as usize] = Some(now);
        }
        for (track, change) in self.tracks.iter_mut().zip(changes) {
            if change == Some(now) {
                track.shown = track.next.take();
                self.is_over |= stops && track.shown.is_none();
            }
        }
        if self.is_over || changes[leader as usize] != Some(now) {
            return None;
        }
        let [reference, distorted] = self.tracks.each_ref().map(|track| track.shown.clone());
        let (time, frame) = distorted?;
        let pairing = match ended {
            _ if reference.as_ref().is_some_and(|(own, _)| *own == time) => Pairing::SameTime,
            [_, true] => Pairing::DistortedEnded,
            [true, _] => Pairing::ReferenceEnded,
            _ => Pairing::DifferentTimes,
        };
        Some(Match {
            distorted: (now, frame),
            reference,
            pairing,
        })
    }

    /// Gives the next reference the time of the next distorted frame, if they are partners.
    fn align_reference(&mut self) {
        if let [Some((reference, _)), Some((distorted, _))] =
            self.tracks.each_mut().map(|track| &mut track.next)
            && (self.rules.by_order != 0
                || reference.abs_diff(*distorted) <= self.rules.rounding.unsigned_abs())
        {
            *reference = *distorted;
        }
    }

    fn prefers_next_reference(&self, now: i64, next: Option<i64>) -> bool {
        let shown = self.tracks[Reference as usize].shown.as_ref();
        self.rules.takes_nearest != 0
            && (next.zip(shown)).is_some_and(|(next, (shown, _))| {
                next.saturating_sub(now) < now.saturating_sub(*shown)
            })
    }
}
