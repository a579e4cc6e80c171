//! What caps, tags and upstream say about an input, for its frames and its report.

use gst::prelude::*;
use gst_video::{VideoColorRange, VideoColorimetry};
use vmaf_twin::meter::InputInfo;
use vmaf_twin::{
    ChromaSiting, ColorRange, Description, FieldOrder, Matrix, Primaries, Ratio, Transfer,
};

use crate::upstream;

/// It reads the fields themselves, because `VideoInfo` guesses at those that are missing.
pub fn of_caps(caps: &gst::StructureRef) -> Description {
    let text = |field| caps.get::<&str>(field).ok();
    let ratio = |field| {
        let fraction = caps.get::<gst::Fraction>(field).ok()?;
        Ratio::new(fraction.numer(), fraction.denom())
    };
    let mut description = Description::default();
    description.rate = ratio("framerate");
    description.pixel_aspect = ratio("pixel-aspect-ratio");
    description.field_order = match (text("interlace-mode"), text("field-order")) {
        (Some("progressive"), _) => Some(FieldOrder::Progressive),
        (_, Some("top-field-first")) => Some(FieldOrder::TopFirst),
        (_, Some("bottom-field-first")) => Some(FieldOrder::BottomFirst),
        _ => None,
    };
    let color = &mut description.color;
    color.chroma_siting = match text("chroma-site") {
        Some("jpeg" | "none") => Some(ChromaSiting::Center),
        Some("mpeg2" | "h-cosited") => Some(ChromaSiting::Left),
        Some("v-cosited") => Some(ChromaSiting::Top),
        Some("cosited" | "dv") => Some(ChromaSiting::TopLeft),
        _ => None,
    };
    if let Some(stated) = text("colorimetry").and_then(|text| text.parse::<VideoColorimetry>().ok())
    {
        color.range = match stated.range() {
            VideoColorRange::Range0_255 => Some(ColorRange::Full),
            VideoColorRange::Range16_235 => Some(ColorRange::Limited),
            _ => None,
        };
        color.matrix = Matrix::from_h273(stated.matrix().to_iso());
        color.transfer = Transfer::from_h273(stated.transfer().to_iso());
        color.primaries = Primaries::from_h273(stated.primaries().to_iso());
    }
    description
}

pub fn add_tags(info: &mut InputInfo, tags: &gst::TagListRef) {
    if let Some(codec) = tags.get::<gst::tags::VideoCodec>() {
        info.codec = Some(codec.get().to_owned());
    }
    // Tags of the whole container can give the rate of its sound.
    if let Some(rate) = tags
        .get::<gst::tags::Bitrate>()
        .filter(|_| tags.scope() == gst::TagScope::Stream)
    {
        info.bit_rate = Some(rate.get().into());
    }
}

/// The file that feeds a pad. Other URIs are left out of reports, since they can hold secrets.
pub fn file_name(pad: &gst::Pad) -> Option<String> {
    // Behind an encoder, the video is no longer that of the file.
    let mut elements = upstream::sources(pad).filter_map(|source| source.parent_element());
    let is_encoder = |element: gst::Element| {
        element
            .metadata(gst::ELEMENT_METADATA_KLASS)
            .is_some_and(|kind| kind.contains("Encoder"))
    };
    if elements.any(is_encoder) {
        return None;
    }
    let mut query = gst::query::Uri::new();
    let uri = pad.peer_query(&mut query).then(|| query.uri())??;
    let (path, _) = gst::glib::filename_from_uri(&uri).ok()?;
    Some(path.to_string_lossy().into_owned())
}
