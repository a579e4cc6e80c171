//! What a live stream needs to feed a scorer without ever waiting for it.

use std::sync::Arc;

use super::{Role, Scorer};
use crate::backend::gpu::Device;
use crate::{Backend, BackendChoice, Request, Result};

impl Scorer {
    /// How many pairs before a scored one, and how many after it, bear on its values.
    pub(crate) fn context(&self) -> (usize, usize) {
        (self.reads.context().0, self.table.delay)
    }

    /// Collects finished work. Returns whether there is room for another pair, and whether all pairs are done.
    pub(crate) fn poll(&mut self) -> Result<(bool, bool)> {
        self.in_each_lane(|lane| lane.collect(usize::MAX))?;
        let mut lanes = self.lanes.iter();
        let has_room = lanes.all(|lane| lane.in_flight() <= lane.executor.lag());
        Ok((has_room, self.is_idle()))
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.lanes.iter().all(|lane| lane.in_flight() == 0)
    }

    /// Numbers and counts a pair that is not read.
    pub(crate) fn omit(&mut self) {
        self.pending.push_back(Role::Omitted);
    }

    /// Goes on with the same stream on the CPU, after a device has failed. The pairs that were not
    /// pulled are skipped.
    pub(crate) fn move_to_cpu(&mut self, request: &Request) -> Result<()> {
        let request = Request {
            backend: BackendChoice::Named(Backend::Cpu),
            device: None,
            ..request.clone()
        };
        let mut successor = Self::start(&request, self.format, None, self.setup.clone())?;
        for (line, before) in successor
            .planned
            .iter_mut()
            .zip(&self.receipt.feature_backends)
        {
            line.fallback = match before.backend {
                Backend::Cpu => before.fallback.clone(),
                backend => Some(format!("the {backend} device was lost")),
            };
        }
        successor.undescribed = None;
        successor.table.inherit_pools(&self.table);
        successor.pending = vec![Role::Omitted; self.pending.len()].into();
        (successor.next_pulled, successor.started) = (self.next_pulled, self.started);
        *self = successor;
        Ok(())
    }

    /// The first device that computes any of its features.
    pub(crate) fn device(&self) -> Option<&Arc<dyn Device>> {
        self.lanes.first()?.device.as_ref()
    }
}
