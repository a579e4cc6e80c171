//! The `vmaf` command, as a user meets it.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod flags;
mod inputs;
mod reports;
