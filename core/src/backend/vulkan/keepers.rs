//! Takes several of a host's frame locks at once, with no deadlock whatever order the host uses.
//!
//! A decoder locks its references in the order of the bitstream, so no fixed order is safe. The usual
//! cure is to try each lock and back off, but FFmpeg's can only be waited for. So each is taken by a
//! thread of its own, a keeper, and the caller can give up waiting for that.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::commands::PerImage;
use crate::error::{bail, error};
use crate::{Result, VulkanImageLock, VulkanImageState};

/// How long we hold some locks while we wait for others.
const PATIENCE: Duration = Duration::from_millis(2);

pub type Lock = Arc<dyn VulkanImageLock>;
pub type States = [VulkanImageState; 3];

enum Order {
    Lock(Lock),
    Unlock { submitted: bool },
}

struct Keeper {
    orders: Sender<Order>,
    /// One for each order to lock.
    grants: Receiver<States>,
    /// How many of those have yet to be received. All but the last were given up.
    awaited: usize,
    thread: JoinHandle<()>,
}

impl Keeper {
    fn start() -> Result<Self> {
        let ((orders, received), (grant, grants)) = (channel(), channel());
        let keep = move || {
            while let Ok(Order::Lock(lock)) = received.recv() {
                let _ = grant.send(lock.lock());
                lock.unlock(matches!(
                    received.recv(),
                    Ok(Order::Unlock { submitted: true })
                ));
            }
        };
        let thread = thread::Builder::new().name("vmaf-lock".into()).spawn(keep);
        Ok(Self {
            orders,
            grants,
            awaited: 0,
            thread: thread.map_err(|cause| error!(Device, "cannot start a thread: {cause}"))?,
        })
    }

    /// If a lock has panicked, the thread is gone, and the wait for its grant fails.
    fn order(&mut self, order: Order) {
        self.awaited += usize::from(matches!(order, Order::Lock(_)));
        let _ = self.orders.send(order);
    }

    fn grant_within(&mut self, limit: Duration, since: Instant) -> Option<States> {
        loop {
            let states = self
                .grants
                .recv_timeout(limit.saturating_sub(since.elapsed()))
                .ok()?;
            self.awaited -= 1;
            if self.awaited == 0 {
                return Some(states);
            }
        }
    }
}

#[derive(Default)]
pub struct Keepers(Vec<Keeper>);

impl Keepers {
    /// Returns with all the locks held, or with none if that takes longer than `limit`.
    pub fn lock(&mut self, locks: &[&Lock], limit: Duration) -> Result<PerImage<States>> {
        while self.0.len() < locks.len() {
            self.0.push(Keeper::start()?);
        }
        let (keepers, began) = (&mut self.0[..locks.len()], Instant::now());
        let mut states = PerImage::from_iter(locks.iter().map(|_| None));
        loop {
            for (index, keeper) in keepers.iter_mut().enumerate() {
                if states[index].is_none() {
                    keeper.order(Order::Lock(locks[index].clone()));
                }
            }
            let asked = Instant::now();
            for (keeper, states) in keepers.iter_mut().zip(&mut states) {
                *states = states.or_else(|| keeper.grant_within(PATIENCE, asked));
            }
            let Some(contended) = states.iter().position(Option::is_none) else {
                return Ok(states.into_iter().flatten().collect());
            };
            // Let go of the others, wait for this one alone, and start again with it in hand.
            for (index, keeper) in keepers
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| *index != contended)
            {
                keeper.order(Order::Unlock { submitted: false });
                states[index] = None;
            }
            states[contended] = keepers[contended].grant_within(limit, began);
            if states[contended].is_none() || began.elapsed() > limit {
                keepers[contended].order(Order::Unlock { submitted: false });
                bail!(
                    Device,
                    "the host has kept a Vulkan frame locked for {} s",
                    limit.as_secs_f64()
                );
            }
        }
    }

    /// Follows a [`Self::lock`] of this many.
    pub fn unlock(&mut self, count: usize, submitted: bool) {
        for keeper in &mut self.0[..count] {
            keeper.order(Order::Unlock { submitted });
        }
    }
}

impl Drop for Keepers {
    /// Waits for the last unlocks, so that the host has its frames back.
    fn drop(&mut self) {
        for Keeper {
            orders,
            awaited,
            thread,
            ..
        } in self.0.drain(..)
        {
            drop(orders);
            if awaited == 0 {
                let _ = thread.join();
            }
        }
    }
}
