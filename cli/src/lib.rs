//! The `vmaf` command. It is a library so that the Python package runs the same code; this is no public API.

mod args;
mod catalogue;
mod console;
mod displays;
mod failure;
mod feeder;
mod files;
mod gates;
pub mod hosted;
mod input;
mod manual;
mod measured;
mod merge;
mod page;
mod palette;
mod plot;
mod presenter;
mod presets;
mod progress;
mod protect;
mod report;
mod run;
mod self_test;
mod series;
mod still;
mod summary;
mod table;
mod words;

use std::ffi::OsString;
use std::io::{self, Write};

use vmaf_twin::OutputFile;
use vmaf_twin_signals as interrupt;

use args::Args;
use console::check_printed;
use failure::{Failure, Status};

/// Takes over the process, in which no other thread may run yet, and returns its exit code.
pub fn main(command_line: impl IntoIterator<Item = OsString>) -> u8 {
    spare_address_space();
    let args = Args::from_words(command_line).unwrap_or_else(|error| error.exit());
    let code = run_to_the_end(&args);
    let _ = io::stdout().flush();
    if files::has_opened_nvdec() {
        // Decoders may still be closing on their threads, which the driver's exit handler must not meet.
        interrupt::exit_at_once(code.into());
    }
    code
}

/// glibc reserves 64 MB for each thread's allocations, which would use up a limit such as `ulimit -v`.
fn spare_address_space() {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: the first call writes that structure, and no other thread runs yet.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &mut limit);
        if limit.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

fn run_to_the_end(args: &Args) -> u8 {
    let Err(Failure {
        status, message, ..
    }) = act(args)
    else {
        return 0;
    };
    console::error(&message);
    interrupt::pass_on();
    // A script that asked for a device must not find an earlier run's scores and take them as new.
    if let (Status::Unavailable, true, [path]) = (status, args.json, args.output_paths()) {
        let text = format!("{}\n", serde_json::json!({"error": message}));
        let written = OutputFile::open(path).and_then(|file| file.write(text.as_bytes()));
        written.unwrap_or_else(console::error);
    }
    status as u8
}

fn act(args: &Args) -> Result<(), Failure> {
    let out = &mut io::stdout();
    match (&args.videos, args.generate) {
        (Some(videos), _)
            if videos
                .both()
                .into_iter()
                .any(|path| input::compressed_kind(path, args.raw).is_some()) =>
        {
            files::run(args, &videos.both().map(ToOwned::to_owned))
        }
        (Some(videos), _) => run::run(args, videos),
        _ if args.files.first().is_some_and(|word| word == "merge") => {
            merge::run(args, &args.files[1..])
        }
        _ if args.starts_with("report") => report::run(args, &args.files[1..]),
        _ if args.inspects() => files::run(args, &args.files[1..]),
        _ if !args.files.is_empty() => files::run(args, &args.files),
        (_, Some(document)) => check_printed("text", manual::write(out, document)),
        _ if args.self_test => self_test::run(&args.request()?),
        _ if args.list_devices => check_printed("devices", console::write_devices(out)),
        _ => check_printed("features", console::write_features(out, &catalogue::all()?)),
    }
}
