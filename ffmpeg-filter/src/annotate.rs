//! Puts a frame's scores and the receipt on that frame.

use std::collections::BTreeMap;
use std::ffi::CString;

use ffmpeg_sys_next::AVFrameSideDataType;
use serde::Serialize;
use vmaf_twin::{FrameScores, Precision, Receipt};

use crate::av::{OwnedFrame, c_text};
use crate::failure::Result;

/// Tells our side data from other unregistered SEI. Readers depend on it.
const SIDE_DATA_UUID: u128 = 0x93d12141_4b7b_4d75_83dc_d43c42d3c1bb;

#[derive(Serialize)]
struct SideData<'a> {
    #[serde(rename = "frameNum")]
    index: u64,
    metrics: BTreeMap<&'a str, f64>,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

/// Keeps the text that is the same on every frame, since a device scores thousands in a second.
pub struct Annotator {
    score_keys: Vec<CString>,
    receipt: Receipt,
    receipt_entries: [(CString, CString); 4],
}

impl Annotator {
    /// For frames that have the keys of these scores.
    pub fn new(scores: &FrameScores, receipt: Receipt) -> Result<Self> {
        let key = |name: &str| c_text(&format!("lavfi.vmaf.{name}"));
        let entries = [
            ("backend_used", receipt.backend_used.to_string()),
            ("device", receipt.device.clone()),
            ("frame_import", receipt.frame_import.to_string()),
            (
                "feature_backends",
                serde_json::to_string(&receipt.feature_backends)?,
            ),
        ];
        Ok(Self {
            score_keys: scores.iter().map(|(name, _)| key(name)).collect(),
            receipt,
            receipt_entries: entries.map(|(name, value)| (key(name), c_text(&value))),
        })
    }

    pub fn is_for(&self, receipt: &Receipt) -> bool {
        self.receipt == *receipt
    }

    pub fn add_metadata(&self, frame: &mut OwnedFrame, scores: &FrameScores) -> Result<()> {
        for (key, (_, value)) in self.score_keys.iter().zip(scores.iter()) {
            frame.set_metadata(key, &c_text(&Precision::Legacy.display(value).to_string()))?;
        }
        self.receipt_entries
            .iter()
            .try_for_each(|(key, value)| frame.set_metadata(key, value))
    }

    pub fn add_side_data(&self, frame: &mut OwnedFrame, scores: &FrameScores) -> Result<()> {
        let mut bytes = SIDE_DATA_UUID.to_be_bytes().to_vec();
        let side_data = SideData {
            index: scores.index(),
            metrics: scores.iter().collect(),
            receipt: &self.receipt,
        };
        serde_json::to_writer(&mut bytes, &side_data)?;
        frame.add_side_data(AVFrameSideDataType::AV_FRAME_DATA_SEI_UNREGISTERED, &bytes)
    }
}
