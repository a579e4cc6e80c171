//! Puts a frame's scores and the receipt on that frame.

use std::collections::BTreeMap;

use ffmpeg_sys_next::AVFrameSideDataType;
use serde::Serialize;
use vmaf_twin::{FrameScores, Precision, Receipt};

use crate::av::OwnedFrame;
use crate::failure::Result;

/// Tells our side data from other unregistered SEI. Readers depend on it.
const SIDE_DATA_UUID: u128 = 0x93d12141_4b7b_4d75_83dc_d43c42d3c1bb;

pub fn add_metadata(frame: &mut OwnedFrame, scores: &FrameScores, receipt: &Receipt) -> Result<()> {
    let mut set = |key: &str, value: &str| frame.set_metadata(&format!("lavfi.vmaf.{key}"), value);
    for (key, value) in scores.iter() {
        set(key, &Precision::Legacy.display(value).to_string())?;
    }
    set("backend_used", &receipt.backend_used.to_string())?;
    set("device", &receipt.device)?;
    set("frame_import", &receipt.frame_import.to_string())?;
    set(
        "feature_backends",
        &serde_json::to_string(&receipt.feature_backends)?,
    )
}

#[derive(Serialize)]
struct SideData<'a> {
    #[serde(rename = "frameNum")]
    index: u64,
    metrics: BTreeMap<&'a str, f64>,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

pub fn add_side_data(
    frame: &mut OwnedFrame,
    scores: &FrameScores,
    receipt: &Receipt,
) -> Result<()> {
    let mut bytes = SIDE_DATA_UUID.to_be_bytes().to_vec();
    serde_json::to_writer(
        &mut bytes,
        &SideData {
            index: scores.index(),
            metrics: scores.iter().collect(),
            receipt,
        },
    )?;
    frame.add_side_data(AVFrameSideDataType::AV_FRAME_DATA_SEI_UNREGISTERED, &bytes)
}
