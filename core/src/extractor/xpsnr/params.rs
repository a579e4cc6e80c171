/// Where each sum lies among a block's. The squared errors of Y, U and V come first.
pub const SPATIAL: u32 = 3;
/// The temporal activity of a frame with no frame before it. Those of a frame with one, and of any
/// later frame, follow.
pub const TEMPORAL: u32 = 4;
pub const SUMS_OF_BLOCK: u32 = 7;

/// A group takes this many rows of one block.
pub const BAND: u32 = 32;
