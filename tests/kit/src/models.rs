//! The oracle crate's copy of the built-in models, for machines that never ran the set-up script.

use std::env;
use std::path::PathBuf;
use std::sync::{LazyLock, Once};

use vmaf_twin::Request;

use crate::vendored;

/// Lets this process and its children find the built-in models. Where the core has them already
/// it does nothing, and needs neither cargo nor the checkout.
///
/// It may change the environment, so every test of a program calls it before anything else.
pub fn provide_models() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if Request::default().check().is_err() {
            // SAFETY: the other tests wait on `ONCE`, so no C code is reading the environment.
            unsafe { env::set_var("VMAF_MODEL_DIR", &*FOLDER) };
        }
    });
}

/// The file of a classic model, such as `vmaf_v0.6.1`.
pub fn model_file(name: &str) -> PathBuf {
    FOLDER.join(format!("{name}.json"))
}

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| vendored::folder().join("model"));
