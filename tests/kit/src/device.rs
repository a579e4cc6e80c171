//! A missing device is a skip by name or, under `VMAF_REQUIRE_BACKENDS`, a failure. Never a pass.

use std::env;
use std::sync::Mutex;

use libtest_mimic::{Failed, Trial};
use vmaf_twin::{Backend, BackendChoice, Chroma, ErrorKind, FeatureSpec, Format, Request, Scorer};

/// Why the back end cannot start on this machine, if it cannot. The first call prints the reason.
pub fn missing_device(backend: Backend) -> Option<String> {
    static KNOWN: Mutex<Vec<(Backend, Option<String>)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().expect("no probe panicked");
    if let Some((_, reason)) = known.iter().find(|entry| entry.0 == backend) {
        return reason.clone();
    }
    let reason = probe(backend).inspect(|reason| eprintln!("no {backend} device: {reason}"));
    known.push((backend, reason.clone()));
    reason
}

/// A test that needs a back end, for a test program with `harness = false`.
pub fn device_trial(
    name: impl Into<String>,
    backend: Backend,
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> Trial {
    let required = is_required(backend);
    match missing_device(backend) {
        None => Trial::test(name, test),
        Some(reason) => Trial::test(name, || Err(reason.into())).with_ignored_flag(!required),
    }
}

/// For what a machine may lack: a skip by name, and a failure under `--include-ignored`.
pub fn unless(lack: Option<String>, trial: Trial) -> Trial {
    match lack {
        Some(lack) => Trial::test(trial.name(), || Err(lack.into())).with_ignored_flag(true),
        None => trial,
    }
}

/// A device that is there but broken does not count as missing: its tests run, and fail.
fn probe(backend: Backend) -> Option<String> {
    let mut request = Request::default();
    request.models.clear();
    request.features = vec![FeatureSpec::new("psnr")];
    request.backend = BackendChoice::Named(backend);
    let format = Format::new(64, 64, Chroma::Yuv420, 8).expect("the format is valid");
    let error = Scorer::new(&request, format).err()?;
    (error.kind() == ErrorKind::Unavailable).then(|| error.to_string())
}

fn is_required(backend: Backend) -> bool {
    let names = env::var("VMAF_REQUIRE_BACKENDS").unwrap_or_default();
    let required: Vec<Backend> = (names.split(',').map(str::trim))
        .filter(|name| !name.is_empty())
        .map(|name| name.parse().expect("VMAF_REQUIRE_BACKENDS names back ends"))
        .collect();
    required.contains(&backend)
}
