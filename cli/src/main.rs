//! The `vmaf` command.

mod args;
mod catalogue;
mod console;
mod failure;
mod input;
mod run;

use std::fs;
use std::process::ExitCode;

use clap::Parser;

use args::Args;
use failure::{Failure, Status};

fn main() -> ExitCode {
    let args = Args::parse();
    let Err(Failure { status, message }) = run::run(&args) else {
        return ExitCode::SUCCESS;
    };
    console::error(&message);
    // A script that asked for a device must not find an earlier run's scores and take them as new.
    if let (Status::Unavailable, true, Some(path)) = (status, args.json, &args.output)
        && let Err(error) = fs::write(path, format!("{}\n", serde_json::json!({"error": message})))
    {
        console::error(format_args!(
            "cannot write the report '{}': {error}",
            path.display()
        ));
    }
    ExitCode::from(status as u8)
}
