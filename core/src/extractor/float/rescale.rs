//! libvmaf's four ways to give a plane another size.

use std::f64::consts::PI;

use super::plane::{Border, Plane};
use crate::backend::cpu::simd::Isa;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Nearest,
    Bilinear,
    Bicubic,
    Lanczos4,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Nearest, Self::Bilinear, Self::Bicubic, Self::Lanczos4];
    /// What options call them, in the same order.
    pub const NAMES: &[&str] = &["nearest", "bilinear", "bicubic", "lanczos4"];

    /// The source positions and the weights that make one position of the result.
    fn taps(self, position: usize, ratio: f32, size: usize) -> Vec<(u32, f32)> {
        let centre = ((position as f64 + 0.5) * f64::from(ratio) - 0.5) as f32;
        let inside = |position: f32| Border::Mirror.inside(position as isize, size) as u32;
        let around = |steps: std::ops::RangeInclusive<i8>, weight: fn(f32) -> f32| {
            let (whole, fraction) = (centre.floor(), centre - centre.floor());
            let tap = |step: f32| (inside(whole + step), weight(step - fraction));
            steps.map(f32::from).map(tap).collect()
        };
        match self {
            Self::Nearest => vec![(inside(position as f32 * ratio), 1.0)],
            Self::Bilinear => {
                // libvmaf measures from the mirrored position, and so extrapolates at the start.
                let first = inside(centre.floor());
                let fraction = centre - first as f32;
                vec![(first, 1.0 - fraction), (inside(centre.ceil()), fraction)]
            }
            Self::Bicubic => around(-1..=2, cubic),
            Self::Lanczos4 => around(-4..=4, lanczos),
        }
    }
}

/// Keys's cubic convolution, with a slope of -0.75.
fn cubic(distance: f32) -> f32 {
    match distance.abs() {
        t @ ..1.0 => (1.25 * t - 2.25) * t * t + 1.0,
        t @ ..2.0 => (((t - 5.0) * t + 8.0) * t - 4.0) * -0.75,
        _ => 0.0,
    }
}

fn lanczos(distance: f32) -> f32 {
    match f64::from(distance.abs()) {
        0.0 => 1.0,
        x @ ..4.0 => (4.0 * (PI * x).sin() * (PI * x / 4.0).sin() / (PI * PI * x * x)) as f32,
        _ => 0.0,
    }
}

/// A size times a prescale option's factor.
pub fn prescaled_size(size: (usize, usize), factor: f64) -> (usize, usize) {
    let scaled = |length: usize| (length as f64 * factor + 0.5) as usize;
    (scaled(size.0), scaled(size.1))
}

/// The shortest side that a prescale option's factor takes to `length` or more.
pub fn least_side(length: usize, factor: f64) -> u32 {
    let is_enough = |&side: &usize| prescaled_size((side, side), factor).0 >= length;
    let nearly = ((length - 1) as f64 / factor) as usize;
    (nearly..).find(is_enough).unwrap_or(length) as u32
}

/// The taps that take planes from one size to another, which is at least a twentieth of it.
#[derive(Debug, Clone)]
pub struct Rescaler {
    pub size: (usize, usize),
    /// For each tap, the source position and the weight of each column; then the same for rows.
    pub(super) axes: [Vec<Vec<(u32, f32)>>; 2],
    /// Whether a result is divided by the sum of its weights.
    pub(super) normalises: bool,
}

impl Rescaler {
    pub fn new(method: Method, from: (usize, usize), to: (usize, usize)) -> Self {
        let method = if from == to { Method::Nearest } else { method };
        let axis = |from: usize, to: usize| {
            let taps = |position| method.taps(position, from as f32 / to as f32, from);
            let all: Vec<_> = (0..to).map(taps).collect();
            let of_tap = |tap| all.iter().map(|taps: &Vec<_>| taps[tap]).collect();
            (0..taps(0).len()).map(of_tap).collect()
        };
        Self {
            size: to,
            axes: [axis(from.0, to.0), axis(from.1, to.1)],
            normalises: method == Method::Lanczos4,
        }
    }

    /// The taps in each direction.
    pub fn tap_count(&self) -> usize {
        self.axes[0].len()
    }

    /// The source at the new size. Values are computed each time that they are read.
    pub fn of<'a>(&'a self, isa: Isa, source: &'a dyn Plane) -> impl Plane + 'a {
        Rescaled(self, isa, source)
    }
}

struct Rescaled<'a>(&'a Rescaler, Isa, &'a dyn Plane);

/// Results that are computed together, and room for the source columns that they need.
const RUN: usize = 96;
const SOURCE_RUN: usize = 2048;

impl Plane for Rescaled<'_> {
    fn size(&self) -> (usize, usize) {
        self.0.size
    }

    fn read(&self, x: usize, y: usize, out: &mut [f32]) {
        let &Self(rescaler, isa, source) = self;
        let [across, down] = &rescaler.axes;
        let mut line = [0.0; SOURCE_RUN];
        for (out, x) in out.chunks_mut(RUN).zip((x..).step_by(RUN)) {
            let columns = x..x + out.len();
            // Positions rise with the column, but for those that are mirrored at an edge.
            let ends = [x, columns.end - 1].map(|x| across[across.len() / 2][x].0 as usize);
            let left = ends[0].saturating_sub(across.len());
            let right = source.size().0.min(ends[1] + across.len());
            let (mut sums, mut weights) = ([0.0; RUN], [0.0; RUN]);
            for (row, row_weight) in down.iter().map(|taps| taps[y]) {
                source.read(left, row as usize, &mut line[..right - left]);
                isa.compile(
                    #[inline(always)]
                    || {
                        for taps in across {
                            let totals = sums.iter_mut().zip(&mut weights);
                            for ((sum, total), tap) in totals.zip(&taps[columns.clone()]) {
                                let weight = tap.1 * row_weight;
                                *sum += line[(tap.0 as usize - left) % SOURCE_RUN] * weight;
                                *total += weight;
                            }
                        }
                    },
                );
            }
            out.copy_from_slice(&sums[..out.len()]);
            if rescaler.normalises {
                (out.iter_mut().zip(weights)).for_each(|(out, total)| *out /= total);
            }
        }
    }
}
