//! The `vmaf` command, as a user meets it.

#[path = "../../src/catalogue.rs"]
mod catalogue;
#[path = "../common/mod.rs"]
mod common;
mod errors;
mod flags;
mod inputs;
mod reference;
mod reports;
