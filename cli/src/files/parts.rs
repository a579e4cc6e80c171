//! Plans how a host cuts one pair of files into ranges.

use vmaf_twin::meter::{Side, Survey};
use vmaf_twin_media::Outline;

use super::{Opening, Videos, is_surveyed};
use crate::args::Args;
use crate::failure::Failure;

/// Those of the shortest video, by the headers. `None` if one does not say, or if ranges cannot seek.
pub fn estimated_frames(args: &Args) -> Option<u64> {
    let videos = Videos::new(args, &args.files);
    (!videos.has_a_stream() && args.decoding.deinterlace.is_none()).then_some(())?;
    let frames = videos
        .iter()
        .map(|video| Outline::of(&video.path, &video.options).map(|outline| outline.frames));
    frames.min().flatten()
}

/// Reads only the openings. It gives the survey that the ranges are to assume, if they need one, and about
/// how many pairs there are.
pub fn cut(args: &Args) -> Result<(Option<Survey>, u64), Failure> {
    let videos = Videos::new(args, &args.files);
    let [references, frames] = [0, 1].map(|position| {
        let video = &videos[position];
        Outline::of(&video.path, &video.options).map_or(0, |outline| outline.frames)
    });
    if !is_surveyed(args) {
        return Ok((None, references.min(frames)));
    }
    let openings = Opening::of_all(&videos, true)?;
    let in_software = || None;
    let open =
        |side: Side| openings[side as usize].and_the_rest(&videos[side as usize], &in_software);
    let guess = Survey::of_openings(&args.decoding.preparation(), open)?;
    let assumed = |frames: u64| guess.assumed(frames.try_into().unwrap_or(u32::MAX));
    // A header can be wrong by any amount, and the pairs are listed in memory.
    let frames = frames.min(1 << 24);
    let pairs = assumed(frames).pairs_within(0..references);
    Ok((
        Some(assumed(frames + frames / 8 + 1000)),
        pairs.map_or(0, |pairs| pairs.end),
    ))
}
