use crate::OptionInfo;
pub use crate::extractor::options::DEBUG;

pub const CSF_SCALE: OptionInfo = OptionInfo::float("adm_csf_scale", 1.0, 0.0, 50.0)
    .in_keys_as("scf")
    .about(
        "In mode 1, a factor for the horizontal and vertical sensitivity.",
        "adm_csf_scale=0.002893:adm_csf_mode=1:adm_csf_diag_scale=0.001586",
    );
pub const CSF_DIAG_SCALE: OptionInfo = OptionInfo::float("adm_csf_diag_scale", 1.0, 0.0, 50.0)
    .in_keys_as("scfd")
    .about(
        "In mode 1, a factor for the diagonal sensitivity.",
        "adm_csf_diag_scale=0.003:adm_csf_mode=1:adm_csf_scale=0.005",
    );
pub const DLM_WEIGHT: OptionInfo = OptionInfo::float("adm_dlm_weight", 0.5, 0.0, 1.0)
    .in_keys_as("dlmw")
    .about(
        "The weight in adm3 of lost detail, against added impairment.",
        "adm_dlm_weight=0.7",
    );
pub const GAIN_LIMIT: OptionInfo = OptionInfo::float("adm_enhn_gain_limit", 100.0, 1.0, 100.0)
    .in_keys_as("egl")
    .about(
        "The most that sharpening may count for; 1 is nothing.",
        "adm_enhn_gain_limit=1.05",
    );
pub const VIEW_DISTANCE: OptionInfo = OptionInfo::float("adm_norm_view_dist", 3.0, 0.75, 24.0)
    .in_keys_as("nvd")
    .about(
        "The viewing distance, in display heights.",
        "adm_norm_view_dist=4.5",
    );
pub const DISPLAY_HEIGHT: OptionInfo = OptionInfo::int("adm_ref_display_height", 1080, 1, 4320)
    .in_keys_as("rdh")
    .about(
        "The display's height in pixels.",
        "adm_ref_display_height=2160",
    );
pub const CSF_MODE: OptionInfo = OptionInfo::int("adm_csf_mode", 0, 0, 3)
    .in_keys_as("csf")
    .about(
        "The contrast sensitivity function: 0 Watson's, 1 Barten's, 2 and 3 blends of both.",
        "adm_csf_mode=2",
    );
pub const NOISE_WEIGHT: OptionInfo = OptionInfo::float("adm_noise_weight", 0.03125, 0.0, 1500.0)
    .in_keys_as("nw")
    .about(
        "The noise that is added to both sides of the ratio.",
        "adm_noise_weight=0.02",
    );
pub const SKIP_AIM: OptionInfo = OptionInfo::flag("adm_skip_aim", false)
    .about("Report no added impairment.", "adm_skip_aim=true");
pub const SKIP_SCALE0: OptionInfo = OptionInfo::flag("adm_skip_scale0", false)
    .in_keys_as("ssz")
    .about("Leave out the finest scale.", "adm_skip_scale0=true");
pub const MIN_VAL: OptionInfo = OptionInfo::float("adm_min_val", 0.0, 0.0, 1.0)
    .in_keys_as("min")
    .about("The floor of adm3.", "adm_min_val=0.9999");

pub const ALL: &[OptionInfo] = &[
    DEBUG,
    CSF_SCALE,
    CSF_DIAG_SCALE,
    DLM_WEIGHT,
    GAIN_LIMIT,
    VIEW_DISTANCE,
    DISPLAY_HEIGHT,
    CSF_MODE,
    NOISE_WEIGHT,
    SKIP_AIM,
    SKIP_SCALE0,
    MIN_VAL,
];
