//! Decides how `--deinterlace` treats each video.

use vmaf_twin::{Description, FieldOrder};

use super::flags::Deinterlacer;

/// FFmpeg's filters for each video, the reference first. If no tag says that one is interlaced, it
/// is taken to be the reference.
pub fn filters(chosen: Deinterlacer, videos: &[Description]) -> Vec<Option<String>> {
    let is_tagged = |video: &Description| {
        video
            .field_order
            .is_some_and(|order| order != FieldOrder::Progressive)
    };
    let is_interlaced = |position: usize| {
        is_tagged(&videos[position]) || (position == 0 && !videos.iter().any(is_tagged))
    };
    let progressive_rate = (0..videos.len())
        .find(|&position| !is_interlaced(position))
        .and_then(|position| videos[position].rate);
    let name = match chosen {
        Deinterlacer::Yadif => "yadif",
        Deinterlacer::Bwdif => "bwdif",
    };
    // The other video's rate shows what its encoder did.
    let filters = |video: &Description| match video
        .rate
        .zip(progressive_rate)
        .map(|(own, other)| other.value() / own.value())
    {
        Some(0.79..0.81) => "fieldmatch,decimate".to_owned(),
        Some(1.98..2.02) => format!("{name}=send_field"),
        _ => format!("{name}=send_frame"),
    };
    (0..videos.len())
        .map(|position| is_interlaced(position).then(|| filters(&videos[position])))
        .collect()
}
