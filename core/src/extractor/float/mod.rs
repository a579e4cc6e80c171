//! What the float extractors share. `floats.h` has the same for kernels.
//!
//! Filters multiply and add in libvmaf's order, with no fused operation. Variances are small
//! differences of their results, so any other rounding would show in the scores.

mod colours;
mod filter;
mod gaussian;
mod gpu;
mod math;
mod params;
mod plane;
mod rescale;
mod sum;

pub(super) use colours::read_colours;
pub(super) use filter::{BLOCK, Filter, MAX_SPAN, MAX_TAPS, Window, weighted_sum};
pub(super) use gaussian::{check_kernel_scale, gaussian, vif_filter_size, vif_taps};
pub(super) use gpu::DevicePair;
pub(super) use math::{log2, power};
pub(super) use plane::{
    Border, CENTRED, Component, Difference, Plane, Stored, sample_unit, scored_size,
};
pub(super) use rescale::{Method, Rescaler, least_side, prescaled_size};
pub(super) use sum::{WideSum, fixed_sum, from_fixed};
