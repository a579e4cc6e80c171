//! Each scale's contrasts as raw 16-bit grey video, in which white is the largest possible.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::params::Measurement;
use crate::error::error;
use crate::{Error, Result};

pub(super) struct Heatmaps {
    folder: PathBuf,
    /// One for each scale. Frames in flight finish in any order.
    files: Vec<Mutex<File>>,
    gain: f64,
}

impl Heatmaps {
    pub fn create(folder: &Path, measurement: &Measurement) -> Result<Self> {
        let create = |(scale, (width, height))| {
            let name = format!("cambi_heatmap_scale_{scale}_{width}x{height}_16b.gray");
            File::create(folder.join(name)).map(Mutex::new)
        };
        let sizes = measurement.scale_sizes().into_iter().enumerate();
        let files = fs::create_dir_all(folder).and_then(|()| sizes.map(create).collect());
        Ok(Self {
            folder: folder.to_owned(),
            files: files.map_err(|cause| failure(folder, cause))?,
            gain: f64::from(u16::MAX) / measurement.largest_contrast().max(1) as f64,
        })
    }

    /// Writes one frame of one scale, from its contrasts row by row.
    pub fn write(
        &self,
        scale: usize,
        frame: u64,
        contrasts: impl Iterator<Item = f32>,
    ) -> Result<()> {
        let grey = |contrast| ((self.gain * f64::from(contrast)) as u16).to_le_bytes();
        let bytes: Vec<u8> = contrasts.flat_map(grey).collect();
        let mut file = (self.files[scale].lock()).unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(frame * bytes.len() as u64))
            .and_then(|_| file.write_all(&bytes))
            .map_err(|cause| failure(&self.folder, cause))
    }
}

fn failure(folder: &Path, cause: io::Error) -> Error {
    let folder = folder.display();
    error!(Io, "cannot write cambi's heat maps in {folder}: {cause}")
}
