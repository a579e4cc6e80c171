//! Pictures for an ordinary screen.

use super::{Display, Encoding, Light, RUN};
use crate::{Frame, Primaries, Result, Transfer};

/// The white of graphics in HDR video, in cd/m² (ITU-R BT.2408).
const HDR_WHITE: f64 = 203.0;
/// Up to this share of white, HDR is shown as it is.
const KNEE: f32 = 0.5;

impl Frame {
    /// The picture as rows of 8-bit sRGB, for viewing. The highlights of HDR are compressed to fit.
    /// Colour tags that it lacks are taken from `partner`, as they are for scoring.
    pub fn to_srgb(&self, partner: &Frame) -> Result<Vec<u8>> {
        let encoding = Encoding::of_tags(self.description().color, partner.description().color);
        let white = if encoding.is_hdr() {
            HDR_WHITE
        } else {
            Display::REFERENCE.white
        };
        // As in a player, the codes of SDR video go to the screen unchanged.
        let display = Display {
            sdr_curve: Some(Transfer::Srgb),
            ..Display::REFERENCE
        };
        let light = Light::new(
            encoding,
            self.format(),
            display.in_rgb(Primaries::Bt709, white),
        )?;
        let (frame, (width, height)) = (self.to_host()?, self.format().component_size(0));
        let mut pixels = Vec::with_capacity(3 * width * height);
        for y in 0..height {
            for x in (0..width).step_by(RUN) {
                let planes = light.read(&frame, x, y);
                for i in 0..RUN.min(width - x) {
                    let rgb = planes.each_ref().map(|plane| plane[i]);
                    let gain = if encoding.is_hdr() {
                        highlight_gain(rgb)
                    } else {
                        1.0
                    };
                    pixels.extend(rgb.map(|light| srgb_code(light * gain)));
                }
            }
        }
        Ok(pixels)
    }
}

/// One gain for all three keeps the hue.
fn highlight_gain([r, g, b]: [f32; 3]) -> f32 {
    let peak = r.max(g).max(b).max(KNEE);
    let excess = (peak - KNEE) / (1.0 - KNEE);
    (KNEE + (1.0 - KNEE) * excess / (1.0 + excess)) / peak
}

fn srgb_code(light: f32) -> u8 {
    let signal = if light < 0.003_130_8 {
        12.92 * light
    } else {
        1.055 * light.powf(1.0 / 2.4) - 0.055
    };
    (255.0 * signal).round() as u8
}
