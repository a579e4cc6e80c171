//! Each input is read on its own thread, straight into buffers that the scorer hands back.

mod raw;
mod source;
mod y4m;

use std::fmt;
use std::mem;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

use vmaf_twin::{Format, Frame, Layout};

use crate::args::RawFormat;
use crate::failure::{Failure, Status};
use source::Source;

pub const STANDARD_INPUT: &str = "-";

/// How many frames a reader may be ahead of the scorer.
const READ_AHEAD: usize = 3;

#[derive(Clone, Copy)]
pub struct Header {
    pub format: Format,
    /// `full` or `limited`, if the file says.
    pub range: Option<&'static str>,
}

/// Displays as its role and path, for messages.
pub struct Input {
    name: String,
    pub header: Header,
    frames: Receiver<Result<Option<Frame>, String>>,
}

impl Input {
    /// Starts reading, and returns a function that waits for the header.
    pub fn start(
        role: &str,
        path: &Path,
        raw: RawFormat,
        skip: Option<u32>,
        limit: Option<u32>,
    ) -> impl FnOnce() -> Result<Self, Failure> + use<> {
        let name = format!("the {role} '{}'", path.display());
        let path = path.to_owned();
        let (send_header, header) = mpsc::channel();
        let (send_frame, frames) = mpsc::sync_channel(READ_AHEAD);
        // The thread is never joined: a pipe that stays open must not keep the command running.
        let spawned = thread::Builder::new().spawn(move || match Source::open(&path, raw) {
            Ok(source) => {
                let _ = send_header.send(Ok(source.header));
                let end = read_frames(source, skip.unwrap_or(0), limit, &send_frame);
                let _ = send_frame.send(end.map(|()| None));
            }
            Err(failure) => drop(send_header.send(Err(failure))),
        });
        move || {
            let header = (spawned.map_err(|error| error.to_string()))
                .and_then(|_| header.recv().map_err(|error| error.to_string()))
                .unwrap_or_else(|cause| Err(Status::Failed.because(cause)));
            match header {
                Ok(header) => Ok(Self {
                    name,
                    header,
                    frames,
                }),
                Err(Failure { status, message }) => {
                    Err(status.because(format!("cannot read {name}: {message}")))
                }
            }
        }
    }

    /// `None` at the end.
    pub fn next_frame(&self) -> Result<Option<Frame>, Failure> {
        let next = self
            .frames
            .recv()
            .unwrap_or_else(|error| Err(error.to_string()));
        next.map_err(|cause| Status::BrokenInput.because(format!("cannot read {self}: {cause}")))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn read_frames(
    mut source: Source,
    skip: u32,
    limit: Option<u32>,
    frames: &SyncSender<Result<Option<Frame>, String>>,
) -> Result<(), String> {
    let format = source.header.format;
    let (home, spare) = mpsc::channel();
    let end = limit.map_or(u64::MAX, |limit| u64::from(skip) + u64::from(limit));
    for index in 0..end {
        let bytes = spare
            .try_recv()
            .unwrap_or_else(|_| vec![0; format.packed_size(Layout::Planar)]);
        let mut buffer = Buffer {
            bytes,
            home: home.clone(),
        };
        if !source
            .read(&mut buffer.bytes)
            .map_err(|cause| format!("frame {index} {cause}"))?
        {
            break;
        }
        if index >= u64::from(skip) {
            let frame = Frame::packed(format, Layout::Planar, buffer).map_err(|e| e.to_string())?;
            if frames.send(Ok(Some(frame))).is_err() {
                break;
            }
        }
    }
    Ok(())
}

/// A frame's bytes, which go back to the reader when the scorer is done with them.
struct Buffer {
    bytes: Vec<u8>,
    home: Sender<Vec<u8>>,
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let _ = self.home.send(mem::take(&mut self.bytes));
    }
}
