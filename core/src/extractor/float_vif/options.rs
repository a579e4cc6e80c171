use crate::OptionInfo;
use crate::extractor::float::Method;
pub use crate::extractor::vif::options::{DEBUG, GAIN_LIMIT, SKIP_SCALE0};

pub const KERNEL_SCALE: OptionInfo = OptionInfo::float("vif_kernelscale", 1.0, 0.1, 4.0)
    .in_keys_as("ks")
    .about(
        "A factor for the size of the windows: one of 21 values, such as 0.5, 1.5 or 2.",
        "vif_kernelscale=1.5",
    );
pub const PRESCALE: OptionInfo = OptionInfo::float("vif_prescale", 1.0, 0.1, 4.0)
    .in_keys_as("ps")
    .about(
        "A factor by which the pictures are resized first.",
        "vif_prescale=0.7",
    );
pub const PRESCALE_METHOD: OptionInfo = OptionInfo::choice("vif_prescale_method", Method::NAMES)
    .in_keys_as("pm")
    .about(
        "How the pictures are resized.",
        "vif_prescale_method=lanczos4:vif_prescale=0.8",
    );
pub const NOISE_VARIANCE: OptionInfo = OptionInfo::float("vif_sigma_nsq", 2.0, 0.0, 5.0)
    .in_keys_as("snsq")
    .about("The variance of the eye's own noise.", "vif_sigma_nsq=1.5");

/// The floors of scales 1 to 3.
pub const MIN_VALS: [OptionInfo; 3] = [
    floor("vif_scale1_min_val", "s1miv", "vif_scale1_min_val=0.999"),
    floor("vif_scale2_min_val", "s2miv", "vif_scale2_min_val=0.999"),
    floor("vif_scale3_min_val", "s3miv", "vif_scale3_min_val=0.999"),
];

const fn floor(name: &'static str, alias: &'static str, example: &'static str) -> OptionInfo {
    OptionInfo::float(name, 0.0, 0.0, 1.0)
        .in_keys_as(alias)
        .about("The floor of that scale's score.", example)
}

pub const ALL: &[OptionInfo] = &[
    DEBUG,
    GAIN_LIMIT,
    KERNEL_SCALE,
    PRESCALE,
    MIN_VALS[0],
    MIN_VALS[1],
    MIN_VALS[2],
    PRESCALE_METHOD,
    NOISE_VARIANCE,
    SKIP_SCALE0,
];
