use crate::OptionInfo;

pub const ENABLE_CHROMA: OptionInfo =
    OptionInfo::flag("enable_chroma", true).about("Score Cb and Cr too.", "enable_chroma=false");
pub const ENABLE_MSE: OptionInfo = OptionInfo::flag("enable_mse", false)
    .adds_keys()
    .about("Also output the mean squared error.", "enable_mse=true");
pub const ENABLE_APSNR: OptionInfo = OptionInfo::flag("enable_apsnr", false).adds_keys().about(
    "Also output the PSNR of the whole stream's error.",
    "enable_apsnr=true",
);
pub const REDUCED_HBD_PEAK: OptionInfo = OptionInfo::flag("reduced_hbd_peak", false).about(
    "Above 8 bits, take the peak to be 255 scaled up.",
    "reduced_hbd_peak=true",
);
pub const MIN_SSE: OptionInfo = OptionInfo::float("min_sse", 0.0, 0.0, f64::MAX).about(
    "Cap the PSNR at that of this sum of squared errors.",
    "min_sse=1e12",
);

pub const ALL: &[OptionInfo] = &[
    ENABLE_CHROMA,
    ENABLE_MSE,
    ENABLE_APSNR,
    REDUCED_HBD_PEAK,
    MIN_SSE,
];
