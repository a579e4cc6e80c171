//! libvmaf's extractors that the build script compiles from the oracle crate's source.

use std::ffi::{c_int, c_uint};

use vmaf_head_sys::{VmafContext, VmafPicture};

/// Adds the scores of the pair at an index to a context, and leaves the pictures to the caller.
pub type Extract =
    unsafe extern "C" fn(*mut VmafContext, *mut VmafPicture, *mut VmafPicture, c_uint) -> c_int;

macro_rules! extractors {
    ($($name:ident),+) => {
        unsafe extern "C" {
            $(fn $name(_: *mut VmafContext, _: *mut VmafPicture, _: *mut VmafPicture, _: c_uint) -> c_int;)+
        }

        pub fn find(feature: &str) -> Option<Extract> {
            match feature {
                $(stringify!($name) => Some($name),)+
                _ => None,
            }
        }
    };
}

extractors!(ssim, wide_ssim, wide_psnr_hvs);
