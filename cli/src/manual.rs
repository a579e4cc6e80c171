//! The man page and the shells' completions, made from the definition of the flags.

use std::io::{self, Write};

use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::args::Args;

const PROGRAM: &str = "vmaf";

/// What follows the flags, in `--help` and in the man page.
pub const APPENDIX: &str = "\
Examples:
  vmaf master.mov encode.mp4
  vmaf master.mov encode.mp4 --fail_under 90 --fail_under p1=70 -o out.json
  vmaf -r ref.y4m -d dis.y4m
  vmaf -r ref.y4m -d dis.y4m --feature psnr --json -o out.json --plot out.svg
  vmaf -r ref.yuv -d dis.yuv -w 1920 -h 1080 -p 420 -b 8 --backend vulkan
  ffmpeg -v error -i dis.mp4 -strict -1 -f yuv4mpegpipe - | vmaf -r ref.y4m -d -

Exit codes:
  0    scored
  1    a bad request, input header or output path, or a failed device or self-test
  2    the command line cannot be parsed
  100  the named back end or twin cannot run, or a fallback was refused
  101  no frames to score
  102  an input could not be read to its end; the frames before that are reported
  103  a gate failed; the report is written

Environment:
  VMAF_MODEL_DIR  a folder with the models that this build lacks";

#[derive(Clone, Copy, ValueEnum)]
pub enum Document {
    Man,
    Bash,
    Zsh,
    Fish,
}

pub fn write(out: &mut impl Write, document: Document) -> io::Result<()> {
    let mut command = Args::command().name(PROGRAM);
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut command, PROGRAM, &mut text);
    match document {
        Document::Bash => complete(Shell::Bash),
        Document::Zsh => complete(Shell::Zsh),
        Document::Fish => complete(Shell::Fish),
        Document::Man => write_man_page(&mut text, command)?,
    }
    out.write_all(&text)?;
    out.flush()
}

/// Each paragraph of the appendix becomes a section.
fn write_man_page(out: &mut Vec<u8>, command: Command) -> io::Result<()> {
    Man::new(command.after_help(None)).render(out)?;
    let mut roff = Roff::new();
    for line in APPENDIX.lines().filter(|line| !line.is_empty()) {
        match line.strip_prefix("  ") {
            Some(text) => roff.text([roman(text)]).control("br", []),
            None => roff.control("SH", [&*line.trim_end_matches(':').to_uppercase()]),
        };
    }
    roff.to_writer(out)
}
