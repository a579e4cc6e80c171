//! Every value so far, by key and picture index, since a program may ask for any of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use vmaf_twin::{FrameScores, Pooled, Precision, Report, ReportFormat, Summary};

use crate::boundary::Result;

/// The keys are in the order in which they first had a value, which is their order in reports.
#[derive(Default)]
pub struct History(Vec<(String, BTreeMap<u32, f64>)>);

impl History {
    pub fn get(&self, key: &str, index: u32) -> Option<f64> {
        let (_, values) = self.0.iter().find(|(known, _)| known == key)?;
        values.get(&index).copied()
    }

    /// Keeps a value, unless there is one already. Returns the one that stays.
    pub fn record(&mut self, key: &str, index: u32, value: f64) -> f64 {
        let known = self.0.iter().position(|(known, _)| known == key);
        let position = known.unwrap_or_else(|| {
            self.0.push((key.to_owned(), BTreeMap::new()));
            self.0.len() - 1
        });
        *self.0[position].1.entry(index).or_insert(value)
    }

    /// Writes the pictures that `is_scored` accepts. Only the pooled scores of `summary` change.
    pub fn report(
        &self,
        path: &Path,
        format: ReportFormat,
        mut summary: Summary,
        is_scored: impl Fn(&u32) -> bool,
    ) -> Result {
        let mut report = Report::create(path, format, Precision::default())?;
        let mut indices = BTreeSet::new();
        let mut columns = Vec::new();
        summary.metrics.clear();
        for (key, values) in &self.0 {
            let scored = values.iter().filter(|(index, _)| is_scored(index));
            indices.extend(scored.clone().map(|(index, _)| *index));
            if let Some(pooled) = Pooled::of(scored.map(|(_, value)| *value)) {
                summary.metrics.push((key.clone(), pooled));
                columns.push((key, values));
            }
        }
        // CSV identifies a value by its column, so a missing one needs a placeholder.
        let gap = (format == ReportFormat::Csv).then_some(f64::NAN);
        for index in indices {
            let row = columns.iter().filter_map(|&(key, values)| {
                Some((key.clone(), values.get(&index).copied().or(gap)?))
            });
            report.add(&FrameScores::new(index.into(), row))?;
        }
        Ok(report.finish(&summary)?)
    }
}
