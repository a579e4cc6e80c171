//! The statistics of natural scenes, on which brisque and niqe rest.
//!
//! A picture less its local mean, over its local deviation, has values that follow a generalised
//! Gaussian, and so do the products of neighbours. Damage changes the shapes of those distributions.

use std::sync::LazyLock;

use super::Reads;
use crate::backend::cpu::{Samples, Work};

pub const READS: Reads = Reads {
    reference: false,
    ..Reads::LUMA
};
pub const RADIUS: usize = 3;
pub const STRIP: usize = 32;

/// The local window, from its centre outwards: a Gaussian with a deviation of 7/6.
pub static WINDOW: LazyLock<[f64; RADIUS + 1]> = LazyLock::new(|| {
    let variance = (7.0 / 6.0) * (7.0 / 6.0);
    let weights: [f64; RADIUS + 1] =
        std::array::from_fn(|at| (-0.5 * (at * at) as f64 / variance).exp());
    let sum = weights[1..]
        .iter()
        .fold(1.0, |sum, weight| sum + 2.0 * weight);
    weights.map(|weight| weight / sum)
});

#[derive(Clone, Copy)]
pub struct Plane<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl<'a> Plane<'a> {
    /// Has `fill` make each row of `values`, on all threads.
    pub fn make(
        work: &Work,
        values: &'a mut [f32],
        width: usize,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Self {
        work.cpu.each_chunk(values, STRIP * width, |strip, rows| {
            (strip * STRIP..)
                .zip(rows.chunks_mut(width))
                .for_each(|(y, row)| fill(y, row));
        });
        Self { values, width }
    }

    /// The distorted picture's luma, times `unit`.
    pub fn of_luma(work: &Work, values: &'a mut [f32], unit: f32) -> Self {
        let luma = Samples::of(work.distorted, 0);
        Self::make(work, values, luma.width, |y, row| {
            let mut samples = [0; 512];
            for (x, part) in (0..)
                .step_by(samples.len())
                .zip(row.chunks_mut(samples.len()))
            {
                luma.read(x, y, &mut samples[..part.len()]);
                part.iter_mut()
                    .zip(samples)
                    .for_each(|(value, sample)| *value = f32::from(sample) * unit);
            }
        })
    }

    pub fn height(self) -> usize {
        self.values.len() / self.width
    }

    /// Beyond an edge, the edge's row is repeated.
    #[inline(always)]
    pub fn row(self, y: isize) -> &'a [f32] {
        &self.values[y.clamp(0, self.height() as isize - 1) as usize * self.width..][..self.width]
    }

    /// Fills `out` from column `x` on, likewise.
    #[inline(always)]
    pub fn read(self, x: isize, y: isize, out: &mut [f32]) {
        let (row, before) = (self.row(y), (-x).max(0) as usize);
        let inside = &row[x.max(0) as usize..];
        let end = out.len().min(before + inside.len());
        out[..before].fill(row[0]);
        out[before..end].copy_from_slice(&inside[..end - before]);
        out[end..].fill(row[self.width - 1]);
    }
}

/// What a fit needs of some values.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Moments {
    /// Of the negative values, and of the positive ones.
    pub counts: [f64; 2],
    pub squares: [f64; 2],
    pub magnitudes: f64,
}

impl Moments {
    pub const COUNT: usize = size_of::<Self>() / 8;

    /// What is not a number is left out. No instruction set changes the order of the additions.
    #[inline(always)]
    pub fn add(&mut self, values: &[f32]) {
        const LANES: usize = 16;
        let (whole, rest) = values.as_chunks::<LANES>();
        let (mut sums, mut last) = ([[0.0f64; LANES]; Self::COUNT], [0.0; LANES]);
        last[..rest.len()].copy_from_slice(rest);
        for chunk in whole.iter().chain([&last]) {
            for (lane, &value) in chunk.iter().enumerate() {
                let [left, right] =
                    [-value, value].map(|side| f64::from(if side > 0.0 { side } else { 0.0 }));
                sums[0][lane] += if left > 0.0 { 1.0 } else { 0.0 };
                sums[1][lane] += if right > 0.0 { 1.0 } else { 0.0 };
                sums[2][lane] += left * left;
                sums[3][lane] += right * right;
                sums[4][lane] += left + right;
            }
        }
        for (total, lanes) in bytemuck::cast_mut::<_, [f64; Self::COUNT]>(self)
            .iter_mut()
            .zip(sums)
        {
            *total += lanes.iter().sum::<f64>();
        }
    }

    /// The asymmetric generalised Gaussian of this many values, by its moments (Lasmar et al., 2009).
    pub fn fit(self, values: f64) -> Fit {
        /// For each shape in steps of 0.001, the squared mean magnitude over the mean square. It rises.
        static RATIOS: LazyLock<Vec<f64>> = LazyLock::new(|| {
            let ratio = |[one, two, three]: [f64; 3]| two * two / (one * three);
            (0..9800)
                .map(|step| ratio(gammas(shape_at(step))))
                .collect()
        });
        let deviations =
            [0, 1].map(|side| (self.squares[side] / self.counts[side].max(1.0)).sqrt());
        let skew = deviations[0] / deviations[1];
        let ratio =
            self.magnitudes * self.magnitudes / (values * (self.squares[0] + self.squares[1]));
        let ratio = ratio * (skew.powi(3) + 1.0) * (skew + 1.0) / (skew * skew + 1.0).powi(2);
        // Where the values have no spread, the ratio is no number, and this takes the first shape.
        let above = RATIOS
            .partition_point(|&own| own < ratio)
            .clamp(1, RATIOS.len() - 1);
        let shape =
            shape_at(above - 1 + usize::from(RATIOS[above] - ratio < ratio - RATIOS[above - 1]));
        let [one, two, three] = gammas(shape);
        let width = (one / three).sqrt();
        Fit {
            shape,
            deviations,
            width,
            mean: (deviations[1] - deviations[0]) * width * two / one,
        }
    }
}

fn shape_at(step: usize) -> f64 {
    0.2 + 0.001 * step as f64
}

fn gammas(shape: f64) -> [f64; 3] {
    [1.0, 2.0, 3.0].map(|order| libm::tgamma(order / shape))
}

pub struct Fit {
    pub shape: f64,
    /// To the left, and to the right.
    pub deviations: [f64; 2],
    /// A side's scale over its deviation.
    pub width: f64,
    pub mean: f64,
}
