//! From measurements to the table.

use anyhow::{Result, ensure};

use crate::rows::Row;
use crate::run::{Measurement, Program};

/// libvmaf's own vector and CUDA code differs from its scalar code, but by far less than this.
const SAME_SCORE: f64 = 0.05;

pub struct Outcome<'a> {
    pub row: &'a Row,
    /// Of pixels per second, in each round, sorted.
    ratios: Vec<f64>,
    /// Ours and the other's.
    rates: [f64; 2],
    peak_kib: [Option<f64>; 2],
}

pub fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

pub fn median(sorted: &[f64]) -> f64 {
    sorted[sorted.len() / 2].midpoint(sorted[(sorted.len() - 1) / 2])
}

impl<'a> Outcome<'a> {
    pub fn new(row: &'a Row, ours: &[Measurement], against: &[Measurement]) -> Result<Self> {
        let scores = [ours[0].first_score, against[0].first_score];
        let agrees =
            row.ours.clip != row.against.clip || (scores[0] - scores[1]).abs() < SAME_SCORE;
        ensure!(
            agrees,
            "{}: the two sides did not do the same work; they scored {scores:?}",
            row.name
        );
        let pixels = (f64::from(row.ours.clip.height) / f64::from(row.against.clip.height)).powi(2);
        Ok(Self {
            row,
            ratios: sorted(
                ours.iter()
                    .zip(against)
                    .map(|(a, b)| pixels * a.frames_per_second / b.frames_per_second),
            ),
            rates: [ours, against]
                .map(|side| median(&sorted(side.iter().map(|run| run.frames_per_second)))),
            peak_kib: [ours, against]
                .map(|side| side.iter().filter_map(|run| run.peak_kib).reduce(f64::max)),
        })
    }

    pub fn ratio(&self) -> f64 {
        median(&self.ratios)
    }
}

pub fn markdown(outcomes: &[Outcome]) -> String {
    let line = |outcome: &Outcome| {
        let Outcome {
            row,
            ratios,
            rates,
            peak_kib,
        } = outcome;
        let against = match row.against.program {
            Program::Libvmaf => "libvmaf".to_owned(),
            Program::Libjxl => "libjxl".to_owned(),
            Program::Libavfilter => "FFmpeg".to_owned(),
            Program::ColorVideoVdp => "its authors' code".to_owned(),
            _ => format!("our {}", row.against),
        };
        let [ours, theirs] = rates.map(|rate| format!("{rate:.*}", usize::from(rate < 100.0)));
        if row.ours == row.against {
            return format!("| {} | {ours} | | | | | |\n", row.name);
        }
        let memory = match peak_kib {
            [Some(ours), Some(theirs)] if row.ours.place == crate::run::Place::Cpu => {
                format!("{:.0} : {:.0}", ours / 1024.0, theirs / 1024.0)
            }
            _ => String::new(),
        };
        let (ratio, least, most) = (outcome.ratio(), ratios[0], ratios[ratios.len() - 1]);
        format!(
            "| {} | {ours} | {against} | {theirs} | **{ratio:.2}** | {least:.2} to {most:.2} | {memory} |\n",
            row.name
        )
    };
    let head = "| work | fps | against | fps | ratio | spread | peak MiB |\n| --- | ---: | --- | ---: | ---: | --- | --- |\n";
    head.to_owned() + &outcomes.iter().map(line).collect::<String>()
}
