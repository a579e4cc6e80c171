//! Each input is read on its own thread, straight into buffers that the scorer hands back.

mod compressed;
mod padding;
mod raw;
mod source;
mod y4m;

use std::fmt;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use vmaf_twin::meter::InputInfo;
use vmaf_twin::{Chroma, ColorRange, Format, Frame, Layout};

use crate::console;
use crate::failure::{Failure, Status};
pub use raw::RawFormat;
use source::Source;
pub use source::{compressed_kind, raw_format_of};
use y4m::Header;

pub const STANDARD_INPUT: &str = "-";

/// How far a reader may be ahead of the scorer.
const READ_AHEAD_FRAMES: usize = 3;
const READ_AHEAD_BYTES: usize = 320 << 20;
/// How long the command waits for a frame before it looks for finished scores and for Ctrl-C.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// `None` at the end.
type Delivery = Result<Option<Buffer>, String>;

/// Displays as its role and path, for messages.
pub struct Input {
    role: &'static str,
    path: PathBuf,
    pub header: Header,
    layout: Layout,
    /// How many frames at its start are passed over.
    pub skip: u64,
    /// About how many frames will come, if that is known.
    pub frames: Option<u64>,
    deliveries: Receiver<Delivery>,
}

pub enum Next {
    Frame(Frame),
    /// Nothing has come yet.
    Late,
    End,
}

impl Input {
    /// Starts reading, and returns a function that waits for the header.
    pub fn start(
        role: &'static str,
        path: &Path,
        raw: RawFormat,
        skip: u32,
        limit: Option<u32>,
    ) -> impl FnOnce() -> Result<Self, Failure> + use<> {
        let (name, path) = (name(role, path), path.to_owned());
        let (skip, limit) = (u64::from(skip), limit.map(u64::from));
        let (send_input, input) = mpsc::channel();
        // The thread is never joined: a pipe that stays open must not keep the command running.
        let spawned = thread::Builder::new().spawn(move || match Source::open(&path, raw) {
            Ok(source) => {
                let ahead = READ_AHEAD_FRAMES.min(READ_AHEAD_BYTES / source.frame_size());
                let (deliver, deliveries) = mpsc::sync_channel(ahead);
                let remaining = source.frames().map(|frames| frames.saturating_sub(skip));
                let input = Self {
                    role,
                    path,
                    header: source.header,
                    layout: source.layout,
                    skip,
                    frames: remaining.into_iter().chain(limit).min(),
                    deliveries,
                };
                let _ = send_input.send(Ok((input, source.misfit())));
                let end = read_frames(source, skip, limit, &deliver);
                let _ = deliver.send(end.map(|()| None));
            }
            Err(failure) => drop(send_input.send(Err(failure))),
        });
        move || {
            let (input, misfit) = (spawned.map_err(|error| error.to_string()))
                .and_then(|_| input.recv().map_err(|error| error.to_string()))
                .unwrap_or_else(|cause| Err(Status::Failed.because(cause)))
                .map_err(
                    |Failure {
                         status, message, ..
                     }| {
                        status.because(format!("cannot read {name}: {message}"))
                    },
                )?;
            if let Some(misfit) = misfit {
                console::warning(format_args!("{input} {misfit}"));
            }
            Ok(input)
        }
    }

    /// `format` is the input's own, or that with more bits.
    pub fn next(&self, format: Format) -> Result<Next, Failure> {
        let delivery = match self.deliveries.recv_timeout(LONGEST_WAIT) {
            Err(RecvTimeoutError::Timeout) => return Ok(Next::Late),
            received => received.unwrap_or_else(|error| Err(error.to_string())),
        };
        let broken = |cause| Status::BrokenInput.because(format!("cannot read {self}: {cause}"));
        let Some(mut buffer) = delivery.map_err(broken)? else {
            return Ok(Next::End);
        };
        let mut description = self.header.description;
        if self.is_stretched_grey() {
            description.color.range = Some(ColorRange::Limited);
            limit_range(&mut buffer.bytes, self.header.format.depth());
        }
        let frame = if format == self.header.format {
            Frame::packed(format, self.layout, buffer)
        } else {
            Frame::packed(format, self.layout, self.deepen(&buffer.bytes, format)?)
        };
        Ok(Next::Frame(frame?.with_description(description)))
    }

    /// FFmpeg stretches luma to full range when it makes grey, and takes that back before libvmaf.
    pub fn is_stretched_grey(&self) -> bool {
        self.header.format.chroma() == Chroma::Yuv400
            && self.header.description.color.range == Some(ColorRange::Full)
    }

    /// What a report says of it, if it is scored in this format.
    pub fn info(&self, format: Format) -> InputInfo {
        let mut info = InputInfo::named(self.path.to_string_lossy());
        (info.format, info.description) = (Some(self.header.format), Some(self.header.description));
        info.codec = Some("rawvideo".into());
        if self.skip > 0 {
            info.preparation
                .push(format!("read from frame {} on", self.skip));
        }
        if self.is_stretched_grey() {
            info.preparation
                .push("brought from full to limited range".into());
        }
        let (own, scored) = (self.header.format.depth(), format.depth());
        if own != scored {
            info.preparation
                .push(format!("raised from {own} to {scored} bits"));
        }
        info
    }

    /// Shifts the samples up, as encoders do with input of fewer bits.
    fn deepen(&self, bytes: &[u8], format: Format) -> vmaf_twin::Result<Vec<u8>> {
        let own = self.header.format.depth();
        let shift = match self.layout {
            Layout::Planar => format.depth() - own,
            _ => 16 - own.next_multiple_of(8),
        };
        let word = |sample: u16| (sample << shift).to_le_bytes();
        let mut deep = Frame::buffer(format.packed_size(self.layout))?;
        deep.clear();
        match own {
            8 => deep.extend(bytes.iter().flat_map(|&byte| word(byte.into()))),
            _ => deep.extend(
                (bytes.as_chunks().0.iter()).flat_map(|&pair| word(u16::from_le_bytes(pair))),
            ),
        }
        Ok(deep)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&name(self.role, &self.path))
    }
}

fn limit_range(bytes: &mut [u8], depth: u32) {
    let (peak, shift) = ((1u64 << depth) - 1, depth - 8);
    let limit = |sample: u16| {
        (((219 << shift) * u64::from(sample) + peak / 2) / peak + (16 << shift)) as u16
    };
    match depth {
        8 => bytes
            .iter_mut()
            .for_each(|byte| *byte = limit((*byte).into()) as u8),
        _ => (bytes.as_chunks_mut().0.iter_mut())
            .for_each(|word| *word = limit(u16::from_le_bytes(*word)).to_le_bytes()),
    }
}

fn name(role: &str, path: &Path) -> String {
    format!("the {role} '{}'", path.display())
}

fn read_frames(
    mut source: Source,
    skip: u64,
    limit: Option<u64>,
    deliver: &SyncSender<Delivery>,
) -> Result<(), String> {
    let (size, format) = (source.frame_size(), source.header.format);
    let (home, spare) = mpsc::channel();
    for index in 0..limit.map_or(u64::MAX, |limit| skip + limit) {
        let bytes = (spare.try_recv())
            .or_else(|_| Frame::buffer(size))
            .map_err(|_| format!("there is not enough memory for {format} pictures"))?;
        let mut buffer = Buffer {
            bytes,
            home: home.clone(),
        };
        let has_come = source
            .read(&mut buffer.bytes)
            .map_err(|cause| format!("frame {index} {cause}"))?;
        if !has_come || (index >= skip && deliver.send(Ok(Some(buffer))).is_err()) {
            break;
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
