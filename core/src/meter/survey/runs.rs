//! Drops anchors whose offset only a still picture vouches for.
//!
//! Such a picture fits many places. It may be a title card that was cut short, or a frozen frame that
//! shows a later part of the reference. Its frames belong where the moving video around them says.

use super::pace::Pace;
use super::track::Track;
use crate::Result;

/// Anchors that follow each other at one offset.
struct Run<'a> {
    anchors: &'a [[u32; 2]],
    is_still: bool,
}

pub(super) fn without_still_ones(
    anchors: &[[u32; 2]],
    [reference, distorted]: &[Track; 2],
    pace: Pace,
) -> Result<Vec<[u32; 2]>> {
    let offset =
        |[own, frame]: [u32; 2]| Ok(f64::from(own) - pace.position(distorted, frame as usize)?);
    let are_in_step =
        |first, second| -> Result<bool> { Ok((offset(first)? - offset(second)?).abs() < 0.95) };
    let (mut runs, mut start) = (Vec::new(), 0);
    for end in 1..=anchors.len() {
        if end < anchors.len() && are_in_step(anchors[end - 1], anchors[end])? {
            continue;
        }
        let ([first, frame], [last, _]) = (anchors[start], anchors[end - 1]);
        let picture = reference.fingerprint(first as usize, None)?;
        let noise = distorted
            .fingerprint(frame as usize, None)?
            .distance(&picture)
            .plain_level;
        let mut is_still = true;
        for other in [(first + last) / 2, last] {
            is_still &= reference
                .fingerprint(other as usize, None)?
                .distance(&picture)
                .plain_level
                <= noise;
        }
        runs.push(Run {
            anchors: &anchors[start..end],
            is_still,
        });
        start = end;
    }

    let moving = Vec::from_iter((0..runs.len()).filter(|&position| !runs[position].is_still));
    let mut kept = Vec::new();
    for (position, run) in runs.iter().enumerate() {
        let later = moving.partition_point(|&other| other < position);
        let before = later
            .checked_sub(1)
            .and_then(|earlier| runs[moving[earlier]].anchors.last());
        let after = moving.get(later).map(|&other| runs[other].anchors[0]);
        let next_frame = runs
            .get(position + 1)
            .map_or(distorted.frames as u32, |next| next.anchors[0][1]);
        let is_dropped = match (before, after) {
            _ if !run.is_still => false,
            (Some(&before), Some(after)) if are_in_step(before, after)? => true,
            (None, None) => false,
            // Where frames are dropped at random, single anchors are all that there is.
            _ => next_frame > run.anchors[0][1] + 1,
        };
        kept.extend(run.anchors.iter().filter(|_| !is_dropped));
    }
    Ok(kept)
}
