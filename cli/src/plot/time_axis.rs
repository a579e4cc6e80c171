//! An axis with round timecodes, or round frame numbers.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::words::{short, timecode};

/// So many labels have room.
const MOST_STEPS: i32 = 8;
const HOUR: f64 = 3600.0;
const STEPS_OF_A_CLOCK: [f64; 9] = [15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, HOUR];

pub struct TimeAxis {
    range: Range<f64>,
    is_timed: bool,
    step: f64,
}

impl TimeAxis {
    /// In seconds, or else in frames.
    pub fn new(range: Range<f64>, is_timed: bool) -> Self {
        let least = ((range.end - range.start) / f64::from(MOST_STEPS)).max(if is_timed {
            0.01
        } else {
            1.0
        });
        let unit = if is_timed && least > HOUR { HOUR } else { 1.0 };
        let decade = unit * 10f64.powf((least / unit).log10().floor());
        let of_a_clock = STEPS_OF_A_CLOCK
            .into_iter()
            .filter(|_| is_timed && least > 10.0);
        let step = of_a_clock
            .chain([1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade))
            .find(|&step| step >= least);
        Self {
            range,
            is_timed,
            step: step.unwrap_or(least),
        }
    }
}

impl Ranged for TimeAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        let ticks = (0..=MOST_STEPS)
            .map(|count| ((self.range.start / self.step).ceil() + f64::from(count)) * self.step);
        ticks.filter(|&tick| tick <= self.range.end).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for TimeAxis {
    fn format_ext(&self, &value: &f64) -> String {
        match self.is_timed {
            true if self.step >= 1.0 => timecode(value).replace(".000", ""),
            true => timecode(value),
            false => short(value),
        }
    }
}
