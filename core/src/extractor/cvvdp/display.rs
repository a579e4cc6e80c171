//! The displays that ColorVideoVDP's authors define, under their names.

use std::f64::consts::PI;

/// The share of the ambient light that a screen reflects.
const REFLECTIVITY: f64 = 0.005;
const INCH: f64 = 0.0254;

#[derive(Clone, Copy)]
pub struct Screen {
    /// In cd/m².
    pub peak: f64,
    pub black: f64,
    /// In lux.
    pub ambient: f64,
    resolution: [f64; 2],
    view: View,
}

#[derive(Clone, Copy)]
enum View {
    /// The diagonal in inches, and the distance in metres.
    Flat(f64, f64),
    /// The diagonal field of view in degrees.
    Headset(f64),
}

use View::{Flat, Headset};

const UHD: [f64; 2] = [3840.0, 2160.0];
const FHD: [f64; 2] = [1920.0, 1080.0];
const EYE: [f64; 2] = [1440.0, 1600.0];
const IPHONE: [f64; 2] = [2532.0, 1170.0];
const DESK: View = Flat(30.0, 0.7472);
const HAND: View = Flat(6.1, 20.0 * INCH);
const SOFA: View = Flat(65.0, 1.98);

macro_rules! screens {
    ($($name:literal: $peak:expr, $black:expr, $ambient:expr, $resolution:expr, $view:expr;)*) => {
        /// The first leaves the choice to the pictures' transfer function.
        pub const NAMES: &[&str] = &["auto", $($name),*];
        const SCREENS: &[Screen] = &[$(Screen {
            peak: $peak,
            black: $black,
            ambient: $ambient,
            resolution: $resolution,
            view: $view,
        }),*];
    };
}

screens! {
    "standard_4k": 200.0, 0.2, 250.0, UHD, DESK;
    "standard_fhd": 200.0, 0.2, 250.0, FHD, Flat(24.0, 0.6);
    "standard_phone": 500.0, 0.05, 250.0, [2400.0, 1080.0], Flat(6.0, 0.4);
    "standard_hmd": 100.0, 0.1, 0.0, EYE, Headset(110.0);
    "standard_hdr_pq": 1500.0, 0.0015, 10.0, UHD, DESK;
    "standard_hdr_hlg": 1500.0, 0.0015, 10.0, UHD, DESK;
    "sdr_4k_30": 100.0, 0.1, 250.0, UHD, Flat(30.0, 0.6);
    "sdr_fhd_24": 100.0, 0.1, 250.0, FHD, Flat(24.0, 0.6);
    "htc_vive_pro": 133.3, 0.1, 0.0, EYE, Headset(110.0);
    "iphone_12_pro": 825.0, 0.0004, 250.0, IPHONE, HAND;
    "iphone_14_pro": 1025.0, 0.0004, 250.0, IPHONE, HAND;
    "iphone_14_pro_hdr": 1590.0, 0.0004, 10.0, IPHONE, HAND;
    "ipad_pro_12_9": 600.0, 0.37, 250.0, [2732.0, 2048.0], Flat(12.9, 20.0 * INCH);
    "macbook_pro_16": 500.0, 0.37, 250.0, [3072.0, 1920.0], Flat(16.0, 25.0 * INCH);
    "lg_oled_2017_sdr": 272.0, 0.014, 100.0, UHD, Flat(64.5, 101.0 * INCH);
    "lg_oled_2017_hdr": 754.0, 0.038, 100.0, UHD, Flat(64.5, 101.0 * INCH);
    "lg_oled_2026_hdr_pq": 3000.0, 0.0005, 5.0, UHD, Flat(64.9, 86.62 * INCH);
    "eizo_CG3146": 300.0, 0.1, 0.0, [4096.0, 2160.0], Flat(31.063, 0.73406);
    "65inch_hdr_pq_1Knit": 1000.0, 0.001, 5.0, UHD, SOFA;
    "65inch_hdr_pq_2Knit": 2000.0, 0.002, 5.0, UHD, SOFA;
    "65inch_hdr_pq_4knit": 4000.0, 0.004, 5.0, UHD, SOFA;
}

impl Screen {
    /// `name` is one of [`NAMES`]. The two standard HDR displays differ only in their signal.
    pub fn named(name: &str, is_hdr: bool) -> Self {
        let name = match name {
            "auto" if is_hdr => "standard_hdr_pq",
            _ => name,
        };
        SCREENS[NAMES[1..].iter().position(|&own| own == name).unwrap_or(0)]
    }

    /// The luminance of a black pixel, with the room's light that it reflects.
    pub fn floor(&self) -> f64 {
        self.black + self.ambient / PI * REFLECTIVITY
    }

    /// HLG's system gamma, which the authors adjust as ITU-R BT.2390 does, but only above 1000 cd/m².
    pub fn hlg_gamma(&self) -> f64 {
        match self.peak > 1000.0 {
            true => {
                1.2 + 0.42 * (self.peak / 1000.0).log10() - 0.07623 * (self.ambient / 5.0).log10()
            }
            false => 1.2,
        }
    }

    /// At the screen's centre.
    pub fn pixels_per_degree(&self) -> f64 {
        let half_diagonal_over_distance = match self.view {
            Flat(inches, metres) => inches * INCH / 2.0 / metres,
            Headset(degrees) => (degrees / 2.0).to_radians().tan(),
        };
        let [across, down] = self.resolution;
        let half_pixel = (half_diagonal_over_distance / across.hypot(down)).atan();
        1.0 / (2.0 * half_pixel.to_degrees())
    }
}
