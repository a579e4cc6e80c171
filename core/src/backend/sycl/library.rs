//! Loads the library that holds the SYCL kernels and calls SYCL. library.cpp is its other side.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::backend::gpu::pitched::Inputs;
use crate::cache;

/// The sources that this build goes with.
pub(super) const VERSION: &str = env!("VMAF_SYCL_VERSION");

const VARIABLE: &str = "VMAF_SYCL_LIBRARY";

pub(super) type Handle = *mut c_void;

/// `Description` in library.cpp.
#[repr(C)]
pub(super) struct Description {
    pub name: *const c_char,
    pub driver: *const c_char,
    pub largest_buffer: usize,
    pub is_software: bool,
    pub has_doubles: bool,
}

/// `Arguments` in launchers.hpp.
#[repr(C)]
pub(super) struct Arguments {
    pub groups: [u32; 2],
    pub params: *const u32,
    pub pictures: *const Inputs,
    pub arena: *mut c_void,
}

/// Null, or why a call failed.
#[repr(transparent)]
#[must_use]
pub(super) struct Outcome(*const c_char);

impl Outcome {
    /// This must come before the thread's next call.
    pub fn into_result(self) -> Result<(), String> {
        match self.0.is_null() {
            true => Ok(()),
            // SAFETY: the library keeps the text until then.
            false => Err(unsafe { text(self.0) }),
        }
    }
}

/// # Safety
///
/// It must point at a C string.
pub(super) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into()
}

macro_rules! functions {
    ($($name:ident($($parameter:ident: $kind:ty),*);)*) => {
        pub(super) struct Library {
            $(pub $name: unsafe extern "C" fn($($parameter: $kind),*) -> Outcome,)*
        }

        impl Library {
            /// # Safety
            ///
            /// The file must be of our [`VERSION`].
            unsafe fn bind(file: &'static libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: that version has these functions.
                unsafe {
                    Ok(Self {
                        $($name: *file.get(concat!("vmaf_sycl_", stringify!($name)).as_bytes())?,)*
                    })
                }
            }
        }
    };
}

functions! {
    list(add: unsafe extern "C" fn(*mut c_void, &Description), list: *mut c_void);
    open(index: usize, device: &mut Handle);
    close(device: Handle);
    allocate(device: Handle, bytes: usize, is_on_host: bool, memory: &mut *mut c_void);
    free(device: Handle, memory: *mut c_void);
    open_stream(device: Handle, stream: &mut Handle);
    close_stream(stream: Handle);
    clear(stream: Handle, memory: *mut c_void, bytes: usize);
    copy(stream: Handle, to: *mut c_void, from: *const c_void, bytes: usize);
    launch(stream: Handle, symbol: *const c_char, arguments: &Arguments);
    mark(stream: Handle, mark: usize);
    has_passed(stream: Handle, mark: usize, has_passed: &mut bool);
}

pub(super) fn library() -> Result<&'static Library, String> {
    static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(|| {
        load().map_err(|cause| {
            format!("{cause}; build it with scripts/setup --sycl, and for a program that is not staged set {VARIABLE} to its path; or use vulkan")
        })
    });
    LIBRARY.as_ref().map_err(String::clone)
}

fn load() -> Result<Library, String> {
    let file = &*Box::leak(Box::new(open_file()?));
    // SAFETY: every version has this function, which gives a constant string.
    unsafe {
        let version = file.get::<extern "C" fn() -> *const c_char>(b"vmaf_sycl_version");
        match version.is_ok_and(|version| text(version()) == VERSION) {
            true => Library::bind(file).map_err(|cause| cause.to_string()),
            false => Err("its library belongs to another version of vmaf-twin".into()),
        }
    }
}

fn open_file() -> Result<libloading::Library, String> {
    const FILE: &str = "vmaf-twin/libvmaf_twin_sycl.so";
    // The system's loader puts the folder of our own program or library for $ORIGIN. The first
    // place serves bin and lib, and the second the folder of GStreamer's plugins.
    let staged = ["$ORIGIN/../lib", "$ORIGIN/.."].map(|folder| PathBuf::from(folder).join(FILE));
    let named = cache::path_in_variable(VARIABLE);
    for place in named.as_ref().map_or(&staged[..], std::slice::from_ref) {
        // SAFETY: loading it runs only its own set-up and that of SYCL's runtime.
        match unsafe { libloading::Library::new(place) } {
            Ok(file) => return Ok(file),
            // The message starts with the file at fault, which may be one of the runtime's.
            Err(cause) if named.is_none() && cause.to_string().starts_with("$ORIGIN") => {}
            Err(cause) => return Err(format!("its library cannot be loaded ({cause})")),
        }
    }
    Err("its library was not found".into())
}
