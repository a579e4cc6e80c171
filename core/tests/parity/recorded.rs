//! Oracles that are written in Python. `scripts/record-oracles` runs them, and the gate reads their figures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use serde_json::json;
use vmaf_twin::Chroma::{Yuv420, Yuv422, Yuv444};
use vmaf_twin::{Color, Description, Format, Layout, Ratio, extractors};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Clip, Content, Pair, Picture, Scores, clip, score};

use crate::case::parse;
use crate::compare::note_difference;
use crate::figures;
use crate::path::{PATHS, Path as ComputePath};

/// For each key, its value in each frame. A key that starts with `clip_` has the clip's one result.
pub type Figures = BTreeMap<String, Vec<f64>>;

#[derive(Clone)]
pub enum Source {
    Seeded(Clip),
    /// One of Netflix's clips, by its name, its format, and the most frames to take.
    Real(&'static str, Format, usize),
}

/// Pictures with their tags, and the options that they are scored with.
#[derive(Clone)]
pub struct Sample {
    pub source: Source,
    /// The range, the matrix, the transfer and the primaries, by FFmpeg's names. Empty for none.
    pub tags: &'static str,
    pub rate: (u32, u32),
    pub options: &'static str,
}

pub const PQ: &str = "limited bt2020nc smpte2084 bt2020";
pub const HLG: &str = "limited bt2020nc arib-std-b67 bt2020";

impl Sample {
    pub fn new(source: Source, tags: &'static str) -> Self {
        Self {
            source,
            tags,
            rate: (25, 1),
            options: "",
        }
    }

    /// Every kind of colour, on seeded clips of this size and on real video.
    pub fn of_every_colour(size: (u32, u32), frames: usize) -> Vec<Self> {
        let seeded = |chroma, depth, content| {
            Source::Seeded(Clip {
                frames,
                ..clip(size, chroma, depth, content)
            })
        };
        let real = |name, width, height, depth| {
            Source::Real(
                name,
                Format::new(width, height, Yuv420, depth).unwrap(),
                frames,
            )
        };
        let all = [
            (seeded(Yuv420, 8, Content::Natural), ""),
            (
                seeded(Yuv422, 8, Content::Sharpened),
                "full bt470bg bt709 bt470bg",
            ),
            (
                seeded(Yuv444, 8, Content::Natural),
                "full gbr iec61966-2-1 smpte432",
            ),
            (seeded(Yuv420, 10, Content::Natural), PQ),
            (seeded(Yuv420, 10, Content::Banded), PQ),
            (seeded(Yuv420, 10, Content::Natural), HLG),
            (real("src01", 160, 90, 8), ""),
            (real("sparks", 480, 270, 10), PQ),
            (real("src01", 576, 324, 10), HLG),
        ];
        all.map(|(source, tags)| Self::new(source, tags)).into()
    }

    fn name(&self) -> String {
        let source = match &self.source {
            Source::Seeded(clip) => clip.to_string(),
            Source::Real(name, format, frames) => {
                format!("{name} {format}, at most {frames} frames")
            }
        };
        let (tags, (frames, seconds), options) = (self.tags, self.rate, self.options);
        format!("{source}; {tags}; {frames}/{seconds}; {options}")
    }

    pub fn pairs(&self) -> Result<Vec<Pair>, String> {
        match self.source {
            Source::Seeded(clip) => Ok(clip.pairs().collect()),
            Source::Real(name, format, frames) => Ok(figures::pairs(name, format)?
                .into_iter()
                .take(frames)
                .collect()),
        }
    }

    pub fn description(&self) -> Description {
        let tags = ["range", "matrix", "transfer", "primaries"]
            .into_iter()
            .zip(self.tags.split_whitespace());
        let mut description = Description::default();
        description.color =
            serde_json::from_value::<Color>(json!(BTreeMap::from_iter(tags))).unwrap();
        description.rate = Ratio::new(self.rate.0, self.rate.1);
        description
    }

    /// Our scores, once the receipt has shown that they came by this path.
    pub fn run(&self, extractor: &str, path: &ComputePath) -> Result<Scores, Failed> {
        let (mut request, pairs) = (path.request(), self.pairs()?);
        request.models.clear();
        request.features = parse(&[format!("{extractor}={}", self.options).trim_end_matches('=')])?;
        let frame = |picture: &Picture| picture.frame().with_description(self.description());
        let frames = pairs
            .iter()
            .map(|(reference, distorted)| (frame(reference), frame(distorted)));
        let (scores, summary) = score(&request, pairs[0].0.format(), frames)?;
        path.check_receipt(&request, &summary.receipt)?;
        Ok(scores)
    }
}

fn oracles() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/oracles")
}

/// What `tests/oracles/ORACLE.py` gives for a sample.
pub fn values(oracle: &str, sample: &Sample) -> Result<Figures, Failed> {
    static RECORDED_NOW: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut recorded_now = RECORDED_NOW.lock().unwrap();
    let file = oracles().join(format!("recorded/{oracle}.json"));
    let mut all: BTreeMap<String, Figures> = match fs::read(&file) {
        Ok(text) => serde_json::from_slice(&text)?,
        Err(_) => BTreeMap::new(),
    };
    let (name, job) = (sample.name(), format!("{oracle} {}", sample.name()));
    if let Some(python) =
        env::var_os("VMAF_RECORD_ORACLES").filter(|_| !recorded_now.contains(&job))
    {
        all.insert(
            name.clone(),
            ask(
                Command::new(python).arg(oracles().join(format!("{oracle}.py"))),
                sample,
            )?,
        );
        let lines = Vec::from_iter(
            all.iter()
                .map(|(name, figures)| format!("{}: {}", json!(name), json!(figures))),
        );
        fs::write(&file, format!("{{\n{}\n}}\n", lines.join(",\n")))?;
        recorded_now.push(job);
    }
    all.remove(&name)
        .ok_or(format!("nothing is recorded for '{name}': run scripts/record-oracles").into())
}

/// clip.py reads what this writes.
fn ask(oracle: &mut Command, sample: &Sample) -> Result<Figures, Failed> {
    let (folder, pairs) = (tempfile::tempdir()?, sample.pairs()?);
    let bytes = |pair: &Pair| [pair.0.bytes(Layout::Planar), pair.1.bytes(Layout::Planar)].concat();
    fs::write(
        folder.path().join("pairs.yuv"),
        Vec::from_iter(pairs.iter().flat_map(bytes)),
    )?;
    let planes = Vec::from_iter(
        pairs[0]
            .0
            .planes
            .iter()
            .map(|plane| [plane.height, plane.width]),
    );
    let job = json!({
        "planes": planes,
        "depth": pairs[0].0.format().depth(),
        "color": sample.description().color,
        "rate": sample.rate,
        "options": sample.options,
    });
    fs::write(folder.path().join("job.json"), job.to_string())?;
    let output = oracle
        .arg(folder.path())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .output()?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| String::from_utf8_lossy(&output.stderr).into())
}

/// Holds an extractor against the oracle of its name, on every path that can run it.
pub fn trials(name: &'static str, samples: Vec<Sample>) -> Vec<Trial> {
    let extractor = extractors()
        .find(|extractor| extractor.name == name)
        .unwrap();
    let (real, seeded): (Vec<_>, _) = samples
        .into_iter()
        .partition(|sample| matches!(sample.source, Source::Real(..)));
    let mut trials = Vec::new();
    for (group, samples) in [("recorded", seeded), ("recorded_real", real)] {
        let (samples, lacks_clips) = (
            Arc::<[_]>::from(samples),
            group != "recorded" && figures::folder().is_none(),
        );
        for path in PATHS
            .iter()
            .filter(|path| path.can_run(Some(extractor)) && !samples.is_empty())
        {
            let samples = samples.clone();
            let trial = path.trial(&format!("{name}::{group}"), move || {
                samples
                    .iter()
                    .try_for_each(|sample| check(name, sample, path, Bound::on_cpu(extractor)))
            });
            trials.push(if lacks_clips {
                trial.with_ignored_flag(true)
            } else {
                trial
            });
        }
    }
    trials
}

fn check(
    name: &'static str,
    sample: &Sample,
    path: &ComputePath,
    bound: Bound,
) -> Result<(), Failed> {
    let (expected, scores) = (values(name, sample)?, sample.run(name, path)?);
    assert!(!expected.is_empty(), "the oracle gave no figure");
    for (key, expected) in expected {
        let of_clip = |key: &str| {
            Vec::from_iter(
                scores
                    .aggregates
                    .iter()
                    .filter(|own| own.0 == key)
                    .map(|own| own.1),
            )
        };
        let found = key
            .strip_prefix("clip_")
            .map_or_else(|| scores.series(&key), of_clip);
        let distances = found
            .iter()
            .zip(&expected)
            .map(|(&a, &b)| bound.distance(a, b));
        let distance = distances.fold(0.0, f64::max);
        note_difference([name, path.name, "recorded"], distance);
        if found.len() != expected.len() || distance > bound.limit {
            return Err(format!("{}: {key} is {found:?}, not {expected:?}", sample.name()).into());
        }
    }
    Ok(())
}
