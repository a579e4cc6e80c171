/// A picture of any shape is cut into this many cells across and down.
pub const GRID: u32 = 32;
