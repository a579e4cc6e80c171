//! From YUV through linear RGB to XYB, by additions and multiplications alone.

use super::YUV_MATRIX;
use super::params::{CONES, DARK, FIFTH_ROOT_START, ROOT_OF_DARK, THIRD_ROOT_START};
use crate::extractor::Options;
use crate::extractor::light::{Display, Encoding, Light};
use crate::{ColorRange, Format, Matrix, Primaries, Result, Transfer};

/// What stands for SDR's white in HDR, in cd/m², from ITU-R BT.2408.
const REFERENCE_WHITE: f64 = 203.0;

/// One picture's way to linear sRGB.
#[derive(Clone)]
pub(super) enum Source {
    /// For the usual SDR video. It has VMAFx's levels, on which published scores depend.
    Usual(YuvMatrix),
    Other(Box<Light>),
}

impl Source {
    pub fn new(options: &Options, side: usize, format: Format) -> Result<Self> {
        let encoding = Encoding::of(options, side);
        let is_srgb = encoding.primaries == Primaries::Bt709
            && matches!(encoding.transfer, None | Some(Transfer::Srgb));
        let full = 2 * usize::from(encoding.range == ColorRange::Full);
        let choice = match encoding.matrix {
            _ if options.is_given(&YUV_MATRIX) => options.number(&YUV_MATRIX) as usize,
            Matrix::Bt709 if is_srgb => full,
            Matrix::Bt470bg | Matrix::Smpte170m if is_srgb => 1 + full,
            _ => {
                let display = Display {
                    sdr_curve: Some(Transfer::Srgb),
                    white: REFERENCE_WHITE,
                    interpolates: false,
                    ..Display::REFERENCE.in_rgb(Primaries::Bt709, REFERENCE_WHITE)
                };
                return Ok(Self::Other(Light::new(encoding, format, display)?.into()));
            }
        };
        Ok(Self::Usual(YuvMatrix::new(choice, format)))
    }
}

/// Takes samples to R'G'B' from 0 to 1. At any depth, the limited range is the same fraction of
/// the largest sample as at 8 bits, and grey lies at half of that sample.
#[derive(Clone, Copy, Default)]
pub struct YuvMatrix {
    /// The factor and then the term that normalise luma, and the same for chroma.
    pub ranges: [f32; 4],
    /// V in red, U and V in green, and U in blue.
    pub gains: [f32; 4],
}

impl YuvMatrix {
    pub fn new(choice: usize, format: Format) -> Self {
        let (red, blue) = [(0.2126, 0.0722), (0.299, 0.114)][choice % 2];
        let (black, luma, chroma) = [(16.0, 219.0, 224.0), (0.0, 255.0, 255.0)][choice / 2];
        let unit = 255.0 / f64::from(format.max_sample());
        let per_chroma = f64::from(format.has_chroma()) / chroma;
        let ranges = [
            unit / luma,
            -black / luma,
            unit * per_chroma,
            -127.5 * per_chroma,
        ];
        let (v_in_red, u_in_blue, green) =
            (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
        let gains: [f64; 4] = [
            v_in_red,
            -u_in_blue * blue / green,
            -v_in_red * red / green,
            u_in_blue,
        ];
        Self {
            ranges: ranges.map(|value| value as f32),
            gains: gains.map(|value| value as f32),
        }
    }

    #[inline(always)]
    pub fn rgb(&self, [y, u, v]: [u16; 3]) -> [f32; 3] {
        let Self { ranges, gains } = self;
        let y = f32::from(y) * ranges[0] + ranges[1];
        let u = f32::from(u) * ranges[2] + ranges[3];
        let v = f32::from(v) * ranges[2] + ranges[3];
        [
            y + gains[0] * v,
            y + gains[1] * u + gains[2] * v,
            y + gains[3] * u,
        ]
    }
}

/// Undoes the sRGB curve.
#[inline(always)]
pub fn linear_light(value: f32) -> f32 {
    let value = if value < 1.0 { value } else { 1.0 };
    let value = if value > 0.0 { value } else { 0.0 };
    let base = (value + 0.055) * 0.947_867_3;
    let mut root = f32::from_bits(FIFTH_ROOT_START - base.to_bits() / 5);
    for _ in 0..2 {
        let error = 1.0 - base * root * ((root * root) * (root * root));
        root += root * error * (0.2 + error * 0.12);
    }
    let third = base * root;
    if value <= 0.04045 {
        value * 0.077_399_38
    } else {
        third * third * third
    }
}

/// The response of one kind of cone.
#[inline(always)]
pub fn cone(kind: usize, [r, g, b]: [f32; 3]) -> f32 {
    let light = CONES[3 * kind] * r + CONES[3 * kind + 1] * g + CONES[3 * kind + 2] * b + DARK;
    // Only a colour that no eye can see gives less.
    let light = if light > DARK { light } else { DARK };
    let mut inverse = f32::from_bits(THIRD_ROOT_START - light.to_bits() / 3);
    for _ in 0..2 {
        let error = 1.0 - light * inverse * (inverse * inverse);
        inverse += inverse * error * (0.333_333_34 + error * 0.222_222_22);
    }
    let root = light * (inverse * inverse);
    root + (light - root * root * root) * (inverse * inverse) * 0.333_333_34 - ROOT_OF_DARK
}

/// X, Y and B less Y, each moved to lie between 0 and 1.
#[inline(always)]
pub fn xyb([long, medium, short]: [f32; 3]) -> [f32; 3] {
    let y = 0.5 * (long + medium);
    [7.0 * (long - medium) + 0.42, y + 0.01, short - y + 0.55]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curves_are_as_close_as_floats_allow() {
        for step in 0..=10_000 {
            let value = step as f32 / 10_000.0;
            let exact = match f64::from(value) {
                dark @ ..=0.04045 => dark / 12.92,
                bright => ((bright + 0.055) / 1.055).powf(2.4),
            };
            assert!((f64::from(linear_light(value)) - exact).abs() <= 1e-6 * exact);
            let exact = f64::from(value + DARK).cbrt() - f64::from(DARK).cbrt();
            assert!((f64::from(cone(0, [value; 3])) - exact).abs() < 2e-7);
        }
    }
}
