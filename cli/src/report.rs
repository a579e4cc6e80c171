//! `vmaf report`: the table, the plot and the page from stored reports, with no new scoring.

use std::path::{Path, PathBuf};

use vmaf_twin::comparison::Comparison;
use vmaf_twin::meter::Results;
use vmaf_twin::{OutputFile, ReportFormat, StoredReport, Warning, WarningKind};

use crate::args::Args;
use crate::console;
use crate::displays::Displays;
use crate::failure::{Failure, Status};
use crate::measured::Measured;
use crate::protect::protect;
use crate::summary;

pub fn run(args: &Args, paths: &[PathBuf]) -> Result<(), Failure> {
    protect(args, paths.iter().map(PathBuf::as_path))?;
    let settings = args.settings()?;
    let fault = if paths.is_empty() {
        Some("name the stored reports: vmaf report REPORT...")
    } else if args.decoding != Default::default()
        || args.names_metrics()
        || !settings.gates.is_empty()
    {
        Some(
            "vmaf report shows stored scores, so it takes no model, feature, gate or flag for decoded files; those need the videos",
        )
    } else if settings
        .outputs
        .iter()
        .any(|output| !matches!(output.format, ReportFormat::Json | ReportFormat::Csv))
    {
        Some("vmaf report writes .html, .json and .csv")
    } else {
        None
    };
    fault.map_or(Ok(()), |fault| Err(Status::Failed.because(fault)))?;
    let tables: Vec<_> = settings
        .outputs
        .iter()
        .map(|output| OutputFile::open(&output.path))
        .collect::<Result<_, _>>()?;
    let displays = Displays::open(args)?;

    let mut all = Vec::new();
    for path in paths {
        let reports = StoredReport::read(path)?;
        let count = reports.len();
        for (position, mut report) in reports.into_iter().enumerate() {
            name(&mut report, path, (count > 1).then_some(position), &all);
            warn_of_lost_pooling(&mut report.results);
            all.push(Measured::of_report(report, displays.needs_every_frame()));
        }
    }
    if all.iter().all(|one| one.results.pairs == 0) {
        return Err(Status::NoFrames.because("the reports hold no scores"));
    }
    settings
        .groups
        .iter()
        .try_for_each(|group| group.check(all.iter().map(Measured::name)))?;
    let comparison = Comparison::of(
        &Vec::from_iter(all.iter().map(|one| one.results.clone())),
        &settings.groups,
    );
    console::warn_of(&all, &comparison, |_| true);
    let mut outcome = displays.write(&all, &comparison, None);
    for (output, file) in settings.outputs.iter().zip(tables) {
        let table = match output.format {
            ReportFormat::Csv => comparison.to_csv(output.precision)?,
            _ => format!("{:#}\n", serde_json::json!({"comparison": comparison})).into_bytes(),
        };
        outcome = outcome.and(file.write(&table).map_err(Failure::from));
    }
    outcome.and(console::print_scores(args, |out| {
        summary::write(out, &all, &comparison)
    }))
}

/// A measurement that does not name its video, or has the name of an earlier one, is named after its file.
fn name(report: &mut StoredReport, path: &Path, position: Option<usize>, earlier: &[Measured]) {
    let file = format!(
        "{}{}",
        path.display(),
        position
            .map(|position| format!(" #{}", position + 1))
            .unwrap_or_default()
    );
    let info = report.results.distorted.get_or_insert_default();
    info.name = Some(match info.name.take() {
        Some(name) if earlier.iter().any(|one| one.name() == name) => {
            format!("{name} ({})", crate::measured::file_name(&file))
        }
        name => name.unwrap_or(file),
    });
}

/// CSV, subtitles and a log that was cut short hold only frames.
fn warn_of_lost_pooling(results: &mut Results) {
    let has_lost_it = |key: &&str| {
        (key.starts_with("xpsnr") || ["cvvdp", "ti"].contains(key))
            && results.own_pooling(key).is_none()
    };
    let keys = Vec::from_iter(
        results
            .metrics
            .iter()
            .map(|(key, _)| key.as_str())
            .filter(has_lost_it),
    )
    .join(", ");
    if !keys.is_empty() {
        let text = format!(
            "the file holds only frames, so for {keys} you see their mean, which is not the metric's own result; JSON and XML reports have that"
        );
        results
            .warnings
            .push(Warning::new(WarningKind::Other, text));
    }
}
