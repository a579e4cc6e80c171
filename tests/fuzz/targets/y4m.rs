//! The command's parsers for a Y4M stream. Its seeded tests are in cli/tests/command/headers.rs.

#![no_main]

#[path = "../../../cli/src/input/padding.rs"]
mod padding;
#[path = "../../../cli/src/input/y4m.rs"]
mod y4m;

use std::io::{self, Read};

use vmaf_twin::{Format, Layout};

/// Larger frames than any input cannot be read, and would only slow the fuzzer.
const MAX_FRAME_BYTES: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = bytes;
    if bytes.starts_with(y4m::SIGNATURE)
        && let Ok(header) = y4m::read_header(&mut rest)
    {
        read_frames(rest, header.format).expect_err("every input ends");
    }
});

fn read_frames(mut rest: &[u8], format: Format) -> io::Result<()> {
    y4m::skip_frame_line(&mut rest)?;
    let (seen, padded) = padding::probe(rest, format)?;
    assert!(rest.starts_with(&seen), "the probe lost bytes");
    let size = format.packed_size(Layout::Planar);
    if size > MAX_FRAME_BYTES {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut frame = vec![0; size];
    loop {
        match &padded {
            Some(planes) => padding::read(&mut rest, planes, &mut frame)?,
            None => rest.read_exact(&mut frame)?,
        }
        y4m::skip_frame_line(&mut rest)?;
    }
}
