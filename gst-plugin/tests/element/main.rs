//! The element in real pipelines, with its scores held against the core's on the same frames.

mod clip;
#[path = "../common/mod.rs"]
mod common;
mod content;
mod errors;
mod flow;
mod live;
mod movie;
mod negotiation;
mod renditions;
mod rig;
mod scores;
mod windows;
