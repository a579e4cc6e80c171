use crate::OptionInfo;
pub use crate::extractor::options::DEBUG;

pub const GAIN_LIMIT: OptionInfo = OptionInfo::float("vif_enhn_gain_limit", 100.0, 1.0, 100.0)
    .in_keys_as("egl")
    .about(
        "The most that sharpening may count for; 1 is nothing.",
        "vif_enhn_gain_limit=1.05",
    );
pub const SKIP_SCALE0: OptionInfo = OptionInfo::flag("vif_skip_scale0", false)
    .in_keys_as("ssclz")
    .about("Leave out the finest scale.", "vif_skip_scale0=true");

pub const ALL: &[OptionInfo] = &[DEBUG, GAIN_LIMIT, SKIP_SCALE0];
