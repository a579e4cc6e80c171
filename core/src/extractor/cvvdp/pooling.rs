//! From sums to a frame's distortion, and from distortions to JOD.

use std::collections::VecDeque;
use std::sync::Arc;

use super::calibration::Parameters;
use super::model::Model;
use super::params::{EPSILON, SUM_UNIT};
use super::{FEATURE, Finisher};
use crate::DamageMap;
use crate::extractor::aggregate::{Aggregate, Mean};
use crate::extractor::map::Cells;

/// Below this distortion, JOD falls in a straight line.
const LINEAR_BELOW: f64 = 0.1;

/// The authors' power, which has a finite slope at zero.
fn raised(base: f64, exponent: f64) -> f64 {
    let epsilon = f64::from(EPSILON);
    (base + epsilon).powf(exponent) - epsilon.powf(exponent)
}

fn norm_4(values: impl Iterator<Item = f64>) -> f64 {
    raised(values.map(|value| raised(value, 4.0)).sum(), 0.25)
}

/// How many JOD a distortion costs, on the curve with this factor and exponent.
fn loss([factor, exponent]: [f64; 2], distortion: f64) -> f64 {
    factor * distortion * distortion.max(LINEAR_BELOW).powf(exponent - 1.0)
}

/// The score of frames with this mean of their squared distortions.
pub(in crate::extractor) fn jod_of_mean_square(curve: [f64; 2], mean: f64) -> f64 {
    10.0 - loss(curve, raised(mean, 0.5))
}

/// A stream's first frame, which is scored as a still picture unless another follows.
struct First {
    distortion: f64,
    counts: bool,
}

pub struct Pooling {
    model: Arc<Model>,
    parameters: &'static Parameters,
    cells: Option<Cells>,
    has_begun: bool,
    first: Option<First>,
    squares: Mean,
}

impl Pooling {
    pub fn new(model: Arc<Model>, parameters: &'static Parameters, cells: Option<Cells>) -> Self {
        Self {
            model,
            parameters,
            cells,
            has_begun: false,
            first: None,
            squares: Mean::default(),
        }
    }

    fn curve(&self) -> [f64; 2] {
        [self.parameters.jod_a, self.parameters.jod_exp]
    }

    fn distortion(&self, sums: &[i64]) -> f64 {
        let in_band = |index: usize, channel: usize| {
            let (level, sum) = (&self.model.levels[index], sums[4 * index + channel]);
            let squares = match index < self.model.bands() {
                true => sum as f64 / f64::from(SUM_UNIT),
                false => f32::from_bits(sum as u32).into(),
            };
            f64::from(level.weights[channel]) * raised(squares / level.pixels() as f64, 0.5)
        };
        let in_channel =
            |channel| norm_4((0..self.model.levels.len()).map(|index| in_band(index, channel)));
        norm_4((0..4).map(in_channel))
    }

    fn give(&self, distortion: f64, queues: &mut [VecDeque<f64>]) {
        crate::extractor::append(queues, [10.0 - loss(self.curve(), distortion)]);
    }

    fn count(&mut self, distortion: f64) {
        self.squares.add(raised(distortion, 2.0));
    }

    fn release_first(&mut self, weight: f64, queues: &mut [VecDeque<f64>]) {
        if let Some(First { distortion, counts }) = self.first.take() {
            self.give(weight * distortion, queues);
            if counts {
                self.count(weight * distortion);
            }
        }
    }
}

impl Finisher for Pooling {
    fn keys(&self) -> Vec<String> {
        vec![FEATURE.key.to_owned()]
    }

    fn delay(&self, _: usize) -> usize {
        1
    }

    fn starts_late(&self, _: usize) -> bool {
        false
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        self.release_first(1.0, queues);
        let distortion = self.distortion(sums);
        match std::mem::replace(&mut self.has_begun, true) {
            true => self.give(distortion, queues),
            false => {
                self.first = Some(First {
                    distortion,
                    counts: false,
                })
            }
        }
    }

    fn skip(&mut self, queues: &mut [VecDeque<f64>]) {
        self.release_first(1.0, queues);
        self.has_begun = true;
        crate::extractor::append(queues, [f64::NAN]);
    }

    /// The filters take a first frame to have been there for ever, so its sums are a still picture's too.
    fn end(&mut self, queues: &mut [VecDeque<f64>]) {
        self.release_first(self.parameters.image_int, queues);
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        let damage = |cell| f32::from_bits(sums[4 * self.model.levels.len() + cell] as u32);
        Some(
            self.cells?
                .map(|cell| loss(self.curve(), damage(cell).into()) as f32),
        )
    }

    fn add_to_aggregates(&mut self, sums: &[i64]) {
        match &mut self.first {
            Some(first) => first.counts = true,
            None => self.count(self.distortion(sums)),
        }
    }

    fn aggregates(&self) -> Vec<(String, Aggregate)> {
        let result = Aggregate::Jod {
            curve: self.curve(),
            squares: self.squares,
        };
        Vec::from_iter((self.squares.frames > 0).then(|| (FEATURE.key.to_owned(), result)))
    }
}
