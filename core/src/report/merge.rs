//! Merges the reports of ranges into that of the whole run.

use std::ops::Range;

use super::StoredReport;
use crate::Result;
use crate::error::{bail, error};
use crate::meter::{InputInfo, Results};
use crate::warning::warning;

impl StoredReport {
    /// Merges the JSON reports of [ranges](crate::meter::Settings::range) of one run, given in any
    /// order. The values have the same bits as those of one run over all the ranges.
    ///
    /// The ranges must follow each other with no gap and no overlap, and have the same inputs and metrics.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self> {
        parts.sort_by_key(|part| part.results.range.as_ref().map(|range| range.start));
        let mut parts = parts.into_iter();
        let mut whole = parts
            .next()
            .ok_or_else(|| error!(Report, "there is no report to merge"))?;
        range_of(&whole.results)?;
        for part in parts {
            whole.append(part)?;
        }
        whole.pool_frames();
        let results = &mut whole.results;
        // What a part passed says nothing of the whole.
        results.gates.clear();
        results.aggregates = results
            .aggregate_sums
            .iter()
            .map(|(key, sums)| (key.clone(), sums.value()))
            .collect();
        results.range.take_if(|range| *range == (0..u64::MAX));
        Ok(whole)
    }

    fn append(&mut self, next: Self) -> Result<()> {
        let (whole, part) = (&mut self.results, next.results);
        let (before, after) = (range_of(whole)?, range_of(&part)?);
        if before.end != after.start {
            let (fault, from, to) = match before.end < after.start {
                true => ("no report has", before.end, after.start),
                false => ("two reports have", after.start, before.end.min(after.end)),
            };
            bail!(
                Report,
                "cannot merge the reports: {fault} the frames {from} to {}",
                to.saturating_sub(1)
            );
        }
        if whole.pairs != before.end.saturating_sub(before.start) {
            let end = before.start.saturating_add(whole.pairs);
            bail!(
                Report,
                "cannot merge the reports: the one that should reach frame {} stops at frame {end}",
                before.end
            );
        }
        if let Some(what) = difference(whole, &part) {
            bail!(
                Report,
                "cannot merge the reports: the one from frame {} has other {what}",
                after.start
            );
        }

        let seconds = |results: &Results| Some(results.pairs as f64 / results.fps?);
        let seconds = seconds(whole)
            .zip(seconds(&part))
            .map(|(first, second)| first + second);
        whole.pairs = whole.pairs.saturating_add(part.pairs);
        whole.fps = seconds.map(|seconds| whole.pairs as f64 / seconds);
        whole.range = Some(before.start..after.end);
        whole.complete = whole
            .complete
            .zip(part.complete)
            .map(|(first, second)| first && second);
        whole.counts.add(part.counts);
        for (own, more) in [
            (&mut whole.reference, part.reference),
            (&mut whole.distorted, part.distorted),
        ] {
            if let Some((own, more)) = own.as_mut().zip(more) {
                // It is measured from the start of the file, so a later range knows it better.
                own.bit_rate = more.bit_rate.or(own.bit_rate);
                own.software_frames = own
                    .software_frames
                    .into_iter()
                    .chain(more.software_frames)
                    .reduce(u64::saturating_add);
                own.frames = own
                    .frames
                    .zip(more.frames)
                    .map(|(own, more)| own.saturating_add(more));
            }
        }
        for (key, more) in part.aggregate_sums {
            match whole
                .aggregate_sums
                .iter_mut()
                .find(|(known, _)| *known == key)
            {
                Some((_, sums)) => sums.add(more),
                None => whole.aggregate_sums.push((key, more)),
            }
        }
        let elsewhere = part
            .receipt
            .filter(|receipt| Some(receipt) != whole.receipt.as_ref())
            .map(|receipt| {
                let (backend, device) = (receipt.backend_used, receipt.device);
                warning!(
                    Other,
                    "the receipt is that of the first range; another ran on {backend} ({device})"
                )
            });
        for warning in part.warnings.into_iter().chain(elsewhere) {
            if !whole.warnings.contains(&warning) {
                whole.warnings.push(warning);
            }
        }
        self.frames.extend(next.frames);
        Ok(())
    }
}

fn range_of(results: &Results) -> Result<Range<u64>> {
    let range = results.range.clone();
    range.ok_or_else(|| {
        error!(
            Report,
            "cannot merge a report that is not the JSON report of a range"
        )
    })
}

/// What shows that two reports are not of one run.
fn difference(first: &Results, second: &Results) -> Option<&'static str> {
    // Names are left out, since each machine may have the files at another path.
    let inputs = |results: &Results| {
        let shape = |info: &InputInfo| (info.format, info.description, info.preparation.clone());
        [&results.reference, &results.distorted].map(|info| info.as_ref().map(shape))
    };
    let models = |results: &Results| {
        Vec::from_iter(
            results
                .models
                .iter()
                .map(|model| (model.sha256.clone(), model.options.clone())),
        )
    };
    let keys =
        |results: &Results| Vec::from_iter(results.metrics.iter().map(|(key, _)| key.clone()));
    // Subsampling can leave a short range without a score.
    let has_scores = !first.metrics.is_empty() && !second.metrics.is_empty();
    [
        ("inputs", inputs(first) != inputs(second)),
        ("subsampling", first.subsample != second.subsample),
        ("models", models(first) != models(second)),
        (
            "options of its features",
            first
                .feature_options()
                .zip(second.feature_options())
                .is_some_and(|(own, other)| own != other),
        ),
        (
            "metrics, or the same in another order",
            has_scores && keys(first) != keys(second),
        ),
    ]
    .into_iter()
    .find_map(|(what, differs)| differs.then_some(what))
}
