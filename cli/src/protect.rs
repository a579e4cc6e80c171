//! Keeps a run from writing over its own inputs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path};

use crate::args::Args;
use crate::failure::{Failure, Status};
use crate::input::STANDARD_INPUT;

/// Refuses outputs that would replace one of these inputs, or each other.
pub fn protect<'a>(args: &Args, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    let outputs = [("report", &args.output), ("plot", &args.plot)];
    for input in inputs {
        let is_standard = input == Path::new(STANDARD_INPUT);
        let file = identity(if is_standard {
            Path::new("/dev/stdin")
        } else {
            input
        });
        for (role, output) in outputs {
            if file.is_some() && file == output.as_deref().and_then(identity) {
                let message = format!("the {role} would replace the input '{}'", input.display());
                return Err(Status::Failed.because(message));
            }
        }
    }
    if let (Some(report), Some(plot)) = (&args.output, &args.plot)
        && match report.exists() {
            true => identity(report).is_some() && identity(report) == identity(plot),
            false => path::absolute(report).ok() == path::absolute(plot).ok(),
        }
    {
        return Err(Status::Failed.because("the plot and the report need a file each"));
    }
    Ok(())
}

/// The same for all names of one regular file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.dev(), file.ino()))
}
