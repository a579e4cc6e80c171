//! Where a feed comes from, and how to name that without its secrets.

use std::path;

use anyhow::{Context, Result, anyhow};
use gst::glib;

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
                name: without_secrets(given),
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

    /// Removes secrets from a GStreamer message, which may quote this URI and others that it led to.
    pub fn scrub(&self, text: &str) -> String {
        let text = text.replace(&self.uri, &self.name);
        let words: Vec<_> = text.split_whitespace().map(without_secrets).collect();
        words.join(" ")
    }
}

fn file_uri(path: &str) -> Result<String> {
    Ok(glib::filename_to_uri(path::absolute(path)?, None)?.into())
}

/// Leaves out the user, the password and the whole query, since any parameter may be a token.
fn without_secrets(uri: &str) -> String {
    let Some((scheme, rest)) = uri.split_once("://") else {
        return uri.to_owned();
    };
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let port = host.rsplit_once(':').filter(|_| !host.ends_with(']'));
    // An invalid port with a later '@' means that `host` is really the user and the start of a password
    // that contains an unescaped character.
    if tail.contains('@') && port.is_some_and(|(_, port)| port.parse::<u16>().is_err()) {
        return format!("{scheme}://");
    }
    let path = tail.split(['?', '#']).next().unwrap_or_default();
    format!("{scheme}://{host}{path}")
}
