//! A picture as a decoder stores it.

use vmaf_twin::{Chroma, Format, Layout};

use crate::Picture;

/// The picture within a larger one, with its first pixel at `margin`, `margin`.
pub struct Surface {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub planes: Vec<Plane>,
}

pub struct Plane {
    pub start: usize,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
    /// Where the picture's first sample lies in `bytes`.
    pub visible: usize,
}

impl Surface {
    pub fn new(picture: &Picture, layout: Layout, margin: usize) -> Self {
        let inner = picture.format();
        let (width, height) = (inner.width() as usize, inner.height() as usize);
        let outer = |size: usize| (size + margin + 1).next_multiple_of(16);
        let format = Format::new(
            outer(width) as u32,
            outer(height) as u32,
            Chroma::Yuv420,
            inner.depth(),
        )
        .unwrap();
        let whole = Picture::from_fn(format, |plane, x, y| {
            let inside = |at: usize, size: usize| {
                let shift = plane.min(1);
                at.checked_sub(margin >> shift)
                    .filter(|at| *at < size >> shift)
            };
            let rubbish = ((x * 37 + y * 101) % 256) as u16;
            inside(x, width)
                .zip(inside(y, height))
                .map_or(rubbish, |(x, y)| picture.at(plane, x, y))
        });

        let samples_in_texels: &[usize] = if layout == Layout::Planar {
            &[1, 1, 1]
        } else {
            &[1, 2]
        };
        let mut end = 0;
        let planes = samples_in_texels
            .iter()
            .enumerate()
            .map(|(index, samples)| {
                let (shift, texel_bytes) =
                    (index.min(1), samples * inner.depth().div_ceil(8) as usize);
                let (width, height) = (outer(width) >> shift, outer(height) >> shift);
                let (start, pitch) = (end, width * texel_bytes);
                end += pitch * height;
                let visible = start + (margin >> shift) * (pitch + texel_bytes);
                Plane {
                    start,
                    pitch,
                    width,
                    height,
                    visible,
                }
            });
        Self {
            format,
            planes: planes.collect(),
            bytes: whole.bytes(layout),
        }
    }
}
