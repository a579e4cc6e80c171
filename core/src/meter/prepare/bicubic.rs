//! The scaler's filter: the cubic of Mitchell and Netravali with B = 0 and C = 0.6. That is the
//! curve of FFmpeg's `scale` filter, whose scores users compare ours with.

use super::cpu::Plane;
use super::params::TAP_BITS;

const C: f64 = 0.6;

fn cubic(distance: f64) -> f64 {
    match distance.abs() {
        x @ ..1.0 => ((2.0 - C) * x + C - 3.0) * x * x + 1.0,
        x @ ..2.0 => ((-C * x + 5.0 * C) * x - 8.0 * C) * x + 4.0 * C,
        _ => 0.0,
    }
}

/// A plane's samples along one axis.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Grid {
    pub length: usize,
    /// Where in its own cell a sample lies, from 0 to 1. Luma is in the middle, but chroma may not be.
    pub phase: f64,
}

/// The weights that make each output sample along one axis.
#[derive(PartialEq)]
pub(super) struct Taps {
    /// How many neighbouring inputs each output takes.
    pub count: usize,
    /// The first of them, for each output.
    pub firsts: Vec<usize>,
    pub weights: Vec<i32>,
}

#[inline(always)]
fn rounded(sum: i32) -> u16 {
    ((sum + (1 << TAP_BITS >> 1)) >> TAP_BITS).clamp(0, 65535) as u16
}

impl Taps {
    /// `None` if the length stays. Samples beyond an edge repeat the one at the edge.
    pub fn new(from: Grid, to: Grid) -> Option<Self> {
        if from.length == to.length {
            return None;
        }
        let step = from.length as f64 / to.length as f64;
        // To shrink, the curve is widened, so that every input counts.
        let stretch = step.max(1.0);
        let reach = (4.0 * stretch).ceil() as usize;
        let count = reach.min(from.length);
        let mut taps = Self {
            count,
            firsts: Vec::new(),
            weights: Vec::new(),
        };
        for output in 0..to.length {
            let centre = (output as f64 + to.phase) * step - from.phase;
            let start = (centre - 2.0 * stretch).floor() as isize + 1;
            let first = (start.max(0) as usize).min(from.length - count);
            let mut exact = vec![0.0; count];
            for input in (start..).take(reach) {
                exact[(input.max(0) as usize).min(from.length - 1) - first] +=
                    cubic((input as f64 - centre) / stretch);
            }
            // Rounding the running total keeps the sum exact, so that a flat picture stays flat.
            let (total, mut so_far, mut given) = (exact.iter().sum::<f64>(), 0.0, 0);
            for weight in exact {
                so_far += weight;
                let due = (so_far / total * f64::from(1 << TAP_BITS)).round() as i32;
                taps.weights.push(due - std::mem::replace(&mut given, due));
            }
            taps.firsts.push(first);
        }
        Some(taps)
    }

    /// Each output is the input in whose cell it lies. `None` if the length stays.
    pub fn nearest(from: Grid, to: Grid) -> Option<Self> {
        let step = to.length.div_ceil(from.length);
        (step > 1).then(|| Self {
            count: 1,
            firsts: (0..to.length).map(|output| output / step).collect(),
            weights: vec![1 << TAP_BITS; to.length],
        })
    }

    pub fn len(&self) -> usize {
        self.firsts.len()
    }

    #[inline(always)]
    pub fn apply_across(&self, inputs: &[u16], outputs: &mut [u16]) {
        // A constant count lets the compiler unroll, and every enlargement has this one.
        match self.count {
            4 => self.apply_across_with(4, inputs, outputs),
            count => self.apply_across_with(count, inputs, outputs),
        }
    }

    #[inline(always)]
    fn apply_across_with(&self, count: usize, inputs: &[u16], outputs: &mut [u16]) {
        for ((output, &first), weights) in outputs
            .iter_mut()
            .zip(&self.firsts)
            .zip(self.weights.chunks_exact(count))
        {
            let products = inputs[first..first + count].iter().zip(weights);
            *output = rounded(
                products
                    .map(|(&sample, weight)| i32::from(sample) * weight)
                    .sum(),
            );
        }
    }

    /// Makes row `y`.
    #[inline(always)]
    pub fn apply_down(&self, y: usize, plane: &Plane, outputs: &mut [u16]) {
        const SPAN: usize = 256;
        for (span, outputs) in outputs.chunks_mut(SPAN).enumerate() {
            let mut sums = [0; SPAN];
            for (row, weight) in
                (self.firsts[y]..).zip(&self.weights[y * self.count..][..self.count])
            {
                for (sum, &sample) in sums.iter_mut().zip(&plane.row(row)[span * SPAN..]) {
                    *sum += i32::from(sample) * weight;
                }
            }
            outputs
                .iter_mut()
                .zip(sums)
                .for_each(|(output, sum)| *output = rounded(sum));
        }
    }
}
