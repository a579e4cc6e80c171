use crate::OptionInfo;
use crate::extractor::motion::options::{
    BLEND_FACTOR, BLEND_OFFSET, FORCE_ZERO, FPS_WEIGHT, MAX_VAL,
};

pub const DEBUG: OptionInfo = OptionInfo::flag("debug", true)
    .adds_keys()
    .about("Also output the motion towards each frame.", "debug=false");
pub const ADD_SCALE1: OptionInfo = OptionInfo::flag("motion_add_scale1", false)
    .in_keys_as("mdc")
    .about("Add the motion at half the size.", "motion_add_scale1=true");
pub const FILTER_SIZE: OptionInfo = OptionInfo::int("motion_filter_size", 5, 0, 9)
    .in_keys_as("mfs")
    .about(
        "The blur's taps: 1, 3, or five for any other value.",
        "motion_filter_size=3",
    );
pub const ADD_UV: OptionInfo = OptionInfo::flag("motion_add_uv", false)
    .in_keys_as("mau")
    .about(
        "Add the motion of U and V.",
        "motion_add_uv=true:motion_filter_size=1",
    );

pub const ALL: &[OptionInfo] = &[
    DEBUG,
    FORCE_ZERO,
    FPS_WEIGHT,
    BLEND_FACTOR,
    BLEND_OFFSET,
    ADD_SCALE1,
    FILTER_SIZE,
    ADD_UV,
    MAX_VAL,
];
