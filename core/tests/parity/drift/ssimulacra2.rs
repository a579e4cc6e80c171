//! SSIMULACRA 2 in double precision, with the extractor's constants.

#[allow(dead_code)]
#[path = "../../../src/extractor/ssimulacra2/params.rs"]
mod params;
#[allow(dead_code)]
#[path = "../../../src/extractor/ssimulacra2/weights.rs"]
mod weights;

use std::array::from_fn;

use ::ssimulacra2::LinearRgb;
use params::{AHEAD, BEHIND, CONES, DARK, FIRST_LEAK, INPUT_GAINS, SECOND_FEEDBACK, STABILISER};

use super::grid::Grid;

/// For pictures that have all six scales.
pub fn score(pair: [LinearRgb; 2]) -> f64 {
    let mut pair = pair.map(|picture| {
        let (width, height, pixels) = (picture.width(), picture.height(), picture.data());
        from_fn(|colour| Grid::new(width, height, |x, y| pixels[y * width + x][colour].into()))
    });
    let mut total = 0.0;
    for scale in 0..weights::SCALES {
        let [reference, distorted] = pair.each_ref().map(xyb);
        for (channel, weights) in weights::WEIGHTS.iter().enumerate() {
            let errors = errors(&reference[channel], &distorted[channel]);
            for (index, weight) in weights[scale].iter().enumerate() {
                let (values, power) = (&errors[index % 3].values, [1, 4][index / 3]);
                let sum: f64 = values.iter().map(|value| value.max(0.0).powi(power)).sum();
                total += weight * (sum / values.len() as f64).powf(1.0 / f64::from(power));
            }
        }
        let halve = |line: &[f64]| {
            let mean = |two: &[f64]| two.iter().sum::<f64>() / two.len() as f64;
            line.chunks(2).map(mean).collect()
        };
        pair = pair.map(|picture| picture.map(|colour| colour.along_both(halve)));
    }
    weights::score(total)
}

fn xyb(rgb: &[Grid; 3]) -> [Grid; 3] {
    let [long, medium, short] = [0, 3, 6].map(|first| {
        Grid::new(rgb[0].width, rgb[0].height, |x, y| {
            let parts =
                (0..3).map(|colour| f64::from(CONES[first + colour]) * rgb[colour].at(x, y));
            (parts.sum::<f64>() + f64::from(DARK)).cbrt() - f64::from(DARK).cbrt()
        })
    });
    let y = long.with(&medium, |long, medium| 0.5 * (long + medium) + 0.01);
    let b = short.with(&y, |short, y| short - y + 0.56);
    [
        long.with(&medium, |long, medium| 7.0 * (long - medium) + 0.42),
        y,
        b,
    ]
}

/// Dissimilarity, added detail and lost detail.
fn errors(a: &Grid, b: &Grid) -> [Grid; 3] {
    let [mean_a, mean_b] = [a, b].map(|plane| plane.along_both(blur));
    let [aa, bb, ab] =
        [(a, a), (b, b), (a, b)].map(|(a, b)| a.with(b, |a, b| a * b).along_both(blur));
    let dissimilarity = Grid::new(a.width, a.height, |x, y| {
        let (one, two, stabiliser) = (mean_a.at(x, y), mean_b.at(x, y), f64::from(STABILISER));
        let spread = aa.at(x, y) - one * one + bb.at(x, y) - two * two + stabiliser;
        1.0 - (1.0 - (one - two).powi(2)) * (2.0 * (ab.at(x, y) - one * two) + stabiliser) / spread
    });
    let detail = |plane: &Grid, means| plane.with(means, |value, mean| 1.0 + (value - mean).abs());
    let (one, two) = (detail(a, &mean_a), detail(b, &mean_b));
    let gain = |sign: f64| one.with(&two, |one, two| sign * (two / one - 1.0));
    [dissimilarity, gain(1.0), gain(-1.0)]
}

fn blur(line: &[f64]) -> Vec<f64> {
    let input = |at: i32| *line.get(at as usize).unwrap_or(&0.0);
    let feedbacks = [2.0 - FIRST_LEAK, SECOND_FEEDBACK, 0.0].map(f64::from);
    let mut resonators = [[0.0; 2]; 3];
    let output = |at: i32| {
        let input = input(at - BEHIND) + input(at + AHEAD);
        for (k, [last, before]) in resonators.iter_mut().enumerate() {
            let next = f64::from(INPUT_GAINS[k]) * input + feedbacks[k] * *last - *before;
            (*last, *before) = (next, *last);
        }
        resonators.iter().map(|outputs| outputs[0]).sum()
    };
    let outputs: Vec<_> = (-AHEAD..line.len() as i32).map(output).collect();
    outputs[AHEAD as usize..].to_vec()
}
