//! How many pairs of 1080p60 H.264 streams a machine decodes, pairs by content and scores in real time.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use vmaf_twin::Backend;

use crate::Options;
use crate::content::{Clip, Clips, Running, ffmpeg};
use crate::run::succeed;

const RATE: f64 = 60.0;
/// Enough at once to fill a card's decoders, which one stream cannot.
const AT_ONCE: usize = 4;
const CLIP: Clip = Clip {
    height: 1080,
    depth: 8,
    frames: 30,
};

/// A row's name, FFmpeg's options before each input, and the filter's back end.
const WAYS: [(&str, &str, Backend); 4] = [
    (
        "NVDEC, CUDA",
        "-hwaccel cuda -hwaccel_device gpu -hwaccel_output_format cuda",
        Backend::Cuda,
    ),
    ("software decoding, CUDA", "", Backend::Cuda),
    ("software decoding, Vulkan", "", Backend::Vulkan),
    ("software decoding, CPU", "", Backend::Cpu),
];

pub fn table(options: &Options, clips: &mut Clips) -> Result<String> {
    let [raw, _] = clips.files(CLIP)?;
    let encode = |crf: &str| -> Result<PathBuf> {
        let path = options.folder.join(format!("stream-{crf}.mp4"));
        let mut command = ffmpeg(options);
        command
            .args(["-framerate", &RATE.to_string()])
            .args(CLIP.raw_input().split(' '))
            .arg(&raw);
        succeed(
            command
                .args(["-c:v", "libx264", "-preset", "veryfast", "-crf", crf])
                .arg(&path),
        )?;
        Ok(path)
    };
    let encodes = [encode("28")?, encode("18")?];
    let mut table =
        "| decoding, scoring | fps | 1080p60 pairs in real time |\n| --- | ---: | ---: |\n"
            .to_owned();
    for (name, decoding, backend) in WAYS {
        if !options.wants(name) {
            continue;
        }
        if backend.devices().unwrap_or_default().is_empty() {
            eprintln!("Skipped, for want of a device: {name}");
            continue;
        }
        let rate = rate(options, &encodes, decoding, backend)?;
        table += &format!("| {name} | {rate:.0} | {:.1} |\n", rate / RATE);
    }
    Ok(table)
}

/// The frames a second of all the pairs together.
fn rate(
    options: &Options,
    encodes: &[PathBuf; 2],
    decoding: &str,
    backend: Backend,
) -> Result<f64> {
    let mut command = ffmpeg(options);
    if !decoding.is_empty() {
        command.args(["-init_hw_device", "cuda=gpu"]);
    }
    for encode in encodes.iter().cycle().take(2 * AT_ONCE) {
        command
            .args(decoding.split_whitespace())
            .args(["-stream_loop", "-1", "-i"])
            .arg(encode);
    }
    let folder = tempfile::tempdir_in(&options.folder)?;
    let logs = Vec::from_iter((0..AT_ONCE).map(|pair| format!("{pair}.jsonl")));
    for (pair, log) in logs.iter().enumerate() {
        let filter =
            format!("libvmaf=backend={backend}:pairing=content:log_fmt=jsonl:log_path={log}");
        let graph = format!("[{}][{}]{filter}[out{pair}]", 2 * pair, 2 * pair + 1);
        command.args([
            "-filter_complex",
            &graph,
            "-map",
            &format!("[out{pair}]"),
            "-f",
            "null",
            "-",
        ]);
    }
    let mut running = Running(command.current_dir(&folder).spawn()?);
    let scored = |log: &String| {
        let text = fs::read_to_string(folder.path().join(log)).unwrap_or_default();
        text.matches("\"frameNum\"").count()
    };
    while logs.iter().any(|log| scored(log) < 10) {
        ensure!(running.0.try_wait()?.is_none(), "{command:?} ended early");
        thread::sleep(Duration::from_millis(50));
    }
    let look = || (Instant::now(), logs.iter().map(scored).sum::<usize>());
    let before = look();
    thread::sleep(Duration::from_secs_f64(5.0 * options.seconds));
    let after = look();
    Ok((after.1 - before.1) as f64 / (after.0 - before.0).as_secs_f64())
}
