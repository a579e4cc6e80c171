//! Warns of pictures whose tags show that they cannot be compared as they are.

use super::prepare::{are_the_same, crop};
use crate::warning::warning;
use crate::{FieldOrder, Frame, Primaries, Transfer, Warning};

/// Shapes that differ by less are the rounding of a size to whole blocks.
const LEAST_SHAPE_DIFFERENCE: f64 = 0.02;

/// `has_model` says whether a VMAF model is asked for. They are all trained on SDR video.
pub(super) fn of_tags(frames: [&Frame; 2], has_model: bool) -> impl Iterator<Item = Warning> {
    let transfers = different_transfers(frames)
        .map(|finding| warning!(ColorTransfer, "{finding}; the samples are scored as they are, which is right only if the tags are wrong"));
    let hdr = hdr(frames).filter(|_| has_model && transfers.is_none());
    [
        shapes(frames),
        interlacing(frames),
        matrices(frames),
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

fn hdr(frames: [&Frame; 2]) -> Option<Warning> {
    let mut transfers = frames
        .into_iter()
        .filter_map(|frame| frame.description().color.transfer);
    let curve = curve(transfers.find(|transfer| matches!(transfer, Transfer::Pq | Transfer::Hlg))?);
    Some(warning!(
        Hdr,
        "the video is HDR ({curve}), but the VMAF models are made for SDR, so their scores can only rank \
         encodes of this one source. psnr and ssim compare the samples, and suit any transfer"
    ))
}
