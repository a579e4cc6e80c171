use crate::OptionInfo;

pub const ENABLE_LCS: OptionInfo = OptionInfo::flag("enable_lcs", false).adds_keys().about(
    "Also output the terms of luminance, contrast and structure.",
    "enable_lcs=true",
);
pub const ENABLE_DB: OptionInfo =
    OptionInfo::flag("enable_db", false).about("Give the score in decibels.", "enable_db=true");
pub const CLIP_DB: OptionInfo = OptionInfo::flag("clip_db", false).about(
    "Cap the decibels at what the size and the depth can resolve.",
    "clip_db=true:enable_db=true",
);
pub const SCALE: OptionInfo = OptionInfo::int("scale", 0, 0, 10).about(
    "Shrink the pictures by this factor first. 0 brings the shorter side near 256.",
    "scale=3",
);

pub const SINGLE_SCALE: &[OptionInfo] = &[ENABLE_LCS, ENABLE_DB, CLIP_DB, SCALE];
pub const MULTI_SCALE: &[OptionInfo] = &[ENABLE_LCS, ENABLE_DB, CLIP_DB];
