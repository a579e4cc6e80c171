//! From C's arguments to Rust's, and from failures and panics to error codes.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use vmaf_twin::ErrorKind;

use crate::log::{Level, log};

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// An errno value, and a sentence for the log.
pub struct Failure {
    errno: c_int,
    level: Level,
    message: String,
}

impl Failure {
    pub fn new(errno: c_int, message: impl Display) -> Self {
        Self {
            errno,
            level: Level::Error,
            message: message.to_string(),
        }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(libc::EINVAL, message)
    }

    /// Logs this failure only at debug level. For errors that programs expect when they probe, which
    /// libvmaf does not log.
    pub fn quiet(self) -> Self {
        let level = Level::Debug;
        Self { level, ..self }
    }

    pub fn bug() -> Self {
        Self::new(libc::EIO, "internal error in vmaf-twin")
    }
}

impl From<vmaf_twin::Error> for Failure {
    fn from(error: vmaf_twin::Error) -> Self {
        match error.kind() {
            ErrorKind::Device | ErrorKind::Internal => Self::new(libc::EIO, error),
            ErrorKind::Memory => Self::new(libc::ENOMEM, error),
            _ => Self::invalid(error),
        }
    }
}

/// Runs the body of an exported function, and gives its return code.
pub fn guard(body: impl FnOnce() -> Result) -> c_int {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(Failure::bug())) {
        Ok(()) => 0,
        Err(failure) => {
            log(failure.level, failure.message);
            -failure.errno
        }
    }
}

pub fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Failure::invalid(format!("the argument '{name}' is NULL")))
}

/// A `const char *`. Only C callers create one, and they guarantee that it is null or ends with a zero byte.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    fn bytes(&self, name: &str) -> Result<&[u8]> {
        let start = given((!self.is_null()).then_some(self.0), name)?;
        // SAFETY: see the type.
        Ok(unsafe { CStr::from_ptr(start) }.to_bytes())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self, name: &str) -> Result<&str> {
        let text = str::from_utf8(self.bytes(name)?);
        text.map_err(|_| Failure::invalid(format!("the argument '{name}' is not UTF-8")))
    }

    pub fn path(&self, name: &str) -> Result<&Path> {
        Ok(OsStr::from_bytes(self.bytes(name)?).as_ref())
    }
}

/// The number in a C enum, which need not be that of a variant.
pub fn number<E>(value: &MaybeUninit<E>) -> u32 {
    const { assert!(size_of::<E>() == size_of::<u32>()) };
    // SAFETY: C has written these four bytes.
    unsafe { value.as_ptr().cast::<u32>().read() }
}

/// What the table has for a C enum's value.
pub fn look_up<E: Copy, T: Copy>(
    value: &MaybeUninit<E>,
    table: &[(E, T)],
    name: &str,
) -> Result<T> {
    let wanted = number(value);
    let found = (table.iter()).find(|(variant, _)| number(&MaybeUninit::new(*variant)) == wanted);
    let unknown = || Failure::invalid(format!("{wanted} is not a usable {name}"));
    found.map(|(_, meaning)| *meaning).ok_or_else(unknown)
}
