//! The definition, in loops that the compiler vectorises for each instruction set.
//!
//! Where two close colours are subtracted, one rounding of either is a large part of the result,
//! and on flat pictures such errors do not average out. So up to chroma and hue this works in
//! double precision and rounds to single where libvmaf does. The weights need no such care.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_3, PI, TAU};

use super::math::{RUN, Run, cube_roots, decay, gamma_powers, hues, sine, stage};
use super::params::{K_H, K_L, UNIT};
use crate::Format;
use crate::backend::cpu::{Samples, Work};
use crate::extractor::float::read_colours;

const STRIP: usize = 16;

type Planes<T> = [Run<T>; 3];

pub(super) fn run(work: &Work, format: Format) {
    let pictures = [work.reference, work.distorted];
    let [reference, distorted] = pictures.map(|frame| [0, 1, 2].map(|c| Samples::of(frame, c)));
    let (width, height) = format.component_size(0);
    work.cpu.each_strip(0..height, STRIP, |rows| {
        let sum = work.cpu.isa.compile(
            #[inline(always)]
            || {
                let mut sum = 0;
                for y in rows {
                    for x in (0..width).step_by(RUN) {
                        // Pixels past the edge are equal, so they add nothing.
                        let first = read_colours(&reference, format.chroma(), x, y);
                        let second = read_colours(&distorted, format.chroma(), x, y);
                        if first != second {
                            sum += total_difference(&lab(&first, format), &lab(&second, format));
                        }
                    }
                }
                sum
            },
        );
        work.add(0, &[sum]);
    });
}

#[inline(always)]
fn lab(yuv: &Planes<u16>, format: Format) -> Planes<f32> {
    let scale = f64::from(1 << (format.depth() - 8));
    let mut planes = [[0.0; RUN]; 3];
    for i in 0..RUN {
        let y = (f64::from(yuv[0][i]) - 16.0 * scale) * (1.0 / (219.0 * scale));
        let u = (f64::from(yuv[1][i]) - 128.0 * scale) * (1.0 / (224.0 * scale));
        let v = (f64::from(yuv[2][i]) - 128.0 * scale) * (1.0 / (224.0 * scale));
        planes[0][i] = y + 1.28033 * v;
        planes[1][i] = y - 0.21482 * u - 0.38059 * v;
        planes[2][i] = y + 2.12798 * u;
    }
    for signal in &mut planes {
        let bases = stage!(|i| (at_least(signal[i], DARK_SIGNAL) + 0.055) * (1.0 / 1.055));
        for (value, curve) in signal.iter_mut().zip(&gamma_powers(&bases)) {
            let line = *value * (1.0 / 12.92);
            *value = if *value <= DARK_SIGNAL { line } else { *curve };
        }
    }
    let [r, g, b] = &planes;
    let mut lab = [[0.0; RUN]; 3];
    for (out, weights) in lab.iter_mut().zip(XYZ_OVER_WHITE) {
        let light = stage!(|i| r[i] * weights[0] + g[i] * weights[1] + b[i] * weights[2]);
        let roots = cube_roots(&stage!(|i| at_least(light[i], DARK_LIGHT)));
        for i in 0..RUN {
            let line = 24389.0 / 27.0 / 116.0 * light[i] + 16.0 / 116.0;
            out[i] = if light[i] <= DARK_LIGHT {
                line
            } else {
                roots[i]
            } as f32;
        }
    }
    let [l, a, b] = &mut lab;
    for i in 0..RUN {
        let (x, y, z) = (f64::from(l[i]), f64::from(a[i]), f64::from(b[i]));
        l[i] = (116.0 * y - 16.0) as f32;
        a[i] = (500.0 * (x - y)) as f32;
        b[i] = (200.0 * (y - z)) as f32;
    }
    lab
}

#[rustfmt::skip]
const XYZ_OVER_WHITE: [[f64; 3]; 3] = [
    [0.4124564390896921 / 0.95047, 0.357576077643909 / 0.95047, 0.18043748326639894 / 0.95047],
    [0.21267285140562248, 0.715152155287818, 0.07217499330655958],
    [0.019333895582329317 / 1.08883, 0.119192025881303 / 1.08883, 0.9503040785363677 / 1.08883],
];

/// Up to these, the curves of sRGB and of L*a*b* are straight lines.
const DARK_SIGNAL: f64 = 10.0 / 255.0;
const DARK_LIGHT: f64 = 216.0 / 24389.0;

#[inline(always)]
fn at_least(value: f64, floor: f64) -> f64 {
    if value > floor { value } else { floor }
}

#[inline(always)]
fn length(a: f32, b: f32) -> f32 {
    (f64::from(a).powi(2) + f64::from(b).powi(2)).sqrt() as f32
}

const CHROMA_KNEE: f64 = 6_103_515_625.0; // 25 to the power 7

/// The sum of the pixels' differences, in [`UNIT`]s.
#[inline(always)]
fn total_difference([l1, a1, b1]: &Planes<f32>, [l2, a2, b2]: &Planes<f32>) -> i64 {
    // Near grey, a* is stretched.
    let means = stage!(|i| (length(a1[i], b1[i]) + length(a2[i], b2[i])) / 2.0);
    let powers = stage!(|i| f64::from(means[i]).powi(7));
    let stretches: Run<f64> = stage!(|i| 1.0 - (powers[i] / (powers[i] + CHROMA_KNEE)).sqrt());
    let mut colours = [[*l1, *a1, *b1], [*l2, *a2, *b2]];
    for [_, a, b] in &mut colours {
        let stretched = stage!(|i| (f64::from(a[i]) + f64::from(a[i] / 2.0) * stretches[i]) as f32);
        *a = stage!(|i| length(stretched[i], b[i]));
        *b = hues(&stretched, b);
    }
    let differences = differences(&colours);
    // Added to this, a number is rounded to a whole one in the low bits.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let mut sum = 0;
    for difference in differences {
        sum += (f64::from(difference) * f64::from(UNIT) + ROUNDER).to_bits() - ROUNDER.to_bits();
    }
    sum as i64
}

/// CIEDE2000 of two runs of colours, each as lightness, chroma and hue.
#[inline(always)]
fn differences([[l1, c1, h1], [l2, c2, h2]]: &[Planes<f32>; 2]) -> Run<f32> {
    let (mut hue_steps, mut mean_hues) = ([0.0; RUN], [0.0; RUN]);
    for i in 0..RUN {
        let step = h2[i] - h1[i];
        // π in single precision is a little more than π.
        let wraps = step.abs() >= PI;
        let short_way = (f64::from(step) - std::f64::consts::TAU.copysign(step.into())) as f32;
        hue_steps[i] = if wraps { short_way } else { step };
        mean_hues[i] = (h1[i] + h2[i]) / 2.0 + if wraps { PI } else { 0.0 };
    }
    let mean_chromas = stage!(|i| (c1[i] + c2[i]) / 2.0);

    let lightness = stage!(|i| {
        let from_mid_grey = ((l1[i] + l2[i]) / 2.0 - 50.0).powi(2);
        let scale = 1.0 + 0.015 * from_mid_grey / (20.0 + from_mid_grey).sqrt();
        (l2[i] - l1[i]) / (K_L * scale)
    });
    let chroma = stage!(|i| (c2[i] - c1[i]) / (1.0 + 0.045 * mean_chromas[i]));
    let (weights, sines) = (
        hue_weights(&mean_hues),
        stage!(|i| sine(hue_steps[i] / 2.0)),
    );
    let hue = stage!(|i| {
        let scale = 1.0 + 0.015 * mean_chromas[i] * weights[i];
        2.0 * (c1[i] * c2[i]).sqrt() * sines[i] / (K_H * scale)
    });

    // Among blues, differences of chroma and hue interact.
    let blueness = stage!(|i| decay(((mean_hues[i].to_degrees() - 275.0) * (1.0 / 25.0)).powi(2)));
    let turns = stage!(|i| sine(FRAC_PI_3 * blueness[i]));
    let rotation = stage!(|i| {
        let power = mean_chromas[i].powi(7);
        -2.0 * (power / (power + CHROMA_KNEE as f32)).sqrt() * turns[i]
    });
    stage!(|i| {
        let (lightness, chroma, hue) = (lightness[i], chroma[i], hue[i]);
        (lightness * lightness + chroma * chroma + hue * hue + rotation[i] * chroma * hue).sqrt()
    })
}

#[inline(always)]
fn hue_weights(hues: &Run<f32>) -> Run<f32> {
    let halves = stage!(|i| (if hues[i] > TAU {
        hues[i] - TAU
    } else {
        hues[i]
    } - PI)
        / 2.0);
    let sines = stage!(|i| sine(halves[i]));
    let cosines = stage!(|i| sine(FRAC_PI_2 - halves[i].abs()));
    stage!(|i| hue_weight(sines[i], cosines[i]))
}

/// `1 - 0.17 cos(h - 30°) + 0.24 cos(2h) + 0.32 cos(3h + 6°) - 0.2 cos(4h - 63°)`, from the sine
/// and the cosine of `(h - 180°) / 2`.
#[inline(always)]
fn hue_weight(half_sin: f32, half_cos: f32) -> f32 {
    let (cos1, sin1) = (2.0 * half_sin * half_sin - 1.0, -2.0 * half_sin * half_cos);
    let (cos2, sin2) = (cos1 * cos1 - sin1 * sin1, 2.0 * sin1 * cos1);
    let (cos3, sin3) = (cos2 * cos1 - sin2 * sin1, sin2 * cos1 + cos2 * sin1);
    let (cos4, sin4) = (cos2 * cos2 - sin2 * sin2, 2.0 * sin2 * cos2);
    1.0 - 0.17 * (0.866_025_4 * cos1 + 0.5 * sin1)
        + 0.24 * cos2
        + 0.32 * (0.994_521_9 * cos3 - 0.104_528_464 * sin3)
        - 0.2 * (0.453_990_5 * cos4 + 0.891_006_5 * sin4)
}
