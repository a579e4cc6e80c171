use crate::OptionInfo;
pub use crate::extractor::options::DEBUG;

pub const FORCE_ZERO: OptionInfo = OptionInfo::flag("motion_force_zero", false)
    .in_keys_as("force_0")
    .about("Report no motion.", "motion_force_zero=true");
pub const BLEND_FACTOR: OptionInfo = OptionInfo::float("motion_blend_factor", 1.0, 0.0, 1.0)
    .in_keys_as("mbf")
    .about(
        "The weight in motion3 of the motion above the blend offset.",
        "motion_blend_factor=0.5:motion_blend_offset=0.1",
    );
pub const BLEND_OFFSET: OptionInfo = OptionInfo::float("motion_blend_offset", 40.0, 0.0, 1000.0)
    .in_keys_as("mbo")
    .about(
        "The motion above which the blend factor applies.",
        "motion_blend_offset=0.1:motion_blend_factor=0.5",
    );
pub const FPS_WEIGHT: OptionInfo = OptionInfo::float("motion_fps_weight", 1.0, 0.0, 5.0)
    .in_keys_as("mfw")
    .about(
        "A factor that corrects for the frame rate.",
        "motion_fps_weight=2.5",
    );
pub const MAX_VAL: OptionInfo = OptionInfo::float("motion_max_val", 10000.0, 0.0, 10000.0)
    .in_keys_as("mmxv")
    .about("The ceiling of every output.", "motion_max_val=0.1");
pub const FIVE_FRAME_WINDOW: OptionInfo = OptionInfo::flag("motion_five_frame_window", false)
    .in_keys_as("mffw")
    .about(
        "Compare frames two apart, for high frame rates.",
        "motion_five_frame_window=true",
    );
pub const MOVING_AVERAGE: OptionInfo = OptionInfo::flag("motion_moving_average", false)
    .in_keys_as("mma")
    .about(
        "Average motion3 over two frames.",
        "motion_moving_average=true",
    );

pub const ALL: &[OptionInfo] = &[
    FORCE_ZERO,
    BLEND_FACTOR,
    BLEND_OFFSET,
    FPS_WEIGHT,
    MAX_VAL,
    FIVE_FRAME_WINDOW,
    MOVING_AVERAGE,
    DEBUG,
];

pub const WITHOUT_DEBUG: &[OptionInfo] = ALL.split_at(ALL.len() - 1).0;
