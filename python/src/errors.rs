//! Turns failures into the exceptions of `vmaf_twin._errors`.

use pyo3::prelude::*;
use vmaf_twin::ErrorKind;
use vmaf_twin_cli::hosted::{Failure, Status};

pyo3::import_exception!(vmaf_twin._errors, Error);
pyo3::import_exception!(vmaf_twin._errors, OptionError);
pyo3::import_exception!(vmaf_twin._errors, InputError);
pyo3::import_exception!(vmaf_twin._errors, DamagedInputError);
pyo3::import_exception!(vmaf_twin._errors, DeviceError);

pub fn of_failure(
    Failure {
        status,
        kind,
        message,
    }: Failure,
) -> PyErr {
    match (status, kind) {
        (Status::BrokenInput, _) => DamagedInputError::new_err(message),
        (Status::Usage, _) | (_, Some(ErrorKind::Request | ErrorKind::Model)) => {
            OptionError::new_err(message)
        }
        (Status::Unavailable, _) | (_, Some(ErrorKind::Device)) => DeviceError::new_err(message),
        (_, Some(ErrorKind::Memory | ErrorKind::Internal)) => Error::new_err(message),
        _ => InputError::new_err(message),
    }
}

pub fn of_core(error: vmaf_twin::Error) -> PyErr {
    of_failure(error.into())
}
