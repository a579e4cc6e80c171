//! Prepares the pairs of one distorted input: finds the crop, plans the recipes, and has them followed.

use std::collections::VecDeque;
use std::sync::Arc;

use super::gpu::Twin;
use super::recipe::Recipe;
use super::{Area, Bars, Crop, Cut, Plane, Preparation, conversions, cpu, crop};
use crate::backend::DeviceFeature;
use crate::backend::gpu::Device;
use crate::error::error;
use crate::meter::ledger::Ledger;
use crate::meter::pairing::Fingerprinter;
use crate::meter::shared::Shared;
use crate::meter::{Origin, Side, Survey};
use crate::warning::warning;
use crate::{Backend, Chroma, Description, ErrorKind, Format, Frame, Matrix, Result};

/// How many pairs may wait for a picture that shows the crop, as when a film fades in from black.
const MOST_WAITING: usize = 128;

/// The reference, then the distorted frame.
pub(crate) type Frames<T> = [(Frame, Origin<T>); 2];

pub(crate) struct Preparer<T> {
    preparation: Preparation,
    /// `None` until the crop is known.
    cuts: Option<[Option<Cut>; 2]>,
    waiting: VecDeque<Frames<T>>,
    plan: Option<Plan>,
}

struct Plan {
    /// Of the frames that it was made for.
    kinds: [(Format, Description); 2],
    recipes: [Arc<Recipe>; 2],
    /// For each input, from its first frame on a device. `Some(None)` if the device cannot do it.
    twins: [Option<Option<Twin>>; 2],
}

pub(crate) struct PreparedReference {
    source: Frame,
    recipe: Arc<Recipe>,
    result: Frame,
    backend: Backend,
}

impl<T> Preparer<T> {
    pub fn new(preparation: Preparation, survey: Option<&Survey>) -> Self {
        Self {
            preparation,
            cuts: survey.map(|survey| survey.cuts),
            waiting: VecDeque::new(),
            plan: None,
        }
    }

    /// Forgets the frames so far, and keeps what they have shown.
    pub fn restart(&mut self) {
        self.waiting.clear();
        self.plan = None;
    }

    /// Takes a pair, which waits until the crop is known.
    pub fn push(&mut self, pair: Frames<T>) -> Result<()> {
        let frames = pair.each_ref().map(|(frame, _)| frame);
        if self.cuts.is_none() {
            self.cuts = self.find_cuts(frames)?;
        }
        if self.waiting.len() == MOST_WAITING || frames.iter().any(|frame| frame.is_from_fixed_pool)
        {
            self.stop_waiting();
        }
        self.waiting.push_back(pair);
        Ok(())
    }

    /// Goes on without a crop, unless one is known.
    pub fn stop_waiting(&mut self) {
        self.cuts.get_or_insert([None; 2]);
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The next pair that can be prepared.
    pub fn pull(&mut self) -> Option<Frames<T>> {
        self.cuts.and_then(|_| self.waiting.pop_front())
    }

    /// `None` if these pictures show too little.
    fn find_cuts(&self, frames: [&Frame; 2]) -> Result<Option<[Option<Cut>; 2]>> {
        if self.preparation.crop != Crop::Auto || !crop::have_other_shapes(frames) {
            return Ok(Some([self.preparation.given_cut(frames[0])?, None]));
        }
        for frame in frames {
            if !Fingerprinter::default().fingerprint(frame)?.0.is_detailed() {
                return Ok(None);
            }
        }
        let contents = [Bars::content_of(frames[0])?, Bars::content_of(frames[1])?];
        Ok(Some(crop::find(
            &[[Plane::luma(frames[0])?, Plane::luma(frames[1])?]],
            contents,
            frames,
        )))
    }

    /// Gets ready for frames like these, and returns the format that they will have.
    pub fn plan(
        &mut self,
        frames: [&Frame; 2],
        shared: &Shared,
        ledger: &mut Ledger<T>,
    ) -> Result<Format> {
        let kinds = frames.map(|frame| (frame.format(), frame.description()));
        let earlier = match &self.plan {
            Some(plan) if plan.kinds == kinds => return Ok(plan.recipes[0].target),
            Some(plan) if self.preparation.follow_reference && plan.kinds[0].0 != kinds[0].0 => {
                None
            }
            plan => plan.as_ref().map(|plan| plan.recipes[0].target),
        };
        let cuts = self.cuts.unwrap_or_default();
        let areas = [0, 1].map(|side| Cut::area_in(cuts[side], frames[side].upright_size()));
        let matrices = frames.map(|frame| frame.description().color.matrix);
        let must_guess_matrix = matrices.contains(&Some(Matrix::Rgb))
            && matrices.contains(&None)
            && !(shared.suitability.reads_only_light && shared.suitability.overrules_encoding);
        // Metrics that turn each picture into light by its own tags need no common encoding.
        let keeps_colors = shared.suitability.reads_only_light
            && self.preparation.convert_color
            && !must_guess_matrix;
        let mut conversions = match keeps_colors {
            true => [None, None],
            false => conversions(&self.preparation, frames)?,
        };
        let target =
            earlier.map_or_else(|| self.common_format(frames, areas[0], keeps_colors), Ok)?;
        if shared.suitability.overrules_encoding && conversions.iter().any(Option::is_some) {
            ledger.warn(warning!(
                ColorMatrix,
                "the options range and matrix apply to the pictures after their colours have been converted; \
                 to have them apply to the videos as they are, ask only for metrics of light, and for no model"
            ));
        }
        if must_guess_matrix {
            ledger.warn(warning!(
                ColorMatrix,
                "one video is RGB, and the other does not state its colour matrix. It is taken to be \
                 BT.601, which FFmpeg uses unless it is told otherwise; if it is another, tag the file"
            ));
        }
        let with_yuv = frames
            .into_iter()
            .find(|frame| frame.format().chroma() == target.chroma());
        let siting = with_yuv.and_then(|frame| frame.description().color.chroma_siting);
        let recipes = Side::BOTH.map(|side| {
            let position = side as usize;
            let recipe = Recipe::new(
                frames[position],
                areas[position],
                conversions[position].take(),
                target,
                siting,
                shared.reads_chroma,
            );
            ledger.note_preparation(side, frames[position], &recipe.steps);
            Arc::new(recipe)
        });
        self.plan = Some(Plan {
            kinds,
            recipes,
            twins: [None, None],
        });
        Ok(target)
    }

    /// What the frames of the latest plan will say about themselves.
    pub fn descriptions(&self) -> Option<[Description; 2]> {
        let plan = self.plan.as_ref()?;
        Some([0, 1].map(|side| match &plan.recipes[side] {
            recipe if recipe.steps.is_empty() => plan.kinds[side].1,
            recipe => recipe.description,
        }))
    }

    /// The reference's size, and the greater depth and chroma. RGB takes the other's chroma, as it
    /// did for the encoder, unless it stays RGB.
    fn common_format(
        &self,
        frames: [&Frame; 2],
        reference: Area,
        keeps_rgb: bool,
    ) -> Result<Format> {
        let (width, height) = self
            .preparation
            .scale
            .unwrap_or((reference.width as u32, reference.height as u32));
        let yuv = frames
            .iter()
            .filter(|frame| keeps_rgb || frame.description().color.matrix != Some(Matrix::Rgb));
        let chroma = yuv
            .map(|frame| frame.format().chroma())
            .max_by_key(|&chroma| chroma as u8);
        let depth = frames[0].format().depth().max(frames[1].format().depth());
        Format::new(width, height, chroma.unwrap_or(Chroma::Yuv444), depth)
    }

    /// Prepares a frame that has been [planned](Self::plan) for, on this device or else on the CPU.
    pub fn apply(
        &mut self,
        side: Side,
        frame: Frame,
        device: Option<&Arc<dyn Device>>,
        shared: &mut Shared,
        ledger: &mut Ledger<T>,
    ) -> Result<Frame> {
        let Some(Plan { recipes, twins, .. }) = self
            .plan
            .as_mut()
            .filter(|plan| !plan.recipes[side as usize].steps.is_empty())
        else {
            return Ok(frame);
        };
        let (recipe, twin, cpu) = (
            &recipes[side as usize],
            &mut twins[side as usize],
            shared.cpu()?,
        );
        let is_shared = side == Side::Reference && shared.renditions > 1 && !shared.would_skip();
        if let Some(known) = shared.prepared_reference.as_ref().filter(|_| is_shared)
            && known.source.is_same_picture(&frame)
            && known.recipe == *recipe
        {
            ledger.note_prepared_on(side, known.backend);
            return Ok(known.result.clone());
        }
        if let Some(device) = device.filter(|_| twin.is_none()) {
            let made = match device.info().features.contains(&DeviceFeature::Int64) {
                true => Twin::new(recipe, device.clone(), cpu.clone()),
                false => Err(error!(
                    Unavailable,
                    "{} lacks {}",
                    device.info().name,
                    DeviceFeature::Int64.name(device.info().backend)
                )),
            };
            *twin = Some(match made {
                Err(cause)
                    if cause.kind() == ErrorKind::Unavailable
                        && shared.settings.request.fallback =>
                {
                    ledger.warn(warning!(
                        Other,
                        "the {side} video is prepared on the CPU: {cause}"
                    ));
                    None
                }
                made => Some(made?),
            });
        }
        let (prepared, backend) = match device.zip(twin.as_mut().and_then(Option::as_mut)) {
            Some((device, twin)) => (twin.apply(&frame)?, device.info().backend),
            None => (cpu::apply(recipe, &cpu, &frame)?, Backend::Cpu),
        };
        ledger.note_prepared_on(side, backend);
        let result = prepared.with_description(recipe.description);
        if is_shared {
            shared.prepared_reference = Some(PreparedReference {
                source: frame,
                recipe: recipe.clone(),
                result: result.clone(),
                backend,
            });
        }
        Ok(result)
    }
}
