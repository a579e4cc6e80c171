//! The alarms that need no reference: `black`, `frozen`, `blocky` and `banding`.
//!
//! ```text
//! frames -> Examiner -> findings -> Alarms -> raised and ended
//!                          |          ^
//!       (the source's)     +-> History
//! ```

mod bands;
mod blocks;
mod examiner;
mod finding;
mod grid;
mod history;
mod picture;
mod stillness;
mod timers;
mod viewer;

pub use examiner::Examiner;
pub use finding::Finding;
pub use history::History;
pub use timers::{Alarms, DEFAULT_AFTER, DEFAULT_LONGEST_SLIDE};
