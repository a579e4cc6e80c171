//! What the parity gate and `vmaf --self_test` share: seeded clips, those on which each option
//! shows, the bounds, and the comparison. It is shipped, so it must not depend on libvmaf.

mod bound;
mod clip;
mod compare;
mod options;
mod picture;
mod scores;
mod suited;
mod y4m;

pub use bound::Bound;
pub use clip::{Clip, Content};
pub use compare::{compare, entries};
pub use options::{option_clips, scoring_options};
pub use picture::{Pair, Picture, Plane, subsampling};
pub use scores::{Scores, Values, score};
pub use suited::{at_least, banded, clip, grown_for_speed};
pub use y4m::{write_y4m, y4m_header};
