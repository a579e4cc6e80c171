//! The few lines that one would paste to a colleague.

use std::io::{self, Write};

use vmaf_twin::Pooled;
use vmaf_twin::comparison::Comparison;
use vmaf_twin::meter::InputInfo;

use crate::measured::Measured;
use crate::table::Table;
use crate::words::{self, printable, score};

const MOMENTS: usize = 3;

/// A label and a text each. One without a label goes on from the one before.
#[derive(Default)]
struct Lines(Vec<(String, String)>);

pub fn write(out: &mut dyn Write, all: &[Measured], comparison: &Comparison) -> io::Result<()> {
    let (mut lines, names) = (
        Lines::default(),
        Vec::from_iter(all.iter().map(Measured::name)),
    );
    let scored = all
        .iter()
        .map(|one| &one.results)
        .find(|results| results.pairs > 0)
        .unwrap_or(&all[0].results);
    lines.add_input("reference", &scored.reference);
    if let [one] = all {
        lines.add_input(
            if scored.reference.is_some() {
                "distorted"
            } else {
                "video"
            },
            &scored.distorted,
        );
        lines.add("prepared", words::preparation(scored));
        lines.add_scores(one);
    } else {
        lines.write(out)?;
        Table::of(all, &names, comparison).write(out)?;
        lines.add("BD-rate", words::bd_rates(comparison));
        lines.add(
            "prepared",
            words::gathered(&names, |position| {
                words::preparation(&all[position].results)
            }),
        );
    }
    lines.add(
        "gate",
        [true, false]
            .into_iter()
            .flat_map(|passed| words::gates(all, &names, passed)),
    );
    if let Some((receipt, fps)) = scored.receipt.as_ref().zip(scored.fps) {
        let frames: u64 = all.iter().map(|one| one.results.counts.frames_scored).sum();
        let fps: f64 = all
            .iter()
            .filter_map(|one| one.results.fps)
            .sum::<f64>()
            .max(fps);
        lines.add(
            "scored",
            [format!(
                "{frames} frames at {fps:.0} fps, on {} ({})",
                receipt.backend_used, receipt.device
            )],
        );
    }
    lines.write(out)?;
    out.flush()
}

impl Lines {
    fn add(&mut self, label: &str, texts: impl IntoIterator<Item = String>) {
        self.0.extend(
            texts
                .into_iter()
                .map(|text| (printable(label), printable(&text))),
        );
    }

    fn add_input(&mut self, label: &str, info: &Option<InputInfo>) {
        self.add(
            label,
            info.iter().map(|info| {
                format!(
                    "{}: {}",
                    info.name.as_deref().unwrap_or_default(),
                    words::facts(info)
                )
            }),
        );
    }

    fn add_scores(&mut self, measured: &Measured) {
        let results = &measured.results;
        for (key, _) in results.main_metrics() {
            let Some(pooled) = results.get(key) else {
                continue;
            };
            self.add(
                key,
                [scores(
                    results.own_pooling(key).unwrap_or(pooled.mean),
                    pooled,
                )],
            );
            let bound = |ending| {
                results
                    .get(&format!("{key}_ci_p95_{ending}"))
                    .map(|bound| score(bound.mean, pooled.max))
            };
            self.add(
                "",
                bound("lo")
                    .zip(bound("hi"))
                    .map(|(low, high)| format!("95% confidence interval {low} to {high}")),
            );
        }
        for (key, value) in results
            .aggregates
            .iter()
            .filter(|(key, _)| results.get(key).is_none())
        {
            self.add(key, [score(*value, *value)]);
        }
        let moments = measured.moments(MOMENTS).into_iter().map(|moment| {
            format!(
                "{} ({})",
                words::when(moment.place),
                words::short(moment.value)
            )
        });
        self.add(
            "worst",
            Some(Vec::from_iter(moments).join(", ")).filter(|list| !list.is_empty()),
        );
    }

    /// Writes those so far, and forgets them.
    fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let width = self
            .0
            .iter()
            .map(|(label, _)| label.chars().count())
            .max()
            .unwrap_or(0);
        self.0.drain(..).try_for_each(|(label, text)| {
            writeln!(out, "{}", format!("{label:width$}  {text}").trim_end())
        })
    }
}

fn scores(result: f64, pooled: &Pooled) -> String {
    let mut spread = vec![("min", pooled.min)];
    spread.extend(
        pooled
            .percentiles
            .iter()
            .flat_map(|at| [("p1", at.p1), ("p5", at.p5), ("median", at.median)]),
    );
    spread.push(("max", pooled.max));
    let spread = Vec::from_iter(
        spread
            .iter()
            .map(|&(name, value)| format!("{name} {}", score(value, pooled.max))),
    );
    format!("{}  ({})", score(result, pooled.max), spread.join(", "))
}
