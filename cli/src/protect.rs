//! Keeps a run from writing over its own inputs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use crate::args::Args;
use crate::failure::{Failure, Status};
use crate::input::STANDARD_INPUT;

/// Refuses outputs that would replace one of these inputs, or each other.
pub fn protect<'a>(args: &Args, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    let reports = args.output_paths().iter().map(|path| ("report", path));
    let outputs = Vec::from_iter(reports.chain(args.plot.iter().map(|path| ("plot", path))));
    for input in inputs {
        let is_standard = input == Path::new(STANDARD_INPUT);
        let file = identity(if is_standard {
            Path::new("/dev/stdin")
        } else {
            input
        });
        for (role, output) in &outputs {
            if file.is_some() && file == identity(output) {
                let message = format!("the {role} would replace the input '{}'", input.display());
                return Err(Status::Failed.because(message));
            }
        }
    }
    for (position, (role, output)) in outputs.iter().enumerate() {
        let is_the_same = |(_, earlier): &(_, &PathBuf)| match earlier.exists() {
            true => identity(earlier).is_some() && identity(earlier) == identity(output),
            false => path::absolute(earlier).ok() == path::absolute(output).ok(),
        };
        if outputs[..position].iter().any(is_the_same) {
            return Err(
                Status::Failed.because(format!("the {role} and the report need a file each"))
            );
        }
    }
    Ok(())
}

/// The same for all names of one regular file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.dev(), file.ino()))
}
