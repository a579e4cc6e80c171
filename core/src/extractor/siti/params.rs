/// Levels, gradients and differences are whole numbers, of which this many are the whole scale.
pub const UNIT: u32 = 16_777_216;

/// Where each kind's sums start: that of its values, then the low and the high 32 bits of their squares.
pub const SPATIAL: u32 = 0;
pub const TEMPORAL: u32 = 3;

pub const TILE_WIDTH: u32 = 128;
pub const TILE_HEIGHT: u32 = 32;
