//! Adds to merged ranges what only the whole run can tell.

use super::gate::Watch;
use super::{GateResult, Settings, Side};
use crate::{Result, StoredReport, WarningKind};

impl StoredReport {
    /// For the [merged](Self::merge) ranges of a whole run: judges the gates of these settings, and says
    /// what their survey has found of missing and damaged frames.
    pub fn judge(&mut self, settings: &Settings) -> Result<()> {
        let results = &mut self.results;
        let counts = results.counts;
        let missing = settings.surveys.first().and_then(|survey| survey.missing());
        if let Some((survey, missing)) = settings.surveys.first().zip(missing) {
            // Each range has counted only its own frames.
            let is_of_one_range = |kind| kind == WarningKind::UnmatchedFrames;
            results.warnings.retain(|own| !is_of_one_range(own.kind()));
            let distorted = results.distorted.clone().unwrap_or_default();
            let lacks = missing.warning(
                counts.distorted_unmatched,
                &distorted.title(Side::Distorted),
            );
            for warning in survey.warnings().chain(lacks) {
                if !results.warnings.contains(&warning) {
                    results.warnings.push(warning);
                }
            }
        }
        let keys = Vec::from_iter(results.metrics.iter().map(|(key, _)| key.clone()));
        let mut gates = Vec::new();
        for gate in &settings.gates {
            let mut watch = Watch::new(gate, &results.models, &keys)?;
            self.frames.iter().for_each(|frame| watch.add(frame));
            gates.push(watch.judge(results));
        }
        if !gates.is_empty() && results.reference.is_some() {
            let unmatched = [counts.reference_unmatched, counts.distorted_unmatched];
            gates.extend(GateResult::of_unscored_frames(
                unmatched,
                missing,
                settings.allow_missing,
            ));
        }
        results.gates = gates;
        Ok(())
    }
}
