/// The fraction bits of a colour conversion's weights.
pub const WEIGHT_BITS: u32 = 20;
/// The weights of one scaled sample add up to one in this fixed point. With it, sums fit 32 bits.
pub const TAP_BITS: u32 = 14;
/// A group of threads makes a tile of this size, with one output for each thread.
pub const TILE_WIDTH: u32 = 32;
pub const TILE_HEIGHT: u32 = 4;
