//! Times vmaf-twin beside libvmaf. docs/performance.md has the method.

mod chart;
mod content;
mod files;
mod ladders;
mod monitor;
mod rows;
mod run;
mod runner;
mod soak;
mod streams;
mod table;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use run::{Measurement, Run};
use table::Outcome;

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// Real video to make the mosaic of. Without it, a noisy test pattern stands in.
    #[arg(long)]
    clip: Option<PathBuf>,
    /// Only the rows whose names have one of these texts.
    #[arg(long, value_delimiter = '|')]
    only: Vec<String>,
    /// Leaves out the rows whose names have this text. Those of single extractors have a colon.
    #[arg(long)]
    skip: Option<String>,
    /// How often each program runs. They take turns.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The least time of one run.
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
    /// Instruction sets to switch off in the core and in libvmaf: 16 leaves AVX2.
    #[arg(long, default_value_t = 0)]
    cpumask: u64,
    /// Draws the ratios into this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Instead of the rows, counts the live 1080p60 pairs that this machine keeps up with.
    #[arg(long)]
    streams: bool,
    /// Instead of the rows, watches each host's memory, threads and files over a million frames.
    #[arg(long, conflicts_with = "streams")]
    soak: bool,
    /// Instead of the rows, times whole commands on H.264 files.
    #[arg(long, conflicts_with_all = ["streams", "soak"])]
    files: bool,
    /// Instead of the rows, tries whether the monitor keeps up with each of these numbers of channels.
    #[arg(long, value_name = "N,...", value_delimiter = ',', conflicts_with_all = ["streams", "soak", "files"])]
    ladders: Vec<usize>,
    /// How long the files of --files are.
    #[arg(long, default_value_t = 10_000)]
    frames: u32,
    /// What the set-up has staged.
    #[arg(long, hide = true)]
    stage: PathBuf,
    /// The program that times libvmaf.
    #[arg(long, hide = true)]
    peer: PathBuf,
    /// Where the raw clips go.
    #[arg(long, hide = true)]
    folder: PathBuf,
}

impl Options {
    fn wants(&self, row: &str) -> bool {
        (self.only.is_empty() || self.only.iter().any(|text| row.contains(text)))
            && self.skip.as_ref().is_none_or(|text| !row.contains(text))
    }
}

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some(runner::COMMAND) {
        return runner::main();
    }
    let options = Options::parse();
    let mut clips = content::Clips::new(&options);
    let table = match (options.streams, options.soak) {
        (true, _) => streams::table(&options, &mut clips),
        (_, true) => soak::table(&options),
        _ if options.files => files::table(&options, &mut clips),
        _ if !options.ladders.is_empty() => ladders::table(&options, &mut clips),
        _ => compare(&options, &mut clips),
    };
    print!("{}", table?);
    Ok(())
}

fn compare(options: &Options, clips: &mut content::Clips) -> Result<String> {
    let mut rows = rows::all();
    rows.retain(|row| options.wants(&row.name));
    // The hosts cannot switch instruction sets off.
    rows.retain(|row| options.cpumask == 0 || row.ours.program == run::Program::Core);
    ensure!(
        !rows.is_empty(),
        "no row's name has any of {:?}",
        options.only
    );

    let mut runs: Vec<Run> = Vec::new();
    for run in rows.iter().flat_map(|row| [row.ours, row.against]) {
        if !runs.contains(&run) {
            runs.push(run);
        }
    }
    let mut measured: HashMap<Run, Vec<Measurement>> = HashMap::new();
    for round in 1..=options.rounds {
        eprintln!("Round {round} of {}", options.rounds);
        for run in std::mem::take(&mut runs) {
            // What this machine cannot run is tried once.
            if let Some(measurement) = run.measure(options, &clips.files(run.clip)?)? {
                measured.entry(run).or_default().push(measurement);
                runs.push(run);
            }
        }
    }

    let mut outcomes = Vec::new();
    for row in &rows {
        match (measured.get(&row.ours), measured.get(&row.against)) {
            (Some(ours), Some(against)) => outcomes.push(Outcome::new(row, ours, against)?),
            _ => eprintln!("Skipped, for want of a device or a peer: {}", row.name),
        }
    }
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::svg(&outcomes))?;
    }
    Ok(table::markdown(&outcomes))
}
