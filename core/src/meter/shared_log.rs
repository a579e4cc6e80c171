//! A log of JSON Lines that several meters can share.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::report::{JsonLines, Label, Line, Subject};
use crate::warning::warning;
use crate::{Result, Warning};

/// An open log, for [`Settings::logs`](super::Settings::logs). Its clones write to the same file.
#[derive(Clone)]
pub struct Log {
    path: PathBuf,
    file: Arc<Mutex<JsonLines>>,
    subject: Subject,
    has_frames: bool,
}

impl Log {
    /// Opens a file to add lines to.
    pub fn append_to(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path.as_ref(), true)
    }

    pub(super) fn open(path: &Path, append: bool) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            file: Arc::new(Mutex::new(JsonLines::open(path, append)?)),
            subject: Subject::default(),
            has_frames: true,
        })
    }

    /// Gives each line these names as its `channel` and `rendition`.
    pub fn about(self, channel: Option<String>, rendition: Option<String>) -> Self {
        let rendition = rendition.map(Label::Name);
        Self {
            subject: Subject { channel, rendition },
            ..self
        }
    }

    /// Leaves out the line for each frame.
    pub fn without_frames(self) -> Self {
        Self {
            has_frames: false,
            ..self
        }
    }

    /// Opens its path anew, for all clones, so that a file which was moved away gets no more lines. If
    /// that fails, the lines still go where they did.
    pub fn reopen(&self) -> Result<()> {
        // A pipe or a device is never moved away, and opening one may block.
        if self.path.metadata().is_ok_and(|file| !file.is_file()) {
            return Ok(());
        }
        let mut file = self.file();
        *file = JsonLines::open(&self.path, true)?.in_place_of(&file);
        Ok(())
    }

    fn file(&self) -> MutexGuard<'_, JsonLines> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn warning(&self) -> Option<Warning> {
        self.file().is_shared.then(|| warning!(
            Other,
            "another run is writing to the log '{}', so their lines will be mixed; give each its own",
            self.path.display()
        ))
    }

    /// `position` is given in a meter with several distorted inputs.
    pub(super) fn write(&self, position: Option<usize>, line: &Line) -> Result<()> {
        match position {
            _ if !self.has_frames && matches!(line, Line::Frame { .. }) => Ok(()),
            None => self.file().write(&self.subject, line),
            Some(position) => {
                let rendition = Some(Label::Position(position));
                self.file().write(
                    &Subject {
                        rendition,
                        ..self.subject.clone()
                    },
                    line,
                )
            }
        }
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Log").field(&self.path).finish()
    }
}
