//! A file or pipe of frames, either Y4M or raw.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::mem;
use std::os::fd::AsFd;
use std::path::Path;

use vmaf_twin::{Description, Format, Layout};

use super::y4m::{self, Header};
use super::{RawFormat, STANDARD_INPUT, compressed, padding};
use crate::failure::{Failure, Status};

/// The most that Linux grants by default. Its usual 64 KiB wake the writer 48 times a 1080p frame.
const PIPE_SIZE: usize = 1 << 20;
/// Deep samples are checked in pieces that are still in the cache.
const PIECE_SIZE: usize = 1 << 18;

pub struct Source {
    /// Reads larger than its buffer go straight to the file.
    reader: Box<dyn BufRead>,
    is_y4m: bool,
    has_started: bool,
    padded: Option<Vec<padding::Plane>>,
    /// The file's length, unless it is a pipe or a device.
    size: Option<u64>,
    pub header: Header,
    pub layout: Layout,
}

impl Source {
    pub fn open(path: &Path, flags: RawFormat) -> Result<Self, Failure> {
        let (file, start) =
            open(path).map_err(|error| Status::Failed.because(error.to_string()))?;
        if start.is_empty() {
            return Err(Status::NoFrames.because("it is empty, so there are no frames to score"));
        }
        let size = file
            .metadata()
            .ok()
            .filter(Metadata::is_file)
            .map(|file| file.len());
        let is_y4m = start.starts_with(y4m::SIGNATURE);
        let mut reader = BufReader::new(Cursor::new(start.clone()).chain(file));
        let described = if is_y4m {
            describe_y4m(&mut reader, flags)
        } else {
            describe_raw(&start, size, flags)
        };
        let (header, layout) = described.map_err(|cause| Status::Failed.because(cause))?;
        Ok(Self {
            reader: Box::new(reader),
            is_y4m,
            has_started: false,
            padded: None,
            size,
            header,
            layout,
        })
    }

    pub fn frame_size(&self) -> usize {
        self.header.format.packed_size(self.layout)
    }

    /// About how many frames the file holds.
    pub fn frames(&self) -> Option<u64> {
        let line = if self.is_y4m { "FRAME\n".len() } else { 0 };
        Some(self.size? / (line + self.frame_size()) as u64)
    }

    /// What is wrong with a raw file's length. The run may end before it would show.
    pub fn misfit(&self) -> Option<String> {
        let (size, frame, format) = (self.size?, self.frame_size() as u64, self.header.format);
        (!self.is_y4m && !size.is_multiple_of(frame)).then(|| {
            format!(
                "has {size} bytes, which is not a whole number of {format} frames of {frame} \
                 bytes: it is cut short, or --width, --height, --pixel_format or --bitdepth is wrong"
            )
        })
    }

    /// Fills `frame`, or returns false at the end. An error continues the words "frame N".
    pub fn read(&mut self, frame: &mut [u8]) -> Result<bool, String> {
        let format = self.header.format;
        self.fill(frame).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof if self.is_y4m => "is cut short".into(),
            ErrorKind::UnexpectedEof => format!("is cut short, or the video is not {format}"),
            ErrorKind::InvalidData => error.to_string(),
            _ => format!("is unreadable: {error}"),
        })
    }

    fn fill(&mut self, frame: &mut [u8]) -> io::Result<bool> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(false);
        }
        if self.is_y4m {
            y4m::skip_frame_line(&mut self.reader)?;
            if !mem::replace(&mut self.has_started, true) {
                let (seen, padded) = padding::probe(&mut self.reader, self.header.format)?;
                let rest = mem::replace(&mut self.reader, Box::new(io::empty()));
                (self.reader, self.padded) = (Box::new(Cursor::new(seen).chain(rest)), padded);
            }
        }
        if let Some(planes) = &self.padded {
            return padding::read(&mut self.reader, planes, frame).map(|()| true);
        }
        match (self.header.format.depth(), self.layout) {
            (8 | 16, _) | (_, Layout::SemiPlanar) => self.reader.read_exact(frame)?,
            (depth, _) => frame.chunks_mut(PIECE_SIZE).try_for_each(|piece| {
                self.reader.read_exact(piece)?;
                check_depth(piece, depth)
            })?,
        }
        Ok(true)
    }
}

fn open(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let file = if path == Path::new(STANDARD_INPUT) {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open(path)?
    };
    // This fails, harmlessly, on all but pipes.
    let _ = rustix::pipe::fcntl_setpipe_size(&file, PIPE_SIZE);
    let mut start = Vec::new();
    let read = |size: usize, start: &mut _| (&file).take(size as u64).read_to_end(start);
    read(y4m::SIGNATURE.len(), &mut start)?;
    if start != y4m::SIGNATURE {
        read(compressed::START_SIZE - start.len(), &mut start)?;
    }
    Ok((file, start))
}

/// The flags for raw video are not needed, but those given must agree.
fn describe_y4m(reader: &mut impl BufRead, flags: RawFormat) -> Result<(Header, Layout), String> {
    let header = y4m::read_header(reader)?;
    match flags.contradiction(header.format) {
        Some(flag) => Err(format!(
            "its Y4M header says {}, which {flag} contradicts",
            header.format
        )),
        None => Ok((header, Layout::Planar)),
    }
}

fn describe_raw(
    start: &[u8],
    size: Option<u64>,
    flags: RawFormat,
) -> Result<(Header, Layout), String> {
    compressed::refuse(start, could_be_raw(flags, size))?;
    let (format, layout) = flags.format()?;
    let header = Header {
        format,
        description: Description::default(),
    };
    Ok((header, layout))
}

/// Samples too large for their depth mean that the format is wrong, and any score with it.
fn check_depth(bytes: &[u8], depth: u32) -> io::Result<()> {
    let samples = bytes.as_chunks().0.iter();
    if samples.fold(0, |bits, &sample| bits | u16::from_le_bytes(sample)) >> depth == 0 {
        return Ok(());
    }
    let peak = (1 << depth) - 1;
    let cause = format!("has samples above {peak}, so it is not little-endian {depth}-bit video");
    Err(io::Error::new(ErrorKind::InvalidData, cause))
}

/// The first bytes and the length of a regular file that is not Y4M. Reading a pipe would use it up.
fn start_unless_y4m(path: &Path) -> Option<(Vec<u8>, u64)> {
    let size = path
        .metadata()
        .ok()
        .filter(|file| file.is_file() && path != Path::new(STANDARD_INPUT))?
        .len();
    let (_, start) = open(path).ok()?;
    (!start.starts_with(y4m::SIGNATURE)).then_some((start, size))
}

fn could_be_raw(flags: RawFormat, size: Option<u64>) -> bool {
    let fits = |(format, layout): (Format, Layout)| {
        size.is_none_or(|size| size.is_multiple_of(format.packed_size(layout) as u64))
    };
    flags.format().is_ok_and(fits)
}

/// What kind of file it is by its first bytes, if that needs a decoder.
pub fn compressed_kind(path: &Path, flags: RawFormat) -> Option<&'static str> {
    let (start, size) = start_unless_y4m(path)?;
    compressed::kind(&start, could_be_raw(flags, Some(size)))
}

/// The format that the flags give it, if it is a file of raw video.
pub fn raw_format_of(path: &Path, flags: RawFormat) -> Option<(Format, Layout)> {
    start_unless_y4m(path)
        .filter(|_| compressed_kind(path, flags).is_none())
        .and(flags.format().ok())
}
