//! Seeded test clips. They use no library mathematics, so they are the same on every machine.

use std::fmt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use vmaf_twin::Format;

use crate::picture::{Pair, Picture, subsampling};
use crate::write_y4m;

/// What a clip shows, and how it is distorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A panning texture with edges and smooth areas; blurred, with a little noise.
    Natural,
    /// The same texture; sharpened, which NEG models refuse to reward.
    Sharpened,
    /// The same texture; not distorted at all.
    Identical,
    /// One level for each plane and frame; slightly brighter.
    Flat,
    /// Noise over the whole range; unrelated noise.
    Noise,
    /// Moving stripes at both ends of the range; with heavy noise.
    Stripes,
    /// A flickering checkerboard at both ends of the range; its negative.
    Checkerboard,
    /// Every sample at one end of the range, changing each frame; the other end.
    Flashes,
    /// Panning patches of gentle gradients, from dark to bright; with coarser steps, and specks.
    Banded,
    /// Every sample at zero; the same.
    Black,
    /// Every sample at the peak; the same.
    White,
}

impl Content {
    /// Those that every metric is tried on in several formats. Only a measure of banding needs [`Self::Banded`].
    pub const ALL: [Self; 8] = [
        Self::Natural,
        Self::Sharpened,
        Self::Identical,
        Self::Flat,
        Self::Noise,
        Self::Stripes,
        Self::Checkerboard,
        Self::Flashes,
    ];
}

/// A recipe for a reference clip and its distorted version.
#[derive(Clone, Copy)]
pub struct Clip {
    pub format: Format,
    pub content: Content,
    pub frames: usize,
    pub seed: u64,
}

impl fmt::Display for Clip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            format,
            content,
            frames,
            seed,
        } = self;
        write!(f, "{content:?} {format}, {frames} frames, seed {seed}")
    }
}

impl Clip {
    pub fn new(format: Format, content: Content, frames: usize) -> Self {
        Self {
            format,
            content,
            frames,
            seed: 1,
        }
    }

    pub fn pairs(self) -> impl Iterator<Item = Pair> {
        (0..self.frames).map(move |index| self.pair(index))
    }

    pub fn pair(&self, index: usize) -> Pair {
        let mut rng = Rng::with_seed(self.seed << 32 | index as u64);
        let reference = self.reference(index, &mut rng);
        let distorted = self.distort(&reference, &mut rng);
        (reference, distorted)
    }

    /// Writes `ref.y4m` and `dis.y4m` into a folder, and returns their paths.
    pub fn write_y4m(&self, folder: &Path) -> (PathBuf, PathBuf) {
        let paths = (folder.join("ref.y4m"), folder.join("dis.y4m"));
        let (reference, distorted): (Vec<_>, Vec<_>) = self.pairs().unzip();
        write_y4m(&paths.0, self.format, &reference).expect("the folder is writable");
        write_y4m(&paths.1, self.format, &distorted).expect("the folder is writable");
        paths
    }

    fn reference(&self, index: usize, rng: &mut Rng) -> Picture {
        // The pan changes speed, so that no two neighbouring frames have the same motion.
        let pan = 1.7 * index as f32 + 0.6 * (index * index % 5) as f32;
        let odd = |count: usize| (count % 2) as f32;
        self.paint(|plane, x, y| match self.content {
            Content::Natural | Content::Sharpened | Content::Identical => {
                let (across, down) = subsampling(self.format, plane);
                let (x, y) = ((x * across) as f32 + pan, (y * down) as f32 + 0.4 * pan);
                texture(self.seed as u32, plane, x, y)
            }
            Content::Banded => gradients(self.seed as u32 + plane as u32, x as f32 + pan, y as f32),
            Content::Flat => 0.3 + 0.1 * plane as f32 + 0.03 * (index % 7) as f32,
            Content::Black => 0.0,
            Content::White => 1.0,
            Content::Noise => rng.f32(),
            Content::Stripes => odd((x + index) / 2 + plane),
            Content::Checkerboard => {
                let side = 1 << (index % 4);
                odd(x / side + y / side + plane + index)
            }
            Content::Flashes => odd(index + plane / 2),
        })
    }

    fn distort(&self, reference: &Picture, rng: &mut Rng) -> Picture {
        let peak = self.peak();
        self.paint(|plane, x, y| {
            let at = |x, y| f32::from(reference.at(plane, x, y)) / peak;
            let level = at(x, y);
            let around = || {
                let (left, up) = (x.saturating_sub(1), y.saturating_sub(1));
                (at(left, y) + at(x + 1, y) + at(x, up) + at(x, y + 1)) / 4.0
            };
            match self.content {
                Content::Natural => 0.4 * level + 0.6 * around() + 0.03 * (rng.f32() - 0.5),
                Content::Sharpened => level + 1.2 * (level - around()),
                Content::Identical | Content::Black | Content::White => level,
                Content::Banded => {
                    let speck = if rng.u8(..) < 3 { 2.0 } else { 0.0 };
                    ((level * 280.0).floor() + speck) / 280.0
                }
                Content::Flat => level + 0.02,
                Content::Noise => rng.f32(),
                Content::Stripes => level + 0.4 * (rng.f32() - 0.5),
                Content::Checkerboard | Content::Flashes => 1.0 - level,
            }
        })
    }

    /// A picture from levels between 0 and 1.
    fn paint(&self, mut level: impl FnMut(usize, usize, usize) -> f32) -> Picture {
        let peak = self.peak();
        Picture::from_fn(self.format, |plane, x, y| {
            (level(plane, x, y).clamp(0.0, 1.0) * peak + 0.5) as u16
        })
    }

    fn peak(&self) -> f32 {
        ((1u32 << self.format.depth()) - 1) as f32
    }
}

/// Broad shading, with sharp-edged patches of fine detail in luma.
fn texture(seed: u32, plane: usize, x: f32, y: f32) -> f32 {
    let layer = |number: u32, period: f32| {
        let seed = seed
            .wrapping_mul(32)
            .wrapping_add(plane as u32 * 8 + number);
        value_noise(seed, x / period, y / period)
    };
    let shading = layer(0, 37.0);
    if plane > 0 {
        return 0.5 + 0.3 * shading + 0.05 * layer(1, 5.0);
    }
    let (step, detail) = if shading > 0.0 {
        (0.06, 0.2)
    } else {
        (-0.06, 0.02)
    };
    0.5 + step + 0.45 * shading + 0.15 * layer(1, 9.0) + detail * layer(2, 2.3)
}

/// Gentle slopes on sharp-edged terraces. Some parts have grain, and so does most of a large picture.
fn gradients(seed: u32, x: f32, y: f32) -> f32 {
    let layer = |number: u32, period: f32| value_noise(seed ^ number << 8, x / period, y / period);
    let terrace = (3.0 * layer(0, 210.0) + 1.5).floor();
    let slope = layer(1, 95.0);
    let is_far = !((x / 640.0) as u32 + (y / 640.0) as u32).is_multiple_of(4);
    let grain = if is_far || slope > 0.3 {
        layer(2, 1.3)
    } else {
        0.0
    };
    0.1 + 0.21 * terrace + 0.05 * slope + 0.04 * grain
}

/// Interpolates between random values of -0.5 to 0.5 at whole coordinates.
fn value_noise(seed: u32, x: f32, y: f32) -> f32 {
    let corner = |column: u32, row: u32| {
        let place = u64::from(seed) << 44 ^ u64::from(row) << 22 ^ u64::from(column);
        Rng::with_seed(place.wrapping_mul(0x9e37_79b9_7f4a_7c15)).f32() - 0.5
    };
    let blend = |from: f32, to: f32, t: f32| from + (to - from) * t * t * (3.0 - 2.0 * t);
    let (column, row) = (x as u32, y as u32);
    let along = |row| {
        blend(
            corner(column, row),
            corner(column + 1, row),
            x - column as f32,
        )
    };
    blend(along(row), along(row + 1), y - row as f32)
}
