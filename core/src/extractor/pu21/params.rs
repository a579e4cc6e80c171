/// SSIM's window: a Gaussian with a deviation of 1.5.
pub const TAPS: i32 = 11;
pub const WINDOW: [f32; 11] = [
    0.001_028_380_1,
    0.007_598_758,
    0.036_000_772,
    0.109_360_69,
    0.213_005_54,
    0.266_011_72,
    0.213_005_54,
    0.109_360_69,
    0.036_000_772,
    0.007_598_758,
    0.001_028_380_1,
];

/// The pixels that a group of device threads takes. With its windows' reach, a row has 64.
pub const TILE_WIDTH: u32 = 54;
pub const TILE_HEIGHT: u32 = 64;
