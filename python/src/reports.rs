//! Reads, converts and draws stored reports.

use std::path::PathBuf;

use pyo3::prelude::*;
use vmaf_twin::comparison::Comparison;
use vmaf_twin::{Precision, ReportFormat, StoredReport};
use vmaf_twin_cli::hosted;

use crate::errors::{of_core, of_failure};

fn read_all(paths: &[PathBuf]) -> PyResult<Vec<StoredReport>> {
    let each = paths
        .iter()
        .map(|path| StoredReport::read(path).map_err(of_core));
    Ok(each.collect::<PyResult<Vec<_>>>()?.concat())
}

/// Writes each measurement of a report to a JSON file of its own in the folder. It returns those files, and
/// the keys of each one's models and named features.
#[pyfunction]
pub fn convert(
    py: Python<'_>,
    report: PathBuf,
    folder: PathBuf,
) -> PyResult<Vec<(PathBuf, Vec<String>)>> {
    py.detach(|| {
        let write = |(position, mut report): (usize, StoredReport)| {
            // Version 1 has no place for the percentiles.
            report.format_version = report.format_version.max(2);
            let path = folder.join(position.to_string());
            report
                .write(&path, ReportFormat::Json, Precision::Max)
                .map_err(of_core)?;
            let keys = report.results.main_metrics().into_iter();
            Ok((path, keys.map(|(key, _)| key.to_owned()).collect()))
        };
        read_all(&[report])?
            .into_iter()
            .enumerate()
            .map(write)
            .collect()
    })
}

/// Writes the report of one measurement in another format.
#[pyfunction]
pub fn save(py: Python<'_>, report: PathBuf, path: PathBuf, format: &str) -> PyResult<()> {
    let format = format.parse().map_err(of_core)?;
    py.detach(|| {
        let write = |report: &StoredReport| report.write(&path, format, Precision::Max);
        read_all(&[report])?
            .iter()
            .try_for_each(write)
            .map_err(of_core)
    })
}

/// The table of several encodes, as in a JSON report.
#[pyfunction]
pub fn compare(py: Python<'_>, reports: Vec<PathBuf>) -> PyResult<String> {
    py.detach(|| {
        let results = Vec::from_iter(read_all(&reports)?.into_iter().map(|report| report.results));
        Ok(serde_json::json!(Comparison::of(&results, &[])).to_string())
    })
}

/// The scores over time, as SVG.
#[pyfunction]
pub fn plot(py: Python<'_>, reports: Vec<PathBuf>) -> PyResult<Vec<u8>> {
    py.detach(|| hosted::plot(read_all(&reports)?).map_err(of_failure))
}
