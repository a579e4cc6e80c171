//! What a picture is (its format) and how it lies in memory (its layout).

use std::fmt;

use crate::Result;
use crate::error::bail;

/// The largest width and height. ADM's fixed-point sums are sized for no more.
pub(crate) const MAX_SIZE: u32 = 16384;

/// Chroma subsampling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Chroma {
    /// Luma alone.
    #[serde(rename = "4:0:0")]
    Yuv400,
    /// Half the width and half the height.
    #[serde(rename = "4:2:0")]
    Yuv420,
    /// Half the width.
    #[serde(rename = "4:2:2")]
    Yuv422,
    /// Full size.
    #[serde(rename = "4:4:4")]
    Yuv444,
}

impl Chroma {
    /// By how many bits a luma coordinate shifts to give the chroma one, across and down.
    pub(crate) fn shifts(self) -> (u32, u32) {
        match self {
            Self::Yuv420 => (1, 1),
            Self::Yuv422 => (1, 0),
            Self::Yuv400 | Self::Yuv444 => (0, 0),
        }
    }
}

impl fmt::Display for Chroma {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yuv400 => "4:0:0",
            Self::Yuv420 => "4:2:0",
            Self::Yuv422 => "4:2:2",
            Self::Yuv444 => "4:4:4",
        })
    }
}

/// How samples lie in memory. Above 8 bits a sample is a little-endian 16-bit word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Planes Y, U and V, with samples in the low bits of their words.
    Planar,
    /// Planes Y and UV, with samples in the high bits of their words: NV12, P010 and their kin.
    SemiPlanar,
}

/// Size, subsampling and depth: what both pictures of a pair must share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    width: u32,
    height: u32,
    chroma: Chroma,
    depth: u32,
}

/// The size of one plane in memory.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlaneSize {
    pub row_bytes: usize,
    pub rows: usize,
}

/// Where the samples of Y, U or V are found.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placement {
    pub plane: usize,
    /// The first sample's position in a row, and the distance to the next, in samples.
    pub first: usize,
    pub step: usize,
    /// Unused low bits of each word.
    pub shift: u32,
}

impl Format {
    /// A format of 1x1 to 16384x16384 pixels and 8 to 16 bits.
    pub fn new(width: u32, height: u32, chroma: Chroma, depth: u32) -> Result<Self> {
        if ![width, height].iter().all(|n| (1..=MAX_SIZE).contains(n)) {
            bail!(
                Picture,
                "cannot score {width}x{height} pictures: width and height must be 1 to {MAX_SIZE}"
            );
        }
        if !(8..=16).contains(&depth) {
            bail!(
                Picture,
                "cannot score {depth}-bit pictures: the depth must be 8 to 16"
            );
        }
        Ok(Self {
            width,
            height,
            chroma,
            depth,
        })
    }

    /// The width in pixels.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(self) -> u32 {
        self.height
    }

    /// The chroma subsampling.
    pub fn chroma(self) -> Chroma {
        self.chroma
    }

    /// The bits in a sample.
    pub fn depth(self) -> u32 {
        self.depth
    }

    /// The bytes in a picture whose rows and planes have no gaps. Odd chroma sizes round up.
    pub fn packed_size(self, layout: Layout) -> usize {
        self.planes(layout)
            .map(|plane| plane.row_bytes * plane.rows)
            .sum()
    }

    pub(crate) fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    pub(crate) fn sample_bytes(self) -> usize {
        self.depth.div_ceil(8) as usize
    }

    pub(crate) fn max_sample(self) -> u32 {
        (1 << self.depth) - 1
    }

    pub(crate) fn has_chroma(self) -> bool {
        self.chroma != Chroma::Yuv400
    }

    /// The stored width and height of Y (0), U (1) or V (2).
    pub(crate) fn component_size(self, component: usize) -> (usize, usize) {
        let (across, down) = if component == 0 {
            (0, 0)
        } else {
            self.chroma.shifts()
        };
        (
            self.width.div_ceil(1 << across) as usize,
            self.height.div_ceil(1 << down) as usize,
        )
    }

    pub(crate) fn placement(self, layout: Layout, component: usize) -> Placement {
        match layout {
            Layout::Planar => Placement {
                plane: component,
                first: 0,
                step: 1,
                shift: 0,
            },
            Layout::SemiPlanar => Placement {
                plane: component.min(1),
                first: component / 2,
                step: 1 + component.min(1),
                shift: 8 * self.sample_bytes() as u32 - self.depth,
            },
        }
    }

    /// The start and stride of each of the first `count` planes in a buffer that a device copies to
    /// or from, and that buffer's size.
    pub(crate) fn staged_planes(
        self,
        layout: Layout,
        count: usize,
    ) -> ([(usize, usize); 3], usize) {
        let (mut planes, mut end) = ([(0, 0); 3], 0usize);
        for (plane, size) in planes.iter_mut().zip(self.planes(layout).take(count)) {
            *plane = (end.next_multiple_of(256), size.row_bytes);
            end = plane.0 + size.row_bytes * size.rows;
        }
        (planes, end)
    }

    pub(crate) fn planes(self, layout: Layout) -> impl Iterator<Item = PlaneSize> + Clone {
        let last_component = if self.has_chroma() { 2 } else { 0 };
        (0..=self.placement(layout, last_component).plane).map(move |plane| {
            let (width, rows) = self.component_size(plane);
            let row_bytes = width * self.placement(layout, plane).step * self.sample_bytes();
            PlaneSize { row_bytes, rows }
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}x{} {} {}-bit",
            self.width, self.height, self.chroma, self.depth
        )
    }
}
