//! Where a feed comes from, and how to name that without its secrets.

use std::path;

use anyhow::{Context, Result, anyhow};
use gst::glib;
use vmaf_twin::meter::InputInfo;

#[derive(Clone)]
pub struct Source {
    uri: String,
    /// Fit for the screen and for labels.
    pub name: String,
}

impl Source {
    /// Takes a URI or a path. It fails if no retry could ever open it.
    pub fn new(given: &str) -> Result<Source> {
        let source = match given.contains("://") {
            true => Source {
                uri: given.to_owned(),
                name: InputInfo::without_secrets(given),
            },
            false => Source {
                uri: file_uri(given).with_context(|| format!("'{given}' is no path"))?,
                name: given.to_owned(),
            },
        };
        gst::Element::make_from_uri(gst::URIType::Src, &source.uri, None).map_err(|error| {
            let reason = source.scrub(error.message());
            anyhow!("GStreamer cannot open {}: {reason}", source.name)
        })?;
        Ok(source)
    }

    pub fn uri(&self) -> &str {
        &self.uri
    }

    pub fn is_file(&self) -> bool {
        self.uri.starts_with("file://")
    }

    /// A named pipe is a file that cannot.
    pub fn can_be_read_again(&self) -> bool {
        glib::filename_from_uri(&self.uri).is_ok_and(|(path, _)| path.is_file())
    }

    /// Describes an error. Its cause is often in `detail`, after a first line that locates it in
    /// GStreamer's source.
    pub fn describe(&self, error: &glib::Error, detail: Option<glib::GString>) -> String {
        let text = error.message().trim_end_matches('.');
        let text = match detail.as_ref().and_then(|detail| detail.lines().nth(1)) {
            _ if error.matches(gst::CoreError::MissingPlugin) => {
                "it has no video that GStreamer's installed plugins can decode".to_owned()
            }
            Some(detail) => format!("{text}: {detail}"),
            None => text.to_owned(),
        };
        self.scrub(&text)
    }

    /// Removes secrets from a GStreamer message, which may quote this URI and others that it led to.
    fn scrub(&self, text: &str) -> String {
        let text = text.replace(&self.uri, &self.name);
        let words: Vec<_> = text
            .split_whitespace()
            .map(InputInfo::without_secrets)
            .collect();
        words.join(" ")
    }
}

fn file_uri(path: &str) -> Result<String> {
    Ok(glib::filename_to_uri(path::absolute(path)?, None)?.into())
}
