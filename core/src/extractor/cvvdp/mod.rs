//! ColorVideoVDP (Mantiuk, Hanji, Ashraf, Asano and Chapiro, 2024), as version 0.5.7 of its authors' code has it.
//!
//! A display turns both pictures into light, in the colour space DKL. Temporal filters split that into
//! four channels, and a Laplacian pyramid splits those into bands. Each band's contrast is weighted by
//! the eye's sensitivity, and the pictures' difference is masked by the contrast that they share.

mod calibration;
mod cpu;
mod display;
mod gpu;
mod model;
mod params;
mod pooling;

use std::sync::Arc;

use super::light::options::{MATRIX, PRIMARIES, RANGE, TRANSFER};
use super::light::standards::{Square, product};
use super::light::{Display, Encoding, Light};
use super::map::Cells;
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::error::bail;
use crate::{Format, OptionInfo, Result, Transfer};
use display::Screen;
use model::Model;
use pooling::Pooling;
pub(super) use pooling::jod_of_mean_square;

const FEATURE: Feature = Feature::plain("cvvdp");
/// In frames a second.
const ASSUMED_RATE: f64 = 25.0;
const MAX_RATE: f64 = super::Stream::MAX_RATE as f64;

/// To the cone responses of CIE 2006, as the authors approximate them.
const XYZ_TO_CONES: Square = [
    [0.187_596_268_6, 0.585_168_649_1, -0.026_384_263_3],
    [-0.133_397_430_7, 0.405_505_777_3, 0.034_502_127_7],
    [0.000_244_379_0, -0.000_542_995_9, 0.019_406_849_1],
];
/// To luminance, red-green and yellow-violet, of which D65 has only the first.
const CONES_TO_DKL: Square = [
    [1.0, 1.0, 0.0],
    [1.0, -2.311_130_18, 0.0],
    [-1.0, -1.0, 50.977_571_33],
];

const DISPLAY: OptionInfo = OptionInfo::choice("display", display::NAMES).about(
    "The display and the viewing conditions. With auto: standard_4k for SDR, and standard_hdr_pq or standard_hdr_hlg for HDR.",
    "display=standard_fhd",
);
const FRAME_RATE: OptionInfo = OptionInfo::float("frame_rate", 0.0, 0.0, MAX_RATE).about(
    "Frames a second, or 0 for the stream's rate. If the stream states none, 25 is assumed.",
    "frame_rate=120",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Perceived quality of SDR or HDR video on a stated display, in JOD: 10 is the same, and one less is just objectionable.",
    options: &[DISPLAY, FRAME_RATE, RANGE, MATRIX, TRANSFER, PRIMARIES],
    min_size: 4,
    tolerance: 0.01,
    twin_tolerance: 1e-4,
    caveat,
    features: &[FEATURE],
    reads: |options| Reads {
        remembered: model::history(rate(options).min(MAX_RATE)),
        ..Reads::LUMA.with_chroma(true)
    },
    twins: Some(Twins::COMPLETE),
    follows_tags: true,
    ..ExtractorInfo::new("cvvdp", prepare)
};

fn known_rate(options: &Options) -> Option<f64> {
    let given = Some(options.number(&FRAME_RATE)).filter(|&rate| rate > 0.0);
    given.or(options.stream().rate.map(|rate| rate.value()))
}

fn rate(options: &Options) -> f64 {
    known_rate(options).unwrap_or(ASSUMED_RATE)
}

fn is_hdr(options: &Options) -> bool {
    (0..2).any(|side| Encoding::of(options, side).is_hdr())
}

fn caveat(options: &Options, _: Format) -> Option<String> {
    let display = options.word(&DISPLAY);
    let unknown_rate = known_rate(options).is_none().then(|| {
        format!("the frame rate is not known, so {ASSUMED_RATE} frames a second are assumed; set the option frame_rate")
    });
    let misfit = (display.contains("hdr") && !is_hdr(options)).then(|| {
        format!("{display} is an HDR display, but the pictures are taken as SDR; if they are HDR, set the option transfer")
    });
    unknown_rate
        .into_iter()
        .chain(misfit)
        .reduce(|first, second| format!("{first}. Also, {second}"))
}

/// No option renames the key, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (options, calibration) = (variants[0], calibration::load()?);
    let rate = rate(options);
    if rate > MAX_RATE {
        bail!(
            Picture,
            "cvvdp takes at most {MAX_RATE} frames a second, not {rate}; if that rate is wrong, set the option frame_rate"
        );
    }
    let screen = Screen::named(options.word(&DISPLAY), is_hdr(options));
    let light = |side| {
        let encoding = Encoding::of(options, side);
        Light::new(encoding, format, photometry(&screen, encoding))
    };
    let model = Arc::new(Model::new(
        calibration,
        format.component_size(0),
        screen.pixels_per_degree(),
        rate,
    ));
    let cells = options.stream().wants_map.then(|| Cells::of(format));
    Ok(Extraction {
        finishers: vec![Box::new(Pooling::new(
            model.clone(),
            &calibration.parameters,
            cells,
        ))],
        kernel: Box::new(Cvvdp {
            lights: [light(0)?, light(1)?],
            model,
            cells,
        }),
    })
}

/// SDR and HLG fill the screen's range. PQ is absolute, and is cut off at the screen's peak.
fn photometry(screen: &Screen, encoding: Encoding) -> Display {
    let span = screen.peak - screen.black;
    Display {
        sdr_curve: Some(Transfer::Srgb),
        white: span,
        hlg: (span, screen.hlg_gamma()),
        limits: match encoding.transfer {
            Some(Transfer::Pq) => (0.005, screen.peak as f32),
            _ => Display::REFERENCE.limits,
        },
        offset: screen.floor() as f32,
        from_xyz: product(CONES_TO_DKL, XYZ_TO_CONES),
        clips_samples: true,
        ..Display::REFERENCE
    }
}

/// Its sums are each level's squared differences by channel, and then any map. Those of the baseband
/// and of the map are the bits of floats.
struct Cvvdp {
    lights: [Light; 2],
    model: Arc<Model>,
    cells: Option<Cells>,
}

impl Cvvdp {
    /// The map's columns and rows, if one is wanted.
    fn grid(&self) -> Option<(usize, usize)> {
        self.cells
            .map(|cells| (cells.columns, cells.count() / cells.columns))
    }
}

impl Kernel for Cvvdp {
    fn sums(&self) -> usize {
        4 * self.model.levels.len() + self.cells.map_or(0, Cells::count)
    }

    fn scratch_words(&self) -> usize {
        cpu::scratch_words(self)
    }

    fn state_words(&self) -> usize {
        cpu::state_words(self)
    }

    fn update_state_on_cpu(&self, work: &Work, state: &mut [u32], scratch: Option<&mut [u32]>) {
        cpu::filter(self, work, state, scratch.map(bytemuck::cast_slice_mut));
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(self, work, bytemuck::cast_slice_mut(scratch));
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }
}
