/// The samples that one group of device threads sums.
pub const TILE_WIDTH: u32 = 256;
pub const TILE_HEIGHT: u32 = 32;
