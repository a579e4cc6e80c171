//! Lets ranges be scored under a guessed pairing, so that no one has to read the whole videos first.
//!
//! Each range takes the fingerprints of the frames that it reads. Together they check the guess.

use std::fs::File;
use std::io::{BufWriter, Write};

use bytemuck::{Pod, Zeroable};

use super::recorder::Extent;
use super::track::{Record, failure};
use super::{Alignment, Missing, Plan, Recorder, Survey, Track};
use crate::error::bail;
use crate::meter::{Side, Timing};
use crate::{Frame, Ratio, Result};

/// Stands for a time that is not stated.
const UNKNOWN: i64 = i64::MIN;

/// What a survey needs to know of the frames that one range has read of one video.
pub struct Fingerprints {
    survey: Survey,
    recorder: Recorder,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    number: u64,
    start: i64,
    duration: i64,
    rate: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry(Place, Record);

impl Fingerprints {
    /// For one of the videos of this survey.
    pub fn new(survey: &Survey, side: Side) -> Self {
        Self {
            recorder: Recorder::new(survey.view(side, survey.cuts)),
            survey: survey.clone(),
            places: Vec::new(),
        }
    }

    /// Takes the next frame, whose timing must have its number.
    pub fn add(&mut self, frame: &Frame, timing: Timing) -> Result<()> {
        let Some(number) = timing.number else {
            bail!(Request, "a fingerprint needs its frame's number");
        };
        let tagged = self.survey.tagged(frame.clone());
        self.recorder.add(self.places.len(), &tagged, timing)?;
        let rate = frame.description().rate;
        self.places.push(Place {
            number,
            start: timing.start.unwrap_or(UNKNOWN),
            duration: timing.duration.unwrap_or(UNKNOWN),
            rate: rate.map_or((0, 0), Ratio::parts).into(),
        });
        Ok(())
    }

    /// About 2 KB for each frame, for [`Survey::checked`] of the same version of this crate.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (track, mut bytes) = (self.recorder.track()?, Vec::new());
        for (frame, &place) in self.places.iter().enumerate() {
            bytes.extend(bytemuck::bytes_of(&Entry(place, track.record(frame)?)));
        }
        Ok(bytes)
    }
}

impl Survey {
    /// Takes a guess for certain, for at most this many distorted frames, so that ranges can use it.
    /// Their scores stand only if [`Self::checked`] agrees. A certain survey stays as it is.
    pub fn assumed(&self, frames: u32) -> Self {
        let Plan::Guessed(guess) = self.plan else {
            return self.clone();
        };
        let mut pairs: Vec<[u32; 2]> = Vec::new();
        for frame in 0..frames {
            let time = f64::from(frame) * guess.frame_length;
            let partner = guess.partner(frame as usize, time as i64);
            let partner = partner.and_then(|partner| u32::try_from(partner).ok());
            let is_free = |partner: &u32| pairs.last().is_none_or(|last| last[0] < *partner);
            pairs.extend(partner.filter(is_free).map(|partner| [partner, frame]));
        }
        self.with(Alignment {
            pairs,
            missing: Missing::default(),
            disruptions: Vec::new(),
            pace: guess.pace,
            first_anchors: Vec::new(),
        })
    }

    /// The certain survey, and whether this one had the same pairs. For the reference and for the distorted
    /// video, it takes the bytes of each range's [`Fingerprints`], in the order of the ranges.
    pub fn checked<I>(&self, [reference, distorted]: [I; 2]) -> Result<(Self, bool)>
    where
        I: IntoIterator<Item: AsRef<[u8]>>,
    {
        let mut tracks = [join(reference)?, join(distorted)?];
        let certain = self.aligned(&mut tracks)?;
        let exists =
            |pair: &&[u32; 2]| (0..2).all(|side| (pair[side] as usize) < tracks[side].frames);
        let was_right = match (&self.plan, &certain.plan) {
            (Plan::Known(assumed), Plan::Known(found)) => {
                assumed.pairs.iter().take_while(exists).eq(&found.pairs)
            }
            _ => false,
        };
        Ok((certain, was_right))
    }
}

fn join(ranges: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Track> {
    let mut file = BufWriter::new(tempfile::tempfile().map_err(failure)?);
    let mut extent = Extent::default();
    for range in ranges {
        for bytes in range.as_ref().chunks_exact(size_of::<Entry>()) {
            let Entry(place, mut record) = bytemuck::pod_read_unaligned(bytes);
            // Ranges overlap by the frames that motion needs.
            if place.number < extent.frames as u64 {
                continue;
            }
            if place.number > extent.frames as u64 {
                bail!(Request, "no range has read frame {}", extent.frames);
            }
            let known = |time| (time != UNKNOWN).then_some(time);
            extent
                .clock
                .advance(Timing::new(known(place.start), known(place.duration)));
            record.time = extent.clock.now;
            extent.frames += 1;
            extent.detailed_frames += usize::from(!record.fingerprint(None).is_flat());
            extent.rate = Ratio::new(place.rate[0], place.rate[1]);
            file.write_all(bytemuck::bytes_of(&record))
                .map_err(failure)?;
        }
    }
    let file: File = file.into_inner().map_err(|cause| failure(cause.into()))?;
    Ok(Track::new(file, extent))
}
