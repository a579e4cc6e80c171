//! Whole commands on H.264 files, from their start to their score.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use vmaf_twin::Backend;

use crate::Options;
use crate::content::{Clip, Clips, ffmpeg};
use crate::run::succeed;
use crate::table::{median, sorted};

/// Two GOPs, which the files repeat.
const CLIP: Clip = Clip {
    height: 1080,
    depth: 8,
    frames: 100,
};
/// The height and the Mbit/s of the reference, and of each rendition.
const LADDER: [(u32, f64); 6] = [
    (1080, 45.0),
    (1080, 19.0),
    (720, 8.0),
    (540, 4.5),
    (432, 3.0),
    (360, 2.0),
];
/// Ten seconds at 30 frames a second.
const SHORT: u32 = 300;
/// No card has more hardware decoders.
const DECODERS: u32 = 8;
const NVDEC: &str = "-hwaccel cuda -hwaccel_device gpu -hwaccel_output_format cuda";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    /// With this many renditions, and these flags.
    Command(usize, &'static str),
    Short(&'static str),
    Libvmaf,
    DecodersAlone,
    FiveFilters,
}

/// Each row's name, its two sides, and whether it needs NVDEC.
const ROWS: [(&str, [Way; 2], bool); 5] = [
    (
        "two files | FFmpeg with libvmaf",
        [Way::Command(1, ""), Way::Libvmaf],
        false,
    ),
    (
        "two files | the card's decoders alone",
        [Way::Command(1, ""), Way::DecodersAlone],
        true,
    ),
    (
        "two files | `--decoders 1`",
        [Way::Command(1, ""), Way::Command(1, "--decoders 1")],
        true,
    ),
    (
        "five renditions | five filters with NVDEC and `scale_cuda`",
        [Way::Command(5, ""), Way::FiveFilters],
        true,
    ),
    (
        "300 frames | `--backend cpu`",
        [Way::Short(""), Way::Short("--backend cpu")],
        true,
    ),
];

pub fn table(options: &Options, clips: &mut Clips) -> Result<String> {
    make_files(options, clips)?;
    let has_card = !Backend::Cuda.devices().unwrap_or_default().is_empty();
    let mut rows = Vec::from_iter(ROWS.into_iter().filter(|(name, ..)| options.wants(name)));
    for (name, ..) in rows.extract_if(.., |(.., needs_card)| *needs_card && !has_card) {
        eprintln!("Skipped, for want of a device: {name}");
    }
    let mut rates: HashMap<Way, Vec<f64>> = HashMap::new();
    for round in 0..options.rounds as usize {
        eprintln!("Round {} of {}", round + 1, options.rounds);
        for way in rows.iter().flat_map(|(_, ways, _)| *ways) {
            let so_far = rates.entry(way).or_default();
            if so_far.len() == round {
                so_far.push(way.rate(options)?);
            }
        }
    }
    let mut table = "| work | against | fps | its fps | ratio | spread |\n| --- | --- | ---: | ---: | ---: | --- |\n".to_owned();
    for (name, ways, _) in rows {
        let [ours, theirs] = ways.map(|way| rates[&way].iter().copied());
        let ratios = sorted(
            ours.clone()
                .zip(theirs.clone())
                .map(|(ours, theirs)| ours / theirs),
        );
        let [ours, theirs] = [ours, theirs].map(|side| median(&sorted(side)));
        let (ratio, least, most) = (median(&ratios), ratios[0], ratios[ratios.len() - 1]);
        table += &format!(
            "| {name} | {ours:.0} | {theirs:.0} | **{ratio:.2}** | {least:.2} to {most:.2} |\n"
        );
    }
    Ok(table)
}

/// Makes `N.mp4` for each step of the ladder, and `short-N.mp4`.
fn make_files(options: &Options, clips: &mut Clips) -> Result<()> {
    let [raw, _] = clips.files(CLIP)?;
    let run = |command: &mut Command, line: String| {
        succeed(command.args(line.split(' ')).current_dir(&options.folder))
    };
    for (step, (height, rate)) in LADDER.into_iter().enumerate() {
        run(
            ffmpeg(options)
                .args(["-framerate", "50"])
                .args(CLIP.raw_input().split(' '))
                .arg(&raw),
            format!(
                "-vf scale=-2:{height} -c:v libx264 -preset veryfast -g 50 -sc_threshold 0 -b:v {rate}M once.mp4"
            ),
        )?;
        for (name, frames) in [("", options.frames), ("short-", SHORT)] {
            let repeats = frames.div_ceil(CLIP.frames) - 1;
            run(
                &mut ffmpeg(options),
                format!("-stream_loop {repeats} -i once.mp4 -c copy {name}{step}.mp4"),
            )?;
        }
    }
    Ok(())
}

impl Way {
    /// In frames of the reference a second.
    fn rate(self, options: &Options) -> Result<f64> {
        let whole = options.frames.next_multiple_of(CLIP.frames);
        let with = |mut command: Command, line: String| {
            command.args(line.split_whitespace());
            command
        };
        let vmaf = |line| vec![with(Command::new(options.stage.join("bin/vmaf")), line)];
        let on_card = |line| {
            with(
                ffmpeg(options),
                format!("-init_hw_device cuda=gpu {line} -f null -"),
            )
        };
        let (commands, frames) = match self {
            Self::Command(renditions, flags) => {
                let files = String::from_iter((0..=renditions).map(|step| format!("{step}.mp4 ")));
                (vmaf(format!("{files} {flags}")), whole)
            }
            Self::Short(flags) => (vmaf(format!("short-0.mp4 short-1.mp4 {flags}")), SHORT),
            Self::Libvmaf => {
                let (threads, program) = (
                    std::thread::available_parallelism()?,
                    format!("{}-ffmpeg", options.peer.display()),
                );
                let line = format!(
                    "-nostdin -v error -i 1.mp4 -i 0.mp4 -lavfi libvmaf=n_threads={threads} -f null -"
                );
                (vec![with(Command::new(program), line)], whole)
            }
            // Each decodes half of the files, so that starting up counts for little.
            Self::DecodersAlone => {
                let line = format!(
                    "{NVDEC} -i 0.mp4 {NVDEC} -i 1.mp4 -map 0 -map 1 -frames:v {}",
                    whole / 2
                );
                (
                    Vec::from_iter((0..DECODERS).map(|_| on_card(line.clone()))),
                    DECODERS * (whole / 2),
                )
            }
            Self::FiveFilters => {
                let inputs = String::from_iter(
                    (0..LADDER.len()).map(|step| format!("{NVDEC} -i {step}.mp4 ")),
                );
                let filter = |step| {
                    format!(
                        ";[{step}]scale_cuda=1920:1080:interp_algo=bicubic:param=0.6[d{step}];[d{step}][r{step}]libvmaf"
                    )
                };
                let filters = String::from_iter((1..LADDER.len()).map(filter));
                (
                    vec![on_card(format!(
                        "{inputs} -lavfi [0]split=5[r1][r2][r3][r4][r5]{filters}"
                    ))],
                    whole,
                )
            }
        };
        let began = Instant::now();
        let start = |mut command: Command| {
            command
                .current_dir(&options.folder)
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
        };
        for running in Vec::from_iter(commands.into_iter().map(start)) {
            let output = running?.wait_with_output()?;
            ensure!(
                output.status.success(),
                "a run failed: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        Ok(f64::from(frames) / began.elapsed().as_secs_f64())
    }
}
