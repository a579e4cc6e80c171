//! VIF's Gaussian windows, rounded where libvmaf rounds them.

use std::f64::consts::TAU;

use crate::Result;
use crate::error::{bail, listed};

/// The factors by which libvmaf lets the windows grow or shrink, in rising order.
#[rustfmt::skip]
const KERNEL_SCALES: [f32; 21] = [
    0.4444, 0.5, 0.6667, 0.7111, 0.7407, 1.0, 1.0667, 1.1111, 1.1667, 1.25, 1.3333, 1.4167, 1.4746,
    1.5, 1.54, 1.6, 1.6667, 2.0, 2.4, 3.0, 3.7113,
];

/// Refuses a value of the named option that is not one of those factors.
pub fn check_kernel_scale(option: &str, value: f64) -> Result<()> {
    let is_near = |scale: &f32| (value as f32 - scale).abs() < 1e-3;
    if !KERNEL_SCALES.iter().any(is_near) {
        let allowed = listed(KERNEL_SCALES);
        bail!(
            Request,
            "option {option} cannot be {value}; its values are {allowed}"
        );
    }
    Ok(())
}

/// An odd number of taps that add up to one.
pub fn gaussian(size: usize, deviation: f32) -> Vec<f32> {
    let deviation = f64::from(deviation);
    let peak = (1.0 / (deviation * TAU.sqrt())) as f32;
    let height = |index: usize| {
        let x = index as f64 - (size / 2) as f64;
        (-0.5 * x / deviation * x / deviation).exp() as f32 / peak
    };
    let total: f32 = (0..size).map(height).sum();
    (0..size).map(|index| height(index) / total).collect()
}

/// The number of taps at a scale from 0 to 4.
pub fn vif_filter_size(scale: usize, kernel_scale: f64) -> usize {
    let size = ((16 >> scale) + 1) as f32 * kernel_scale as f32;
    (size.ceil() as usize | 1).max(3)
}

pub fn vif_taps(scale: usize, kernel_scale: f64) -> Vec<f32> {
    let size = vif_filter_size(scale, kernel_scale);
    gaussian(size, size as f32 / 5.0)
}
