/// The picture is reduced to one sample for so many, across and down.
pub const STEP: i32 = 16;

/// A block's side and its samples, and the entries of their covariance matrix.
pub const SIDE: i32 = 5;
pub const ORDER: i32 = SIDE * SIDE;
pub const ENTRIES: i32 = ORDER * ORDER;

/// A covariance matrix with a smaller eigenvalue counts as singular.
pub const LEAST_EIGENVALUE: f32 = 1e-6;

/// No true variance comes near this. It keeps those of a nearly singular matrix finite.
pub const MAX_VARIANCE: f32 = 1e6;

/// A block's difference is summed as a multiple of one over this.
pub const UNIT: u32 = 1 << 28;

/// Where the twins keep each part of a factored matrix, and the words of them all.
pub const ROTATION: i32 = 0;
pub const TRIANGLE: i32 = ROTATION + ENTRIES;
pub const DIAGONAL: i32 = TRIANGLE + ENTRIES;
pub const OFF_SQUARES: i32 = DIAGONAL + ORDER;
pub const FACTOR_WORDS: i32 = OFF_SQUARES + ORDER;

/// The threads in a group of every kernel but the one that factors.
pub const THREADS: u32 = 64;

/// The rows in which a thread takes the change of luma.
pub const CHANGE_ROWS: u32 = 8;
