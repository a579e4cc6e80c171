//! The constants of the model, as libjxl 0.11 has them. Where there is one for each channel, the order
//! is X, Y, B.

/// The response of the three kinds of cone to linear sRGB in cd/m², and to darkness.
pub(super) const CONES: [[f64; 3]; 3] = [
    [0.299_565_503, 0.633_730_878, 0.077_705_618],
    [0.221_586_911, 0.693_913_88, 0.098_731_359],
    [0.02, 0.02, 0.204_801_29],
];
pub const DARK: [f32; 3] = [1.755_748_4, 1.755_748_4, 12.226_455];
/// A cone that has adapted to `v` responds with `[0] * log2(v + [1]) + [2]`.
pub const RESPONSE: [f32; 3] = [13.339_627, 9.971_064, -23.160_463];
pub const LEAST_GAIN: f32 = 1e-4;

/// The Gaussians: what the cones adapt to, the low, middle and high bands, and the mask.
pub(super) const DEVIATIONS: [f64; 5] = [1.2, 7.155_933_394, 3.224_899_013, 1.564_163_278, 2.7];
/// Each ends at 2.25 deviations.
pub const ADAPTATION_RADIUS: i32 = 2;
pub const LOW_RADIUS: i32 = 16;
pub const MIDDLE_RADIUS: i32 = 7;
pub const HIGH_RADIUS: i32 = 3;
pub const MASK_RADIUS: i32 = 6;
/// How far the erosion of the mask looks, and how far a line reaches from its middle.
pub const EROSION_RADIUS: i32 = 3;
pub const LINE_RADIUS: i32 = 4;

/// The low band's scales, what Y takes from B, and the weights of the squared differences.
pub const LOW_SCALES: [f32; 3] = [33.832_836, 14.458_268, 49.879_845];
pub const Y_IN_B: f32 = -0.362_267_05;
pub const LOW_WEIGHTS: [f32; 3] = [29.235_38, 0.844_627, 0.703_646_6];
pub const MIDDLE_WEIGHTS: [f32; 3] = [2150.0, 10.619_543, 16.217_604];
pub const HIGH_WEIGHTS: [f32; 2] = [0.8 * 400.0, 0.8 * 1.508_157];

/// X is not seen within these of zero, in the middle, high and top bands.
pub const DEAD_ZONES: [f32; 3] = [0.29, 1.5, 0.04];
/// Y counts twice within these of zero, in the middle and high bands.
pub const DOUBLED_ZONES: [f32; 2] = [0.1, 0.132];
/// In the high and top bands, Y grows with this slope beyond a knee, and then gets a gain.
pub const KNEES: [f32; 2] = [28.469_181, 5.191_753];
pub const SLOPE_BEYOND_KNEE: f32 = 0.724_216_16;
pub const Y_GAINS: [f32; 2] = [2.155, 2.693_137_6];
/// Detail in Y hides X down to this share, and half as much where its square is the second.
pub const SUPPRESSION: [f32; 2] = [0.653_020_56, 46.0];

/// Detail that is outside these shares of the reference's counts again: in the high band's squared
/// differences, and with a weight along lines.
pub const KEPT_DETAIL: [f32; 2] = [0.4, 1.0];
pub const KEPT_IN_LINES: [f32; 2] = [0.55, 1.05];
pub const WEIGHT_OF_UNKEPT: f32 = 0.812_403_86;

/// For X and Y of the middle, high and top bands: the contrast that halves a difference, and the
/// weight of the differences along lines.
pub const HALVING_CONTRASTS: [f32; 6] = [
    1_009_002.7,
    130_262_060.0,
    8_051.158,
    4_498_534.5,
    5.0,
    71.780_03,
];
pub const LINE_WEIGHTS: [f32; 6] = [
    8_246.753,
    37.081_986,
    6_923.994_6,
    18.723_742,
    173.5,
    1.100_390_3,
];
/// The top band's lines take every pixel, and the others' every second one.
pub const SPARSE_GAIN: f32 = 0.002_588_719_3;
pub const DENSE_GAIN: f32 = 0.001_102_058_3;

/// The activity that masks is `sqrt([0] * (length + [1]))`, less its value at zero, of the detail in
/// X and Y with these weights.
pub const ACTIVITY: [f32; 2] = [6.194_240_6, 12.610_506];
pub const ACTIVITY_WEIGHTS: [f32; 2] = [2.5, 0.4];
pub const WEIGHT_OF_CHANGED_ACTIVITY: f32 = 10.0;
/// The weights of the three least activities around a pixel.
pub const EROSION_WEIGHTS: [f32; 3] = [0.45, 0.3, 0.25];
/// A mask `m` gives errors the gain `1 + [0] / ([1] * m + [2])`: the low band's, and the others'.
pub const LOW_MASKING: [f32; 3] = [0.505_054_53, 3.874_494, 0.200_255_78];
pub const DETAIL_MASKING: [f32; 3] = [2.548_594_5, 0.451_936_93, 0.829_591_75];
/// The error that is a distance of one.
pub const UNIT_ERROR: f32 = 17.83 * 0.790_799_2;

/// The shares of the distances at full and at half size.
pub const SCALE_WEIGHTS: [f32; 2] = [0.85, 0.5];

/// The side of a device's tile. Each of its 256 threads has four pixels of a column.
pub const TILE: i32 = 32;

/// The planes of band.h.
pub const PLANES: i32 = 14;
