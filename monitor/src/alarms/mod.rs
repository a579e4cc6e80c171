//! The alarms that need no reference: `black`, `frozen`, `blocky` and `banding`.
//!
//! ```text
//! frames -> Examiner -> findings -> Alarms -> raised and ended
//!                          |          ^
//!       (the source's)     +-> History
//! ```

mod bands;
mod examiner;
mod finding;
mod grid;
mod history;
mod meters;
mod stillness;
mod thumbnail;
mod timers;

pub use examiner::Examiner;
pub use finding::Finding;
pub use history::History;
pub use timers::{Alarms, DEFAULT_AFTER, DEFAULT_LONGEST_SLIDE};
