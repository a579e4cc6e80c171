//! The first-use check: a device's kernels must give known answers before they are trusted.
//!
//! Some drivers compile kernels wrongly and report nothing. A pass is remembered in the user's cache,
//! for that device, driver and build. A failure is remembered only by the process.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use super::{Device, Program};
use crate::{Format, Frame, Layout, Result, cache, memory};

/// How an answer differed from the CPU's, if it did.
pub(crate) type Verdict = Option<String>;

/// The verdict on a program's kernels. `compare` is called only if none is remembered.
pub(crate) fn once(
    device: &dyn Device,
    program: &Program,
    compare: impl FnOnce() -> Result<Verdict>,
) -> Result<Verdict> {
    static KNOWN: Mutex<BTreeMap<u64, Verdict>> = Mutex::new(BTreeMap::new());
    if env::var("VMAF_DEVICE_CHECK").is_ok_and(|value| value == "off") {
        return Ok(None);
    }
    let mut hasher = DefaultHasher::new();
    (
        device.identity(),
        program.kernels(),
        env!("CARGO_PKG_VERSION"),
    )
        .hash(&mut hasher);
    let key = hasher.finish();
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(verdict) = known().get(&key) {
        return Ok(verdict.clone());
    }
    let (folder, name) = (cache::folder("checked"), format!("{key:016x}"));
    if folder
        .as_ref()
        .is_some_and(|folder| folder.join(&name).exists())
    {
        return Ok(None);
    }
    log::debug!(
        "checking {} kernels on {}",
        program.kernels().len(),
        device.info().name
    );
    let verdict = compare()?.map(|difference| {
        format!(
            "failed its first-use check on {} ({difference})",
            device.info().name
        )
    });
    if let Some(folder) = folder.filter(|_| verdict.is_none()) {
        // Without a cache, each process checks for itself.
        let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), ""));
    }
    known().insert(key, verdict.clone());
    Ok(verdict)
}

/// One frame of a clip with a smooth ramp above, and a moving texture with noise below. The distorted
/// one has coarser steps and more noise, and the other layout.
pub(crate) fn picture(format: Format, index: usize, is_distorted: bool) -> Result<Frame> {
    let layout = match is_distorted && format.has_chroma() {
        true => Layout::SemiPlanar,
        false => Layout::Planar,
    };
    let (starts, size) = format.staged_planes(layout, 3);
    let (mut bytes, sample_bytes) = (memory::zeroed::<u8>(size)?, format.sample_bytes());
    for component in 0..if format.has_chroma() { 3 } else { 1 } {
        let (at, (width, height)) = (
            format.placement(layout, component),
            format.component_size(component),
        );
        let (start, pitch) = starts[at.plane];
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let level = level(
                x + 3 * index + 50 * component,
                y,
                y < height / 4,
                is_distorted,
            );
            let sample = level >> (16 - format.depth()) << at.shift;
            let place = start + y * pitch + (x * at.step + at.first) * sample_bytes;
            bytes[place..][..sample_bytes].copy_from_slice(&sample.to_le_bytes()[..sample_bytes]);
        }
    }
    Frame::staged(format, layout, bytes, starts)
}

/// On the scale of 16 bits.
fn level(x: usize, y: usize, is_smooth: bool, is_distorted: bool) -> u16 {
    let noise = |x: usize, y: usize| {
        let mixed = ((y << 32 | x) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 52) as usize
    };
    let wave = |phase: usize, period: usize| (phase % period).abs_diff(period / 2) * 16384 / period;
    let texture =
        || wave(x + y / 2, 90) + wave(x / 3 + y, 34) + 3 * noise(x / 9, y / 7) + noise(x, y);
    (10_000
        + match (is_smooth, is_distorted) {
            (true, false) => x % 1024 * 8,
            (true, true) => x % 1024 / 32 * 256,
            (false, false) => texture(),
            (false, true) => texture() / 2048 * 2048 + noise(y, x) / 2,
        }) as u16
}
