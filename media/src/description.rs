//! What a frame says about its picture.

use ffmpeg_sys_next::{self as sys, AVFrame, AVRational};
use vmaf_twin::{
    ChromaSiting, ColorRange, Description, FieldOrder, Matrix, Orientation, Primaries, Ratio,
    Transfer,
};

use crate::OwnedFrame;

pub fn describe(frame: &OwnedFrame, rate: AVRational) -> Description {
    let ratio = |fraction: AVRational| Ratio::new(fraction.num, fraction.den);
    let mut description = Description::default();
    description.rate = ratio(rate);
    description.pixel_aspect = ratio(frame.sample_aspect_ratio);
    description.field_order = Some(match fields(frame) {
        (false, _) => FieldOrder::Progressive,
        (true, true) => FieldOrder::TopFirst,
        (true, false) => FieldOrder::BottomFirst,
    });
    // SAFETY: it only reads the frame's list. An entry has that many bytes, and lives as long as the frame.
    let matrix = unsafe {
        let entry = sys::av_frame_get_side_data(
            &**frame,
            sys::AVFrameSideDataType::AV_FRAME_DATA_DISPLAYMATRIX,
        )
        .as_ref();
        entry.map(|entry| std::slice::from_raw_parts(entry.data, entry.size))
    };
    description.orientation = matrix.and_then(orientation);
    // FFmpeg's numbers are those of H.273, but for these two it has put "unspecified" in front.
    let color = &mut description.color;
    color.range = (frame.color_range as u32)
        .checked_sub(1)
        .and_then(ColorRange::from_h273);
    color.chroma_siting = (frame.chroma_location as u32)
        .checked_sub(1)
        .and_then(ChromaSiting::from_h273);
    // Whether it is RGB follows from the format, whatever the tag says.
    color.matrix = match frame.storage().is_rgb() {
        true => Some(Matrix::Rgb),
        false => Matrix::from_h273(frame.colorspace as u32).filter(|&matrix| matrix != Matrix::Rgb),
    };
    color.transfer = Transfer::from_h273(frame.color_trc as u32);
    color.primaries = Primaries::from_h273(frame.color_primaries as u32);
    description
}

/// Whether it is interlaced, and whether its top field is the first.
#[cfg(ffmpeg_6_1)]
fn fields(frame: &AVFrame) -> (bool, bool) {
    (
        frame.flags & sys::AV_FRAME_FLAG_INTERLACED != 0,
        frame.flags & sys::AV_FRAME_FLAG_TOP_FIELD_FIRST != 0,
    )
}

#[cfg(not(ffmpeg_6_1))]
fn fields(frame: &AVFrame) -> (bool, bool) {
    (frame.interlaced_frame != 0, frame.top_field_first != 0)
}

/// The nearest quarter turn of a display matrix, which takes (x, y) to (a x + c y, b x + d y).
pub(crate) fn orientation(matrix: &[u8]) -> Option<Orientation> {
    let [a, b, _, c, d, ..] = matrix
        .as_chunks()
        .0
        .first_chunk::<9>()?
        .map(i32::from_ne_bytes);
    let mut orientation = Orientation::default();
    orientation.transpose = b.unsigned_abs() > a.unsigned_abs();
    (orientation.flip_x, orientation.flip_y) = if orientation.transpose {
        (c < 0, b < 0)
    } else {
        (a < 0, d < 0)
    };
    Some(orientation)
}
