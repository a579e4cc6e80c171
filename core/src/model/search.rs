//! Where the built-in models' files are looked for. The build script shares this file.

use std::env;
use std::path::{Path, PathBuf};

/// Each built-in model's version, and its path in Netflix's tree.
pub fn catalogue() -> impl Iterator<Item = (&'static str, &'static Path)> {
    include_str!("../../../models/SHA256SUMS")
        .lines()
        .filter_map(|line| {
            let path = Path::new(line.split_whitespace().nth(1)?);
            Some((path.file_stem()?.to_str()?, path))
        })
}

/// `VMAF_MODEL_DIR`, then the user's cache.
pub fn folders() -> Vec<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let cached = cache.map(|cache| cache.join("vmaf-twin/models"));
    variable("VMAF_MODEL_DIR")
        .into_iter()
        .chain(cached)
        .collect()
}

/// A folder may be Netflix's tree, its `model` folder, or hold the files side by side.
pub fn find(path: &Path) -> Option<PathBuf> {
    let endings = (0..path.iter().count()).map(|skip| path.iter().skip(skip).collect::<PathBuf>());
    folders()
        .iter()
        .flat_map(|folder| endings.clone().map(move |ending| folder.join(ending)))
        .find(|file| file.is_file())
}
