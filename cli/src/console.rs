//! What the user sees in the terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use vmaf_twin::meter::Results;
use vmaf_twin::{Backend, Pooled, Precision, Receipt, Request};

use crate::catalogue::Extractor;
use crate::failure::{Failure, Status};
use crate::series::{Series, rounded};

pub fn error(message: impl Display) {
    note(format_args!("vmaf: error: {message}\n"));
}

pub fn warning(message: impl Display) {
    note(format_args!("vmaf: warning: {message}\n"));
}

/// A closed standard error is no reason to lose the scores.
fn note(text: impl Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// The mean scores, each series' low end, and the receipt. The other metrics are listed only if some
/// were asked for. A line that starts with a name is as libvmaf's tool prints it.
pub fn write_result(
    out: &mut dyn Write,
    request: &Request,
    results: &Results,
    all_series: &[Series],
    precision: Precision,
) -> io::Result<()> {
    let all_metrics = !request.features.is_empty() || !request.predict;
    for (key, pooled) in &results.metrics {
        let mean = precision.display(results.own_pooling(key).unwrap_or(pooled.mean));
        match all_series.iter().find(|series| series.key == *key) {
            Some(series) => {
                writeln!(out, "{}: {mean}", series.label)?;
                if let Some(interval) = interval(results, key, precision) {
                    writeln!(out, "{}: {interval}", series.label)?;
                }
                write_spread(out, series, pooled, precision)?;
            }
            None if all_metrics => writeln!(out, "{key}: {mean}")?,
            None => {}
        }
    }
    for (key, value) in &results.aggregates {
        if results.get(key).is_none() {
            writeln!(out, "{key}: {}", precision.display(*value))?;
        }
    }
    writeln!(
        out,
        "frames: {} at {:.2} fps",
        results.pairs,
        results.fps.unwrap_or_default()
    )?;
    results
        .receipt
        .iter()
        .try_for_each(|receipt| write_receipt(out, receipt))?;
    out.flush()
}

fn write_receipt(out: &mut dyn Write, receipt: &Receipt) -> io::Result<()> {
    let extractors: Vec<_> = (receipt.feature_backends.iter())
        .map(|entry| format!("{} ({})", entry.extractor, entry.backend))
        .collect();
    writeln!(out, "backend_used: {}", receipt.backend_used)?;
    writeln!(out, "device: {}", receipt.device)?;
    writeln!(out, "frame_import: {}", receipt.frame_import)?;
    writeln!(out, "feature_backends: {}", extractors.join(", "))
}

fn write_spread(
    out: &mut dyn Write,
    series: &Series,
    pooled: &Pooled,
    precision: Precision,
) -> io::Result<()> {
    if series.lowest.is_empty() {
        return Ok(());
    }
    let [min, max, harmonic] =
        [pooled.min, pooled.max, pooled.harmonic_mean].map(|value| precision.display(value));
    writeln!(out, "  range {min} to {max}, harmonic mean {harmonic}")?;
    if let Some(percentiles) = pooled.percentiles {
        let [first, fifth, median] =
            [percentiles.p1, percentiles.p5, percentiles.median].map(rounded);
        writeln!(
            out,
            "  percentiles: 1st {first}, 5th {fifth}, 50th {median}"
        )?;
    }
    let frame = |&(index, value): &_| format!("{index} ({})", precision.display(value));
    let frames = Vec::from_iter(series.lowest.iter().map(frame)).join(", ");
    writeln!(out, "  {}: {frames}", series.lowest_title())
}

/// A collection's means, as libvmaf's tool prints them.
fn interval(results: &Results, model: &str, precision: Precision) -> Option<String> {
    let mean = |ending| Some(precision.display(results.get(&format!("{model}_{ending}"))?.mean));
    let (low, high) = (mean("ci_p95_lo")?, mean("ci_p95_hi")?);
    let (bagging, deviation) = (mean("bagging")?, mean("stddev")?);
    Some(format!(
        "{bagging}, ci.p95: [{low}, {high}], stddev: {deviation}"
    ))
}

/// Only an extractor's name starts a line.
pub fn write_features(out: &mut impl Write, extractors: &[Extractor]) -> io::Result<()> {
    for extractor in extractors {
        writeln!(out, "{}", extractor.name)?;
        writeln!(out, "  {}", extractor.about)?;
        writeln!(out, "  keys: {}", extractor.keys.join(", "))?;
        writeln!(out, "  smallest picture: {}", extractor.picture)?;
        match &extractor.twins[..] {
            [] => writeln!(out, "  twins: none")?,
            twins => writeln!(out, "  twins: {}", twins.join(", "))?,
        }
        for option in &extractor.options {
            let (info, default) = (option.info, &option.default);
            let alias = info
                .alias
                .map(|alias| format!(" ({alias})"))
                .unwrap_or_default();
            writeln!(
                out,
                "  {}{alias}: {}; default {default}",
                info.name, info.kind
            )?;
            writeln!(out, "      {}", option.meaning)?;
            if !option.added_keys.is_empty() {
                writeln!(out, "      adds: {}", option.added_keys.join(", "))?;
            }
        }
        writeln!(out)?;
    }
    out.flush()
}

/// Each device with its back end and its index.
pub fn write_devices(out: &mut impl Write) -> io::Result<()> {
    for backend in Backend::ALL {
        match backend.devices() {
            Err(cause) => writeln!(out, "{backend}: none: {cause}")?,
            Ok(names) if names.is_empty() => writeln!(out, "{backend}: none")?,
            Ok(names) => {
                for (index, name) in names.iter().enumerate() {
                    writeln!(out, "{backend} {index}: {name}")?;
                }
            }
        }
    }
    out.flush()
}

/// A reader that has had enough is no failure.
pub fn check_printed(subject: &str, printed: io::Result<()>) -> Result<(), Failure> {
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Status::Failed.because(format!("cannot print the {subject}: {error}")))
        }
        _ => Ok(()),
    }
}

/// Seconds as `H:MM:SS.mmm`, which players and ffmpeg's `-ss` take.
pub fn timecode(seconds: f64) -> String {
    let milliseconds = (seconds * 1000.0).round() as u64;
    let (minutes, rest) = (milliseconds / 60_000, milliseconds % 60_000);
    format!(
        "{}:{:02}:{:02}.{:03}",
        minutes / 60,
        minutes % 60,
        rest / 1000,
        rest % 1000
    )
}
