//! Looks at two videos that can be read more than once, to learn how to crop and pair them.
//!
//! Decoding is the slow part, so most videos are decoded only once: a look at their openings gives a
//! guess, and the meter checks that guess against every frame while it scores.

mod alignment;
mod events;
mod overlay;
mod pace;
mod parts;
mod path;
mod range;
mod recorder;
mod runs;
mod search;
mod track;

use std::ops::Range;

pub(super) use alignment::{Alignment, Missing};
use pace::Pace;
pub use parts::Fingerprints;
pub(super) use recorder::{Recorder, Recorders};
pub(super) use track::Track;

use super::pairing::View;
use super::prepare::{Bars, Conversion, Cut, Plane, conversions, crop};
use super::{Crop, Preparation, Side, Timing};
use crate::error::error;
use crate::warning::warning;
use crate::{ColorRange, Error, Frame, Result, Warning};

/// How many pairs a crop is chosen from.
const CROP_SAMPLES: usize = 4;

/// How to crop and pair a reference and one distorted video, for [`Settings::surveys`](super::Settings::surveys).
///
/// It finds bars that only one has, an offset of any length, dropped and repeated frames, and another
/// frame rate, all from the pictures. A black, frozen or ruined stretch is paired with the references
/// that belong at its place. Where the pictures cannot tell, as in a still, it goes by order.
///
/// It can be serialised, to hand it to a process that has the same version of this crate.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Survey {
    pub(super) cuts: [Option<Cut>; 2],
    conversions: [Option<Conversion>; 2],
    /// Whether a video that states no range has full range, as the other states.
    has_lost_range_tag: bool,
    pub(super) plan: Plan,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) enum Plan {
    Known(Alignment),
    /// From the openings.
    Guessed(Guess),
}

/// That the videos keep one pace from start to end.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Guess {
    pace: Pace,
    /// The position in the reference of the first distorted frame.
    start: f64,
    /// From one distorted frame to the next, in nanoseconds.
    frame_length: f64,
}

impl Guess {
    /// `time` is in nanoseconds since the first distorted frame.
    pub fn partner(self, frame: usize, time: i64) -> Option<u64> {
        u64::try_from((self.start + self.pace.position_at(frame, time)).round() as i64).ok()
    }
}

/// What one reading of both videos has shown.
struct Look {
    tracks: [Track; 2],
    contents: [Option<Cut>; 2],
    has_seen_all: bool,
}

impl Survey {
    /// The opening of a video ends after this many frames that are not flat.
    pub const OPENING: usize = 24;

    /// Looks at the start of both videos, or at all of them if their starts do not match.
    /// `open` gives a video's frames from its first on, and is called several times for each.
    ///
    /// The pairing may be only a guess. The meter checks it: see [`Meter::confirm`](super::Meter::confirm).
    pub fn of_openings<I>(preparation: &Preparation, open: impl FnMut(Side) -> I) -> Result<Self>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        Self::run(preparation, open, false)
    }

    /// As [`Self::of_openings`], but reads both videos to their ends, so that the pairing is certain.
    pub fn of_whole_videos<I>(
        preparation: &Preparation,
        open: impl FnMut(Side) -> I,
    ) -> Result<Self>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        Self::run(preparation, open, true)
    }

    /// The pairs whose references have these numbers, for [`Settings::range`](super::Settings::range).
    /// `None` if the pairing is only a guess.
    pub fn pairs_within(&self, references: Range<u64>) -> Option<Range<u64>> {
        let Plan::Known(Alignment { pairs, .. }) = &self.plan else {
            return None;
        };
        let before = |number| pairs.partition_point(|pair| u64::from(pair[0]) < number) as u64;
        Some(
            before(references.start)..if references.end == u64::MAX {
                u64::MAX
            } else {
                before(references.end)
            },
        )
    }

    fn run<I>(
        preparation: &Preparation,
        mut open: impl FnMut(Side) -> I,
        must_be_certain: bool,
    ) -> Result<Self>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        let mut first = |side| {
            open(side)
                .next()
                .map(|(frame, _)| frame)
                .ok_or_else(|| no_frames(side))
        };
        let firsts = [first(Side::Reference)?, first(Side::Distorted)?];
        let mut survey = Self {
            cuts: [preparation.given_cut(&firsts[0])?, None],
            conversions: conversions(preparation, firsts.each_ref())?,
            has_lost_range_tag: false,
            plan: Plan::Guessed(Guess {
                pace: Pace::Steady(1.0),
                start: 0.0,
                frame_length: 0.0,
            }),
        };
        for limit in [Self::OPENING, usize::MAX] {
            let (mut look, mut alignment) = match preparation.crop {
                Crop::Auto => survey.crop_and_align(&mut open, limit, &firsts)?,
                _ => survey.align(&mut open, limit)?,
            };
            if let Some(found) = &alignment
                && range::is_tag_lost(
                    &firsts,
                    &survey.conversions,
                    &look.tracks,
                    &found.first_anchors,
                )?
            {
                survey.has_lost_range_tag = true;
                survey.conversions = conversions(
                    preparation,
                    firsts.clone().map(|frame| survey.tagged(frame)).each_ref(),
                )?;
                (look, alignment) = survey.align(&mut open, limit)?;
            }
            match alignment {
                Some(alignment) if look.has_seen_all => return Ok(survey.with(alignment)),
                Some(_) if must_be_certain => {
                    return Ok(survey.with(
                        survey
                            .align(&mut open, usize::MAX)?
                            .1
                            .ok_or_else(unrelated)?,
                    ));
                }
                Some(alignment) => {
                    let [reference, distorted] =
                        alignment.first_anchors.last().copied().unwrap_or_default();
                    let start = f64::from(reference)
                        - alignment
                            .pace
                            .position(&look.tracks[1], distorted as usize)?;
                    survey.plan = Plan::Guessed(Guess {
                        pace: alignment.pace,
                        start,
                        frame_length: look.tracks[1].frame_length(),
                    });
                    return Ok(survey);
                }
                None if look.has_seen_all => break,
                None => {}
            }
        }
        Err(unrelated())
    }

    /// Pairs the videos up to this many frames that are not flat.
    fn align<I>(
        &self,
        open: &mut impl FnMut(Side) -> I,
        limit: usize,
    ) -> Result<(Look, Option<Alignment>)>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        let mut look = self.look(open, self.cuts, limit, false)?;
        let alignment = Alignment::find(&mut look.tracks)?;
        Ok((look, alignment))
    }

    /// As [`Self::align`], but first finds the crop.
    fn crop_and_align<I>(
        &mut self,
        open: &mut impl FnMut(Side) -> I,
        limit: usize,
        firsts: &[Frame; 2],
    ) -> Result<(Look, Option<Alignment>)>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        let mut look = self.look(open, [None; 2], limit, true)?;
        let alignment = Alignment::find(&mut look.tracks)?;
        let [Some(reference), Some(distorted)] = look.contents else {
            return Ok((look, alignment));
        };
        let rough = match crop::are_alike([reference, distorted]) {
            // One early pair is enough to see whether the edges were cut off, and it is quick to reach.
            true => alignment
                .as_ref()
                .map(|found| Vec::from_iter(found.first_anchors.first().copied())),
            // Within their bars the pictures are alike enough to be paired, and pairs show the exact crop.
            false => Alignment::find(&mut self.look(open, look.contents, limit, false)?.tracks)?
                .map(|found| found.first_anchors),
        };
        // A crop that is not of bars may leave nothing to pair by, so the first frames are tried.
        self.cuts = find_cuts(
            open,
            &rough.unwrap_or(vec![[0, 0]]),
            [reference, distorted],
            firsts,
        )?;
        if self.cuts == [None; 2] {
            Ok((look, alignment))
        } else {
            self.align(open, limit)
        }
    }

    /// The frame with the range that it really has.
    pub(super) fn tagged(&self, frame: Frame) -> Frame {
        let mut description = frame.description();
        description.color.range = description
            .color
            .range
            .or(self.has_lost_range_tag.then_some(ColorRange::Full));
        frame.with_description(description)
    }

    /// What the user should know of its findings, apart from the missing frames.
    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> {
        let disruptions = match &self.plan {
            Plan::Known(alignment) => &alignment.disruptions[..],
            Plan::Guessed(_) => &[],
        };
        let damage = disruptions.first().map(|first| {
            let frames: u32 = disruptions.iter().map(|disruption| disruption.frames.end - disruption.frames.start).sum();
            warning!(
                Damage,
                "{frames} distorted frames, from frame {} on, are black, frozen or unlike their references; they are scored",
                first.frames.start
            )
        });
        let range = self.has_lost_range_tag.then(|| {
            warning!(ColorRange, "one video states full range, and the other states none. By its pictures it has full range too, so neither is converted")
        });
        damage.into_iter().chain(range)
    }

    /// The numbers of the frames from which to read for this pair and those after it.
    pub(super) fn frames_from(&self, pair: u64) -> [u64; 2] {
        match &self.plan {
            Plan::Known(Alignment { pairs, .. }) if pair > 0 => pairs
                .get(pair as usize)
                .map_or([u32::MAX; 2], |frames| *frames)
                .map(u64::from),
            _ => [0; 2],
        }
    }

    pub(super) fn missing(&self) -> Option<Missing> {
        match &self.plan {
            Plan::Known(alignment) => Some(alignment.missing),
            Plan::Guessed(_) => None,
        }
    }

    fn with(&self, alignment: Alignment) -> Self {
        Self {
            cuts: self.cuts,
            conversions: self.conversions.clone(),
            has_lost_range_tag: self.has_lost_range_tag,
            plan: Plan::Known(alignment),
        }
    }

    /// This survey, with the pairing of these whole videos.
    pub(super) fn aligned(&self, tracks: &mut [Track; 2]) -> Result<Self> {
        if let Some(side) = Side::BOTH
            .into_iter()
            .find(|&side| tracks[side as usize].frames == 0)
        {
            return Err(no_frames(side));
        }
        Ok(self.with(Alignment::find(tracks)?.ok_or_else(unrelated)?))
    }

    pub(super) fn view(&self, side: Side, cuts: [Option<Cut>; 2]) -> View {
        View {
            is_upright: true,
            cut: cuts[side as usize],
            conversion: self.conversions[side as usize].clone(),
        }
    }

    /// Reads each video up to this many frames that are not flat.
    fn look<I>(
        &self,
        open: &mut impl FnMut(Side) -> I,
        cuts: [Option<Cut>; 2],
        limit: usize,
        finds_bars: bool,
    ) -> Result<Look>
    where
        I: Iterator<Item = (Frame, Timing)>,
    {
        let (mut contents, mut has_seen_all) = ([None; 2], true);
        let mut read = |side| {
            let (recorder, mut bars) = (Recorder::new(self.view(side, cuts)), Bars::default());
            for (number, (frame, timing)) in open(side).enumerate() {
                let frame = self.tagged(frame);
                if number >= limit && recorder.detailed_frames()? == limit {
                    has_seen_all = false;
                    break;
                }
                // Bars need no more than a few of the frames, and this saves time.
                if finds_bars && number % 4 == 0 {
                    bars.add(&frame)?;
                }
                recorder.add(number, &frame, timing)?;
            }
            contents[side as usize] = bars.content();
            Some(recorder.track()?)
                .filter(|track| track.frames > 0)
                .ok_or_else(|| no_frames(side))
        };
        Ok(Look {
            tracks: [read(Side::Reference)?, read(Side::Distorted)?],
            contents,
            has_seen_all,
        })
    }
}

fn no_frames(side: Side) -> Error {
    error!(Picture, "the {side} video has no frames")
}

fn unrelated() -> Error {
    error!(
        Picture,
        "the two videos show different things: hardly a frame of one resembles any frame of the other. \
         If one is a part of the other's picture, name that part with --crop. \
         To score them as they are, use --pairing order"
    )
}

fn find_cuts<I>(
    open: &mut impl FnMut(Side) -> I,
    anchors: &[[u32; 2]],
    contents: [Cut; 2],
    firsts: &[Frame; 2],
) -> Result<[Option<Cut>; 2]>
where
    I: Iterator<Item = (Frame, Timing)>,
{
    let anchors = anchors
        .iter()
        .step_by(anchors.len().div_ceil(CROP_SAMPLES).max(1));
    let mut pictures = |side: Side| -> Result<Vec<Plane>> {
        let wanted = Vec::from_iter(anchors.clone().map(|anchor| anchor[side as usize] as usize));
        let frames = open(side)
            .enumerate()
            .filter(|(number, _)| wanted.contains(number));
        frames
            .take(wanted.len())
            .map(|(_, (frame, _))| Plane::luma(&frame))
            .collect()
    };
    let pairs = pictures(Side::Reference)?
        .into_iter()
        .zip(pictures(Side::Distorted)?);
    let samples = pairs.map(|(reference, distorted)| [reference, distorted]);
    let samples = Vec::from_iter(
        samples.filter(|pair| (0..2).all(|side| pair[side].size() == contents[side].of)),
    );
    Ok(crop::find(&samples, contents, firsts.each_ref()))
}
