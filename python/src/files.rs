//! Runs the command's own code on files.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use vmaf_twin::meter::InputInfo;
use vmaf_twin::{Backend, ModelSpec};
use vmaf_twin_cli::hosted::{self, Failure, Host};

use crate::errors::{self, of_failure};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Does the work on another thread, since only this one can run Python's signal handlers. `watch` gets the
/// progress now and then. If it or a handler raises an exception, the work is cancelled.
pub fn supervise<T: Send>(
    watch: &Bound<'_, PyAny>,
    host: &Arc<Host>,
    work: impl FnOnce(Arc<Host>) -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let (py, watch) = (watch.py(), watch.as_unbound());
    let look = || {
        Python::attach(|py| {
            py.check_signals()?;
            watch.call1(py, host.progress()).map(drop)
        })
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, has_ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                work(host.clone())
            })?;
            let mut looked = Ok(());
            while looked.is_ok() {
                let is_over =
                    has_ended.recv_timeout(BETWEEN_LOOKS) != Err(RecvTimeoutError::Timeout);
                looked = look().inspect_err(|_| host.cancel());
                if is_over {
                    break;
                }
            }
            let outcome = worker.join();
            looked?;
            outcome
                .map_err(|_| {
                    errors::Error::new_err("a fault in vmaf-twin has stopped the scoring")
                })?
                .map_err(of_failure)
        })
    })
}

#[pyfunction]
pub fn score(words: Vec<OsString>, watch: &Bound<'_, PyAny>) -> PyResult<()> {
    supervise(watch, &Arc::default(), |host| hosted::score(&words, host))
}

/// Finds the faults that need no video, and returns the models' files.
#[pyfunction]
pub fn check(py: Python<'_>, words: Vec<OsString>) -> PyResult<Vec<PathBuf>> {
    let settings = py.detach(|| hosted::settings(&words)).map_err(of_failure)?;
    let files = settings.request.models.iter().filter_map(ModelSpec::path);
    Ok(files.map(ToOwned::to_owned).collect())
}

/// The `vmaf` command. It takes over the process.
#[pyfunction]
pub fn command(py: Python<'_>, command_line: Vec<OsString>) -> u8 {
    py.detach(|| vmaf_twin_cli::main(command_line))
}

#[pyfunction]
pub fn first_hardware(py: Python<'_>) -> &'static str {
    py.detach(Backend::first_hardware).name()
}

#[pyfunction]
pub fn await_idle_cards(py: Python<'_>) {
    py.detach(hosted::await_idle_cards)
}

#[pyfunction]
pub fn without_secrets(url: &str) -> String {
    InputInfo::without_secrets(url)
}
