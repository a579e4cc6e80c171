pub const SCALES: usize = 4;

/// Variances below this count as none.
pub const EPSILON: f32 = 1e-10;

/// The columns that one group of device threads reads, and the rows that it sums.
pub const TILE_SPAN: u32 = 128;
pub const TILE_HEIGHT: u32 = 8;
