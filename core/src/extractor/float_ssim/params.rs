/// The side of the window, and its Gaussian taps.
pub const SIDE: i32 = 11;
#[rustfmt::skip]
pub const WINDOW: [f32; 11] = [
    0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012, 0.213006, 0.109361, 0.036001, 0.007599, 0.001028
];

/// Makes the steps of the fixed-point sums this much finer. Decibels magnify a mean's last bit.
pub const FINENESS: f32 = 256.0;

/// The windows that one group of device threads compares.
pub const TILE_WIDTH: u32 = 64;
pub const TILE_HEIGHT: u32 = 32;

/// The results that one group of device threads shrinks, and how many a thread takes when halving.
pub const SHRUNK_WIDTH: u32 = 32;
pub const SHRUNK_HEIGHT: u32 = 4;
pub const HALVED_RUN: u32 = 4;

/// The constants that steady the ratios of luminance and of contrast.
pub(super) const STEADIERS: [f32; 2] = [
    (0.01 * 255.0) * (0.01 * 255.0),
    (0.03 * 255.0) * (0.03 * 255.0),
];

/// A corner of the 9/7 wavelet's low-pass filter, up to its centre. libvmaf rounds each of these
/// products to six places, so the filter is not separable.
#[rustfmt::skip]
pub(super) const LOW_PASS: [[f32; 5]; 5] = [
    [ 0.000714, -0.000450, -0.002090,  0.007132,  0.016114],
    [-0.000450,  0.000283,  0.001316, -0.004490, -0.010146],
    [-0.002090,  0.001316,  0.006115, -0.020867, -0.047149],
    [ 0.007132, -0.004490, -0.020867,  0.071207,  0.160885],
    [ 0.016114, -0.010146, -0.047149,  0.160885,  0.363505],
];
