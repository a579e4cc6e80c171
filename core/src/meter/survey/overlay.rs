//! Finds a logo, a caption or a blacked-out part: cells in which the videos differ in every frame.

use super::track::Track;
use crate::Result;

/// How many distorted frames are looked at, and how many references each is compared with at most.
const PROBES: usize = 12;
const MOST_REFERENCES: usize = 2000;
/// A cell whose mean differs by more, on the scale of 8 bits, shows something else.
const MOST_NOISE: f32 = 10.0;
/// With more of the picture hidden, the rest would prove too little.
const LARGEST_SHARE: f32 = 0.6;

/// Whether each cell is covered. `None` if none is, or too many are.
pub(super) fn find([reference, distorted]: &[Track; 2]) -> Result<Option<Vec<bool>>> {
    let (mut counts, mut probes) = (Vec::new(), 0);
    for frame in (0..distorted.frames).step_by(distorted.frames.div_ceil(PROBES)) {
        let picture = distorted.fingerprint(frame, None)?;
        if picture.is_flat() {
            continue;
        }
        let (mut least, mut differences) = (f32::INFINITY, Vec::new());
        for candidate in
            (frame.saturating_sub(MOST_REFERENCES / 2)..reference.frames).take(MOST_REFERENCES)
        {
            let other = reference.fingerprint(candidate, None)?;
            let own = Vec::from_iter(
                picture
                    .levels()
                    .zip(other.levels())
                    .map(|(ours, theirs)| (ours - theirs).abs()),
            );
            // The cap keeps the covered cells from deciding which reference is nearest.
            let sum = own
                .iter()
                .map(|difference| difference.min(MOST_NOISE))
                .sum();
            if sum < least {
                (least, differences) = (sum, own);
            }
        }
        counts.resize(counts.len().max(differences.len()), 0);
        counts
            .iter_mut()
            .zip(differences)
            .for_each(|(count, difference)| *count += usize::from(difference > MOST_NOISE));
        probes += 1;
    }
    // A cell may agree by chance now and then.
    let covered = Vec::from_iter(counts.iter().map(|&count| 3 * count >= 2 * probes));
    let share =
        covered.iter().filter(|&&is_covered| is_covered).count() as f32 / covered.len() as f32;
    Ok((probes >= PROBES / 3 && share > 0.0 && share <= LARGEST_SHARE).then_some(covered))
}
