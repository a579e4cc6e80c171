//! The parity gate: every extractor, option and model, on every path.
//!
//! CPU paths are held against libvmaf's scalar code and, bit for bit, against our own. Twins are
//! held against our scalar code. The tests come from the registry, so whatever is added there is
//! covered. Their names are `subject::group::path`.

mod butteraugli;
mod cambi;
mod case;
mod compare;
mod content;
mod cvvdp;
mod drift;
mod exceptions;
mod figures;
mod float;
mod inputs;
mod light;
mod maps;
mod natural;
mod options;
mod path;
mod psnr_hvs;
mod recorded;
mod small;
mod speed;
mod ssimulacra2;
mod suites;
mod sweep;
mod v1;
mod xpsnr;

use std::process::ExitCode;

use vmaf_twin_testkit::libtest_mimic::{self, Arguments};

use path::PATHS;

fn main() -> ExitCode {
    vmaf_twin_testkit::provide_models();
    let mut trials = Vec::new();
    // Path by path: a suite's tests share their references, so side by side one would only wait.
    let suites = suites::all();
    for path in &PATHS {
        let fitting = suites.iter().filter(|suite| path.can_run(suite.extractor));
        trials.extend(
            fitting
                .cloned()
                .map(|suite| path.trial(&suite.name(), move || compare::check(&suite, path))),
        );
    }
    trials.extend(options::trials());
    trials.extend(butteraugli::trials());
    trials.extend(cambi::trials());
    trials.extend(float::trials());
    trials.extend(light::trials());
    trials.extend(natural::trials());
    trials.extend(xpsnr::trials());
    trials.extend(content::trials());
    trials.extend(maps::trials());
    trials.extend(cvvdp::trials());
    trials.extend(speed::trials());
    trials.extend(v1::trials());
    trials.extend(small::trials());
    trials.extend(drift::trials());
    trials.extend(inputs::trials());
    trials.extend(figures::trials());
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    compare::print_largest_differences();
    conclusion.exit_code()
}
