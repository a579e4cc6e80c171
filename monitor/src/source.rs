//! Where a feed comes from, and how to name that without its secrets.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use gst::glib;
use vmaf_twin::meter::InputInfo;

use crate::playlist::Excerpt;

#[derive(Clone)]
pub struct Source {
    pub given_uri: String,
    /// Fit for the screen and for labels.
    pub name: String,
    /// A named pipe, opened once. GStreamer would open and close it to see if it can seek, which kills
    /// the writer.
    pipe: Option<Arc<File>>,
    /// If it is unicast UDP, whose packets reach only one of the sockets on their port.
    pub unicast_address: Option<SocketAddr>,
    /// If it is one representation of a DASH manifest.
    pub excerpt: Option<Arc<Excerpt>>,
}

/// Splits `NAME=URI`. A file whose own name has an `=` stays whole.
pub fn split_name(given: &str) -> (Option<&str>, &str) {
    let at = match given.split_once("://") {
        Some((start, _)) => start.rfind('='),
        None if Path::new(given).exists() => None,
        None => given.find('='),
    };
    match at.map(|at| (given[..at].trim(), given[at + 1..].trim_start())) {
        Some((name, rest)) => (Some(name).filter(|name| !name.is_empty()), rest),
        None => (None, given),
    }
}

pub fn check_ports_differ(sources: &[&Source]) -> Result<()> {
    for (position, source) in sources.iter().enumerate() {
        let mut earlier = sources[..position]
            .iter()
            .map(|other| other.unicast_address);
        if source.unicast_address.is_some() && earlier.any(|other| other == source.unicast_address)
        {
            bail!(
                "{} is given twice, but only one feed can receive on a unicast port",
                source.name
            );
        }
    }
    Ok(())
}

impl Source {
    /// Takes a URI or a path. It fails if no retry could ever open it.
    pub fn new(given: &str) -> Result<Source> {
        let (uri, name) = match given.contains("://") {
            true => (given.to_owned(), InputInfo::without_secrets(given)),
            false => (
                file_uri(given).with_context(|| format!("'{given}' is no path"))?,
                given.to_owned(),
            ),
        };
        let source = Source {
            pipe: open_pipe(&uri)
                .with_context(|| format!("cannot read {name}"))?
                .map(Arc::new),
            unicast_address: unicast_address(&uri),
            excerpt: None,
            given_uri: uri,
            name,
        };
        source.check_port()?;
        gst::Element::make_from_uri(gst::URIType::Src, &source.given_uri, None).map_err(
            |error| {
                let reason = source.scrub(error.message());
                anyhow!("GStreamer cannot open {}: {reason}", source.name)
            },
        )?;
        Ok(source)
    }

    /// What GStreamer is to open.
    pub fn uri(&self) -> String {
        match (&self.pipe, &self.excerpt) {
            (Some(pipe), _) => format!("fd://{}", pipe.as_raw_fd()),
            (_, Some(excerpt)) => excerpt.uri.clone(),
            _ => self.given_uri.clone(),
        }
    }

    /// A file's name, or a URI's host and port. The rest of a URI may hold a stream key.
    pub fn short_name(&self) -> &str {
        match self.name.split_once("://").filter(|_| !self.is_file()) {
            Some((_, rest)) => rest.split('/').next(),
            None => self.name.rsplit('/').next(),
        }
        .unwrap_or_default()
    }

    /// Fails if another socket has its unicast port.
    pub fn check_port(&self) -> Result<()> {
        match self.unicast_address.map(UdpSocket::bind) {
            Some(Err(error)) if error.kind() == ErrorKind::AddrInUse => {
                bail!(
                    "cannot open {}: another program is receiving on that port",
                    self.name
                )
            }
            _ => Ok(()),
        }
    }

    /// Whether it is this file, under any name.
    pub fn is_at(&self, other: &Path) -> bool {
        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        let own = path_of(&self.given_uri).and_then(|path| identity(&path));
        own.is_some() && own == identity(other)
    }

    pub fn is_file(&self) -> bool {
        self.given_uri.starts_with("file://")
    }

    /// A named pipe is a file that cannot.
    pub fn can_be_read_again(&self) -> bool {
        path_of(&self.given_uri).is_some_and(|path| path.is_file())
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
        let text = text.replace(&self.given_uri, &self.name);
        let words: Vec<_> = text
            .split_whitespace()
            .map(InputInfo::without_secrets)
            .collect();
        words.join(" ")
    }
}

pub fn file_uri(path: impl AsRef<Path>) -> Result<String> {
    Ok(glib::filename_to_uri(path::absolute(path)?, None)?.into())
}

fn path_of(uri: &str) -> Option<PathBuf> {
    Some(glib::filename_from_uri(uri).ok()?.0)
}

/// It does not wait for the writer.
fn open_pipe(uri: &str) -> std::io::Result<Option<File>> {
    let pipe =
        path_of(uri).filter(|path| path.metadata().is_ok_and(|file| file.file_type().is_fifo()));
    pipe.map(|path| {
        File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
    })
    .transpose()
}

fn unicast_address(uri: &str) -> Option<SocketAddr> {
    let rest = uri.strip_prefix("udp://").or(uri.strip_prefix("rtp://"))?;
    let host_and_port = rest.split(['/', '?']).next()?.rsplit('@').next()?;
    let address = host_and_port.to_socket_addrs().ok()?.next()?;
    (!address.ip().is_multicast()).then_some(address)
}
