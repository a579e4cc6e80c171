//! Cuts a title into ranges, and joins them again. Surveys travel between processes as bytes.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use vmaf_twin::meter::Survey;
use vmaf_twin_cli::hosted::{self, Host, Part};

use crate::errors::{self, of_core, of_failure};
use crate::files::supervise;

fn encode(survey: &Survey) -> PyResult<Vec<u8>> {
    serde_json::to_vec(survey)
        .map_err(|cause| errors::Error::new_err(format!("cannot store a survey: {cause}")))
}

fn decode(bytes: &[u8]) -> PyResult<Survey> {
    serde_json::from_slice(bytes)
        .map_err(|cause| errors::Error::new_err(format!("cannot read a stored survey: {cause}")))
}

#[pyfunction]
pub fn estimated_frames(py: Python<'_>, words: Vec<OsString>) -> PyResult<Option<u64>> {
    py.detach(|| hosted::estimated_frames(&words))
        .map_err(of_failure)
}

/// The survey to assume, if there is one, and about how many pairs there are.
#[pyfunction]
pub fn cut(words: Vec<OsString>, watch: &Bound<'_, PyAny>) -> PyResult<(Option<Vec<u8>>, u64)> {
    let (survey, pairs) = supervise(watch, &Arc::default(), |host| hosted::cut(&words, host))?;
    Ok((survey.as_ref().map(encode).transpose()?, pairs))
}

/// Returns the fingerprints of both videos if the survey is only assumed, and otherwise none.
#[pyfunction]
pub fn score_part(
    words: Vec<OsString>,
    pairs: (u64, Option<u64>),
    survey: Option<&[u8]>,
    is_assumed: bool,
    watch: &Bound<'_, PyAny>,
) -> PyResult<Vec<Vec<u8>>> {
    let part = Part {
        pairs: pairs.0..pairs.1.unwrap_or(u64::MAX),
        survey: survey.map(decode).transpose()?,
    };
    supervise(watch, &Arc::new(Host::of_part(part, is_assumed)), |host| {
        hosted::score(&words, host.clone())?;
        let both = host.fingerprints();
        both.iter().map(|own| Ok(own.to_bytes()?)).collect()
    })
}

/// From the files of each video's fingerprints: the certain survey, its number of pairs, and whether the
/// assumed one was right.
#[pyfunction]
pub fn check_survey(
    py: Python<'_>,
    assumed: &[u8],
    fingerprints: [Vec<PathBuf>; 2],
) -> PyResult<(Vec<u8>, u64, bool)> {
    py.detach(|| {
        // A file that cannot be read leaves a gap, which is an error.
        let contents = fingerprints.map(|files| {
            files
                .into_iter()
                .map(|file| fs::read(file).unwrap_or_default())
        });
        let (certain, was_right) = decode(assumed)?.checked(contents).map_err(of_core)?;
        let pairs = certain.pairs_within(0..u64::MAX - 1).unwrap_or_default();
        Ok((encode(&certain)?, pairs.end, was_right))
    })
}

#[pyfunction]
pub fn merge(
    py: Python<'_>,
    words: Vec<OsString>,
    parts: Vec<PathBuf>,
    survey: Option<&[u8]>,
    whole: PathBuf,
) -> PyResult<()> {
    py.detach(|| {
        hosted::merge(&words, &parts, survey.map(decode).transpose()?, &whole).map_err(of_failure)
    })
}
