//! What the user sees in the terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use vmaf_twin::comparison::Comparison;
use vmaf_twin::meter::Results;
use vmaf_twin::{Backend, Pooled, Precision, Receipt, Request, WarningKind};

use crate::args::Args;
use crate::catalogue::Extractor;
use crate::failure::{Failure, Status};
use crate::measured::Measured;
use crate::series::Series;
use crate::words::{self, rounded};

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
    // The models have a spread or, without any, the first metric.
    let detailed = &all_series[..results.models.len().max(1).min(all_series.len())];
    for (key, pooled) in &results.metrics {
        let mean = precision.display(results.own_pooling(key).unwrap_or(pooled.mean));
        match detailed.iter().find(|series| series.key == *key) {
            Some(series) => {
                writeln!(out, "{}: {mean}", series.label)?;
                if let Some(interval) = interval(results, key, precision) {
                    writeln!(out, "{}: {interval}", series.label)?;
                }
                let adjective = if results.score().is_some() {
                    "worst"
                } else {
                    "lowest"
                };
                write_spread(out, series, pooled, adjective, precision)?;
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
    adjective: &str,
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
    writeln!(out, "  {adjective} frames: {frames}")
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

/// Where there is a report, that is the result, and it may be going to the standard output.
pub fn print_scores(
    args: &Args,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    if !args.writes_reports() {
        return check_printed("scores", write(&mut io::stdout()));
    }
    if !args.quiet {
        let _ = write(&mut io::stderr());
    }
    Ok(())
}

/// Shows the warnings of the kinds that are wanted.
pub fn warn_of(all: &[Measured], comparison: &Comparison, is_wanted: fn(WarningKind) -> bool) {
    let names = Vec::from_iter(all.iter().map(Measured::name));
    let of_one = |position: usize| {
        let wanted = all[position]
            .results
            .warnings
            .iter()
            .filter(|warning| is_wanted(warning.kind()));
        wanted.map(ToString::to_string).collect()
    };
    words::gathered(&names, of_one)
        .iter()
        .chain(&comparison.warnings)
        .for_each(warning);
}
