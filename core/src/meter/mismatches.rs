//! Warns of pictures whose tags show that they cannot be compared as they are.

use super::prepare::{are_the_same, crop};
use crate::dispatch::Resolved;
use crate::error::listed_with;
use crate::extractor::{ExtractorInfo, Options, light};
use crate::warning::warning;
use crate::{Color, Description, FieldOrder, Frame, Primaries, Transfer, Warning};

/// Shapes that differ by less are the rounding of a size to whole blocks.
const LEAST_SHAPE_DIFFERENCE: f64 = 0.02;

/// What the metrics that are asked for make of colour.
pub(super) struct Suitability {
    /// Whether any turns samples into light by the pictures' tags, and whether all do.
    pub reads_light: bool,
    pub reads_only_light: bool,
    /// Whether an option overrules the range or the matrix.
    pub overrules_encoding: bool,
    has_model: bool,
    named: Vec<(&'static ExtractorInfo, Options)>,
}

impl Suitability {
    pub fn of(resolved: &Resolved) -> Self {
        let have = |option| {
            resolved
                .instances
                .iter()
                .map(move |instance| instance.options.has(option))
        };
        let named = resolved
            .instances
            .iter()
            .filter(|instance| instance.is_named);
        Self {
            reads_light: have(&light::options::TRANSFER).any(|has| has),
            // One that has no matrix reads only luma, and needs YUV.
            reads_only_light: have(&light::options::MATRIX).all(|has| has),
            overrules_encoding: resolved.instances.iter().any(|instance| {
                [&light::options::RANGE, &light::options::MATRIX]
                    .into_iter()
                    .any(|option| instance.options.has(option) && instance.options.is_given(option))
            }),
            has_model: !resolved.models.is_empty(),
            named: named
                .map(|instance| (instance.extractor, instance.options.clone()))
                .collect(),
        }
    }
}

/// For a stream that is scored by the tags of its first pair.
pub(super) fn of_change(first: [Description; 2], now: [Description; 2]) -> Option<Warning> {
    let meaning = |description: Description| Color {
        chroma_siting: None,
        ..description.color
    };
    (first.map(meaning) != now.map(meaning)).then(|| {
        warning!(
            ColorTransfer,
            "the colour tags change in mid-stream, but the metrics of light go on with the first ones; score the parts separately"
        )
    })
}

pub(super) fn of_tags(
    frames: [&Frame; 2],
    metrics: &Suitability,
) -> impl Iterator<Item = Warning> + use<> {
    let compares_samples = !metrics.reads_only_light;
    let transfers = different_transfers(frames).map(|finding| match compares_samples {
        true => warning!(ColorTransfer, "{finding}; the samples are scored as they are, which is right only if the tags are wrong"),
        false => warning!(ColorTransfer, "{finding}; each is turned into light by its own tags, so if those are wrong, set the options transfer, primaries and matrix"),
    });
    let hdr = hdr(frames, metrics).filter(|_| transfers.is_none());
    [
        shapes(frames),
        interlacing(frames),
        matrices(frames).filter(|_| compares_samples),
        transfers,
        hdr,
    ]
    .into_iter()
    .flatten()
}

fn shapes(frames: [&Frame; 2]) -> Option<Warning> {
    let [reference, distorted] = frames.map(Frame::orientation);
    if reference != distorted {
        return Some(warning!(
            Shape,
            "the rotation tags differ: for display the reference is {reference}, but the distorted video is {distorted}"
        ));
    }
    frames
        .iter()
        .all(|frame| frame.description().pixel_aspect.is_some())
        .then_some(())?;
    let [reference, distorted] = frames.map(crop::shape);
    ((reference / distorted - 1.0).abs() > LEAST_SHAPE_DIFFERENCE).then(|| {
        warning!(
            Shape,
            "the shapes differ: the reference is shown at {reference:.2}:1, but the distorted video at \
             {distorted:.2}:1. If one was cropped or padded, not only stretched, the score is too low"
        )
    })
}

fn interlacing(frames: [&Frame; 2]) -> Option<Warning> {
    let is_interlaced =
        |frame: &Frame| Some(frame.description().field_order? != FieldOrder::Progressive);
    let [interlaced, progressive] = match (is_interlaced(frames[0])?, is_interlaced(frames[1])?) {
        (true, false) => ["reference", "distorted video"],
        (false, true) => ["distorted video", "reference"],
        _ => return None,
    };
    Some(warning!(
        Interlacing,
        "the {interlaced} is interlaced or telecined, but the {progressive} is progressive. If the encode was \
         deinterlaced, that counts as damage; to leave it out, deinterlace the reference in the same way, as the command's --deinterlace does"
    ))
}

fn matrices(frames: [&Frame; 2]) -> Option<Warning> {
    let (reference, distorted) = (
        frames[0].description().color.matrix?,
        frames[1].description().color.matrix?,
    );
    (!are_the_same(reference, distorted)).then(|| {
        warning!(
            ColorMatrix,
            "the colour matrices differ: the reference has {reference}, but the distorted video has {distorted}; \
             the samples are scored as they are, which is right only if the tags are wrong"
        )
    })
}

/// Several tags name the one curve of SDR video.
fn curve(transfer: Transfer) -> String {
    match transfer {
        Transfer::Bt709
        | Transfer::Smpte170m
        | Transfer::Bt2020TenBit
        | Transfer::Bt2020TwelveBit => "SDR".into(),
        Transfer::Pq => "PQ".into(),
        Transfer::Hlg => "HLG".into(),
        other => other.to_string(),
    }
}

/// The finding, if both state a transfer or primaries, and those differ.
pub(super) fn different_transfers(frames: [&Frame; 2]) -> Option<String> {
    let gamut = |primaries| match primaries {
        Primaries::Smpte240m => Primaries::Smpte170m.to_string(),
        other => other.to_string(),
    };
    let colors = frames.map(|frame| frame.description().color);
    let names = [
        ("transfers", colors.map(|color| color.transfer.map(curve))),
        ("primaries", colors.map(|color| color.primaries.map(gamut))),
    ];
    names.into_iter().find_map(|(what, [reference, distorted])| {
        let (reference, distorted) = (reference?, distorted?);
        (reference != distorted).then(|| format!("the {what} differ: the reference has {reference}, but the distorted video has {distorted}"))
    })
}

fn hdr(frames: [&Frame; 2], metrics: &Suitability) -> Option<Warning> {
    let mut transfers = frames
        .into_iter()
        .filter_map(|frame| frame.description().color.transfer);
    let curve = curve(transfers.find(|transfer| matches!(transfer, Transfer::Pq | Transfer::Hlg))?);
    let models = metrics.has_model.then_some("the VMAF models");
    let for_sdr = metrics.named.iter().filter_map(|(extractor, options)| {
        let mut options = options.clone();
        options.set_stream(options.stream().described(frames.map(Frame::description)));
        (extractor.is_for_sdr)(&options).then_some(extractor.name)
    });
    let mut unsuited = Vec::from_iter(models.into_iter().chain(for_sdr));
    unsuited.dedup();
    let (verb, whose) = match unsuited.len() {
        0 => return None,
        1 if !metrics.has_model => ("is", "its"),
        _ => ("are", "their"),
    };
    Some(warning!(
        Hdr,
        "the video is HDR ({curve}), but {} {verb} made for SDR, so {whose} scores can only rank \
         encodes of this one source. cvvdp, delta_e_itp and pu21 are made for HDR",
        listed_with("and", &unsuited)
    ))
}
