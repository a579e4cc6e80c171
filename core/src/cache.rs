//! Where the user's cache is. The build script shares this file.

use std::env;
use std::path::PathBuf;

pub fn path_in_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// One of our folders in the cache. It may not exist yet.
pub fn folder(name: &str) -> Option<PathBuf> {
    let in_home = || Some(path_in_variable("HOME")?.join(".cache"));
    let cache = path_in_variable("XDG_CACHE_HOME").or_else(in_home)?;
    Some(cache.join("vmaf-twin").join(name))
}
