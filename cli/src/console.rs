//! What the user sees in the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use vmaf_twin::{Precision, Request, Summary};

use crate::catalogue::Extractor;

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

/// The mean scores and the receipt. The other metrics are listed only if some were asked for.
pub fn write_result(
    out: &mut impl Write,
    request: &Request,
    summary: &Summary,
    precision: Precision,
) -> io::Result<()> {
    let all_metrics = !request.features.is_empty() || !request.predict;
    for (key, pooled) in &summary.metrics {
        let mean = precision.display(pooled.mean);
        match request.models.iter().find(|model| model.name() == key) {
            Some(model) => {
                let label = if key == "vmaf" { &model.source() } else { key };
                writeln!(out, "{label}: {mean}")?;
                if let Some(interval) = interval(summary, key, precision) {
                    writeln!(out, "{label}: {interval}")?;
                }
            }
            None if all_metrics => writeln!(out, "{key}: {mean}")?,
            None => {}
        }
    }
    for (key, value) in &summary.aggregates {
        writeln!(out, "{key}: {}", precision.display(*value))?;
    }
    let receipt = &summary.receipt;
    let extractors: Vec<_> = (receipt.feature_backends.iter())
        .map(|entry| format!("{} ({})", entry.extractor, entry.backend))
        .collect();
    writeln!(out, "frames: {} at {:.2} fps", summary.frames, summary.fps)?;
    writeln!(out, "backend_used: {}", receipt.backend_used)?;
    writeln!(out, "device: {}", receipt.device)?;
    writeln!(out, "frame_import: {}", receipt.frame_import)?;
    writeln!(out, "feature_backends: {}", extractors.join(", "))?;
    out.flush()
}

/// A collection's means, as libvmaf's tool prints them.
fn interval(summary: &Summary, model: &str, precision: Precision) -> Option<String> {
    let mean = |ending| Some(precision.display(summary.get(&format!("{model}_{ending}"))?.mean));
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

/// A frame counter on a terminal, wiped when it is dropped.
pub struct Progress {
    visible: bool,
    started: Instant,
    drawn: Instant,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new(quiet: bool) -> Self {
        let started = Instant::now();
        Self {
            visible: !quiet && io::stderr().is_terminal(),
            started,
            drawn: started,
        }
    }

    pub fn show(&mut self, frames: u64) {
        if self.visible && self.drawn.elapsed() >= Self::INTERVAL {
            self.drawn = Instant::now();
            let fps = frames as f64 / self.started.elapsed().as_secs_f64();
            note(format_args!("\r{frames} frames, {fps:.2} fps\x1b[K"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.visible {
            note("\r\x1b[K");
        }
    }
}
