//! Lists what a libvmaf context has computed.
//!
//! Its public API gives a value only to those who know the internal name, and its reports round.
//! So this reads the leading fields of its private structures, which the exact version in
//! `Cargo.toml` keeps in place.

use std::ffi::{CStr, c_char, c_uint};

use vmaf_head_sys::{VmafConfiguration, VmafContext};

use crate::Values;

#[repr(C)]
struct Context {
    configuration: VmafConfiguration,
    collector: *const Collector,
}

#[repr(C)]
struct Collector {
    /// Each series starts with its name.
    series: *const *const *const c_char,
    aggregates: *const Aggregate,
    aggregate_count: c_uint,
    aggregate_capacity: c_uint,
    callbacks_and_models: [usize; 2],
    series_count: c_uint,
}

#[repr(C)]
struct Aggregate {
    name: *const c_char,
    value: f64,
}

unsafe extern "C" {
    fn vmaf_feature_name_alias(name: *const c_char) -> *const c_char;
}

/// Each series' internal name with its report key, and the aggregates.
///
/// # Safety
/// The context must be flushed, and stay open for `'a`.
pub unsafe fn list<'a>(context: *const VmafContext) -> (Vec<(&'a CStr, String)>, Values) {
    // SAFETY: the structures above mirror libvmaf's, each count bounds its array, names are
    // C strings that the context owns, and nothing writes to a flushed context.
    unsafe {
        let text = |name| CStr::from_ptr(name).to_string_lossy().into_owned();
        let collector = &*(*context.cast::<Context>()).collector;
        let series = (0..collector.series_count as usize)
            .map(|index| **collector.series.add(index))
            .map(|name| (CStr::from_ptr(name), text(vmaf_feature_name_alias(name))));
        let aggregates = (0..collector.aggregate_count as usize)
            .map(|index| &*collector.aggregates.add(index))
            .map(|aggregate| (text(aggregate.name), aggregate.value));
        (series.collect(), aggregates.collect())
    }
}
