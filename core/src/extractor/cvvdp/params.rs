//! Constants for every back end.

/// Sustained luminance, red-green, yellow-violet, and transient luminance.
pub const CHANNELS: i32 = 4;
/// The authors add this to the base of every power.
pub const EPSILON: f32 = 1e-5;
/// In cd/m². No background counts as darker.
pub const DARKEST_BACKGROUND: f32 = 0.01;
pub const MAX_CONTRAST: f32 = 1000.0;
/// The filter that halves a level, and at twice its gain doubles one.
pub const PYRAMID_TAPS: [f32; 5] = [0.05, 0.25, 0.4, 0.25, 0.05];
/// The reach of the blur that spreads a mask.
pub const RADIUS: i32 = 6;
/// The luminances at which the contrast sensitivity is tabulated.
pub const LUMINANCES: i32 = 32;
/// Squared differences are summed in these parts of one.
pub const SUM_UNIT: f32 = 262144.0;

/// The history has red-green and yellow-violet as 20-bit multiples of these parts of the luminance.
pub const RED_GREEN_UNIT: f32 = 131072.0;
pub const YELLOW_VIOLET_UNIT: f32 = 32768.0;
pub const MAX_CHROMA: f32 = 524287.0;

/// The columns of a group of the contrast and reduction kernels, and the rows of each of its threads.
pub const COLUMNS: i32 = 64;
pub const ROWS: i32 = 4;
/// The columns and rows that a group of the masking kernel scores.
pub const MASKING_COLUMNS: i32 = 116;
pub const MASKING_ROWS: i32 = 8;
/// The words of a level in the table of levels.h.
pub const LEVEL_WORDS: i32 = 20 + CHANNELS * LUMINANCES;
