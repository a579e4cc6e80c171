//! What the operator sees: lines that stay, and on a terminal a status line below them.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::{message::Message, metrics::Metrics};

#[derive(Clone)]
pub struct Screen {
    status: ProgressBar,
}

impl Screen {
    pub fn new() -> Result<Screen> {
        let status = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout_with_hz(5))
            .with_style(ProgressStyle::with_template(
                "{elapsed_precise} {wide_msg}",
            )?)
            .with_finish(ProgressFinish::AndClear);
        Ok(Screen { status })
    }

    /// A closed output is no reason to stop scoring.
    pub fn line(&self, text: impl Display) {
        let _ = self.status.suspend(|| writeln!(io::stdout(), "{text}"));
    }

    pub fn warn(&self, text: impl Display) {
        let _ = self
            .status
            .suspend(|| writeln!(io::stderr(), "vmaf-monitor: warning: {text}"));
    }
}

/// Shows the element's messages.
pub struct Status {
    screen: Screen,
    /// The latest event that bears on pairing.
    state: Option<String>,
    score: Option<f64>,
    window_mean: Option<f64>,
}

impl Status {
    pub fn new(screen: Screen) -> Status {
        Status {
            screen,
            state: None,
            score: None,
            window_mean: None,
        }
    }

    pub fn record(&mut self, message: Message) {
        match (message.text("type"), message.text("event")) {
            ("frame", _) => {
                self.score = message.number("score");
                self.state.get_or_insert_with(|| "scoring".to_owned());
            }
            ("window", _) => {
                self.window_mean = message.number("mean");
                if !self.screen.status.is_hidden() {
                    return;
                }
            }
            (_, "locked") => {
                let offset = message.number("offset").unwrap_or_default();
                self.state = Some(format!("locked {offset:+.2} s"));
            }
            (_, event @ ("lost" | "frozen" | "stalled")) => {
                self.state = Some(event.to_owned());
                self.score = None;
            }
            _ => {}
        }
        if let Some(line) = message.line() {
            self.screen.line(line);
        }
    }

    pub fn draw(&self, metrics: &Metrics) {
        if self.screen.status.is_hidden() {
            return;
        }
        let [score, mean] = [self.score, self.window_mean]
            .map(|score| score.map_or("-".to_owned(), |score| format!("{score:.1}")));
        let unmatched: u64 = metrics.feeds.iter().map(|feed| feed.unmatched.get()).sum();
        self.screen.status.set_message(format!(
            "VMAF {score}, window {mean} | {} | {} scored, {} skipped, {unmatched} unmatched",
            self.state.as_deref().unwrap_or("starting"),
            metrics.scored.get(),
            metrics.skipped.get(),
        ));
    }
}
