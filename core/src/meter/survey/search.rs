//! Finds the pairs that the pictures vouch for, anywhere in two whole videos.

use std::collections::BTreeMap;
use std::ops::Range;

use super::pace::Pace;
use super::path::{Fit, Path};
use super::track::Track;
use crate::Result;
use crate::backend::cpu::Cpu;
use crate::meter::pairing::{Distance, Fingerprint, NOISE_JUMP};

/// A reference that is no further than this beyond the nearest fits as well. In slow motion an encoder
/// lags, and its frame can be a little nearer to the reference before its own.
const MARGIN: f32 = 0.6;
/// The most that one frame can cost, so that no single one decides anything.
const MOST_COST: f32 = 2.0;
/// Within the margin, this share of the distance still decides between ways that are otherwise equal.
const TIE_BREAK: f64 = 1e-5;
/// How far to each side a near search looks, and how many of a search's results are tried.
const NEAR: usize = 64;
const RESULTS: usize = 6;
/// Each distorted frame pays for this many comparisons in searches of the whole reference. That keeps
/// the time in proportion to the length, even for videos that never match.
const COMPARISONS_FOR_A_FRAME: usize = 48;
/// In frames of the reference.
const WORTH_EVERY_CORE: usize = 1000;
/// A pace must be better than the first by this much to be taken.
const HANDICAP: f64 = 1.0;

pub(super) struct Found {
    pub pace: Pace,
    /// The numbers of a reference and a distorted frame, in rising order.
    pub anchors: Vec<[u32; 2]>,
    /// How many distorted frames are close to some reference.
    pub close_frames: usize,
    /// How many of those are so close that it cannot be chance.
    pub same_frames: usize,
}

struct Search<'a> {
    reference: &'a Track,
    /// The references that the latest frames were compared with.
    recent: BTreeMap<usize, Fingerprint>,
    /// The level of recent frames' distances from their partners.
    noise: Option<f32>,
    credit: usize,
    cpu: Cpu,
}

pub(super) fn run(tracks: &[Track; 2]) -> Result<Found> {
    let [reference, distorted] = tracks;
    let mut paths = Vec::from_iter(Pace::candidates(tracks).into_iter().map(Path::new));
    let mut search = Search {
        reference,
        recent: BTreeMap::new(),
        noise: None,
        credit: usize::MAX,
        cpu: Cpu::new(usize::from(reference.frames < WORTH_EVERY_CORE), 0)?,
    };
    let (mut previous, mut close_frames, mut same_frames) = (None, 0, 0);
    for frame in 0..distorted.frames {
        let picture = distorted.fingerprint(frame, previous.as_ref())?;
        let time = distorted.time(frame)?;
        let steps = Vec::from_iter(
            paths
                .iter()
                .map(|path| path.near_steps(frame, time, reference.frames)),
        );
        let mut distances = BTreeMap::new();
        search.measure(
            &picture,
            steps.iter().flatten().map(|step| step.reference),
            &mut distances,
        )?;
        let leader = paths
            .iter()
            .min_by(|a, b| a.cost().total_cmp(&b.cost()))
            .and_then(Path::best);
        let found = search.look_further(
            &picture,
            &distances,
            leader.map_or(0, |step| step.reference),
        )?;
        search.measure(&picture, found.iter().copied(), &mut distances)?;

        let nearest = nearest(&distances).filter(|nearest| nearest.resembles && !picture.is_flat());
        if let Some(nearest) = nearest {
            same_frames += usize::from(picture.is_the_same(nearest));
            close_frames += usize::from(picture.is_close(nearest));
            search.noise = Some(search.noise.map_or(nearest.plain_level, |noise| {
                0.9 * noise + 0.1 * nearest.plain_level
            }));
        }
        for (path, mut steps) in paths.iter_mut().zip(steps) {
            steps.extend(found.iter().map(|&reference| path.jump_to(reference)));
            path.advance(frame, time, steps, |reference| {
                fit(distances[&reference], nearest, &picture)
            });
        }
        search
            .recent
            .retain(|reference, _| distances.contains_key(reference));
        previous = Some(picture);
    }
    let cost = |(rank, path): &(usize, Path)| path.cost() + if *rank == 0 { 0.0 } else { HANDICAP };
    let best = paths
        .into_iter()
        .enumerate()
        .min_by(|a, b| cost(a).total_cmp(&cost(b)));
    let best = best.map_or(Path::new(Pace::Steady(1.0)), |(_, path)| path);
    Ok(Found {
        pace: best.pace,
        anchors: best.into_anchors(),
        close_frames,
        same_frames,
    })
}

fn nearest(distances: &BTreeMap<usize, Distance>) -> Option<Distance> {
    distances
        .values()
        .copied()
        .min_by(|a, b| a.level.total_cmp(&b.level))
}

/// A frame that is flat, or like no reference, fits every one: it is damaged, and says nothing.
fn fit(own: Distance, nearest: Option<Distance>, picture: &Fingerprint) -> Fit {
    let excess = nearest.map(|nearest| own.level - nearest.level);
    Fit {
        cost: excess.map_or(0.0, |excess| {
            f64::from((excess - MARGIN).clamp(0.0, MOST_COST)) + TIE_BREAK * f64::from(excess)
        }),
        evidence: excess
            .filter(|&excess| excess <= MARGIN && own.resembles)
            .map(|_| own.level),
        change: picture.step,
    }
}

impl Search<'_> {
    fn measure(
        &mut self,
        picture: &Fingerprint,
        references: impl Iterator<Item = usize>,
        distances: &mut BTreeMap<usize, Distance>,
    ) -> Result<()> {
        for reference in references {
            if !self.recent.contains_key(&reference) {
                self.recent
                    .insert(reference, self.reference.fingerprint(reference, None)?);
            }
            distances
                .entry(reference)
                .or_insert_with(|| picture.distance(&self.recent[&reference]));
        }
        Ok(())
    }

    /// References further away that may be this frame's partner, if there is reason and time to look.
    fn look_further(
        &mut self,
        picture: &Fingerprint,
        distances: &BTreeMap<usize, Distance>,
        around: usize,
    ) -> Result<Vec<usize>> {
        let all = self.reference.frames;
        let most_credit = 4 * all + 20_000;
        self.credit = self
            .credit
            .saturating_add(COMPARISONS_FOR_A_FRAME)
            .min(most_credit);
        let fits = nearest(distances)
            .zip(self.noise)
            .is_some_and(|(nearest, noise)| {
                nearest.resembles && nearest.plain_level <= noise + NOISE_JUMP
            });
        // Unused credit goes to a search too, in case the way has settled on pictures that are only similar.
        if picture.is_flat() || (fits && self.credit < most_credit) {
            return Ok(Vec::new());
        }
        if self.credit < all {
            return self.nearest_in(
                picture,
                around.saturating_sub(NEAR)..all.min(around + NEAR),
                around,
            );
        }
        self.credit -= all;
        self.nearest_in(picture, 0..all, around)
    }

    fn nearest_in(
        &self,
        picture: &Fingerprint,
        references: Range<usize>,
        around: usize,
    ) -> Result<Vec<usize>> {
        let mut best: Vec<(f32, usize)> = Vec::new();
        for (reference, distance) in references
            .clone()
            .zip(self.reference.distances(picture, references, &self.cpu)?)
        {
            if distance.resembles
                && best
                    .get(RESULTS - 1)
                    .is_none_or(|worst| distance.level <= worst.0)
            {
                best.push((distance.level, reference));
                // Of equal pictures, as in a slide, the next ones in the video are the likeliest.
                best.sort_by(|a, b| {
                    a.0.total_cmp(&b.0)
                        .then(a.1.wrapping_sub(around).cmp(&b.1.wrapping_sub(around)))
                });
                best.truncate(RESULTS);
            }
        }
        Ok(best.into_iter().map(|(_, reference)| reference).collect())
    }
}
