//! Measures one frame with the library's meters, on the device that holds it.

use anyhow::{Context, Result};
use vmaf_twin::meter::{Crop, Input, InputInfo, Outcome, Preparation, Settings, Timing};
use vmaf_twin::{Color, Format, Frame, Meter, Request, Threads};

use super::thumbnail::{HEIGHT, Thumbnail, WIDTH};

/// A picture that is narrower or lower than this has too few blocks for a grid to be told from chance.
const SMALLEST_FOR_BLOCKINESS: u32 = 64;

/// What is measured of one frame.
pub struct Measures {
    pub thumbnail: Thumbnail,
    /// That of `artifacts`, or zero if the picture is too small.
    pub blockiness: f32,
}

/// The meters for frames of one kind.
pub struct Meters {
    kind: (Format, Color),
    /// Scales the frame, so that only a thumbnail leaves a device.
    scaler: Meter,
    artifacts: Option<Meter>,
}

impl Meters {
    /// Settings with no metric, for the request's back end and device.
    pub fn settings(request: &Request, threads: Option<Threads>) -> Settings {
        let mut settings = Settings::default();
        settings.request.models.clear();
        settings.request.backend = request.backend;
        settings.request.device = request.device.clone();
        settings.request.threads = 1;
        settings.threads = threads;
        settings.pairs_in_flight = Some(1);
        settings
    }

    /// For frames like this one.
    pub fn new(settings: &Settings, frame: &Frame) -> Result<Self> {
        let mut preparation = Preparation::default();
        preparation.crop = Crop::None;
        preparation.scale = Some((WIDTH as u32, HEIGHT as u32));
        let mut scaling = settings.clone();
        scaling.preparation = Some(preparation);
        scaling.returns_pictures = true;

        let format = frame.format();
        let has_blocks = format.width().min(format.height()) >= SMALLEST_FOR_BLOCKINESS;
        let artifacts = has_blocks.then(|| meter(settings.clone(), "artifacts"));
        Ok(Self {
            kind: kind(frame),
            // A meter must have a metric, and siti is a cheap one that needs no reference.
            scaler: meter(scaling, "siti")?,
            artifacts: artifacts.transpose()?,
        })
    }

    pub fn suit(&self, frame: &Frame) -> bool {
        self.kind == kind(frame)
    }

    pub fn measure(&mut self, frame: &Frame) -> Result<Measures> {
        let scaled = run(&mut self.scaler, frame, |outcome| match outcome {
            Outcome::Prepared(pictures) => pictures.into_iter().last(),
            _ => None,
        })?;
        let blockiness = match &mut self.artifacts {
            Some(artifacts) => run(artifacts, frame, |outcome| match outcome {
                Outcome::Scored(pair) => pair.scores.get("blockiness"),
                _ => None,
            })?,
            None => 0.0,
        };
        Ok(Measures {
            thumbnail: Thumbnail::new(&scaled.to_srgb(&scaled)?),
            blockiness: blockiness as f32,
        })
    }
}

fn kind(frame: &Frame) -> (Format, Color) {
    (frame.format(), frame.description().color)
}

fn meter(mut settings: Settings, feature: &str) -> Result<Meter> {
    settings.request.features.push(feature.parse()?);
    Ok(Meter::new(settings, None, vec![InputInfo::default()])?)
}

/// Measures the frame, and gives what `pick` finds among the outcomes.
fn run<T>(meter: &mut Meter, frame: &Frame, pick: fn(Outcome<()>) -> Option<T>) -> Result<T> {
    meter.push(Input::Distorted(0), frame.clone(), Timing::default(), ())?;
    // This waits for the scores and lets go of the frame. An input that has ended may return.
    meter.end(Input::Distorted(0))?;
    let mut picked = None;
    while let Some((_, outcome)) = meter.poll()? {
        picked = pick(outcome).or(picked);
    }
    picked.context("a frame could not be examined for alarms")
}
