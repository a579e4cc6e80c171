//! What a picture's source says about it, besides its format.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Color;
use crate::error::error;
use crate::{Error, Result};

/// What a picture's source says about it. What the source does not state is `None`: never guess.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Description {
    /// Frames a second.
    pub rate: Option<Ratio>,
    /// A pixel's width over its height.
    pub pixel_aspect: Option<Ratio>,
    /// Whether it is interlaced, and how.
    pub field_order: Option<FieldOrder>,
    /// How it must be turned or mirrored to be upright.
    pub orientation: Option<Orientation>,
    /// Its colour tags.
    pub color: Color,
}

/// Whether a picture is one instant, or two interlaced fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FieldOrder {
    /// Not interlaced.
    Progressive,
    /// The field with the top row is the earlier one.
    TopFirst,
    /// The field with the top row is the later one.
    BottomFirst,
}

/// What makes a stored picture upright. A quarter turn clockwise is `transpose` and `flip_x`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Orientation {
    /// First, rows become columns.
    pub transpose: bool,
    /// Then left and right change places.
    pub flip_x: bool,
    /// And top and bottom.
    pub flip_y: bool,
}

impl Orientation {
    /// The upright width and height of a picture that is stored with these.
    pub(crate) fn upright<T>(self, (width, height): (T, T)) -> (T, T) {
        if self.transpose {
            (height, width)
        } else {
            (width, height)
        }
    }
}

impl fmt::Display for Orientation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.transpose, self.flip_x, self.flip_y) {
            (false, false, false) => "left as it is",
            (true, true, false) => "turned 90 degrees clockwise",
            (false, true, true) => "turned 180 degrees",
            (true, false, true) => "turned 90 degrees anticlockwise",
            (false, ..) => "mirrored",
            (true, ..) => "turned and mirrored",
        })
    }
}

/// A positive fraction in its lowest terms. As text: `30000/1001`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Ratio(u32, u32);

impl Ratio {
    /// `None` unless both are positive. Hosts use a zero for a rate or an aspect that is unknown.
    pub fn new(numerator: impl TryInto<u64>, denominator: impl TryInto<u64>) -> Option<Self> {
        let (numerator, denominator) = (numerator.try_into().ok()?, denominator.try_into().ok()?);
        let (mut divisor, mut rest): (u64, u64) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let reduced = |part: u64| {
            u32::try_from(part.checked_div(divisor)?)
                .ok()
                .filter(|&part| part > 0)
        };
        Some(Self(reduced(numerator)?, reduced(denominator)?))
    }

    /// The numerator and the denominator.
    pub fn parts(self) -> (u32, u32) {
        (self.0, self.1)
    }

    /// The numerator over the denominator.
    pub fn value(self) -> f64 {
        f64::from(self.0) / f64::from(self.1)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1)
    }
}

impl FromStr for Ratio {
    type Err = Error;

    /// The two numbers may have a `/` or a `:` between them.
    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.parse::<u32>().ok();
        text.split_once(['/', ':'])
            .and_then(|(above, below)| Self::new(number(above)?, number(below)?))
            .ok_or_else(|| {
                error!(
                    Request,
                    "'{text}' is not a positive fraction, such as 30000/1001"
                )
            })
    }
}

impl TryFrom<String> for Ratio {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Ratio> for String {
    fn from(ratio: Ratio) -> Self {
        ratio.to_string()
    }
}
