//! Parts of pictures.

use std::fmt;
use std::str::FromStr;

use crate::error::error;
use crate::{Error, Orientation, Result};

/// A rectangle in an upright picture, in pixels. As text it is FFmpeg's `W:H:X:Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Area {
    pub width: usize,
    pub height: usize,
    pub x: usize,
    pub y: usize,
}

impl Area {
    pub(crate) fn whole((width, height): (usize, usize)) -> Self {
        Self {
            width,
            height,
            x: 0,
            y: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn pixel(x: usize, y: usize) -> Self {
        Self {
            width: 1,
            height: 1,
            x,
            y,
        }
    }

    pub(crate) fn size(self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// Where it lies in the picture as that is stored. `whole` is the upright picture's size.
    #[inline(always)]
    pub(crate) fn as_stored(self, orientation: Orientation, whole: (usize, usize)) -> Self {
        let x = if orientation.flip_x {
            whole.0 - self.x - self.width
        } else {
            self.x
        };
        let y = if orientation.flip_y {
            whole.1 - self.y - self.height
        } else {
            self.y
        };
        let ((x, y), (width, height)) = (
            orientation.upright((x, y)),
            orientation.upright(self.size()),
        );
        Self {
            width,
            height,
            x,
            y,
        }
    }

    /// The same part of a picture of size `to`, where it is now a part of one of size `from`.
    pub(crate) fn rescaled(self, from: (usize, usize), to: (usize, usize)) -> Self {
        let along = |start: usize, length: usize, from: usize, to: usize| {
            let first = (start * to / from).min(to - 1);
            (first, (length * to).div_ceil(from).clamp(1, to - first))
        };
        let ((x, width), (y, height)) = (
            along(self.x, self.width, from.0, to.0),
            along(self.y, self.height, from.1, to.1),
        );
        Self {
            width,
            height,
            x,
            y,
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}:{}", self.width, self.height, self.x, self.y)
    }
}

impl FromStr for Area {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<_>> = text
            .split(':')
            .map(|part| part.trim().parse::<u16>().ok().map(usize::from))
            .collect();
        match numbers.as_deref() {
            Some(&[width, height, x, y]) if width.min(height) > 0 => Ok(Self {
                width,
                height,
                x,
                y,
            }),
            _ => Err(error!(
                Request,
                "'{text}' is not an area of the form W:H:X:Y, such as 1920:800:0:140"
            )),
        }
    }
}

/// The part of an input's pictures that is kept. It keeps its place if their size changes.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Cut {
    pub area: Area,
    /// The size of the picture that the area was chosen in.
    pub of: (usize, usize),
}

impl Cut {
    /// What is kept of a picture of this upright size.
    pub fn area_in(cut: Option<Self>, size: (usize, usize)) -> Area {
        cut.map_or(Area::whole(size), |cut| cut.area.rescaled(cut.of, size))
    }
}
