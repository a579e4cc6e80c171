//! The parity gate: every extractor, option and model, on every path.
//!
//! CPU paths are held against libvmaf's scalar code and, bit for bit, against our own. Twins are
//! held against our scalar code. The tests come from the registry, so whatever is added there is
//! covered. Their names are `subject::group::path`.

mod cambi;
mod case;
mod compare;
mod exceptions;
mod figures;
mod float;
mod options;
mod path;
mod psnr_hvs;
mod speed;
mod ssimulacra2;
mod suites;
mod v1;

use std::process::ExitCode;

use vmaf_twin_testkit::libtest_mimic::{self, Arguments};

use path::PATHS;

fn main() -> ExitCode {
    vmaf_twin_testkit::provide_models();
    let mut trials = Vec::new();
    for suite in suites::all() {
        let paths = PATHS.iter().filter(|path| path.can_run(suite.extractor));
        trials.extend(paths.map(|path| {
            let suite = suite.clone();
            path.trial(&suite.name(), move || compare::check(&suite, path))
        }));
    }
    trials.extend(options::trials());
    trials.extend(cambi::trials());
    trials.extend(float::trials());
    trials.extend(speed::trials());
    trials.extend(v1::trials());
    trials.extend(figures::trials());
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    compare::print_largest_differences();
    conclusion.exit_code()
}
