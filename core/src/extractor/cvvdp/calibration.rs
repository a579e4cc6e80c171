//! The parameters that ColorVideoVDP's authors fitted, from their own files. See models/README.md.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::params::LUMINANCES;
use crate::Result;
use crate::error::error;

pub const KNOTS: usize = LUMINANCES as usize;

/// The names are those of the authors' file. Arrays of four go by channel.
#[derive(Deserialize)]
pub struct Parameters {
    /// The exponents of a difference and of its masks, and the masks' gain as a power of ten.
    pub mask_p: f32,
    pub mask_q: [f32; 4],
    pub mask_c: f64,
    /// The standard deviation of the masks' blur.
    pub pu_dilate: f64,
    /// How much each channel masks each other, as powers of two.
    pub xcm_weights: [f32; 16],
    /// The limit of a difference, as a power of ten.
    pub d_max: f32,
    /// In decibels.
    pub sensitivity_correction: f64,
    /// The shapes of the temporal filters.
    pub sigma_tf: [f64; 4],
    pub beta_tf: [f64; 4],
    pub ch_chrom_w: f64,
    pub ch_trans_w: f64,
    pub baseband_weight: [f64; 4],
    /// The weight of a still picture's distortion.
    pub image_int: f64,
    pub jod_a: f64,
    pub jod_exp: f64,
}

/// The common logarithm of castleCSF's contrast sensitivity, by luminance and then by frequency.
type Table = [[f64; KNOTS]; KNOTS];

#[derive(Deserialize)]
pub struct Sensitivity {
    /// In cd/m², in equal ratios.
    #[serde(rename = "L_bkg")]
    pub luminances: [f64; KNOTS],
    /// In cycles a degree.
    #[serde(rename = "rho")]
    frequencies: [f64; KNOTS],
    o0_c1: Box<Table>,
    o0_c2: Box<Table>,
    o0_c3: Box<Table>,
    o5_c1: Box<Table>,
}

impl Sensitivity {
    /// A channel's table at one frequency. Beyond the last, the curve goes on straight.
    pub fn at(&self, channel: usize, frequency: f64) -> [f64; KNOTS] {
        let above = self.frequencies.partition_point(|&own| own < frequency);
        let above = above.clamp(1, KNOTS - 1);
        let (low, high) = (self.frequencies[above - 1], self.frequencies[above]);
        let share = (frequency / low).ln() / (high / low).ln();
        [&self.o0_c1, &self.o0_c2, &self.o0_c3, &self.o5_c1][channel]
            .map(|row| row[above - 1] + share * (row[above] - row[above - 1]))
    }
}

pub struct Calibration {
    pub parameters: Parameters,
    pub sensitivity: Sensitivity,
}

pub fn load() -> Result<&'static Calibration> {
    static LOADED: LazyLock<Result<Calibration>> = LazyLock::new(|| {
        Ok(Calibration {
            parameters: read("cvvdp_parameters")?,
            sensitivity: read("csf_lut_weber_fixed_size")?,
        })
    });
    LOADED.as_ref().map_err(Clone::clone)
}

fn read<T: DeserializeOwned>(name: &str) -> Result<T> {
    let remedy =
        "set VMAF_MODEL_DIR to the folder pycvvdp/vvdp_data of the Python package cvvdp 0.5.7";
    serde_json::from_slice(&crate::model::parameters(name, remedy)?)
        .map_err(|cause| error!(Model, "cannot read cvvdp's {name}.json: {cause}"))
}
