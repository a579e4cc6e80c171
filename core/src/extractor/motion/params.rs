/// The blur's taps from the centre outwards. All five add up to 65536.
pub const TAPS: [i32; 3] = [26386, 16004, 3571];

/// The pixels that one group of device threads sums. With the blur's reach it is a thread wide.
pub const TILE_WIDTH: u32 = 124;
pub const TILE_HEIGHT: u32 = 32;
