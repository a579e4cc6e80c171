//! The exported functions and their types. cbindgen makes a header of each file, comments included.
//!
//! Pointers come in as optional references and boxes, so the program vouches, as it does to libvmaf,
//! that each is null or points to what its type says. An enum from C may hold any number and an
//! output may hold nothing yet, so both are `MaybeUninit`, which the headers leave out.

#![allow(non_camel_case_types)]

mod feature;
mod libvmaf;
mod libvmaf_cuda;
mod model;
mod picture;
