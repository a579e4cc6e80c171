use crate::OptionInfo;

pub const ENABLE_CHROMA: OptionInfo = OptionInfo::flag("enable_chroma", true).about(
    "Score Cb and Cr too, and give each a tenth of the total. Otherwise the total is luma's.",
    "enable_chroma=false",
);

pub const ALL: &[OptionInfo] = &[ENABLE_CHROMA];
