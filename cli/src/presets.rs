//! The common test conditions of the Alliance for Open Media and of Netflix, as libvmaf's tool
//! defines them.

pub const AOM_VERSIONS: [&str; 7] = ["v1.0", "v2.0", "v3.0", "v4.0", "v5.0", "v6.0", "v7.0"];
pub const NETFLIX_VERSIONS: [&str; 1] = ["v1.0"];

const SSIM_IN_DECIBELS: &str = "float_ssim=enable_db=true:clip_db=true";

pub struct Preset {
    pub models: [&'static str; 2],
    pub features: Vec<&'static str>,
    /// Whether the inputs may differ in depth.
    pub mixes_depths: bool,
}

/// `version` is one of [`AOM_VERSIONS`], which sort as text.
pub fn aom(version: &str) -> Preset {
    let mut features = vec![
        "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
        "ciede",
        if version >= "v7.0" {
            "float_ssim=scale=1:enable_db=true:clip_db=true"
        } else {
            SSIM_IN_DECIBELS
        },
        "float_ms_ssim=enable_db=true:clip_db=true",
        "psnr_hvs",
    ];
    features.extend((version >= "v3.0").then_some("cambi"));
    Preset {
        models: [
            "version=vmaf_v0.6.1",
            "version=vmaf_v0.6.1neg:name=vmaf_neg",
        ],
        features,
        mixes_depths: version >= "v6.0",
    }
}

pub fn netflix() -> Preset {
    Preset {
        models: [
            "version=vmaf_4k_v0.6.1",
            "version=vmaf_4k_v0.6.1neg:name=vmaf_neg",
        ],
        features: vec![
            "psnr=enable_chroma=true:enable_apsnr=true",
            SSIM_IN_DECIBELS,
            "cambi",
        ],
        mixes_depths: false,
    }
}
