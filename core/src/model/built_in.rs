//! The models that are known by name.

#[path = "search.rs"]
mod search;

use std::borrow::Cow;

use crate::Result;
use crate::error::{bail, listed};

/// The models that the build could find, by version.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

pub(crate) fn is_built_in(name: &str) -> bool {
    search::catalogue().any(|(version, _)| version == name)
}

pub(super) fn bytes(name: &str) -> Result<Cow<'static, [u8]>> {
    if let Some(&(_, bytes)) = EMBEDDED.iter().find(|(version, _)| *version == name) {
        return Ok(bytes.into());
    }
    let Some((_, path)) = search::catalogue().find(|(version, _)| *version == name) else {
        let known = listed(search::catalogue().map(|(version, _)| version));
        bail!(
            Model,
            "unknown model '{name}'; the built-in models are {known}"
        );
    };
    let Some(file) = search::find(path) else {
        bail!(
            Model,
            "model {name} is not in this build, nor in VMAF_MODEL_DIR or the model cache: \
             run scripts/setup to get the models"
        );
    };
    Ok(super::read(&file)?.into())
}
