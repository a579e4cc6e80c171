//! Why a run failed, and its exit code.

use vmaf_twin::{Error, ErrorKind};

/// The exit codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Failed = 1,
    Usage = 2,
    Unavailable = 100,
    NoFrames = 101,
    BrokenInput = 102,
    GateFailed = 103,
}

#[derive(Clone)]
pub struct Failure {
    pub status: Status,
    /// If it comes from the core.
    pub kind: Option<ErrorKind>,
    pub message: String,
}

impl Status {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure {
            status: self,
            kind: None,
            message: message.into(),
        }
    }
}

impl Failure {
    /// `Ok` if the pairs so far can still be reported, as after a lack of memory for further frames.
    pub fn if_scores_stand(self) -> Result<Self, Self> {
        match self.status {
            Status::BrokenInput => Ok(self),
            _ => Err(self),
        }
    }

    /// One error with a line for each of these, and the first one's status.
    pub fn join(all: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let joined = all.into_iter().reduce(|all, next| {
            all.status
                .because(format!("{}\n  {}", all.message, next.message))
        });
        joined.map_or(Ok(()), Err)
    }

    /// For a frame that the meter has refused.
    pub fn of_push(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Memory => Status::BrokenInput.because(error.to_string()),
            _ => error.into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Unavailable => Status::Unavailable,
            _ => Status::Failed,
        };
        Self {
            kind: Some(error.kind()),
            ..status.because(error.to_string())
        }
    }
}
