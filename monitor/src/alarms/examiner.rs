//! Looks at a few frames of a feed each second, and says which states they show.

use anyhow::Result;
use vmaf_twin::meter::Settings;
use vmaf_twin::{Frame, Request, Threads};

use super::bands::banded_share;
use super::finding::{Finding, Level};
use super::grid::Grid;
use super::meters::{Measures, Meters};
use super::stillness::Stillness;

/// The least seconds from one look to the next. Just under a quarter, so that 25 frames a second give over four looks.
pub const INTERVAL: f64 = 0.23;

// Each pair has the least value that is borderline, and the least that raises an alarm.
const BANDED_SHARE: [f32; 2] = [0.05, 0.1];
const BLOCKINESS: [f32; 2] = [2.4, 2.7];
// Blockiness is a ratio, and is high in clean graphics, gradients and dark scenes too, which have few
// steps off any grid. So it counts only in a picture with this much texture, contrast and motion.
const TEXTURE: [f32; 2] = [0.2, 0.3];
const CONTRAST: [f32; 2] = [18.0, 24.0];
const MOVING_SHARE: [f32; 2] = [0.0, 0.01];
/// In a picture that is banded over more than this share, the grid that blockiness finds is the bands.
const MOSTLY_BANDED: f32 = 0.4;

/// Examines the pictures of one feed.
pub struct Examiner {
    settings: Settings,
    meters: Option<Meters>,
    last_look: Option<f64>,
    stillness: Stillness,
}

impl Examiner {
    /// Only the back end and the device are taken from the request.
    pub fn new(request: &Request, threads: Option<Threads>) -> Result<Self> {
        Ok(Self {
            settings: Meters::settings(request, threads),
            meters: None,
            last_look: None,
            stillness: Stillness::default(),
        })
    }

    /// Takes every frame of the feed. Most are passed over, and give no finding.
    pub fn examine(&mut self, frame: &Frame, seconds: f64) -> Result<Option<Finding>> {
        if self
            .last_look
            .is_some_and(|last| (seconds - last).abs() < INTERVAL)
        {
            return Ok(None);
        }
        self.last_look = Some(seconds);
        let meters = match &mut self.meters {
            Some(meters) if meters.suit(frame) => meters,
            stale => stale.insert(Meters::new(&self.settings, frame)?),
        };
        let measures = meters.measure(frame)?;
        Ok(Some(self.judge(&measures, seconds)))
    }

    fn judge(&mut self, measures: &Measures, seconds: f64) -> Finding {
        let grid = Grid::of(&measures.thumbnail);
        let (black, blocky, banding) = if grid.is_black() {
            (Level::Present, Level::Absent, Level::Absent)
        } else {
            let banded = banded_share(&measures.thumbnail);
            let blocky = if banded > MOSTLY_BANDED {
                Level::Absent
            } else {
                Level::of(measures.blockiness, BLOCKINESS)
                    .min(Level::of(grid.texture, TEXTURE))
                    .min(Level::of(grid.contrast(), CONTRAST))
                    .min(Level::of(self.stillness.moving_share(&grid), MOVING_SHARE))
            };
            // Flat blocks make small staircases too.
            let banding = match blocky {
                Level::Present => Level::Absent,
                _ => Level::of(banded, BANDED_SHARE),
            };
            (Level::Absent, blocky, banding)
        };
        let still = self.stillness.add(grid);
        Finding {
            seconds,
            levels: [black, still, blocky, banding],
            is_slide: self.stillness.is_slide(),
        }
    }
}
