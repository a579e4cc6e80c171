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

#[derive(Clone)]
pub struct Source {
    uri: String,
    /// Fit for the screen and for labels.
    pub name: String,
    /// A named pipe, opened once. GStreamer would open and close it to see if it can seek, which kills
    /// the writer.
    pipe: Option<Arc<File>>,
    /// Whether it is unicast UDP, whose packets reach only one of the sockets on their port.
    pub needs_its_port_alone: bool,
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
            needs_its_port_alone: unicast_address(&uri).is_some(),
            uri,
            name,
        };
        source.check_port()?;
        gst::Element::make_from_uri(gst::URIType::Src, &source.uri, None).map_err(|error| {
            let reason = source.scrub(error.message());
            anyhow!("GStreamer cannot open {}: {reason}", source.name)
        })?;
        Ok(source)
    }

    pub fn uri(&self) -> String {
        match &self.pipe {
            Some(pipe) => format!("fd://{}", pipe.as_raw_fd()),
            None => self.uri.clone(),
        }
    }

    /// Fails if another socket has its unicast port.
    pub fn check_port(&self) -> Result<()> {
        match unicast_address(&self.uri).map(UdpSocket::bind) {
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
        let own = path_of(&self.uri).and_then(|path| identity(&path));
        own.is_some() && own == identity(other)
    }

    pub fn is_file(&self) -> bool {
        self.uri.starts_with("file://")
    }

    /// A named pipe is a file that cannot.
    pub fn can_be_read_again(&self) -> bool {
        path_of(&self.uri).is_some_and(|path| path.is_file())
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
