//! A file or pipe of frames, either Y4M or raw.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Chain, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;

use super::{Header, STANDARD_INPUT, raw, y4m};
use crate::args::RawFormat;
use crate::failure::{Failure, Status};

/// Enough of a file's start to tell its kind.
const SIGNATURE_SIZE: u64 = 12;
/// The most that Linux grants by default. Its usual 64 KiB wake the writer 48 times a 1080p frame.
const PIPE_SIZE: usize = 1 << 20;
/// Deep samples are checked in pieces that are still in the cache.
const PIECE_SIZE: usize = 1 << 18;

pub struct Source {
    /// Reads larger than its buffer go straight to the file.
    reader: BufReader<Chain<Cursor<Vec<u8>>, File>>,
    is_y4m: bool,
    pub header: Header,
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
        let header = if is_y4m {
            y4m::read_header(&mut reader, flags)
        } else {
            raw::header(&start, size, flags)
        };
        let header = header.map_err(|cause| Status::Failed.because(cause))?;
        Ok(Self {
            reader,
            is_y4m,
            header,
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
        }
        match self.header.format.depth() {
            8 | 16 => self.reader.read_exact(frame)?,
            depth => frame.chunks_mut(PIECE_SIZE).try_for_each(|piece| {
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
    (&file).take(SIGNATURE_SIZE).read_to_end(&mut start)?;
    Ok((file, start))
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
