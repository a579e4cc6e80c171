//! What caps, tags and upstream say about an input, for its frames and its report.

use gst_video::prelude::*;
use gst_video::{
    VideoBufferFlags, VideoColorRange, VideoColorimetry, VideoInfo, VideoInterlaceMode,
};
use vmaf_twin::meter::InputInfo;
use vmaf_twin::{
    ChromaSiting, ColorRange, Description, FieldOrder, Matrix, Orientation, Primaries, Ratio,
    Transfer,
};

use crate::upstream;

/// A field of our own in caps, with the value of the tag of that name.
const ORIENTATION: &str = "image-orientation";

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
    description.orientation = text(ORIENTATION).and_then(orientation);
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
    // Whether it is RGB follows from the format, whatever the colorimetry says.
    let format = text("format").and_then(|name| name.parse().ok());
    match format.is_some_and(|format| gst_video::VideoFormatInfo::from_format(format).is_rgb()) {
        true => color.matrix = Some(Matrix::Rgb),
        false => _ = color.matrix.take_if(|matrix| *matrix == Matrix::Rgb),
    }
    description
}

/// For caps that leave it to each buffer.
pub fn field_order(info: &VideoInfo, buffer: &gst::Buffer) -> Option<FieldOrder> {
    let flags = buffer.video_flags();
    let order = if flags.contains(VideoBufferFlags::TFF) {
        FieldOrder::TopFirst
    } else {
        FieldOrder::BottomFirst
    };
    match info.interlace_mode() {
        VideoInterlaceMode::Progressive => None,
        VideoInterlaceMode::Mixed if !flags.contains(VideoBufferFlags::INTERLACED) => {
            Some(FieldOrder::Progressive)
        }
        _ => Some(order),
    }
}

pub fn orientation_of_tags(tags: &gst::TagListRef) -> Option<Orientation> {
    orientation(tags.get::<gst::tags::ImageOrientation>()?.get())
}

/// A name says how to make the picture upright: first the flip, and then the turn clockwise.
fn orientation(name: &str) -> Option<Orientation> {
    let mut orientation = Orientation::default();
    (
        orientation.transpose,
        orientation.flip_x,
        orientation.flip_y,
    ) = match name {
        "rotate-0" => (false, false, false),
        "rotate-90" => (true, true, false),
        "rotate-180" => (false, true, true),
        "rotate-270" => (true, false, true),
        "flip-rotate-0" => (false, true, false),
        "flip-rotate-90" => (true, true, true),
        "flip-rotate-180" => (false, false, true),
        "flip-rotate-270" => (true, false, false),
        _ => return None,
    };
    Some(orientation)
}

/// A sink pad's caps with only what its video's file or stream states, and with its orientation tag.
///
/// Where a stream states no colour, GStreamer's decoders guess it from the size. Then a small rendition
/// would seem to have another matrix than its source.
pub fn as_stated(pad: &gst::Pad, caps: &gst::Caps) -> gst::Caps {
    let mut stated = caps.clone();
    let Some(fields) = stated.make_mut().structure_mut(0) else {
        return stated;
    };
    let mut tags = (0..).map_while(|index| pad.sticky_event::<gst::event::Tag>(index));
    if let Some(name) = tags.find_map(|tags| {
        Some(
            tags.tag()
                .get::<gst::tags::ImageOrientation>()?
                .get()
                .to_owned(),
        )
    }) {
        fields.set(ORIENTATION, name);
    }
    if let Some(colorimetry) = stated_colorimetry(pad, caps) {
        fields.set("colorimetry", colorimetry);
    }
    stated
}

/// `None` if the caps can be taken as they are, since they do not come straight from a decoder.
fn stated_colorimetry(pad: &gst::Pad, caps: &gst::Caps) -> Option<String> {
    const UNKNOWN: &str = "0:0:0:0";
    let colorimetry = |caps: &gst::Caps| caps.structure(0)?.get::<String>("colorimetry").ok();
    let is_raw = |caps: &gst::Caps| {
        caps.structure(0)
            .is_some_and(|fields| fields.name() == "video/x-raw")
    };
    let (own, mut decoded) = (colorimetry(caps)?, caps.clone());
    for source in upstream::sources(pad) {
        let before = upstream::links(&source).next()?.current_caps();
        match before {
            Some(raw) if is_raw(&raw) => {
                decoded =
                    Some(raw).filter(|raw| colorimetry(raw).is_none_or(|theirs| theirs == own))?
            }
            coded => {
                let info = VideoInfo::from_caps(&decoded).ok()?;
                let guess = VideoInfo::builder(info.format(), info.width(), info.height())
                    .build()
                    .ok()?
                    .colorimetry();
                let is_a_guess =
                    colorimetry(&decoded).is_none_or(|text| text.parse().ok() == Some(guess));
                return is_a_guess.then(|| {
                    coded
                        .as_ref()
                        .and_then(colorimetry)
                        .unwrap_or(UNKNOWN.to_owned())
                });
            }
        }
    }
    None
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
