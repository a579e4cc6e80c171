//! What one look at a feed has found.

use vmaf_twin::meter::Alarm;

/// How plainly a picture shows a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Absent,
    /// Too little to raise an alarm, but enough to keep one raised, and for a source to share the state.
    Borderline,
    Present,
}

impl Level {
    /// `limits` are the least values that are borderline and present.
    pub fn of(value: f32, [borderline, present]: [f32; 2]) -> Self {
        if value >= present {
            Self::Present
        } else if value >= borderline {
            Self::Borderline
        } else {
            Self::Absent
        }
    }
}

/// The states of one frame.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub(super) seconds: f64,
    /// In the order of [`Alarm::ALL`].
    pub(super) levels: [Level; Alarm::ALL.len()],
    /// Whether the picture, if it is still, seems meant to be.
    pub(super) is_slide: bool,
}

impl Finding {
    pub(super) fn level(&self, alarm: Alarm) -> Level {
        self.levels[alarm as usize]
    }
}
