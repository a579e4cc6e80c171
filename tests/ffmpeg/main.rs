//! The `libvmaf` filter, through the staged ffmpeg. Run `scripts/setup` first.

mod errors;
mod formats;
mod options;
mod pairing;
pub mod scene;
mod streaming;
