//! `vmaf merge`: joins the reports of parts that were scored with `--frames`.

use std::path::PathBuf;

use vmaf_twin::StoredReport;

use crate::args::Args;
use crate::failure::{Failure, Status};
use crate::protect::protect;

pub fn run(args: &Args, parts: &[PathBuf]) -> Result<(), Failure> {
    protect(args, parts.iter().map(PathBuf::as_path))?;
    let settings = args.settings()?;
    if settings.outputs.is_empty() || args.pages().next().is_some() || !settings.gates.is_empty() {
        return Err(Status::Failed.because(
            "merge needs a report to write, and takes no gate and no page: vmaf merge PART.json... -o ALL.json",
        ));
    }
    let parts: Vec<_> = parts
        .iter()
        .map(|path| StoredReport::read(path))
        .collect::<Result<_, _>>()?;
    let whole = StoredReport::merge(parts.concat())?;
    for output in settings.outputs {
        whole.write(&output.path, output.format, output.precision)?;
    }
    if let Some(range) = whole.results.range.as_ref().filter(|range| range.start > 0) {
        crate::console::warning(format_args!(
            "the parts start at pair {}, and cover {} pairs",
            range.start, whole.results.pairs
        ));
    }
    Ok(())
}
