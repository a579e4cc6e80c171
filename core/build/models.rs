#[path = "../src/model/search.rs"]
mod search;

use std::path::Path;

/// Writes the table of the models that are there now. The others are looked for at run time.
pub fn embed(out_dir: &Path) {
    for variable in ["VMAF_MODEL_DIR", "XDG_CACHE_HOME"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    // Cargo would take a folder that does not exist as changed at every build.
    for folder in search::folders().iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    let entries = search::catalogue().filter_map(|(version, path)| {
        let file = search::find(path)?.canonicalize().ok()?;
        Some(format!("({version:?}, include_bytes!({file:?})),\n"))
    });
    let table = format!("&[\n{}]", entries.collect::<String>());
    std::fs::write(out_dir.join("models.rs"), table).expect("OUT_DIR can be written");
}
