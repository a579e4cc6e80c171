//! The progress bar, which shows only on a terminal and is wiped when it is dropped.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressState, ProgressStyle};

pub fn start(frames: Option<u64>, quiet: bool) -> ProgressBar {
    let template = match frames {
        Some(_) => "{wide_bar} {pos}/{len} frames, {fps} fps, {eta} left",
        None => "{spinner} {pos} frames, {fps} fps, {elapsed}",
    };
    bar(template, frames, quiet)
}

/// For the look at the videos that comes before the scoring.
pub fn survey(quiet: bool) -> ProgressBar {
    bar(
        "{spinner} finding the pairs: {pos} frames read, {elapsed}",
        None,
        quiet,
    )
}

fn bar(template: &str, frames: Option<u64>, quiet: bool) -> ProgressBar {
    let fps = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.1}", state.per_sec());
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let target = match quiet {
        true => ProgressDrawTarget::hidden(),
        false => ProgressDrawTarget::stderr_with_hz(5),
    };
    ProgressBar::with_draw_target(frames, target)
        .with_style(style.with_key("fps", fps))
        .with_finish(ProgressFinish::AndClear)
}
