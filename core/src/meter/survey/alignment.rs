//! Gives every frame its partner, or none. Frames that resemble no reference are damaged: they get the
//! references that belong at their place, so that the damage is scored.

use super::events::{self, Disruption};
use super::pace::{Pace, rate_ratio};
use super::track::Track;
use super::{overlay, runs, search};
use crate::warning::warning;
use crate::{Result, Warning};

/// Videos are unrelated if fewer than one in this many of their frames match, and fewer than this many
/// match beyond doubt.
const FEWEST_MATCHES: usize = 10;
const FEWEST_SAME: usize = 3;
/// A conversion of the frame rate may repeat a frame or two. A longer run is a stall.
const SHORTEST_STALL: usize = 3;

/// The reference frames that the distorted video lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Missing {
    pub at_start: usize,
    pub dropped: usize,
    pub at_end: usize,
    /// Those that a lower frame rate explains. They are in none of the others.
    pub by_rate: usize,
    /// The other way round: distorted frames that stall the video between two pairs.
    pub inserted: usize,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Alignment {
    /// The numbers of a reference and a distorted frame, in rising order.
    pub pairs: Vec<[u32; 2]>,
    pub missing: Missing,
    pub disruptions: Vec<Disruption>,
    pub(super) pace: Pace,
    /// The first few pairs that the pictures vouch for.
    pub(super) first_anchors: Vec<[u32; 2]>,
}

impl Alignment {
    /// `None` if the videos show different things. Each must have a frame.
    pub(crate) fn find(tracks: &mut [Track; 2]) -> Result<Option<Self>> {
        let detailed = tracks[0].detailed_frames.min(tracks[1].detailed_frames);
        let mut found = search::run(tracks)?;
        if 2 * found.close_frames < detailed
            && let Some(covered) = overlay::find(tracks)?
        {
            tracks
                .iter_mut()
                .for_each(|track| track.covered = Some(covered.clone()));
            let around = search::run(tracks)?;
            // Less of the picture vouches for these matches, so there must be more of them.
            match 3 * around.close_frames >= 2 * detailed {
                true => found = around,
                false => tracks.iter_mut().for_each(|track| track.covered = None),
            }
        }
        if found.close_frames * FEWEST_MATCHES < detailed && found.same_frames < FEWEST_SAME {
            return Ok(None);
        }
        let (tracks, pace) = (&*tracks, found.pace);
        let mut anchors = runs::without_still_ones(&found.anchors, tracks, pace)?;
        let mut filler = Filler {
            tracks,
            pace,
            pairs: Vec::new(),
        };
        let (mut before, mut disruptions) = (None, Vec::new());
        for after in anchors.iter().copied().map(Some).chain([None]) {
            let known = filler.pairs.len();
            filler.fill(before, after)?;
            disruptions.extend(events::in_stretch(tracks, &filler.pairs[known..])?);
            filler.pairs.extend(after);
            before = after;
        }
        let step = match pace {
            Pace::Steady(step) => step,
            Pace::Timed(_) => rate_ratio(tracks),
        };
        anchors.truncate(64);
        Ok(Some(Self {
            missing: Missing::of(&filler.pairs, tracks[0].frames, step),
            pairs: filler.pairs,
            disruptions,
            pace,
            first_anchors: anchors,
        }))
    }
}

struct Filler<'a> {
    tracks: &'a [Track; 2],
    pace: Pace,
    pairs: Vec<[u32; 2]>,
}

impl Filler<'_> {
    /// Pairs the frames between two anchors, or between one and an end of the videos.
    fn fill(&mut self, before: Option<[u32; 2]>, after: Option<[u32; 2]>) -> Result<()> {
        let [reference, distorted] = self.tracks;
        let between = |side: usize| {
            before.map_or(0, |anchor| anchor[side] as usize + 1)
                ..after.map_or(self.tracks[side].frames, |anchor| anchor[side] as usize)
        };
        let (references, frames) = (between(0), between(1));
        if references.is_empty() || frames.is_empty() {
            return Ok(());
        }
        // The reference that a frame has if it keeps the pace of an anchor.
        let following = |anchor: Option<[u32; 2]>, frame: usize| -> Result<Option<usize>> {
            let Some([own_reference, own_frame]) = anchor else {
                return Ok(None);
            };
            let passed = self.pace.position(distorted, frame)?
                - self.pace.position(distorted, own_frame as usize)?;
            let position = usize::try_from(i64::from(own_reference) + passed.round() as i64);
            Ok(position
                .ok()
                .filter(|position| references.contains(position)))
        };
        // Without any anchor, the videos start together.
        let before = before.or(after.is_none().then_some([0, 0]));

        // Where the two anchors disagree, the frames follow the first up to the point at which the second fits better.
        let (mut split, mut gain, mut best_gain) = (
            if before.is_some() {
                frames.end
            } else {
                frames.start
            },
            0.0,
            0.0,
        );
        for frame in frames
            .clone()
            .rev()
            .filter(|_| before.is_some() && after.is_some())
        {
            let choices = [following(before, frame)?, following(after, frame)?];
            if choices[0] == choices[1] {
                continue;
            }
            let picture = distorted.fingerprint(frame, None)?;
            let level = |choice: Option<usize>| -> Result<f32> {
                let distance = choice
                    .map(|choice| reference.fingerprint(choice, None))
                    .transpose()?
                    .map(|other| picture.distance(&other));
                Ok(distance
                    .filter(|distance| distance.resembles)
                    .map_or(f32::MAX, |distance| distance.level))
            };
            gain += (level(choices[0])? - level(choices[1])?).clamp(-1.0, 1.0);
            if gain > best_gain {
                (split, best_gain) = (frame, gain);
            }
        }
        let mut next_reference = references.start;
        for frame in frames {
            let partner = following(if frame < split { before } else { after }, frame)?;
            if let Some(partner) = partner.filter(|&partner| partner >= next_reference) {
                self.pairs.push([partner as u32, frame as u32]);
                next_reference = partner + 1;
            }
        }
        Ok(())
    }
}

impl Missing {
    /// `step` is how many reference frames there are for each distorted one, going by the rates.
    fn of(pairs: &[[u32; 2]], references: usize, step: f64) -> Self {
        let (Some(first), Some(last)) = (pairs.first(), pairs.last()) else {
            return Self {
                at_end: references,
                ..Self::default()
            };
        };
        // A lower rate explains this many in a row, but no more in all than its share.
        let in_a_row = (step - 0.01).ceil().max(1.0) as usize - 1;
        let mut share =
            (references as f64 * (1.0 - 1.0 / step)).max(0.0).ceil() as usize + in_a_row;
        let mut by_rate = 0;
        let mut unexplained = |count: usize| {
            let explained = count.min(in_a_row).min(share);
            (share, by_rate) = (share - explained, by_rate + explained);
            count - explained
        };
        let at_start = unexplained(first[0] as usize);
        let dropped = pairs
            .windows(2)
            .map(|two| unexplained((two[1][0] - two[0][0] - 1) as usize))
            .sum();
        let at_end = unexplained(references - 1 - last[0] as usize);
        let repeats = (1.0 / step - 0.01).ceil().max(1.0) as usize - 1;
        let surplus = pairs
            .windows(2)
            .map(|two| (two[1][1] - two[0][1] - 1) as usize);
        Self {
            inserted: surplus.filter(|&run| run >= repeats + SHORTEST_STALL).sum(),
            at_start,
            dropped,
            at_end,
            by_rate,
        }
    }

    /// `surplus` is the number of distorted frames that have no reference.
    pub fn warning(self, surplus: u64, title: &str) -> Option<Warning> {
        let counts = [
            (self.at_start, "at the start"),
            (self.dropped, "dropped on the way"),
            (self.at_end, "at the end"),
            (self.by_rate, "by its lower frame rate"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, place)| format!("{count} {place}"));
        let (all, places) = (
            self.lost() + self.by_rate,
            Vec::from_iter(counts).join(", "),
        );
        let lacks = (all > 0).then(|| format!("lacks {all} of the reference's frames ({places})"));
        let adds = (surplus > 0).then(|| format!("has {surplus} frames that the reference lacks"));
        let findings = Vec::from_iter(lacks.into_iter().chain(adds));
        (!findings.is_empty()).then(|| {
            warning!(
                UnmatchedFrames,
                "{title} {}; those frames are not scored",
                findings.join(", and ")
            )
        })
    }

    /// Those that a lower rate does not explain.
    pub fn lost(self) -> usize {
        self.at_start + self.dropped + self.at_end
    }
}
