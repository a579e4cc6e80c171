/// The taps of each blur. The narrower ones have zeros at their ends.
pub const BLUR_OF_FIVE: [f32; 5] = [
    0.054_488_685,
    0.244_201_35,
    0.402_619_96,
    0.244_201_35,
    0.054_488_685,
];
pub const BLUR_OF_THREE: [f32; 5] = [0.0, 0.166_378_5, 0.667_243, 0.166_378_5, 0.0];
pub const NO_BLUR: [f32; 5] = [0.0, 0.0, 1.0, 0.0, 0.0];

/// The values that one group of device threads sums. With the blur's reach it is a thread wide.
pub const TILE_WIDTH: u32 = 124;
pub const TILE_HEIGHT: u32 = 16;
