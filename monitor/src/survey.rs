//! Looks at two whole files before they are scored, so that they are cropped and paired as by the command.

use std::cell::RefCell;

use anyhow::{Context, Result, anyhow, ensure};
use gst::prelude::*;
use gst_app::AppSink;
use vmaf_twin::Frame;
use vmaf_twin::meter::{Preparation, Side, Survey, Timing};

use crate::{POLL, decoding, interrupt, source::Source};

pub fn of_files(preparation: &Preparation, sources: &[Source; 2]) -> Result<Survey> {
    let failure = &RefCell::new(None);
    let open = |side: Side| {
        let (source, mut reading) = (&sources[side as usize], None);
        let mut next = move || {
            match &mut reading {
                Some(reading) => reading,
                none => none.insert(Reading::start(source)?),
            }
            .next(source)
        };
        std::iter::from_fn(move || {
            let frame = next().with_context(|| format!("cannot read {}", source.name));
            frame
                .map_err(|cause| _ = failure.borrow_mut().get_or_insert(cause))
                .ok()?
        })
    };
    let survey = Survey::of_whole_videos(preparation, open);
    ensure!(!interrupt::has_come(), "stopped before the files' end");
    failure.take().map_or(Ok(()), Err)?;
    survey.with_context(|| {
        format!(
            "no frame was scored: cannot compare {} with {}",
            sources[1].name, sources[0].name
        )
    })
}

struct Reading {
    pipeline: gst::Pipeline,
    sink: AppSink,
}

impl Reading {
    /// If the file cannot be opened, the error is posted on the bus.
    fn start(source: &Source) -> Result<Self> {
        let (pipeline, sink) = decoding::pipeline(source)?;
        let _ = pipeline.set_state(gst::State::Playing);
        Ok(Self { pipeline, sink })
    }

    fn next(&self, source: &Source) -> Result<Option<(Frame, Timing)>> {
        let bus = self.pipeline.bus().context("no bus")?;
        while !interrupt::has_come() {
            if let Some(sample) = self.sink.try_pull_sample(POLL) {
                let ((caps, time), buffer) = (
                    decoding::caps_and_time(&self.sink, &sample),
                    sample.buffer_owned().context("no buffer")?,
                );
                let [start, duration] =
                    [time, buffer.duration()].map(|time| time?.nseconds().try_into().ok());
                let frame = caps
                    .and_then(|caps| gstvmaf::frame_of(buffer, caps))
                    .context("its pictures cannot be scored")?;
                return Ok(Some((frame, Timing::new(start, duration))));
            }
            match bus
                .pop_filtered(&[gst::MessageType::Error, gst::MessageType::Eos])
                .as_ref()
                .map(|message| message.view())
            {
                Some(gst::MessageView::Error(error)) => {
                    return Err(anyhow!(source.describe(&error.error(), error.debug())));
                }
                Some(_) => break,
                None => {}
            }
        }
        Ok(None)
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}
