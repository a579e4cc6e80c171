// Where each sum lies.
/// The pixels that are black.
pub const DARK: u32 = 0;
/// The absolute differences from the frame before, in all components.
pub const CHANGE: u32 = 1;
/// The edge pixels that have a width.
pub const EDGES: u32 = 2;
/// Their widths, in tenths of a pixel.
pub const WIDTHS: u32 = 3;
/// The relative steps after each column, then after each row.
pub const STEPS: u32 = 4;

/// A relative step is a whole number of these parts.
pub const STEP_UNIT: u32 = 32768;

/// A gradient above the first is an edge, and so is one above the second beside it.
pub const STRONG: i32 = 30;
pub const WEAK: i32 = 15;
/// tan(22.5°) in 16 bits. tan(67.5°) is two more.
pub const TANGENT: i32 = 27146;
/// The most steps that an edge is followed to each side.
pub const REACH: i32 = 50;
/// What a step adds to a width.
pub const STRAIGHT_STEP: i32 = 10;
pub const DIAGONAL_STEP: i32 = 7;

pub const TILE_HEIGHT: u32 = 16;
/// What is left of 128 columns without each pass's margins.
pub const SCAN_WIDTH: u32 = 120;
pub const EDGES_WIDTH: u32 = 122;
