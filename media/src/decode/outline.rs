//! A video's size and length, without decoding it where its header states them.

use std::path::Path;

use super::container::Container;
use super::{Options, ratio};

pub struct Outline {
    /// Of one frame.
    pub pixels: u64,
    /// An estimate.
    pub frames: u64,
}

impl Outline {
    /// For a regular file.
    pub fn of(path: &Path, options: &Options) -> Option<Self> {
        Self::stated(Container::peek(path, options).ok())
            .or_else(|| Self::stated(Container::probe(path, options).ok()))
    }

    fn stated(container: Option<Container>) -> Option<Self> {
        let container = container?;
        let (stream, picture) = (container.stream(), container.parameters());
        let rate = ratio(container.rate()).or(ratio(stream.avg_frame_rate));
        let frames = match (stream.nb_frames, container.duration()) {
            (frames @ 1.., _) => frames as u64,
            (_, Some(seconds)) => (seconds * rate?.value()).ceil() as u64,
            _ => container.is_a_picture().then_some(1)?,
        };
        let pixels = u64::try_from(i64::from(picture.width) * i64::from(picture.height)).ok()?;
        (pixels > 0).then_some(Self { pixels, frames })
    }
}
