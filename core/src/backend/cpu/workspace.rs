//! Working memory that each thread keeps between tasks. For speed it is never cleared.

use std::cell::Cell;

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local!(static KEPT: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) });

/// It holds whatever the thread's last task left there.
pub(crate) struct Workspace(Vec<CacheLine>);

/// The part of a workspace that has not been handed out.
pub(crate) struct Room<'a>(&'a mut [CacheLine]);

impl Workspace {
    /// `bytes` must allow for each part to start on a cache line.
    pub fn new(bytes: usize) -> Self {
        let (mut lines, count) = (KEPT.take(), bytes.div_ceil(size_of::<CacheLine>()));
        if lines.len() < count {
            lines = vec![CacheLine::zeroed(); count];
        }
        Self(lines)
    }

    pub fn room(&mut self) -> Room<'_> {
        Room(&mut self.0)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        KEPT.set(std::mem::take(&mut self.0));
    }
}

impl<'a> Room<'a> {
    #[inline(always)]
    pub fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        let bytes = count * size_of::<T>();
        let lines;
        (lines, self.0) =
            std::mem::take(&mut self.0).split_at_mut(bytes.div_ceil(size_of::<CacheLine>()));
        bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(lines)[..bytes])
    }
}
