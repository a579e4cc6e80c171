//! The meter, through its public API alone.

mod comparison;
mod inputs;
mod own_pooling;
mod ranges;
mod released;
mod reports;
mod rig;
mod sharing;
mod state;

use std::process::ExitCode;

use vmaf_twin_testkit::libtest_mimic::{self, Arguments, Trial};

fn main() -> ExitCode {
    vmaf_twin_testkit::provide_models();
    let plain = [
        comparison::TESTS,
        inputs::TESTS,
        reports::TESTS,
        released::TESTS,
    ]
    .concat();
    let mut trials = Vec::from_iter(plain.into_iter().map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    }));
    trials.extend(own_pooling::trials());
    trials.extend(ranges::trials());
    trials.extend(sharing::trials());
    trials.extend(state::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

type Tests = &'static [(&'static str, fn())];

/// Lists functions as tests, under their names.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: crate::Tests = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use tests;
