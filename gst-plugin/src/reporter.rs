//! Tells the application of scores, warnings and errors: on the bus, and per `log-level` on stderr.

use std::{fmt::Display, io::Write};

use gst::{glib, message::MessageErrorDomain, prelude::*};
use vmaf_twin::ErrorKind;

use crate::settings::LogLevel;

const TIME_TO_LINK: gst::ClockTime = gst::ClockTime::from_seconds(5);

/// Why streaming cannot go on.
pub enum Halt {
    /// The end of the stream, a flush, or a fault that another element reports.
    Flow(gst::FlowError),
    Failure(glib::Error),
}

impl Halt {
    pub fn failure(code: impl MessageErrorDomain, text: impl Display) -> Halt {
        Halt::Failure(glib::Error::new(code, &text.to_string()))
    }
}

impl From<gst::FlowError> for Halt {
    fn from(flow: gst::FlowError) -> Halt {
        Halt::Flow(flow)
    }
}

impl From<vmaf_twin::Error> for Halt {
    fn from(error: vmaf_twin::Error) -> Halt {
        match error.kind() {
            ErrorKind::Request | ErrorKind::Model => {
                Halt::failure(gst::LibraryError::Settings, error)
            }
            ErrorKind::Picture => Halt::failure(gst::StreamError::Format, error),
            ErrorKind::Unavailable => Halt::failure(gst::ResourceError::NotFound, error),
            ErrorKind::Io => Halt::failure(gst::ResourceError::Write, error),
            _ => Halt::failure(gst::ResourceError::Failed, error),
        }
    }
}

pub struct Reporter {
    level: LogLevel,
}

impl Reporter {
    pub fn new(level: LogLevel) -> Self {
        Reporter { level }
    }

    pub fn log(&self, element: &impl IsA<gst::Object>, level: LogLevel, text: &dyn Display) {
        if level <= self.level {
            // A closed stderr is no reason to stop scoring.
            let _ = writeln!(std::io::stderr(), "{}: {text}", element.name());
        }
    }

    pub fn warn(&self, element: &gst_base::Aggregator, text: &str) {
        self.log(element, LogLevel::Warning, &format_args!("warning: {text}"));
        let warning = gst::message::Warning::builder(gst::StreamError::Failed, text);
        post(element, warning.src(element).build());
    }

    /// An input that is never linked leaves the pipeline waiting. Decoders link theirs late, so
    /// that is no error.
    pub fn warn_if_left_unlinked(self, element: &gst_base::Aggregator) {
        let unlinked = |element: &gst_base::Aggregator| {
            element.sink_pads().into_iter().find(|pad| !pad.is_linked())
        };
        if unlinked(element).is_none() {
            return;
        }
        let (clock, element) = (gst::SystemClock::obtain(), element.downgrade());
        let _ = clock
            .new_single_shot_id(clock.time() + TIME_TO_LINK)
            .wait_async(move |_, _, _| {
                let running = element
                    .upgrade()
                    .filter(|element| element.current_state() > gst::State::Ready);
                if let Some((pad, element)) = running.as_ref().and_then(unlinked).zip(running) {
                    let name = pad.name();
                    self.warn(
                        &element,
                        &format!("nothing is linked to {name}, so no frame can be scored"),
                    );
                }
            });
    }

    /// Posts the error behind `halt`, if it is ours, and gives the flow return for it.
    pub fn halt(&self, element: &gst_base::Aggregator, halt: Halt) -> gst::FlowError {
        match halt {
            Halt::Flow(flow) => flow,
            Halt::Failure(error) => {
                self.log(element, LogLevel::Error, &format_args!("error: {error}"));
                let error = gst::message::Error::builder_from_error(error);
                post(element, error.src(element).build());
                gst::FlowError::Error
            }
        }
    }
}

pub fn post_scores(element: &gst_base::Aggregator, scores: gst::Structure) {
    let message = gst::message::Element::builder(scores);
    post(element, message.src(element).build());
}

fn post(element: &gst_base::Aggregator, message: gst::Message) {
    // This fails only when there is no bus, and so nobody to tell.
    let _ = element.post_message(message);
}
