//! What a frame says about its picture.

use ffmpeg_sys_next::{
    AV_FRAME_FLAG_INTERLACED, AV_FRAME_FLAG_TOP_FIELD_FIRST, AVColorSpace, AVFrame, AVRational,
};
use vmaf_twin::{
    ChromaSiting, ColorRange, Description, FieldOrder, Matrix, Primaries, Ratio, Transfer,
};

pub fn of(frame: &AVFrame, rate: AVRational) -> Description {
    let ratio = |fraction: AVRational| Ratio::new(fraction.num, fraction.den);
    let mut description = Description::default();
    description.rate = ratio(rate);
    description.pixel_aspect = ratio(frame.sample_aspect_ratio);
    description.field_order = Some(match frame.flags {
        flags if flags & AV_FRAME_FLAG_INTERLACED == 0 => FieldOrder::Progressive,
        flags if flags & AV_FRAME_FLAG_TOP_FIELD_FIRST == 0 => FieldOrder::BottomFirst,
        _ => FieldOrder::TopFirst,
    });
    // FFmpeg's numbers are those of H.273, but for these two it has put "unspecified" in front.
    let color = &mut description.color;
    color.range = (frame.color_range as u32)
        .checked_sub(1)
        .and_then(ColorRange::from_h273);
    color.chroma_siting = (frame.chroma_location as u32)
        .checked_sub(1)
        .and_then(ChromaSiting::from_h273);
    color.matrix = Matrix::from_h273(frame.colorspace as u32);
    color.transfer = Transfer::from_h273(frame.color_trc as u32);
    color.primaries = Primaries::from_h273(frame.color_primaries as u32);
    description
}

pub fn matrix_name(matrix: AVColorSpace) -> String {
    Matrix::from_h273(matrix as u32).map_or("unknown".to_owned(), |matrix| matrix.to_string())
}
