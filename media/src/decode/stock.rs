//! Containers that are opened before they are needed. This is for speed: libav decodes a few frames to
//! open one, on a single thread, and a run opens each file several times.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::Options;
use super::container::Container;
use crate::Result;

/// Those of one file. Clones share them.
#[derive(Clone, Default)]
pub struct Stock(Arc<Mutex<Vec<JoinHandle<Result<Container>>>>>);

impl Stock {
    /// Starts to open a regular file this many times, for decoders with these options.
    pub fn of(path: &Path, options: &Options, count: usize) -> Self {
        let start = |_| {
            let (path, options) = (path.to_owned(), options.clone());
            let open = move || Container::probe(&path, &options);
            thread::Builder::new().spawn(open).ok()
        };
        Self(Arc::new(Mutex::new((0..count).filter_map(start).collect())))
    }

    pub(super) fn take(&self) -> Option<Container> {
        let opening = self.0.lock().ok()?.pop()?;
        opening.join().ok()?.ok()
    }
}
