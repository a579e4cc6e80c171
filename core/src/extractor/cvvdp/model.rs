//! The filters and tables for one size of picture, display and frame rate. All back ends use these.

use std::array::from_fn;
use std::f64::consts::{LOG2_10, TAU};

use super::calibration::{Calibration, KNOTS, Parameters};
use super::params::{PYRAMID_TAPS, RADIUS};

/// In cycles a degree: the pyramid ends with the first band at or below this.
const LOWEST_BAND: f64 = 0.2;
const BASEBAND_FREQUENCY: f64 = 0.1;
/// Where the second band peaks, as a share of the highest frequency. Each later one is an octave lower.
const SECOND_BAND: f64 = 0.3228;
/// The frequency in Hz at which the transient channel peaks.
const TRANSIENT_PEAK: f64 = 5.0;
/// These make suprathreshold contrasts of the channels look equal.
const CHANNEL_GAINS: [f64; 4] = [1.0, 1.45, 1.0, 1.0];

pub struct Model {
    /// Each channel's weight for the current frame, and then for each earlier one.
    pub taps: Vec<[f32; 4]>,
    /// From the finest band to the baseband.
    pub levels: Vec<Level>,
    /// The factor and the term that take the binary logarithm of a luminance to its place in a table.
    pub knot_scale: [f32; 2],
    pub difference_exponent: f32,
    pub mask_exponents: [f32; 4],
    /// By masking channel, then by masked channel.
    pub mask_weights: [f32; 16],
    pub max_difference: f32,
}

pub struct Level {
    pub width: usize,
    pub height: usize,
    /// The binary logarithm of each channel's sensitivity, with all of the band's gains.
    pub sensitivity: [[f32; KNOTS]; 4],
    /// The masks' blur from its centre outwards, with their gain.
    pub blur: [f32; RADIUS as usize + 1],
    /// Each channel's weight in pooling.
    pub weights: [f32; 4],
    /// The gain that makes the band's contrast comparable with the others'.
    pub gain: f32,
}

/// How many earlier frames the temporal filters read: a quarter of a second, in an even number.
pub fn history(rate: f64) -> usize {
    2 * ((rate / 8.0).ceil() as usize).max(1)
}

impl Model {
    pub fn new(
        calibration: &Calibration,
        size: (usize, usize),
        pixels_per_degree: f64,
        rate: f64,
    ) -> Self {
        let parameters = &calibration.parameters;
        let frequency = |band: usize| match band {
            0 => pixels_per_degree / 2.0,
            _ => pixels_per_degree * SECOND_BAND / f64::from(1 << band),
        };
        let most = size.0.min(size.1).ilog2() as usize - 1;
        let lowest = (0..most).find(|&band| frequency(band) <= LOWEST_BAND);
        let bands = lowest.map_or(most, |band| band + 1);
        let level = |index| {
            Level::new(
                calibration,
                size,
                index,
                (index < bands).then(|| frequency(index)),
            )
        };
        let luminances = calibration.sensitivity.luminances.map(f64::log2);
        let knots_in_octave = (KNOTS - 1) as f64 / (luminances[KNOTS - 1] - luminances[0]);
        Self {
            taps: temporal_filters(parameters, rate),
            levels: (0..=bands).map(level).collect(),
            knot_scale: [knots_in_octave, -luminances[0] * knots_in_octave].map(|x| x as f32),
            difference_exponent: parameters.mask_p,
            mask_exponents: parameters.mask_q,
            mask_weights: parameters.xcm_weights.map(|x| f64::from(x).exp2() as f32),
            max_difference: 10f64.powf(parameters.d_max.into()) as f32,
        }
    }

    pub fn history(&self) -> usize {
        self.taps.len() - 1
    }

    /// The levels other than the baseband.
    pub fn bands(&self) -> usize {
        self.levels.len() - 1
    }
}

impl Level {
    /// The baseband has no `frequency` of its own.
    fn new(
        calibration: &Calibration,
        size: (usize, usize),
        index: usize,
        frequency: Option<f64>,
    ) -> Self {
        let parameters = &calibration.parameters;
        let (width, height) = (size.0.div_ceil(1 << index), size.1.div_ceil(1 << index));
        let gain = if index > 0 && frequency.is_some() {
            2.0
        } else {
            1.0
        };
        let sensitivity = |channel: usize| {
            let gain = frequency.map_or(1.0, |_| gain * CHANNEL_GAINS[channel]);
            let added = parameters.sensitivity_correction / 20.0 + gain.log10();
            let table = calibration
                .sensitivity
                .at(channel, frequency.unwrap_or(BASEBAND_FREQUENCY));
            table.map(|logarithm| ((logarithm + added) * LOG2_10) as f32)
        };
        let is_blurred = width.min(height) > RADIUS as usize;
        let bell = |offset: i32| match is_blurred {
            true => (-0.5 * (f64::from(offset) / parameters.pu_dilate).powi(2)).exp(),
            false => f64::from(offset == 0),
        };
        // The blur is applied twice, so each pass has the root of the gain.
        let scale = 10f64.powf(parameters.mask_c / 2.0) / (-RADIUS..=RADIUS).map(bell).sum::<f64>();
        let weights = [
            1.0,
            parameters.ch_chrom_w,
            parameters.ch_chrom_w,
            parameters.ch_trans_w,
        ];
        let band_weights = frequency.map_or(parameters.baseband_weight, |_| [1.0; 4]);
        Self {
            width,
            height,
            sensitivity: from_fn(sensitivity),
            blur: from_fn(|offset| (bell(offset as i32) * scale) as f32),
            weights: from_fn(|channel| (weights[channel] * band_weights[channel]) as f32),
            gain: gain as f32,
        }
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// The taps that make the last column of the next level. The authors' code mirrors the right edge
    /// by whether the *height* is odd. Their calibration and every published score include that.
    pub fn last_column_taps(&self) -> [f32; 5] {
        let last = 3 - self.width % 2;
        let mut taps = from_fn(|tap| if tap <= last { PYRAMID_TAPS[tap] } else { 0.0 });
        if self.height % 2 == 1 {
            taps[last] += PYRAMID_TAPS[3];
            taps[last - 1] += PYRAMID_TAPS[4];
        } else {
            taps[last] += PYRAMID_TAPS[4];
        }
        taps
    }
}

/// The inverse Fourier transform of each channel's response, delayed by half its length.
fn temporal_filters(parameters: &Parameters, rate: f64) -> Vec<[f32; 4]> {
    let (half, length) = (history(rate) / 2, history(rate) + 1);
    let response = |channel: usize, bin: usize| {
        let exponent = parameters.beta_tf[channel];
        let warped = (rate / 2.0 * bin as f64 / half as f64).powf(exponent);
        let distance = match channel {
            3 => (warped - TRANSIENT_PEAK.powf(exponent)).powi(2),
            _ => warped,
        };
        (-distance / parameters.sigma_tf[channel]).exp()
    };
    let tap = |lag: usize, channel| {
        let phase = TAU * lag.abs_diff(half) as f64 / length as f64;
        let waves = (1..=half).map(|bin| 2.0 * response(channel, bin) * (phase * bin as f64).cos());
        ((response(channel, 0) + waves.sum::<f64>()) / length as f64) as f32
    };
    (0..length)
        .map(|lag| from_fn(|channel| tap(lag, channel)))
        .collect()
}
