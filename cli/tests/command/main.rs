//! The `vmaf` command, as a user meets it.

#[path = "../../src/catalogue.rs"]
mod catalogue;
#[path = "../common/mod.rs"]
mod common;
mod endurance;
mod errors;
mod flags;
mod headers;
mod inputs;
mod presentation;
mod presets;
mod reference;
mod reports;
#[path = "../../src/input/y4m.rs"]
mod y4m;
