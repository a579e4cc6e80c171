//! Pictures as plain numbers, and their forms in memory.

use vmaf_twin::{Chroma, Format, Frame, HostPlanes, Layout};

/// A reference picture and its distorted version.
pub type Pair = (Picture, Picture);

/// One picture, with a `u16` for each sample at any depth.
#[derive(Clone)]
pub struct Picture {
    format: Format,
    pub planes: Vec<Plane>,
}

#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<u16>,
}

impl Plane {
    pub fn rows(&self) -> impl Iterator<Item = &[u16]> {
        self.samples.chunks(self.width)
    }
}

/// How many luma columns and rows share a sample of the plane.
pub fn subsampling(format: Format, plane: usize) -> (usize, usize) {
    match (plane, format.chroma()) {
        (1.., Chroma::Yuv420) => (2, 2),
        (1.., Chroma::Yuv422) => (2, 1),
        _ => (1, 1),
    }
}

impl Picture {
    /// Calls `sample(plane, x, y)` in storage order. Odd chroma sizes are rounded up.
    pub fn from_fn(format: Format, mut sample: impl FnMut(usize, usize, usize) -> u16) -> Self {
        let count = if format.chroma() == Chroma::Yuv400 {
            1
        } else {
            3
        };
        let planes = (0..count).map(|plane| {
            let (across, down) = subsampling(format, plane);
            let width = (format.width() as usize).div_ceil(across);
            let height = (format.height() as usize).div_ceil(down);
            let mut samples = Vec::with_capacity(width * height);
            for y in 0..height {
                samples.extend((0..width).map(|x| sample(plane, x, y)));
            }
            Plane {
                width,
                height,
                samples,
            }
        });
        Self {
            format,
            planes: planes.collect(),
        }
    }

    /// Reads one frame of a raw planar file.
    pub fn from_bytes(format: Format, bytes: &[u8]) -> Self {
        let mut bytes = bytes.iter().map(|&byte| u16::from(byte));
        let mut next = || bytes.next().expect("a whole frame");
        Self::from_fn(format, |_, _, _| match format.depth() {
            8 => next(),
            _ => next() | next() << 8,
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The sample at a position, or at the nearest edge.
    pub fn at(&self, plane: usize, x: usize, y: usize) -> u16 {
        let Plane {
            width,
            height,
            samples,
        } = &self.planes[plane];
        samples[y.min(height - 1) * width + x.min(width - 1)]
    }

    /// The same picture as 4:4:4, by nearest neighbour.
    pub fn to_444(&self) -> Self {
        let from = self.format;
        let format = Format::new(from.width(), from.height(), Chroma::Yuv444, from.depth());
        Self::from_fn(format.expect("the size is valid"), |plane, x, y| {
            let (across, down) = subsampling(from, plane);
            self.at(plane, x / across, y / down)
        })
    }

    /// The planes one after the other, with no padding, as in a raw file.
    pub fn bytes(&self, layout: Layout) -> Vec<u8> {
        let planes: Vec<_> = self
            .store(layout, 0)
            .0
            .into_iter()
            .map(|plane| plane.0)
            .collect();
        planes.concat()
    }

    /// A planar frame with no padding.
    pub fn frame(&self) -> Frame {
        self.frame_as(Layout::Planar, 0)
    }

    /// A frame with `padding` samples of rubbish after each row.
    pub fn frame_as(&self, layout: Layout, padding: usize) -> Frame {
        Frame::host(self.format, layout, self.store(layout, padding)).expect("the planes fit")
    }

    fn store(&self, layout: Layout, padding: usize) -> Stored {
        let depth = self.format.depth();
        let sample_size = depth.div_ceil(8) as usize;
        let semi_planar = layout == Layout::SemiPlanar;
        let shift = if semi_planar && depth > 8 {
            16 - depth
        } else {
            0
        };
        let interleave = |planes: &[Plane]| {
            let step = planes.len() * sample_size;
            let stride = planes[0].width * step + padding * sample_size;
            let mut bytes = vec![0xa5; stride * planes[0].height];
            for (index, plane) in planes.iter().enumerate() {
                for (row, samples) in bytes.chunks_mut(stride).zip(plane.rows()) {
                    for (slot, sample) in row[index * sample_size..].chunks_mut(step).zip(samples) {
                        let [low, high] = (sample << shift).to_le_bytes();
                        slot[0] = low;
                        if depth > 8 {
                            slot[1] = high;
                        }
                    }
                }
            }
            (bytes, stride)
        };
        let (luma, chroma) = self.planes.split_at(1);
        let chroma = chroma.chunks(if semi_planar { 2 } else { 1 });
        Stored([luma].into_iter().chain(chroma).map(interleave).collect())
    }
}

/// Each plane's bytes and stride.
struct Stored(Vec<(Vec<u8>, usize)>);

impl HostPlanes for Stored {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let (bytes, stride) = &self.0[index];
        (bytes, *stride)
    }
}
