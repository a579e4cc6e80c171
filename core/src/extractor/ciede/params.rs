/// A pixel's difference is summed as a multiple of one over this. It stays below 256, so the
/// largest picture's sum fits.
pub const UNIT: u32 = 1 << 27;

/// The weights of lightness and hue against chroma.
pub const K_L: f32 = 0.65;
pub const K_H: f32 = 4.0;

/// The pixels that one group of device threads sums.
pub const TILE_WIDTH: u32 = 128;
pub const TILE_HEIGHT: u32 = 8;
