//! Small moving pictures, as GStreamer buffers and as the core's frames.

use gst_video::{VideoFormat, VideoInfo, VideoMeta};
use vmaf_twin::{Chroma, Format, Frame, Layout, Request};

use crate::common::{Metrics, core_scores};

pub const FRAME: gst::ClockTime = gst::ClockTime::from_mseconds(40);

#[derive(Clone, Copy)]
pub struct Clip {
    pub pixels: VideoFormat,
    pub chroma: Chroma,
    pub depth: u32,
    pub size: (u32, u32),
    pub distorted: bool,
    /// Extra bytes in each row, told by a video meta.
    pub padding: usize,
    /// How long a frame lasts.
    pub frame: gst::ClockTime,
}

pub const REFERENCE: Clip = Clip {
    pixels: VideoFormat::I420,
    chroma: Chroma::Yuv420,
    depth: 8,
    size: (96, 80),
    distorted: false,
    padding: 0,
    frame: FRAME,
};
pub const DISTORTED: Clip = REFERENCE.distort();

impl Clip {
    pub const fn distort(mut self) -> Clip {
        self.distorted = true;
        self
    }

    pub const fn sized(mut self, width: u32, height: u32) -> Clip {
        self.size = (width, height);
        self
    }

    pub const fn lasting(mut self, milliseconds: u64) -> Clip {
        self.frame = gst::ClockTime::from_mseconds(milliseconds);
        self
    }

    pub fn info(self) -> VideoInfo {
        let builder = VideoInfo::builder(self.pixels, self.size.0, self.size.1);
        builder
            .fps(gst::Fraction::new(1000, self.frame.mseconds() as i32))
            .build()
            .unwrap()
    }

    /// Each sample of frame `n` as (component, x, y, value), in planar order.
    fn samples(self, n: u64) -> impl Iterator<Item = (u8, usize, usize, u16)> {
        let (width, height) = (self.size.0 as usize, self.size.1 as usize);
        let chroma = match self.chroma {
            Chroma::Yuv400 => (0, 0),
            Chroma::Yuv420 => (width.div_ceil(2), height.div_ceil(2)),
            Chroma::Yuv422 => (width.div_ceil(2), height),
            _ => (width, height),
        };
        let planes = [(0, (width, height)), (1, chroma), (2, chroma)];
        planes
            .into_iter()
            .flat_map(move |(component, (width, height))| {
                (0..width * height).map(move |i| {
                    let (x, y) = (i % width, i / width);
                    let phase = (n * n) as f64 / 9.0 + f64::from(component);
                    let wave = (x as f64 / 3.0 + phase).sin() * (y as f64 / 5.0 - phase).cos();
                    let noise = (i * 7919 + n as usize * 31) % (11 + 6 * usize::from(component));
                    let level =
                        120.0 + 80.0 * wave + if self.distorted { noise as f64 } else { 0.0 };
                    (
                        component,
                        x,
                        y,
                        (level * f64::from(1 << (self.depth - 8))) as u16,
                    )
                })
            })
    }

    fn sample_bytes(self) -> usize {
        self.depth.div_ceil(8) as usize
    }

    pub fn buffer(self, n: u64) -> gst::Buffer {
        let info = self.info();
        let strides: Vec<i32> = info
            .stride()
            .iter()
            .map(|s| s + self.padding as i32)
            .collect();
        let shift = |plane: usize| plane * self.padding * self.size.1 as usize;
        let offsets: Vec<usize> = (0..strides.len())
            .map(|p| info.offset()[p] + shift(p))
            .collect();
        let mut data = vec![0xA5; info.size() + shift(strides.len())];
        for (component, x, y, value) in self.samples(n) {
            let plane = info.comp_plane(component) as usize;
            let row = offsets[plane] + y * strides[plane] as usize;
            // Not `comp_poffset`, which GStreamer 1.22 has wrong for P010.
            let follows_u = usize::from(component == 2 && info.n_planes() == 2);
            let at =
                row + x * info.comp_pstride(component) as usize + follows_u * self.sample_bytes();
            let bytes = (value << info.format_info().shift()[0]).to_le_bytes();
            data[at..][..self.sample_bytes()].copy_from_slice(&bytes[..self.sample_bytes()]);
        }
        let mut buffer = gst::Buffer::from_mut_slice(data);
        let header = buffer.make_mut();
        header.set_pts(self.frame * n);
        header.set_duration(self.frame);
        if self.padding > 0 {
            let (flags, (width, height)) = (gst_video::VideoFrameFlags::empty(), self.size);
            VideoMeta::add_full(
                header,
                flags,
                self.pixels,
                width,
                height,
                &offsets,
                &strides,
            )
            .unwrap();
        }
        buffer
    }

    fn format(self) -> Format {
        Format::new(self.size.0, self.size.1, self.chroma, self.depth).unwrap()
    }

    fn frame(self, n: u64) -> Frame {
        let bytes = |(.., value): (u8, usize, usize, u16)| {
            value.to_le_bytes().into_iter().take(self.sample_bytes())
        };
        let data: Vec<u8> = self.samples(n).flat_map(bytes).collect();
        Frame::packed(self.format(), Layout::Planar, data).unwrap()
    }

    /// The core's scores for these frames of this clip against their distorted form.
    pub fn expected(
        self,
        request: &Request,
        frames: impl IntoIterator<Item = u64>,
    ) -> Vec<Metrics> {
        let pairs = frames
            .into_iter()
            .map(|n| (self.frame(n), self.distort().frame(n)));
        core_scores(request, self.format(), pairs)
    }
}
