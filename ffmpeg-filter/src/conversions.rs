//! Notes and warns of what FFmpeg does to an input's colours without having been told to.

use vmaf_twin::{Warning, WarningKind};

use crate::pad::Pad;
use crate::stream::Meter;

pub fn note_matrix(meter: &mut Meter, pad: Pad, [from, to]: [String; 2]) {
    let side = pad.side();
    let step = format!("converted by FFmpeg from the matrix {from} to {to}");
    let text = format!(
        "the colour matrices differ: FFmpeg converts the {side} video from {from} to {to}. If only the tags \
         differ, the score is too low: set prepare=1, which converts only if both inputs have a tag"
    );
    note(
        meter,
        pad,
        step,
        Warning::new(WarningKind::ColorMatrix, text),
    );
}

pub fn note_range(meter: &mut Meter, pad: Pad, to_full: bool) {
    let (side, range) = (pad.side(), if to_full { "full" } else { "limited" });
    let step = format!("brought to {range} range by FFmpeg");
    let mut text =
        format!("the colour ranges differ: FFmpeg converts the {side} video to {range} range");
    if to_full {
        text +=
            ". The models are made for limited range; set prepare=1 to have both scored in that";
    }
    note(
        meter,
        pad,
        step,
        Warning::new(WarningKind::ColorRange, text),
    );
}

fn note(meter: &mut Meter, pad: Pad, step: String, warning: Warning) {
    if let Some(info) = meter.info_mut(pad.input()) {
        info.preparation.push(step);
    }
    match pad.position() {
        Some(position) => meter.warn_about(position, warning),
        None => meter.warn(warning),
    }
}
