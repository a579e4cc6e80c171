//! At which 10-bit levels a viewer can see a step of each size.

use super::options::{CAMBI_EOTF, EOTF, MAX_LOG_CONTRAST, TVI_THRESHOLD, VIS_LUM_THRESHOLD};
use super::params::MAX_STEPS;
use crate::Transfer;
use crate::extractor::Options;
use crate::extractor::light::Encoding;

const BLACK: u16 = 64;
const WHITE: u16 = 940;
const PEAK: u16 = 1023;

/// The response to steps of 1, 2, 3 and more levels.
const WEIGHTS: [u16; MAX_STEPS] = [
    1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9,
];

/// A size of step, and the levels from which it is visible.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Step {
    pub weight: u16,
    pub darkest: u16,
    pub brightest: u16,
}

/// The steps that count as banding, from one level up.
pub(super) fn steps(options: &Options) -> Vec<Step> {
    let is_pq = is_pq(options);
    let curve = if is_pq { pq } else { bt1886 };
    let luminance = |level: u16| curve(f64::from(level - BLACK) / f64::from(WHITE - BLACK));
    let floor = options.number(&VIS_LUM_THRESHOLD);
    let first_lit = match (BLACK..=WHITE).find(|&level| luminance(level) >= floor) {
        Some(BLACK) => 0,
        Some(level) => level,
        None => 2 * PEAK,
    };
    let (count, threshold) = (
        1 << options.number(&MAX_LOG_CONTRAST) as u32,
        options.number(&TVI_THRESHOLD),
    );
    let step = |(size, weight): (u16, u16)| {
        let is_hidden = |&level: &u16| {
            luminance(level + size) - luminance(level) <= threshold * luminance(level)
        };
        Step {
            weight,
            // libvmaf tests the floor on levels that it has raised by the largest step.
            darkest: (first_lit + 1).saturating_sub(count + size),
            brightest: match (BLACK..=WHITE - size).find(is_hidden) {
                Some(BLACK) => 0,
                Some(level) => level - 1,
                None => PEAK,
            },
        }
    };
    (1..=count).zip(WEIGHTS).map(step).collect()
}

/// ITU-R BT.1886, on a display from 0.01 to 300 cd/m2.
fn bt1886(signal: f64) -> f64 {
    const GAMMA: f64 = 2.4;
    let [black, white] = [0.01, 300.0].map(|luminance: f64| luminance.powf(1.0 / GAMMA));
    (white - black).powf(GAMMA) * (signal + black / (white - black)).powf(GAMMA)
}

/// SMPTE ST 2084.
fn pq(signal: f64) -> f64 {
    let root = signal.powf(32.0 / 2523.0);
    let ratio = (root - 107.0 / 128.0).max(0.0) / (2413.0 / 128.0 - 2392.0 / 128.0 * root);
    10000.0 * ratio.powf(16384.0 / 2610.0)
}

pub(super) fn is_pq(options: &Options) -> bool {
    let (stream, curves) = (options.stream(), [CAMBI_EOTF, EOTF]);
    let follows_tags = stream.adapts && !curves.iter().any(|curve| options.is_given(curve));
    curves.iter().any(|curve| options.word(curve) == "pq")
        || (follows_tags && Encoding::of(options, 1).transfer == Some(Transfer::Pq))
}
