//! Pictures that never repeat, sent at times of a test's choosing.

use std::ops::Range;

use vmaf_twin::{Chroma, Format, Request};
use vmaf_twin_testkit::{Content, Picture};

use crate::{
    clip::{Clip, REFERENCE},
    common::{Metrics, core_scores},
    rig::Rig,
};

pub struct Movie {
    pub clip: Clip,
    pairs: Vec<(Picture, Picture)>,
}

impl Movie {
    pub fn new(frames: usize) -> Movie {
        Movie::of(REFERENCE, frames)
    }

    pub fn of(clip: Clip, frames: usize) -> Movie {
        let format = Format::new(clip.size.0, clip.size.1, Chroma::Yuv420, 8).unwrap();
        let pictures = vmaf_twin_testkit::Clip::new(format, Content::Natural, frames);
        let pairs = pictures.pairs().collect();
        Movie { clip, pairs }
    }

    /// Sends each picture with the timestamp of a frame number, to the appsrc `ref` or `dist`.
    pub fn send(&self, rig: &Rig, source: &str, timed: impl IntoIterator<Item = (u64, usize)>) {
        for (frame, picture) in timed {
            let (reference, distorted) = &self.pairs[picture];
            let picture = if source == "ref" {
                reference
            } else {
                distorted
            };
            let mut buffer = gst::Buffer::from_slice(picture.bytes(vmaf_twin::Layout::Planar));
            buffer.make_mut().set_pts(self.clip.frame * frame);
            rig.push(source, self.clip, buffer);
        }
    }

    pub fn send_both(&self, rig: &Rig, pictures: Range<usize>) {
        for source in ["dist", "ref"] {
            self.send(rig, source, on_time(pictures.clone()));
        }
    }

    /// The core's scores for these pictures, in this order.
    pub fn expected(
        &self,
        request: &Request,
        pictures: impl IntoIterator<Item = usize>,
    ) -> Vec<Metrics> {
        let frames =
            |picture: usize| (self.pairs[picture].0.frame(), self.pairs[picture].1.frame());
        core_scores(
            request,
            self.pairs[0].0.format(),
            pictures.into_iter().map(frames),
        )
    }
}

/// The pictures at their own frame numbers.
pub fn on_time(pictures: impl IntoIterator<Item = usize>) -> impl Iterator<Item = (u64, usize)> {
    pictures
        .into_iter()
        .map(|picture| (picture as u64, picture))
}
