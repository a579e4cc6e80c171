//! The twins of the steps: a program that prepares one picture on a device.

use std::sync::Arc;

use super::bicubic::Taps;
use super::params::{TILE_HEIGHT, TILE_WIDTH};
use super::recipe::Recipe;
use super::steps::{Part, Steps};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Device, Passes, Program, check};
use crate::backend::{Executor, Job};
use crate::error::bail;
use crate::{Format, Frame, Result};

mod load {
    include!(concat!(env!("OUT_DIR"), "/prepare_load.rs"));
}
mod mix {
    include!(concat!(env!("OUT_DIR"), "/prepare_mix.rs"));
}
mod resample {
    include!(concat!(env!("OUT_DIR"), "/prepare_resample.rs"));
}
mod store {
    include!(concat!(env!("OUT_DIR"), "/prepare_store.rs"));
}

const TILE: (u32, u32) = (TILE_WIDTH, TILE_HEIGHT);

/// One recipe on one device.
pub(super) struct Twin(Box<dyn Executor>);

impl Twin {
    pub fn new(recipe: &Recipe, device: Arc<dyn Device>, cpu: Cpu) -> Result<Self> {
        let (source, target) = (recipe.source, recipe.target);
        let program =
            Program::of_picture(source, recipe.reads_chroma(), target, |passes, planes| {
                recipe.follow(&mut OnDevice {
                    passes,
                    source,
                    target,
                    planes,
                })
            })?;
        let start = || {
            device
                .clone()
                .executor(program.clone(), cpu.clone())
                .map(Self)
        };
        let verdict = check::once(&*device, &program, || {
            let picture = check::picture(source, 0, true)?;
            let results = [
                start()?.apply(&picture)?,
                super::cpu::apply(recipe, &cpu, &picture)?,
            ];
            Ok((!have_the_same_samples(results)?)
                .then(|| "a picture differs from the CPU's".into()))
        })?;
        match verdict {
            Some(objection) => bail!(Unavailable, "the preparation {objection}"),
            None => start(),
        }
    }

    /// The result lies on the device.
    pub fn apply(&mut self, frame: &Frame) -> Result<Frame> {
        let picture = self.0.make_picture(&Job::of_one(frame))?;
        Ok(picture.copied(frame.import.max(self.0.costliest_import(0))))
    }
}

fn have_the_same_samples([first, second]: [Frame; 2]) -> Result<bool> {
    let frames = [first.to_host()?, second.to_host()?];
    let mut planes = first.format().planes(first.layout()).enumerate();
    Ok(planes.all(|(index, size)| {
        let [first, second] = frames.each_ref().map(|frame| {
            let (bytes, stride) = frame.planes.plane(index);
            bytes
                .chunks(stride)
                .take(size.rows)
                .map(move |row| &row[..size.row_bytes])
        });
        first.eq(second)
    }))
}

struct OnDevice<'a, 'b> {
    passes: &'a mut Passes<'b>,
    source: Format,
    target: Format,
    /// The word at which each plane of the result starts.
    planes: [u32; 3],
}

/// A plane in the arena, with a word for each sample.
struct Words {
    first: u32,
    size: (usize, usize),
}

impl OnDevice<'_, '_> {
    fn reserve(&mut self, size: (usize, usize)) -> Words {
        Words {
            first: self.passes.reserve(size.0 * size.1),
            size,
        }
    }

    fn resample(&mut self, plane: &Words, taps: &Taps, is_down: bool) -> Words {
        let to = self.reserve(if is_down {
            (plane.size.0, taps.len())
        } else {
            (taps.len(), plane.size.1)
        });
        let params = resample::Params {
            width: to.size.0 as i32,
            height: to.size.1 as i32,
            is_down: is_down.into(),
            from: plane.first,
            from_width: plane.size.0 as i32,
            count: taps.count as i32,
            firsts: self
                .passes
                .table(taps.firsts.iter().map(|&first| first as u32).collect()),
            weights: self
                .passes
                .table(bytemuck::cast_slice(&taps.weights).to_vec()),
            to: to.first,
        };
        self.passes.add(&resample::RESAMPLE, to.size, TILE, params);
        to
    }
}

impl Steps for OnDevice<'_, '_> {
    type Plane = Words;

    fn load(
        &mut self,
        Part {
            component,
            orientation,
            whole,
            area,
        }: Part,
    ) -> Result<Words> {
        let to = self.reserve(area.size());
        let params = load::Params {
            component: component as i32,
            left: area.x as i32,
            top: area.y as i32,
            width: area.width as i32,
            height: area.height as i32,
            upright_width: whole.0 as i32,
            upright_height: whole.1 as i32,
            transpose: orientation.transpose.into(),
            flip_x: orientation.flip_x.into(),
            flip_y: orientation.flip_y.into(),
            shift: 16 - self.source.depth(),
            to: to.first,
        };
        self.passes.add(&load::LOAD, to.size, TILE, params);
        Ok(to)
    }

    fn mix(
        &mut self,
        size: (usize, usize),
        terms: &[(&Words, i64)],
        constant: i64,
    ) -> Result<Words> {
        let to = self.reserve(size);
        let params = mix::Params {
            width: size.0 as i32,
            height: size.1 as i32,
            terms: terms.len() as i32,
            from: [0, 1, 2].map(|term| terms.get(term).map_or(0, |(plane, _)| plane.first)),
            weights: [0, 1, 2].map(|term| terms.get(term).map_or(0, |&(_, weight)| weight as i32)),
            constant_low: constant as u32,
            constant_high: (constant >> 32) as i32,
            to: to.first,
        };
        self.passes.add(&mix::MIX, size, TILE, params);
        Ok(to)
    }

    fn scale_across(&mut self, plane: &Words, taps: &Taps) -> Result<Words> {
        Ok(self.resample(plane, taps, false))
    }

    fn scale_down(&mut self, plane: &Words, taps: &Taps) -> Result<Words> {
        Ok(self.resample(plane, taps, true))
    }

    fn store(&mut self, plane: &Words, component: usize) {
        /// Any multiple of the tile's width will do, since the words have no rows.
        const WIDTH: usize = 32 * TILE_WIDTH as usize;
        let (samples, samples_in_word) =
            (plane.size.0 * plane.size.1, 4 / self.target.sample_bytes());
        let params = store::Params {
            width: WIDTH as i32,
            samples: samples as i32,
            samples_in_word: samples_in_word as i32,
            shift: 16 - self.target.depth(),
            from: plane.first,
            to: self.planes[component],
        };
        self.passes.add(
            &store::STORE,
            (WIDTH, samples.div_ceil(WIDTH * samples_in_word)),
            TILE,
            params,
        );
    }
}
