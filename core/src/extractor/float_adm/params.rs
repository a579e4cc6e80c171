/// Daubechies' four-tap wavelet. Output `i` takes inputs `2i-1..=2i+2`.
pub const LOW_PASS: [f32; 4] = [0.482_962_9, 0.836_516_3, 0.224_143_86, -0.129_409_52];
pub const HIGH_PASS: [f32; 4] = [-0.129_409_52, -0.224_143_86, 0.836_516_3, -0.482_962_9];

/// The square of the cosine of one degree.
pub const ALIGNED: f32 = 0.999_695_4;

/// The norms of a scale: those of the visible kept detail, of the reference's detail and of the
/// visible added impairment, each in the horizontal, the vertical and the diagonal band.
pub const NORMS: i32 = 9;

/// The coefficients that one group of device threads sums. With a neighbour on each side it is a
/// thread wide.
pub const TILE_WIDTH: u32 = 126;
pub const TILE_HEIGHT: u32 = 14;
