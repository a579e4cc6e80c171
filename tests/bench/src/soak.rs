//! Whether a host's memory, threads and files stay flat while it scores and logs a long stream.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{thread, time::Duration};

use anyhow::{Context, Result};

use crate::Options;
use crate::content::{Running, ffmpeg, gst_launch};
use crate::monitor::{Monitor, serve};
use crate::run::succeed;

/// The frames after which a process is looked at.
const CHECKPOINTS: [usize; 2] = [100_000, 1_000_000];

pub fn table(options: &Options) -> Result<String> {
    let mut element = gst_launch(options);
    element.args(
        "videotestsrc pattern=snow ! video/x-raw,format=I420,width=48,height=48 ! tee name=t ! queue ! \
         twinvmaf name=v threads=2 pairing=content window=1 results-format=jsonl results-filename=/dev/stdout ! \
         fakesink t. ! queue ! v.dist_sink"
            .split(' '),
    );
    let mut filter = ffmpeg(options);
    let graph = "testsrc2=s=48x48,noise=alls=60:allf=t,split,\
                 libvmaf=n_threads=2:pairing=content:window=1:log_fmt=jsonl:log_path=/dev/stdout";
    filter.args(["-lavfi", graph, "-f", "null", "-"]);

    let mut table = "| host | frames | resident KiB | threads | open files |\n| --- | ---: | ---: | ---: | ---: |\n".to_owned();
    for (host, command) in [("element", element), ("filter", filter)] {
        if options.wants(host) {
            table += &rows(host, command)?;
        }
    }
    if options.wants("monitor") {
        table += &monitor_rows(options)?;
    }
    Ok(table)
}

/// A source and three renditions of H.264, each of which ends after half a second and is opened again.
fn monitor_rows(options: &Options) -> Result<String> {
    let path = options.folder.join("soak.ts");
    let graph = "testsrc2=s=48x48:r=1000:d=0.5,noise=alls=60:allf=t";
    succeed(
        ffmpeg(options)
            .args(["-lavfi", graph, "-c:v", "libx264", "-crf", "35"])
            .arg(&path),
    )?;
    let flags = "--max-offset 0.3 --window 1 --threshold p5=99 --log /dev/null";
    let (mut monitor, mut rows) = (
        Monitor::start(options, 1, &vec![serve(path)?; 4], flags)?,
        String::new(),
    );
    for checkpoint in CHECKPOINTS {
        while monitor.scrape()?.sum("vmaf_frames_scored_total") < checkpoint as f64 {
            thread::sleep(Duration::from_millis(200));
        }
        // Threads and files come and go with the connections.
        let looks = (0..100).map(|_| {
            thread::sleep(Duration::from_millis(20));
            usage(&monitor.running)
        });
        let most = looks
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .reduce(|a, b| [0, 1, 2].map(|at| a[at].max(b[at])));
        let host = format!(
            "monitor, {} reconnects",
            monitor.scrape()?.sum("vmaf_feed_reconnects_total")
        );
        rows += &row(&host, checkpoint, most.unwrap_or_default());
    }
    Ok(rows)
}

/// The resident KiB, the threads and the open files.
fn usage(running: &Running) -> Result<[usize; 3]> {
    let process = format!("/proc/{}", running.0.id());
    let status = fs::read_to_string(format!("{process}/status"))?;
    let field = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name));
        line.and_then(|line| line.split_whitespace().next()?.parse().ok())
            .with_context(|| format!("no {name}"))
    };
    Ok([
        field("VmRSS:")?,
        field("Threads:")?,
        fs::read_dir(format!("{process}/fd"))?.count(),
    ])
}

fn row(host: &str, frames: usize, [memory, threads, files]: [usize; 3]) -> String {
    format!("| {host} | {frames} | {memory} | {threads} | {files} |\n")
}

fn rows(host: &str, mut command: Command) -> Result<String> {
    let mut running = Running(command.stdout(Stdio::piped()).spawn()?);
    let log = BufReader::new(running.0.stdout.take().context("the output is piped")?);
    let mut frames = log
        .lines()
        .map_while(Result::ok)
        .filter(|line| line.contains("\"frameNum\""));
    let (mut rows, mut seen) = (String::new(), 0);
    for checkpoint in CHECKPOINTS {
        frames
            .nth(checkpoint - seen - 1)
            .with_context(|| format!("{command:?} ended early"))?;
        seen = checkpoint;
        rows += &row(host, checkpoint, usage(&running)?);
    }
    Ok(rows)
}
