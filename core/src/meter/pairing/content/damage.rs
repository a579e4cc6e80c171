//! Tells a damaged distorted frame, which is scored against the reference at its place, from one that
//! belongs to another reference.

use std::collections::VecDeque;

use super::fingerprint::Fingerprint;
use super::search::{Cell, NOISE_JUMP, REJECTION_MARGIN, REPEAT, WaitingFrame};

/// Motion is judged over this many frames, since from one to the next it may be less than the noise.
const SPAN: usize = 6;

/// Bounds the time for one frame, however many wait.
const MOST_COMPARED: usize = 160;

/// A picture that changes by less over that span stands still.
pub(super) const STANDSTILL: f32 = -1.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Damage {
    /// No change of the offset could explain it.
    BlackOrFrozen,
    /// It repeats the frame before, or is like no reference. So is a good frame whose own reference never came.
    Doubtful,
}

/// Measures how much one input moves.
#[derive(Default)]
pub(super) struct Motion {
    latest: VecDeque<Fingerprint>,
}

impl Motion {
    /// Takes the newest of the waiting frames, and updates the motion of those near it.
    pub fn measure(&mut self, frames: &mut VecDeque<WaitingFrame>) {
        self.latest
            .extend(frames.back().map(|frame| frame.fingerprint.clone()));
        if self.latest.len() > SPAN
            && let Some(oldest) = self.latest.pop_front()
        {
            let level = self.latest[SPAN - 1].distance(&oldest).plain_level;
            frames
                .iter_mut()
                .rev()
                .take(SPAN)
                .for_each(|frame| frame.motion = frame.motion.min(level));
        }
    }
}

/// The motion of a frame or the next, whichever is less: the first frame of a still has just changed.
pub(super) fn motion_from(frames: &VecDeque<WaitingFrame>, position: usize) -> f32 {
    let two = frames.range(position..).take(2);
    two.map(|frame| frame.motion).fold(f32::INFINITY, f32::min)
}

/// What is wrong with a distorted frame that the timestamps put with this reference. `noise` is the
/// level of recent pairs' distances, and `latest` the reference of the latest good one. Only the first
/// `free` references could still be its partner.
pub(super) fn of(
    frames: &[VecDeque<WaitingFrame>; 2],
    cell: Cell,
    free: usize,
    noise: f32,
    latest: Option<&Fingerprint>,
) -> Option<Damage> {
    let [reference, distorted] = [0, 1].map(|side| &frames[side][cell[side]]);
    let (source, picture) = (&reference.fingerprint, &distorted.fingerprint);
    let source_motion = motion_from(&frames[0], cell[0]);
    let stands_beside = |own: f32, other: f32| other.is_finite() && own < other - REPEAT;
    // A fault of the source is none of the encoder's.
    if source.is_flat()
        || (stands_beside(reference.motion, distorted.motion) && picture.distance(source).resembles)
    {
        return None;
    }
    if picture.is_flat() || stands_beside(distorted.motion, source_motion) {
        return Some(Damage::BlackOrFrozen);
    }
    let is_a_repeat = distorted.time > 0 && picture.step < source.step - REPEAT;
    let own = picture.distance(source);
    // A moving source has put a repeat in the place of a frame that it lost.
    if source.step < picture.step - REPEAT && source_motion > STANDSTILL && picture.is_close(own) {
        return None;
    }
    let fits_better = |picture: &Fingerprint, reference: &Fingerprint| {
        let distance = picture.distance(reference);
        picture.is_close(distance) && distance.level < own.level - REJECTION_MARGIN
    };
    // A slide that changes a little later is only delayed.
    let shows_source = |later: &WaitingFrame| {
        is_near(&later.fingerprint, source, noise)
            || (source_motion <= STANDSTILL && fits_better(&later.fingerprint, source))
    };
    let lingers = (is_a_repeat && own.resembles)
        || latest.is_some_and(|latest| is_near(picture, latest, noise));
    // With no good pair after it, it may also be one of some frames that the reference lacks.
    let may_be_extra = free == frames[0].len() && source_motion > STANDSTILL;
    if (lingers || may_be_extra)
        && frames[1]
            .range(cell[1]..)
            .take(MOST_COMPARED)
            .any(shows_source)
    {
        return None;
    }
    // A slide that changes a little sooner is only early: its partners lie beyond the next good pair.
    let is_a_slide = source_motion <= STANDSTILL && !picture.is_close(own);
    let free = if is_a_slide { frames[0].len() } else { free };
    let has_a_partner = frames[0].range(..free).take(MOST_COMPARED).any(|other| {
        is_near(picture, &other.fingerprint, noise) || fits_better(picture, &other.fingerprint)
    });
    ((is_a_repeat && !is_a_slide) || !has_a_partner).then_some(Damage::Doubtful)
}

pub(super) fn is_near(distorted: &Fingerprint, reference: &Fingerprint, noise: f32) -> bool {
    let distance = distorted.distance(reference);
    distance.resembles
        && distance.plain_level <= noise + NOISE_JUMP
        && distorted.is_flat() == reference.is_flat()
}
