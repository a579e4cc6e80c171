/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message for the user that names its cause.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An unknown name, a value out of range, or a call out of order.
    Request,
    /// A model that cannot be found, read or run.
    Model,
    /// A picture that cannot be scored.
    Picture,
    /// The named back end or twin cannot run, or a fallback was refused.
    Unavailable,
    /// A device failed after it had started, or a thread could not start.
    Device,
    /// A file could not be written or read.
    Io,
    /// A stored report that makes no sense, or reports that cannot be merged.
    Report,
    /// The system's memory has run out.
    Memory,
    /// A fault in this library.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// Builds an [`Error`] of the given kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns early with an [`error!`].
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error::error!($($error)+))
    };
}

pub(crate) use {bail, error};

/// The allowed names, for a message about one that is not among them.
pub(crate) fn listed<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    names.join(", ")
}

/// As [`listed`], with a word such as "and" before the last name.
pub(crate) fn listed_with<T: std::fmt::Display>(word: &str, names: &[T]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} {word} {last}", listed(first)),
        _ => listed(names),
    }
}
