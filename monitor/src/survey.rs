//! Looks at two whole files before they are scored, so that they are cropped and paired as by the command.

use std::cell::RefCell;

use anyhow::{Context, Result, anyhow, ensure};
use gst::prelude::*;
use vmaf_twin::Frame;
use vmaf_twin::meter::{Preparation, Side, Survey, Timing};

use crate::decoding::{Decoders, Decoding, Reader};
use crate::{POLL, interrupt, source::Source};

pub fn of_files(preparation: &Preparation, sources: [&Source; 2]) -> Result<Survey> {
    let failure = &RefCell::new(None);
    let open = |side: Side| {
        let (source, mut reading) = (sources[side as usize], None);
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
    decoding: Decoding,
    reader: Reader,
}

impl Reading {
    /// If the file cannot be opened, the error is posted on the bus.
    fn start(source: &Source) -> Result<Self> {
        let decoding = Decoding::new(source, &Decoders::Software)?;
        let _ = decoding.pipeline.set_state(gst::State::Playing);
        Ok(Self {
            decoding,
            reader: Reader::default(),
        })
    }

    fn next(&mut self, source: &Source) -> Result<Option<(Frame, Timing)>> {
        let Decoding { pipeline, sink } = &self.decoding;
        let bus = pipeline.bus().context("no bus")?;
        while !interrupt::has_come() {
            if let Some(sample) = sink.try_pull_sample(POLL) {
                return self.reader.read(sink, &sample).map(Some);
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
