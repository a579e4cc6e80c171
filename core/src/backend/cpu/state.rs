//! The kernels' state, which each pair hands to the next so that they update it in order.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::backend::Kernels;
use crate::{Result, memory};

/// The words of each kernel.
type State = Vec<Vec<u32>>;

/// Where the state will arrive once the latest pair is done with it.
pub(super) struct Relay(Receiver<State>);

/// One pair's access to the state.
pub(super) struct Handover {
    from: Receiver<State>,
    to: SyncSender<State>,
}

impl Relay {
    /// `None` if no kernel keeps state.
    pub fn new(kernels: &Kernels) -> Result<Option<Self>> {
        if !kernels.keep_state() {
            return Ok(None);
        }
        let entries = kernels.entries.iter();
        let state = entries.map(|entry| memory::zeroed(entry.kernel.state_words()));
        let (to, from) = sync_channel(1);
        // The receiver is right here, so this cannot fail.
        let _ = to.send(state.collect::<Result<_>>()?);
        Ok(Some(Self(from)))
    }

    pub fn next_pair(&mut self) -> Handover {
        let (to, next) = sync_channel(1);
        let from = std::mem::replace(&mut self.0, next);
        Handover { from, to }
    }
}

impl Handover {
    /// Waits for the pair before. If that panicked, the stream has failed and nothing is done.
    pub fn update(self, update: impl FnOnce(&mut [Vec<u32>])) {
        if let Ok(mut state) = self.from.recv() {
            update(&mut state);
            // It fails only if there is no later pair to want it.
            let _ = self.to.send(state);
        }
    }
}
