//! The CPU path. The scratch memory has each level of the pyramid, and then each level's damage.

mod band;
mod math;
mod pyramid;
mod temporal;

use std::array::from_fn;

use arrayvec::ArrayVec;

use super::Cvvdp;
use super::model::{Level, Model};
use super::params::{DARKEST_BACKGROUND, EPSILON, MAX_CONTRAST};
use crate::backend::cpu::Work;
use pyramid::{PLANES, Planes};
pub use temporal::{filter, state_words};

/// No picture can be halved more often.
const MAX_LEVELS: usize = 32;

pub fn scratch_words(cvvdp: &Cvvdp) -> usize {
    let pixels: usize = cvvdp.model.levels.iter().map(Level::pixels).sum();
    pixels * (PLANES + usize::from(cvvdp.cells.is_some()))
}

/// The finest level is already in `scratch`.
pub fn run(cvvdp: &Cvvdp, work: &Work, mut scratch: &mut [f32]) {
    let model = &*cvvdp.model;
    let mut take = |words| scratch.split_off_mut(..words).unwrap_or_default();
    let mut pyramid = ArrayVec::<Planes, MAX_LEVELS>::new();
    for level in &model.levels {
        let values = take(PLANES * level.pixels());
        if let Some(&finer) = pyramid.last() {
            pyramid::reduce(work.cpu, finer, level, values);
        }
        pyramid.push(Planes { level, values });
    }
    let mut damages = ArrayVec::<&[f32], MAX_LEVELS>::new();
    for (index, &planes) in pyramid.iter().enumerate() {
        let damage = take(cvvdp.cells.map_or(0, |_| planes.level.pixels()));
        match pyramid.get(index + 1) {
            Some(&coarser) => band::score(model, work, index, [planes, coarser], damage),
            None => work.add(4 * index, &score_baseband(model, planes, damage)),
        }
        damages.push(damage);
    }
    if let Some((across, down)) = cvvdp.grid() {
        work.cpu.each_strip(0..down, 8, |rows| {
            for (y, x) in rows.flat_map(|y| (0..across).map(move |x| (y, x))) {
                let levels = model.levels.iter().zip(&damages).enumerate();
                let each = levels
                    .map(|(index, (level, damage))| damage_in_cell(level, index, damage, [x, y]));
                work.add(
                    4 * model.levels.len() + y * across + x,
                    &[each.sum::<f32>().to_bits().into()],
                );
            }
        });
    }
}

/// Gives the bits of each channel's sum of squares, which has too wide a range for fixed point.
fn score_baseband(model: &Model, planes: Planes, damage: &mut [f32]) -> [i64; 4] {
    let level = planes.level;
    let value = |plane, pixel: usize| planes.row(plane, pixel / level.width)[pixel % level.width];
    let [of_reference, of_distorted] = [0, 4].map(|plane| {
        let each =
            (0..level.pixels()).map(|pixel| f64::from(value(plane, pixel).max(DARKEST_BACKGROUND)));
        (each.sum::<f64>() / level.pixels() as f64) as f32
    });
    let sensitivity =
        band::sensitivity_at(model, level, [of_reference; math::LANES]).map(|lanes| lanes[0]);
    let mut squares = [0.0; 4];
    for pixel in 0..level.pixels() {
        let differences: [f32; 4] = from_fn(|channel| {
            let reference = (value(channel, pixel) / of_reference).min(MAX_CONTRAST);
            let distorted = (value(4 + channel, pixel) / of_distorted).min(MAX_CONTRAST);
            (reference - distorted).abs() * sensitivity[channel]
        });
        for (square, difference) in squares.iter_mut().zip(differences) {
            *square += f64::from(difference * (difference + 2.0 * EPSILON));
        }
        if let Some(out) = damage.get_mut(pixel) {
            *out = band::damage_of(level, differences);
        }
    }
    squares.map(|square| (square as f32).to_bits().into())
}

/// The mean of a level's pixels in a cell or, if they are as large as cells, its value at the centre.
fn damage_in_cell(level: &Level, index: usize, damage: &[f32], [x, y]: [usize; 2]) -> f32 {
    let at =
        |x: usize, y: usize| damage[y.min(level.height - 1) * level.width + x.min(level.width - 1)];
    if index < 3 {
        let side = 8 >> index;
        let each = (0..side * side).map(|i| at(x * side + i % side, y * side + i / side));
        return each.sum::<f32>() / (side * side) as f32;
    }
    let [(x, right), (y, below)] = [x, y].map(|cell| {
        let centre = (8.0 * cell as f32 + 3.5) / (1 << index) as f32;
        (centre as usize, centre.fract())
    });
    let across = |y| at(x, y) + right * (at(x + 1, y) - at(x, y));
    across(y) + below * (across(y + 1) - across(y))
}
