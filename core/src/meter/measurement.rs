//! One unbroken run of the scorer: pairs of one format, from the first to their pooled scores.

use std::collections::VecDeque;
use std::sync::Arc;

use super::pacer::Pacer;
use super::pairing::MOST_POOL_FRAMES_HELD;
use super::percentiles::Spool;
use super::shared::Shared;
use super::time::seconds;
use super::{Buffering, Origin, Pair, Pairing, Results};
use crate::warning::warning;
use crate::{BorrowedDevice, Description, Format, Frame, Receipt, Result};

pub(super) struct Measurement<T> {
    pub pacer: Pacer,
    /// The device that the frames lay on when it began.
    device: Option<BorrowedDevice>,
    /// The pairs whose scores are still to come.
    in_flight: VecDeque<[Origin<T>; 2]>,
    /// The index of the next pair to be pushed.
    pub next_index: u64,
    /// The pairs within the range that have been pulled.
    pairs: u64,
    receipt: Arc<Receipt>,
    /// Those of the first pair.
    pub descriptions: Option<[Description; 2]>,
    offset: Option<f64>,
    /// For the percentiles.
    pub values: Option<Spool>,
}

impl<T> Measurement<T> {
    pub fn start(
        shared: &mut Shared,
        format: Format,
        device: Option<BorrowedDevice>,
    ) -> Result<Self> {
        let pacer = shared.start_pacer(format, device.as_ref())?;
        Ok(Self {
            receipt: Arc::new(pacer.scorer().receipt().clone()),
            pacer,
            device,
            in_flight: VecDeque::new(),
            next_index: shared.needed.start,
            pairs: 0,
            descriptions: None,
            offset: None,
            values: None,
        })
    }

    pub fn format(&self) -> Format {
        self.pacer.scorer().format()
    }

    /// Whether it is the same as one that would be started for these frames now.
    pub fn suits(&self, shared: &Shared, format: Format, device: Option<&BorrowedDevice>) -> bool {
        let address = |borrowed: &BorrowedDevice| Arc::as_ptr(&borrowed.device).addr();
        self.format() == format
            && self.device.as_ref().map(address) == device.map(address)
            && self.pacer.may_skip() == shared.would_skip()
    }

    pub fn buffering(&self, shared: &Shared) -> Buffering {
        let by_content = shared.settings.pairing == Pairing::Content;
        Buffering {
            delay: self.pacer.scorer().max_delay(),
            waiting: self.pacer.most_pool_frames_held()
                + usize::from(by_content) * MOST_POOL_FRAMES_HELD,
        }
    }

    pub fn has_pairs_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn push(&mut self, pair: [(Frame, Origin<T>); 2]) -> Result<()> {
        let [(reference, of_reference), (distorted, of_distorted)] = pair;
        if self.descriptions.is_none() {
            self.descriptions = Some([reference.description(), distorted.description()]);
            let starts = of_reference.timing.start.zip(of_distorted.timing.start);
            self.offset =
                starts.map(|(reference, distorted)| seconds(distorted.saturating_sub(reference)));
        }
        self.in_flight.push_back([of_reference, of_distorted]);
        self.next_index += 1;
        self.pacer.push(reference, distorted)
    }

    /// Skips a pair that has come too late.
    pub fn pass_over(&mut self, pair: [(Frame, Origin<T>); 2]) -> Result<()> {
        let [(reference, of_reference), (distorted, of_distorted)] = pair;
        self.in_flight.push_back([of_reference, of_distorted]);
        self.next_index += 1;
        self.pacer.pass_over(
            self.pacer
                .needs_late_pictures()
                .then_some([reference, distorted]),
        )
    }

    /// The next pair of the range, if its scores are ready.
    pub fn pull(&mut self, shared: &Shared) -> Result<Option<Pair<T>>> {
        while let Some(scores) = self.pacer.pull()?
            && let Some([reference, distorted]) = self.in_flight.pop_front()
        {
            if !shared.settings.scored_range().contains(&scores.index()) {
                continue;
            }
            self.pairs += 1;
            if let Some(values) = self.values.as_mut().filter(|_| scores.is_scored()) {
                values.add(&scores);
            }
            let receipt = self.pacer.scorer().receipt();
            if *self.receipt != *receipt {
                self.receipt = Arc::new(receipt.clone());
            }
            return Ok(Some(Pair {
                scores,
                reference: shared.reference.is_some().then_some(reference),
                distorted,
                receipt: self.receipt.clone(),
            }));
        }
        Ok(None)
    }

    /// What the scorer knows of the pairs that were pulled.
    pub fn conclude(self, has_reference: bool) -> Results {
        if self.pairs == 0 {
            return Results::default();
        }
        let scorer = self.pacer.scorer();
        let mut results = Results {
            pairs: self.pairs,
            offset: self.offset.filter(|_| has_reference),
            feature_keys: Some(scorer.named_keys().to_vec()),
            aggregate_sums: scorer.aggregates(),
            ..Results::of_summary(scorer.summary())
        };
        match self.values.map(Spool::percentiles).transpose() {
            Ok(percentiles) => {
                for ((_, pooled), percentiles) in results
                    .metrics
                    .iter_mut()
                    .zip(percentiles.unwrap_or_default())
                {
                    pooled.percentiles = percentiles;
                }
            }
            Err(cause) => results.warnings.push(warning!(
                Other,
                "there are no percentiles, because their temporary file failed: {cause}"
            )),
        }
        results
    }
}
