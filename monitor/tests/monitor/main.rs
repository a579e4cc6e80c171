//! Runs the built program on real H.264. Verdicts go by the pictures and by video time, and every
//! wait is for a condition.

#[path = "alarms.rs"]
mod alarm_rules;
#[path = "../../src/alarms/mod.rs"]
mod alarms;
mod audit;
mod config;
mod files;
mod ladder;
mod live;
mod net;
mod nvdec;
mod operation;
#[path = "../../src/pace.rs"]
mod pace;
mod playlists;
mod program;
mod prometheus;
mod show;
mod video;
