//! Reads a playlist through GStreamer, which so uses the same proxies and certificates as for its segments.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use gst_app::AppSink;

use crate::{POLL, decoding::Decoding, source::Source};

const MOST_BYTES: usize = 16 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub struct Document {
    pub text: String,
    /// Where it came from, after any redirection.
    pub uri: String,
}

pub fn of(source: &Source, must_stop: &dyn Fn() -> bool) -> Result<Document> {
    let reader = gst::Element::make_from_uri(gst::URIType::Src, &source.given_uri, None)?;
    let Decoding { pipeline, sink } = &Decoding {
        pipeline: gst::Pipeline::new(),
        sink: AppSink::builder().sync(false).max_buffers(16).build(),
    };
    pipeline.add_many([&reader, sink.upcast_ref()])?;
    reader.link(sink)?;
    let _ = pipeline.set_state(gst::State::Playing);
    let (bus, began, mut bytes) = (
        pipeline.bus().context("no bus")?,
        Instant::now(),
        Vec::new(),
    );
    loop {
        if let Some(buffer) = sink
            .try_pull_sample(POLL)
            .and_then(|sample| sample.buffer_owned())
        {
            bytes.extend_from_slice(&buffer.map_readable()?);
        }
        let failure = bus.pop_filtered(&[gst::MessageType::Error]);
        if let Some(gst::MessageView::Error(error)) = failure.as_ref().map(|message| message.view())
        {
            bail!(source.describe(&error.error(), error.debug()));
        }
        ensure!(
            bytes.len() <= MOST_BYTES,
            "the playlist is larger than {} MiB",
            MOST_BYTES >> 20
        );
        if sink.is_eos() {
            break;
        }
        ensure!(
            began.elapsed() < LONGEST_WAIT && !must_stop(),
            "the playlist does not arrive"
        );
    }
    let mut query = gst::query::Uri::new();
    reader.query(&mut query);
    Ok(Document {
        text: str::from_utf8(&bytes)
            .context("the playlist is no text")?
            .trim_start_matches('\u{feff}')
            .to_owned(),
        uri: query
            .redirection()
            .0
            .map_or(source.given_uri.clone(), String::from),
    })
}
