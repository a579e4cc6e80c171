/// The blur is the sum of three resonators, each with a gain for the input and one for its last
/// output. These give a deviation of 1.5 (Charalampidis, "Recursive implementation of the Gaussian
/// filter using truncated cosine functions", 2016).
pub const INPUT_GAINS: [f32; 3] = [0.055_295_236, -0.058_836_687, 0.012_955_819];
/// The first resonator's is two less this, and the third's is zero.
pub const FIRST_LEAK: f32 = 0.097_886_92;
pub const SECOND_FEEDBACK: f32 = 1.175_570_5;
/// An output takes in the inputs this far ahead of it and behind it.
pub const AHEAD: i32 = 4;
pub const BEHIND: i32 = 6;

/// The response of the three kinds of cone to linear red, green and blue, and to darkness.
pub const CONES: [f32; 9] = [
    0.3,
    0.622,
    0.078,
    0.23,
    0.692,
    0.078,
    0.243_422_7,
    0.204_767_44,
    0.551_809_85,
];
pub const DARK: f32 = 0.003_793_073_4;
pub const ROOT_OF_DARK: f32 = 0.155_954_2;

/// Bits from which a third or a fifth of a float's own leaves an inverse root, to within 4%.
pub const THIRD_ROOT_START: u32 = 1419967638;
pub const FIFTH_ROOT_START: u32 = 1277970874;

/// What keeps SSIM's ratio finite where a picture is flat.
pub const STABILISER: f32 = 0.0009;

/// What is blurred for a channel: `a`, `b`, then `a a`, `b b` and `a b` if its SSIM counts.
pub const MOMENTS: i32 = 5;
/// Dissimilarity, added detail and lost detail, then their fourth powers.
pub const ERRORS: i32 = 6;

/// Fourth powers span too wide a range for one integer. So each sum has a coarse part in multiples
/// of one over this, and a fine one in multiples of one over the second of that.
pub const COARSE_UNIT: f32 = 268435456.0;
pub const FINE_UNIT: f32 = 274877906944.0;

/// The map's errors are added up in multiples of one over this.
pub const MAP_UNIT: f32 = 16777216.0;

/// The columns that a device thread blurs at a time.
pub const BATCH: i32 = 16;
/// The threads in a group that converts colours or blurs columns, and in one that blurs rows.
pub const COLUMN_THREADS: u32 = 64;
pub const ROW_THREADS: u32 = 32;
