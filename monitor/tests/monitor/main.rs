//! Runs the built program on real H.264. Verdicts go by the pictures and by video time, and every
//! wait is for a condition.

mod audit;
mod config;
mod files;
mod ladder;
mod live;
mod net;
mod operation;
#[path = "../../src/pace.rs"]
mod pace;
mod playlists;
mod program;
mod prometheus;
mod show;
mod video;
