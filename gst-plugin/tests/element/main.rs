//! The element in real pipelines, with its scores held against the core's on the same frames.

mod clip;
#[path = "../common/mod.rs"]
mod common;
mod errors;
mod flow;
mod negotiation;
mod rig;
mod scores;
