//! Whether a host's memory, threads and files stay flat while it scores and logs a long stream.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::Options;
use crate::content::{Running, ffmpeg, gst_launch};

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
        table += &rows(host, command)?;
    }
    Ok(table)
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
        let process = format!("/proc/{}", running.0.id());
        let status = fs::read_to_string(format!("{process}/status"))?;
        let field = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line.and_then(|line| line.split_whitespace().next())
                .with_context(|| format!("no {name}"))
        };
        let (memory, threads) = (field("VmRSS:")?, field("Threads:")?);
        let files = fs::read_dir(format!("{process}/fd"))?.count();
        rows += &format!("| {host} | {checkpoint} | {memory} | {threads} | {files} |\n");
    }
    Ok(rows)
}
