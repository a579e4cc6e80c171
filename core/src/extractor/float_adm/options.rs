use crate::OptionInfo;
use crate::extractor::adm::options as integer;
pub use crate::extractor::adm::options::{DEBUG, GAIN_LIMIT, MIN_VAL, NOISE_WEIGHT, SKIP_SCALE0};

pub const CSF_MODE: OptionInfo = OptionInfo::int("adm_csf_mode", 0, 0, 9)
    .in_keys_as("csf")
    .about(
        "The contrast sensitivity function: 1 Barten's, 2 that of the ADM paper, else Watson's.",
        "adm_csf_mode=2",
    );
pub const BYPASS_MASKING: OptionInfo = OptionInfo::int("adm_bypass_cm", 0, 0, 1)
    .in_keys_as("bcm")
    .about("With 1, nothing is masked.", "adm_bypass_cm=1");
pub const HARMONIC_MEAN: OptionInfo = OptionInfo::flag("adm_adm3_apply_hm", false)
    .in_keys_as("aah")
    .about(
        "Make adm3 the harmonic mean of adm2 and aim.",
        "adm_adm3_apply_hm=true",
    );
pub const P_NORM: OptionInfo = OptionInfo::float("adm_p_norm", 3.0, 1.0, 20.0)
    .in_keys_as("apn")
    .about("The power of the norm that pools a band.", "adm_p_norm=2.5");
pub const SKIP_AIM_SCALE: OptionInfo = OptionInfo::int("adm_skip_aim_scale", -1, 0, 3)
    .in_keys_as("sasc")
    .about("A scale that aim leaves out.", "adm_skip_aim_scale=1");

/// For each scale, the weights of the straight bands and of the diagonal one.
pub const WEIGHTS: [[OptionInfo; 2]; 4] = {
    macro_rules! weight {
        ($alias:literal) => {
            OptionInfo::float(concat!("adm_", $alias), -1.0, -1.0, 10.0)
                .in_keys_as($alias)
                .about(
                    "Unless negative, the sensitivity to straight (f1) or diagonal (f2) detail at that scale.",
                    concat!("adm_", $alias, "=0.2"),
                )
        };
    }
    [
        [weight!("f1s0"), weight!("f2s0")],
        [weight!("f1s1"), weight!("f2s1")],
        [weight!("f1s2"), weight!("f2s2")],
        [weight!("f1s3"), weight!("f2s3")],
    ]
};

pub const ALL: &[OptionInfo] = &[
    DEBUG,
    GAIN_LIMIT,
    integer::VIEW_DISTANCE,
    NOISE_WEIGHT,
    integer::CSF_SCALE,
    integer::CSF_DIAG_SCALE,
    integer::DISPLAY_HEIGHT.in_keys_as("rdf"),
    CSF_MODE,
    BYPASS_MASKING,
    HARMONIC_MEAN,
    P_NORM,
    integer::DLM_WEIGHT,
    MIN_VAL,
    WEIGHTS[0][0],
    WEIGHTS[1][0],
    WEIGHTS[2][0],
    WEIGHTS[3][0],
    WEIGHTS[0][1],
    WEIGHTS[1][1],
    WEIGHTS[2][1],
    WEIGHTS[3][1],
    SKIP_AIM_SCALE,
    SKIP_SCALE0,
];
