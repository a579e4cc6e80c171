//! Where the built-in models' files are looked for. The build script shares this file.

use std::path::{Path, PathBuf};

use crate::cache;

/// A built-in model.
pub struct Entry {
    pub version: &'static str,
    /// In Netflix's tree, in cvvdp's wheel, or from the system's root.
    pub path: &'static Path,
    pub sha256: &'static str,
}

/// The VMAF models.
pub fn catalogue() -> impl Iterator<Item = Entry> {
    entries(include_str!("../../../models/SHA256SUMS"))
}

/// The trained parameters of extractors.
pub fn parameters() -> impl Iterator<Item = Entry> {
    entries(include_str!("../../../models/SHA256SUMS.extractors"))
}

fn entries(list: &'static str) -> impl Iterator<Item = Entry> {
    list.lines().filter_map(|line| {
        let (sha256, path) = line.split_once("  ")?;
        let path = Path::new(path);
        let version = path.file_stem()?.to_str()?;
        Some(Entry {
            version,
            path,
            sha256,
        })
    })
}

/// `VMAF_MODEL_DIR`, then the user's cache.
pub fn folders() -> Vec<PathBuf> {
    let named = cache::path_in_variable("VMAF_MODEL_DIR");
    named.into_iter().chain(cache::folder("models")).collect()
}

/// A folder may be Netflix's tree, its `model` folder, or hold the files side by side.
pub fn find(path: &Path) -> Option<PathBuf> {
    let endings = (0..path.iter().count()).map(|skip| path.iter().skip(skip).collect::<PathBuf>());
    folders()
        .iter()
        .flat_map(|folder| endings.clone().map(move |ending| folder.join(ending)))
        .chain(path.starts_with("usr").then(|| Path::new("/").join(path)))
        .find(|file| file.is_file())
}
