//! The perceptual level of each luma sample: its light on a display, encoded by PQ.

use super::params::UNIT;
use super::{DISPLAY_BLACK, DISPLAY_WHITE, LEGACY};
use crate::error::bail;
use crate::extractor::Options;
use crate::extractor::light::Encoding;
use crate::extractor::light::standards::{PQ_PEAK, light_of, pq_signal};
use crate::{ColorRange, Format, Result, Transfer};

/// Black and white of P.910's displays, in cd/m².
const SDR_DISPLAY: [f64; 2] = [0.1, 300.0];
const HLG_DISPLAY: [f64; 2] = [0.01, 1000.0];

/// A level for each sample value, in [`UNIT`]s.
pub(super) fn table(options: &Options, format: Format) -> Result<Vec<i32>> {
    let Encoding {
        range, transfer, ..
    } = Encoding::of(options, 1);
    let usual = if transfer == Some(Transfer::Hlg) {
        HLG_DISPLAY
    } else {
        SDR_DISPLAY
    };
    let given = |option, usual| {
        Some(options.number(option))
            .filter(|&value| value > 0.0)
            .unwrap_or(usual)
    };
    let (black, white) = (
        given(&DISPLAY_BLACK, usual[0]),
        given(&DISPLAY_WHITE, usual[1]),
    );
    if black >= white {
        bail!(
            Request,
            "siti's display must have a black ({black} cd/m²) below its white ({white} cd/m²)"
        );
    }
    let step = f64::from(1 << (format.depth() - 8));
    let (foot, span) = match range {
        ColorRange::Limited => (16.0 * step, 219.0 * step),
        ColorRange::Full => (0.0, f64::from(format.max_sample())),
    };
    let is_legacy = options.flag(&LEGACY);
    let level = |sample: u32| {
        let signal = ((f64::from(sample) - foot) / span).clamp(0.0, 1.0);
        let light = match transfer {
            _ if is_legacy => return signal,
            Some(Transfer::Pq) => return signal,
            Some(Transfer::Hlg) => {
                hlg_scene_light(signal).powf(1.2 + 0.42 * (white / 1000.0).log10().max(0.0))
            }
            _ => light_of(transfer, signal),
        };
        pq_signal((black + (white - black) * light) / PQ_PEAK)
    };
    let whole = |sample| (level(sample) * f64::from(UNIT)).round() as i32;
    Ok((0..=format.max_sample()).map(whole).collect())
}

/// siti-tools subtracts the last constant, where BT.2100 adds it. Its numbers are the ones in use.
fn hlg_scene_light(signal: f64) -> f64 {
    match signal {
        ..=0.5 => signal * signal / 3.0,
        _ => ((signal - 1.004_293_47) / 0.178_832_77).exp() - 0.023_722_41,
    }
}
