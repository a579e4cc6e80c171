//! Takes two small pictures from a frame. The library's meters do that on the device that holds the
//! frame, so that only the small pictures are downloaded.

use anyhow::{Context, Result};
use vmaf_twin::meter::{Crop, Input, InputInfo, Outcome, Preparation, Settings, Timing};
use vmaf_twin::{Color, Format, Frame, Meter, Request};

use super::blocks::MACROBLOCK;
use super::picture::Picture;

/// The width and height that every frame is scaled to.
pub const THUMBNAIL: (usize, usize) = (256, 144);
/// The largest width and height of the patch.
const PATCH: (usize, usize) = (640, 368);
/// A patch that is narrower or lower than this has too few blocks for a grid to be told from chance.
const SMALLEST_PATCH: usize = 4 * MACROBLOCK;

/// What is looked at of one frame.
pub struct Views {
    pub thumbnail: Picture,
    /// The middle of the frame, unscaled and in whole macroblocks, unless the frame is too small.
    pub patch: Option<Picture>,
}

/// The meters for frames of one kind.
pub struct Viewer {
    kind: (Format, Color),
    scaler: Meter,
    cropper: Option<Meter>,
}

impl Viewer {
    /// Settings for the request's back end and device.
    pub fn settings(request: &Request) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.request.models.clear();
        // A meter must have a metric, and this is a cheap one that needs no reference.
        settings.request.features.push("siti".parse()?);
        settings.request.backend = request.backend;
        settings.request.device = request.device.clone();
        // The caller computes. In the shared threads it would have to wait behind the scoring.
        settings.request.threads = 1;
        settings.pairs_in_flight = Some(1);
        settings.returns_pictures = true;
        Ok(settings)
    }

    /// For frames like this one.
    pub fn new(settings: &Settings, frame: &Frame) -> Result<Self> {
        let meter = |crop, scale| {
            let (mut settings, mut preparation) = (settings.clone(), Preparation::default());
            (preparation.crop, preparation.scale) = (crop, scale);
            settings.preparation = Some(preparation);
            Meter::new(settings, None, vec![InputInfo::default()])
        };
        let (width, x) = middle(frame.format().width(), PATCH.0);
        let (height, y) = middle(frame.format().height(), PATCH.1);
        let cropper = if width.min(height) >= SMALLEST_PATCH {
            Some(meter(format!("{width}:{height}:{x}:{y}").parse()?, None)?)
        } else {
            None
        };
        Ok(Self {
            kind: kind(frame),
            scaler: meter(Crop::None, Some((THUMBNAIL.0 as u32, THUMBNAIL.1 as u32)))?,
            cropper,
        })
    }

    pub fn suits(&self, frame: &Frame) -> bool {
        self.kind == kind(frame)
    }

    pub fn view(&mut self, frame: &Frame) -> Result<Views> {
        // The encoder's blocks begin at the corner of the picture as it is stored.
        let mut description = frame.description();
        description.orientation = None;
        let frame = frame.clone().with_description(description);
        let patch = self
            .cropper
            .as_mut()
            .map(|cropper| prepare(cropper, &frame));
        Ok(Views {
            thumbnail: prepare(&mut self.scaler, &frame)?,
            patch: patch.transpose()?,
        })
    }
}

fn kind(frame: &Frame) -> (Format, Color) {
    (frame.format(), frame.description().color)
}

/// The length and the start of the whole macroblocks in the middle of a side.
fn middle(side: u32, longest: usize) -> (usize, usize) {
    let (all, most) = (side as usize / MACROBLOCK, longest / MACROBLOCK);
    (
        all.min(most) * MACROBLOCK,
        all.saturating_sub(most) / 2 * MACROBLOCK,
    )
}

fn prepare(meter: &mut Meter, frame: &Frame) -> Result<Picture> {
    meter.push(Input::Distorted(0), frame.clone(), Timing::default(), ())?;
    // This waits for the meter and makes it let go of the frame. An input that has ended may return.
    meter.end(Input::Distorted(0))?;
    let mut prepared = None;
    while let Some((_, outcome)) = meter.poll()? {
        if let Outcome::Prepared(pictures) = outcome {
            // With no reference the frame stands in for it, and that is the side that is cropped.
            prepared = pictures.into_iter().next();
        }
    }
    let prepared = prepared.context("a frame could not be examined for alarms")?;
    Ok(Picture::new(
        prepared.format().width() as usize,
        &prepared.to_srgb(&prepared)?,
    ))
}
