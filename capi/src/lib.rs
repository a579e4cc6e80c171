//! libvmaf 3.2.0's C API on vmaf-twin. `api` is what C sees, a file for each header.

mod api;
mod boundary;
mod context;
mod history;
mod log;
mod model;
mod picture;
mod stream;
