use crate::OptionInfo;
use crate::extractor::float::Method;

pub const KERNELSCALE: OptionInfo = OptionInfo::float("speed_kernelscale", 1.0, 0.1, 4.0)
    .in_keys_as("ks")
    .about(
        "A factor for the size of the Gaussian windows.",
        "speed_kernelscale=3.7113",
    );
pub const PRESCALE: OptionInfo = OptionInfo::float("speed_prescale", 1.0, 0.1, 4.0)
    .in_keys_as("ps")
    .about(
        "A factor by which the pictures are scaled first.",
        "speed_prescale=0.75",
    );
pub const PRESCALE_METHOD: OptionInfo = OptionInfo::choice("speed_prescale_method", Method::NAMES)
    .in_keys_as("psm")
    .about(
        "How the pictures are scaled.",
        "speed_prescale_method=bilinear:speed_prescale=0.75",
    );
pub const SIGMA_NN: OptionInfo = OptionInfo::float("speed_sigma_nn", 0.29, 0.1, 2.0)
    .in_keys_as("snn")
    .about("The variance of the eye's own noise.", "speed_sigma_nn=1.5");
pub const NN_FLOOR: OptionInfo = OptionInfo::float("speed_nn_floor", 0.0, 0.0, 1.0)
    .in_keys_as("nnf")
    .about(
        "Blocks that rise above that noise by less than this fraction of it count as equal.",
        "speed_nn_floor=1:speed_sigma_nn=2:speed_kernelscale=3.7113",
    );
pub const MAX_VAL: OptionInfo = OptionInfo::float("speed_max_val", 1000.0, 0.0, 1000.0)
    .in_keys_as("mxv")
    .about("The ceiling of every output.", "speed_max_val=0.1");
pub const WEIGHT_VAR_MODE: OptionInfo = OptionInfo::int("speed_weight_var_mode", 0, 0, 6)
    .in_keys_as("wvm")
    .about(
        "Whose variance weights the entropies. 0: each picture's own. 1: the reference's. 2: the \
         distorted picture's. 3: their mean. 4, 5, 6: the reference's own, and for the distorted \
         picture a mix with a half, a quarter or three quarters of its own.",
        "speed_weight_var_mode=5",
    );
pub const USE_REF_DIFF: OptionInfo = OptionInfo::flag("speed_use_ref_diff", false)
    .in_keys_as("urd")
    .about(
        "Compare both earlier frames with the current reference.",
        "speed_use_ref_diff=true",
    );

pub const OF_CHROMA: &[OptionInfo] = &[
    KERNELSCALE,
    PRESCALE,
    PRESCALE_METHOD,
    SIGMA_NN,
    NN_FLOOR,
    MAX_VAL,
    WEIGHT_VAR_MODE,
];

pub const OF_TEMPORAL: &[OptionInfo] = &[
    KERNELSCALE,
    PRESCALE,
    PRESCALE_METHOD,
    SIGMA_NN,
    NN_FLOOR,
    MAX_VAL.about(
        "As in libvmaf, it changes the key and no value.",
        MAX_VAL.example,
    ),
    USE_REF_DIFF,
];
