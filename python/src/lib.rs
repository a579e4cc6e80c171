//! `vmaf_twin._native`, which the package's Python code wraps. `_native.pyi` has its types.

mod dlpack;
mod errors;
mod files;
mod frames;
mod logs;
mod parts;
mod picture;
mod reports;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use super::*;

    #[pymodule_export]
    use {
        files::{await_idle_cards, check, command, first_hardware, score, without_secrets},
        frames::Meter,
        logs::take_logs,
        parts::{check_survey, cut, estimated_frames, merge, score_part},
        picture::is_readable,
        reports::{compare, convert, plot, save},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        logs::start();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
