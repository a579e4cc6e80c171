//! What the operator sees: lines that stay, and on a terminal a status line for each rendition below them.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

#[derive(Clone)]
pub struct Screen {
    status: MultiProgress,
    /// What its lines begin with.
    prefix: String,
}

impl Screen {
    pub fn new() -> Screen {
        let status = MultiProgress::with_draw_target(ProgressDrawTarget::stdout_with_hz(5));
        Screen {
            status,
            prefix: String::new(),
        }
    }

    pub fn about(&self, title: Option<String>) -> Screen {
        let prefix = title.map(|title| title.replace(char::is_control, " ") + ": ");
        Screen {
            status: self.status.clone(),
            prefix: prefix.unwrap_or_default(),
        }
    }

    /// A closed output is no reason to stop scoring.
    pub fn line(&self, text: impl Display) {
        let _ = self
            .status
            .suspend(|| writeln!(io::stdout(), "{}{text}", self.prefix));
    }

    pub fn warn(&self, text: impl Display) {
        let _ = self
            .status
            .suspend(|| writeln!(io::stderr(), "vmaf-monitor: warning: {}{text}", self.prefix));
    }

    /// `None` unless the output is a terminal.
    pub fn status_line(&self) -> Option<ProgressBar> {
        let style = ProgressStyle::with_template("{elapsed_precise} {prefix}{wide_msg}").ok()?;
        let line = ProgressBar::no_length()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        (!self.status.is_hidden()).then(|| self.status.add(line.with_prefix(self.prefix.clone())))
    }
}
