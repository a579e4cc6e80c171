//! MicroDVD subtitles, which show each frame's scores over the video.

use std::io::{self, Write};

use super::{Precision, Syntax};
use crate::FrameRecord;

pub struct Sub(pub Precision);

impl Syntax for Sub {
    fn frame(&mut self, out: &mut dyn Write, record: &FrameRecord) -> io::Result<()> {
        let frame = &record.scores;
        let index = frame.index();
        write!(out, "{{{index}}}{{{}}}frame: {index}|", index + 1)?;
        for (key, value) in frame.iter() {
            // The format has no escapes for its line breaks and style codes.
            let key = key.replace(['|', '{', '}', '\n', '\r'], " ");
            write!(out, "{key}: {}|", self.0.display(value))?;
        }
        writeln!(out)
    }
}
