//! Looks at a few frames of a feed each second, and says which states they show.

use anyhow::Result;
use vmaf_twin::meter::Settings;
use vmaf_twin::{Frame, Request};

use super::bands::banded_share;
use super::blocks::block_step;
use super::finding::{Finding, Level};
use super::grid::Grid;
use super::stillness::Stillness;
use super::viewer::{Viewer, Views};

/// The least seconds from one look to the next. Just under a quarter, so that 25 frames a second give over four looks.
pub const INTERVAL: f64 = 0.23;

// Each pair has the least value that is borderline, and the least that raises an alarm.
const BANDED_SHARE: [f32; 2] = [0.05, 0.1];
const BLOCK_STEP: [f32; 2] = [0.27, 0.33];
// The lines of a slide may lie on the grid, and a clean encode leaves faint blocks in the dark.
// So blocks count only in a picture with this much motion and contrast.
const MOVING_SHARE: [f32; 2] = [f32::MIN_POSITIVE, 0.005];
const CONTRAST: [f32; 2] = [18.0, 24.0];
/// In a picture that is banded over more than this share, the steps on the grid are those of the bands.
const MOSTLY_BANDED: f32 = 0.4;

/// Examines the pictures of one feed.
pub struct Examiner {
    settings: Settings,
    viewer: Option<Viewer>,
    last_look: Option<f64>,
    stillness: Stillness,
}

impl Examiner {
    /// Only the back end and the device are taken from the request.
    pub fn new(request: &Request) -> Result<Self> {
        Ok(Self {
            settings: Viewer::settings(request)?,
            viewer: None,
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
        let viewer = match &mut self.viewer {
            Some(viewer) if viewer.suits(frame) => viewer,
            stale => stale.insert(Viewer::new(&self.settings, frame)?),
        };
        let views = viewer.view(frame)?;
        Ok(Some(self.judge(&views, seconds)))
    }

    fn judge(&mut self, views: &Views, seconds: f64) -> Finding {
        let grid = Grid::of(&views.thumbnail);
        let (black, blocky, banding) = if grid.is_black() {
            (Level::Present, Level::Absent, Level::Absent)
        } else {
            let banded = banded_share(&views.thumbnail);
            let blocky = if banded > MOSTLY_BANDED {
                Level::Absent
            } else {
                Level::of(views.patch.as_ref().map_or(0.0, block_step), BLOCK_STEP)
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
