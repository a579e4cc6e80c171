//! Notices a difference in colour range, whether or not the inputs state it.

use super::fingerprinter::Fingerprinter;
use crate::{Frame, Warning};

/// Less than this, as a mean squared difference, may be an encoder's doing.
const LEAST_DIFFERENCE: f32 = 9.0;
/// The change of range must leave no more than this share of the difference.
const MOST_LEFT: f32 = 0.25;

/// A warning if only one of the reference and the distorted video has full range. A tag is `None`
/// where an input states no range.
pub fn compare_ranges(is_tagged_full: [Option<bool>; 2], pair: [&Frame; 2]) -> Option<Warning> {
    Warning::of_range_tags(is_tagged_full).or_else(|| compare_levels(pair))
}

/// A warning if the luma of one of a pair is that of the other, stretched from limited to full
/// range. Frames on a device are not looked at.
fn compare_levels([reference, distorted]: [&Frame; 2]) -> Option<Warning> {
    let levels = |frame: &Frame| -> Option<Vec<f32>> {
        let (print, _) = frame
            .is_on_host()
            .then(|| Fingerprinter::default().print(frame))?
            .ok()?;
        Some(print.levels().collect())
    };
    let (reference, distorted) = (levels(reference)?, levels(distorted)?);
    let difference = |limited: &[f32], full: &[f32], change: fn(f32) -> f32| {
        let squares = limited
            .iter()
            .zip(full)
            .map(|(&a, b)| (change(a) - b).powi(2));
        squares.sum::<f32>() / full.len() as f32
    };
    let stretch = |level: f32| ((level - 16.0) * 255.0 / 219.0).clamp(0.0, 255.0);
    let plain = difference(&reference, &distorted, |level| level);
    let sides = [
        ("distorted video", &reference, &distorted),
        ("reference", &distorted, &reference),
    ];
    let (name, ..) = sides.into_iter().find(|(_, limited, full)| {
        plain > LEAST_DIFFERENCE && difference(limited, full, stretch) < MOST_LEFT * plain
    })?;
    Some(Warning::of_levels(name))
}
