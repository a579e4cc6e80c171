//! The models that are known by name.

#[path = "search.rs"]
mod search;

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::Result;
use crate::error::{bail, error, listed};

/// The models that the build could find, by version.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

pub(crate) fn is_built_in(name: &str) -> bool {
    search::catalogue().any(|entry| entry.version == name)
}

pub(super) fn bytes(name: &str) -> Result<Cow<'static, [u8]>> {
    if let Some(&(_, bytes)) = EMBEDDED.iter().find(|(version, _)| *version == name) {
        return Ok(bytes.into());
    }
    let Some(entry) = search::catalogue().find(|entry| entry.version == name) else {
        let known = listed(search::catalogue().map(|entry| entry.version));
        bail!(
            Model,
            "unknown model '{name}'; the built-in models are {known}"
        );
    };
    let Some(file) = search::find(entry.path) else {
        bail!(
            Model,
            "model {name} is not in this build, which could not download it: set VMAF_MODEL_DIR \
             to the model folder of Netflix/vmaf at v3.2.0"
        );
    };
    Ok(super::read(&file)?.into())
}

/// An extractor's trained parameters, by their file's stem. `remedy` says how to get them.
pub(crate) fn parameters(name: &str, remedy: &str) -> Result<Cow<'static, [u8]>> {
    if let Some(&(_, bytes)) = EMBEDDED.iter().find(|(version, _)| *version == name) {
        return Ok(bytes.into());
    }
    let intact = search::parameters()
        .filter(|entry| entry.version == name)
        .find_map(|entry| {
            let bytes = super::read(&search::find(entry.path)?).ok()?;
            (format!("{:x}", Sha256::digest(&bytes)) == entry.sha256).then_some(bytes.into())
        });
    intact.ok_or_else(|| {
        error!(
            Model,
            "the parameters {name} are not in this build: {remedy}"
        )
    })
}
