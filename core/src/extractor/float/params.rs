/// The source columns and the output rows that one group of device threads filters.
pub const FILTER_SPAN: u32 = 256;
pub const FILTER_ROWS: u32 = 4;

/// The values that one group of device threads rescales.
pub const RESCALE_WIDTH: u32 = 128;
pub const RESCALE_HEIGHT: u32 = 4;
