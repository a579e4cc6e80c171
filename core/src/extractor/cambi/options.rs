use crate::OptionInfo;

pub const DEFAULT_TOPK: f64 = 0.6;
const CURVES: &[&str] = &["bt1886", "pq"];

pub const MAX_VAL: OptionInfo = OptionInfo::float("cambi_max_val", 1000.0, 0.0, 1000.0)
    .in_keys_as("cmxv")
    .about("The ceiling of every output.", "cambi_max_val=0.01");
pub const ENC_WIDTH: OptionInfo = OptionInfo::int("enc_width", 0, 180, 7680)
    .in_keys_as("encw")
    .about(
        "With enc_height, the size at which the distorted video was encoded, if that is smaller.",
        "enc_width=250:enc_height=170",
    );
pub const ENC_HEIGHT: OptionInfo = OptionInfo::int("enc_height", 0, 150, 7680)
    .in_keys_as("ench")
    .about("See enc_width.", "enc_height=151:enc_width=217");
pub const ENC_BITDEPTH: OptionInfo = OptionInfo::int("enc_bitdepth", 0, 6, 16)
    .in_keys_as("encbd")
    .about(
        "The depth at which the video was encoded. Below 10 bits, dither is smoothed first.",
        "enc_bitdepth=9",
    );
pub const SRC_WIDTH: OptionInfo = OptionInfo::int("src_width", 0, 320, 7680)
    .in_keys_as("srcw")
    .about(
        "With src_height, the size at which full_ref scores the reference.",
        "src_width=321:src_height=201:full_ref=true",
    );
pub const SRC_HEIGHT: OptionInfo = OptionInfo::int("src_height", 0, 200, 4320)
    .in_keys_as("srch")
    .about(
        "See src_width.",
        "src_height=300:src_width=470:full_ref=true:enc_width=300:enc_height=180",
    );
pub const WINDOW_SIZE: OptionInfo = OptionInfo::int("window_size", 65, 15, 127)
    .in_keys_as("ws")
    .about(
        "The side of the window at 2160p, where 65 is about one degree of vision.",
        "window_size=127",
    );
pub const TOPK: OptionInfo = OptionInfo::float("topk", DEFAULT_TOPK, 0.0001, 1.0)
    .in_keys()
    .about("As cambi_topk, which it overrides.", "topk=0.02");
pub const CAMBI_TOPK: OptionInfo = OptionInfo::float("cambi_topk", DEFAULT_TOPK, 0.0001, 1.0)
    .in_keys_as("ctpk")
    .about(
        "The share of the pixels, those with the most banding, that is pooled.",
        "cambi_topk=0.1",
    );
pub const TVI_THRESHOLD: OptionInfo = OptionInfo::float("tvi_threshold", 0.019, 0.0001, 1.0)
    .in_keys_as("tvit")
    .about(
        "The smallest visible step, as a fraction of the luminance.",
        "tvi_threshold=0.004",
    );
pub const VIS_LUM_THRESHOLD: OptionInfo =
    OptionInfo::float("cambi_vis_lum_threshold", 0.0, 0.0, 300.0)
        .in_keys_as("vlt")
        .about(
            "The luminance in cd/m2 below which no banding is visible.",
            "cambi_vis_lum_threshold=2.5",
        );
pub const MAX_LOG_CONTRAST: OptionInfo = OptionInfo::int("max_log_contrast", 2, 0, 5)
    .in_keys_as("mlc")
    .about(
        "The base-2 logarithm of the largest step that counts as banding, in 10-bit levels.",
        "max_log_contrast=5",
    );
pub const HEATMAPS_PATH: OptionInfo = OptionInfo::path("heatmaps_path").about(
    "A folder for each scale's map of banding, as 16-bit grey video.",
    "heatmaps_path=heatmaps",
);
pub const FULL_REF: OptionInfo = OptionInfo::flag("full_ref", false).adds_keys().about(
    "Also output the reference's banding, and by how much the distorted picture exceeds it.",
    "full_ref=true",
);
pub const EOTF: OptionInfo = OptionInfo::choice("eotf", CURVES)
    .in_keys()
    .about("As cambi_eotf, which overrides it.", "eotf=pq");
pub const CAMBI_EOTF: OptionInfo = OptionInfo::choice("cambi_eotf", CURVES)
    .in_keys_as("ceot")
    .about("The display's transfer function.", "cambi_eotf=pq");
pub const HIGH_RES_SPEEDUP: OptionInfo = OptionInfo::int("cambi_high_res_speedup", 0, 0, 2160)
    .in_keys_as("hrs")
    .about(
        "1080, 1440 or 2160: pictures with at least that format's pixels are scored at half size.",
        "cambi_high_res_speedup=1080",
    );

pub const ALL: &[OptionInfo] = &[
    MAX_VAL,
    ENC_WIDTH,
    ENC_HEIGHT,
    ENC_BITDEPTH,
    SRC_WIDTH,
    SRC_HEIGHT,
    WINDOW_SIZE,
    TOPK,
    CAMBI_TOPK,
    TVI_THRESHOLD,
    VIS_LUM_THRESHOLD,
    MAX_LOG_CONTRAST,
    HEATMAPS_PATH,
    FULL_REF,
    EOTF,
    CAMBI_EOTF,
    HIGH_RES_SPEEDUP,
];
