//! How one feed is doing, for the screen and the status page.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::time::Instant;

use image::{RgbImage, codecs::jpeg::JpegEncoder, imageops};
use vmaf_twin::Frame;
use vmaf_twin::meter::{Alarm, Counts, Side};

pub const WINDOWS_KEPT: usize = 120;
const PICTURE_WIDTH: u32 = 640;

/// How a rendition stands to its source.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Link {
    #[default]
    Waiting,
    /// With the offset in seconds, if pairing has announced one.
    Locked(Option<f64>),
    Lost,
    Frozen(Side),
    Stalled(Side),
    /// Its pictures cannot be scored.
    Failed,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => write!(f, "starting"),
            Self::Locked(None) => write!(f, "scoring"),
            Self::Locked(Some(offset)) => write!(f, "locked {offset:+.2} s"),
            Self::Lost => write!(f, "lost"),
            Self::Frozen(Side::Reference) => write!(f, "source frozen"),
            Self::Stalled(Side::Reference) => write!(f, "source stalled"),
            Self::Frozen(_) => write!(f, "frozen"),
            Self::Stalled(_) => write!(f, "stalled"),
            Self::Failed => write!(f, "cannot be scored"),
        }
    }
}

pub struct LatestAlarm {
    pub cause: String,
    pub when: Instant,
    pub jpeg: Option<Vec<u8>>,
}

impl LatestAlarm {
    pub fn new(cause: String, frame: Option<&Frame>) -> Self {
        Self {
            cause,
            when: Instant::now(),
            jpeg: frame.and_then(jpeg),
        }
    }
}

fn jpeg(frame: &Frame) -> Option<Vec<u8>> {
    let (width, height) = (frame.format().width(), frame.format().height());
    let picture = RgbImage::from_vec(width, height, frame.to_srgb(frame).ok()?)?;
    let factor = width.div_ceil(PICTURE_WIDTH);
    let small = imageops::thumbnail(&picture, width.div_ceil(factor), height.div_ceil(factor));
    let mut bytes = Vec::new();
    small
        .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90))
        .ok()?;
    Some(bytes)
}

#[derive(Default)]
pub struct State {
    pub link: Link,
    pub alarms: [bool; Alarm::ALL.len()],
    pub is_stalled: bool,
    /// The rules that fail now.
    pub thresholds: BTreeSet<String>,
    pub latest_alarm: Option<LatestAlarm>,
    /// The first model's key, or else that of the first feature that has a better end.
    pub key: String,
    /// That key's mean in each of the latest windows.
    pub means: VecDeque<Option<f64>>,
    /// The skipped and the unmatched frames of all windows.
    pub counts: Counts,
    /// When its thread last went round, while it runs.
    pub heartbeat: Option<Instant>,
    /// It was a playlist, whose renditions have taken its place.
    pub is_removed: bool,
}

impl State {
    pub fn add_window(&mut self, mean: Option<f64>, counts: Counts) {
        self.means.push_back(mean);
        self.means
            .drain(..self.means.len().saturating_sub(WINDOWS_KEPT));
        self.counts.frames_skipped += counts.frames_skipped;
        self.counts.frames_unmatched += counts.frames_unmatched;
    }

    /// What is wrong now, the worst first.
    pub fn faults(&self) -> Vec<String> {
        let alarms = Alarm::ALL
            .into_iter()
            .filter(|&alarm| self.alarms[alarm as usize]);
        let stall = self.is_stalled.then(|| "stalled".to_owned());
        let failure = (self.link == Link::Failed).then(|| self.link.to_string());
        let thresholds = self.thresholds.iter().map(|rule| format!("{rule} fails"));
        failure
            .into_iter()
            .chain(stall)
            .chain(alarms.map(|alarm| alarm.to_string()))
            .chain(thresholds)
            .collect()
    }
}
