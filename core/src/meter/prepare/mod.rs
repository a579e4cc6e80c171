//! Brings a reference and a distorted picture to one size, format and colour encoding.
//!
//! The reference is brought to what the encoder saw, and the distorted picture to the reference's size.

mod area;
mod bars;
mod bicubic;
mod color;
mod cpu;
pub(super) mod crop;
mod gpu;
mod params;
mod preparer;
mod recipe;
mod steps;

use std::str::FromStr;

pub use area::Area;
pub(super) use area::Cut;
pub(super) use bars::Bars;
pub(super) use color::{Conversion, are_the_same, conversions};
pub(super) use cpu::Plane;
pub(super) use preparer::{Frames, PreparedReference, Preparer};

use crate::error::bail;
use crate::{Error, Frame, Result};

/// Which part of the pictures is scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Crop {
    /// Bars that only one input has are cut off that one. Without a [`Survey`](super::Survey), they
    /// are looked for only if the pictures differ in shape.
    #[default]
    Auto,
    /// All of both.
    None,
    /// This part of the reference, and all of the distorted picture.
    Reference(Area),
}

impl FromStr for Crop {
    type Err = Error;

    /// `auto`, `none` or `W:H:X:Y`, also with the `crop=` that FFmpeg's cropdetect prints before it.
    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            area => area
                .trim_start_matches("crop=")
                .parse()
                .map(Self::Reference),
        }
    }
}

/// How a meter makes unlike pictures comparable. The default does all that is needed by itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preparation {
    /// Which part of the pictures is scored.
    pub crop: Crop,
    /// A width and height to scale both inputs to, in place of the reference's.
    pub scale: Option<(u32, u32)>,
    /// Whether the colour tags are believed. Without that, only RGB is converted.
    pub convert_color: bool,
    /// Whether a new measurement begins when the reference's format changes. Otherwise every pair is
    /// brought to the format of the first.
    pub follow_reference: bool,
}

impl Default for Preparation {
    fn default() -> Self {
        Self {
            crop: Crop::Auto,
            scale: None,
            convert_color: true,
            follow_reference: false,
        }
    }
}

impl Preparation {
    /// From a pipeline's options `prepare`, `crop` and `color`, as a user has typed them. An empty
    /// value is the default.
    pub fn from_options(prepare: bool, crop: &str, color: &str) -> Result<Option<Self>> {
        let convert_color = match color.trim().to_ascii_lowercase().as_str() {
            "" | "auto" => true,
            "ignore" => false,
            _ => bail!(Request, "color must be auto or ignore, not '{color}'"),
        };
        let crop = if crop.is_empty() {
            Crop::Auto
        } else {
            crop.parse()?
        };
        let preparation = Self {
            crop,
            convert_color,
            ..Self::default()
        };
        if !prepare && preparation != Self::default() {
            bail!(Request, "crop and color need prepare=true");
        }
        Ok(prepare.then_some(preparation))
    }

    /// The reference's cut, if the user has named one.
    pub(super) fn given_cut(&self, reference: &Frame) -> Result<Option<Cut>> {
        let Crop::Reference(area) = self.crop else {
            return Ok(None);
        };
        let of @ (width, height) = reference.upright_size();
        if area.x + area.width > width || area.y + area.height > height {
            bail!(
                Picture,
                "the crop {area} does not lie within the reference's {width}x{height} pixels"
            );
        }
        Ok(Some(Cut { area, of }))
    }
}
