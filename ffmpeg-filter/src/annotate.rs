//! Puts a frame's scores and the receipt on that frame.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{CStr, CString};
use std::io::Write;
use std::sync::Arc;

use ffmpeg_sys_next::AVFrameSideDataType;
use serde::Serialize;
use vmaf_twin::{FrameScores, Precision, Receipt};

use crate::av::{OwnedFrame, c_text};
use crate::failure::Result;

/// Tells our side data from other unregistered SEI. Readers depend on it.
const SIDE_DATA_UUID: u128 = 0x93d12141_4b7b_4d75_83dc_d43c42d3c1bb;

#[derive(Serialize)]
struct SideData<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    rendition: Option<&'a str>,
    #[serde(rename = "frameNum")]
    index: u64,
    metrics: BTreeMap<&'a str, f64>,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

/// Keeps the text that is the same on every frame, since a device scores thousands in a second.
pub struct Annotator {
    rendition: Option<String>,
    /// What all its keys start with.
    prefix: CString,
    score_keys: Vec<CString>,
    receipt: Arc<Receipt>,
    receipt_entries: [(CString, CString); 4],
    /// To FFmpeg, which ignores case. Users name their models.
    are_keys_distinct: bool,
}

impl Annotator {
    /// For frames that have the keys of these scores. `rendition` is the name of one among several.
    pub fn new(
        rendition: Option<&str>,
        scores: &FrameScores,
        receipt: Arc<Receipt>,
    ) -> Result<Self> {
        let infix = rendition.map(|name| format!("{name}.")).unwrap_or_default();
        let key = |name: &str| c_text(&format!("lavfi.vmaf.{infix}{name}"));
        let entries = [
            ("backend_used", receipt.backend_used.to_string()),
            ("device", receipt.device.clone()),
            ("frame_import", receipt.frame_import.to_string()),
            (
                "feature_backends",
                serde_json::to_string(&receipt.feature_backends)?,
            ),
        ];
        let score_names = scores.iter().map(|(name, _)| name);
        let (mut names, mut seen) = (
            score_names.chain(entries.iter().map(|entry| entry.0)),
            HashSet::new(),
        );
        Ok(Self {
            rendition: rendition.map(str::to_owned),
            prefix: key(""),
            are_keys_distinct: names.all(|name| seen.insert(name.to_ascii_lowercase())),
            score_keys: scores.iter().map(|(name, _)| key(name)).collect(),
            receipt,
            receipt_entries: entries.map(|(name, value)| (key(name), c_text(&value))),
        })
    }

    pub fn is_for(&self, receipt: &Arc<Receipt>) -> bool {
        Arc::ptr_eq(&self.receipt, receipt)
    }

    pub fn add_metadata(&self, frame: &mut OwnedFrame, scores: &FrameScores) -> Result<()> {
        let is_new = self.are_keys_distinct && !frame.has_metadata_under(&self.prefix);
        let mut text = Vec::new();
        for (key, (_, value)) in self.score_keys.iter().zip(scores.iter()) {
            text.clear();
            // Writing to a vector cannot fail.
            let _ = write!(text, "{}\0", Precision::Legacy.display(value));
            let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
            frame.set_metadata(key, text, is_new)?;
        }
        Ok(self
            .receipt_entries
            .iter()
            .try_for_each(|(key, value)| frame.set_metadata(key, value, is_new))?)
    }

    pub fn add_side_data(&self, frame: &mut OwnedFrame, scores: &FrameScores) -> Result<()> {
        let mut bytes = SIDE_DATA_UUID.to_be_bytes().to_vec();
        let side_data = SideData {
            rendition: self.rendition.as_deref(),
            index: scores.index(),
            metrics: scores.iter().collect(),
            receipt: &self.receipt,
        };
        serde_json::to_writer(&mut bytes, &side_data)?;
        Ok(frame.add_side_data(AVFrameSideDataType::AV_FRAME_DATA_SEI_UNREGISTERED, &bytes)?)
    }
}
