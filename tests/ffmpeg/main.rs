//! The `libvmaf` filter, through the staged ffmpeg. Run `scripts/setup` first.

mod content;
mod errors;
mod field;
mod formats;
mod front_ends;
mod live;
mod options;
mod pairing;
pub mod scene;
mod streaming;
