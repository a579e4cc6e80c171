//! Finds the device that a request names, and keeps it open for later scorers.

use std::sync::{Arc, Mutex, PoisonError};

use super::Device;
use crate::error::{error, listed};
use crate::{Backend, Result};

#[derive(Clone, PartialEq)]
pub(crate) struct Selection {
    /// An index, or a part of a name.
    pub wanted: Option<String>,
    pub hardware_only: bool,
}

impl Selection {
    /// The index of the device to use: the first, unless `wanted` names another.
    pub fn pick(&self, names: &[String]) -> Result<usize, String> {
        let Some(wanted) = self.wanted.as_deref().map(str::trim) else {
            return if names.is_empty() {
                Err("there is no device".into())
            } else {
                Ok(0)
            };
        };
        let by_index = wanted.parse().ok().filter(|index| *index < names.len());
        // A single digit is an index even where a name holds it too.
        let is_named = |name: &String| {
            wanted.len() > 1 && name.to_lowercase().contains(&wanted.to_lowercase())
        };
        by_index
            .or_else(|| names.iter().position(is_named))
            .ok_or_else(|| {
                let known = listed(
                    names
                        .iter()
                        .enumerate()
                        .map(|(index, name)| format!("{index} ({name})")),
                );
                format!("there is no device '{wanted}'; the devices are: {known}")
            })
    }
}

/// Devices stay open for speed: starting a driver and compiling kernels take far longer than a seek or
/// a short clip.
static OPEN: Mutex<Vec<(Selection, Arc<dyn Device>)>> = Mutex::new(Vec::new());

pub(crate) fn open(backend: Backend, selection: Selection) -> Result<Arc<dyn Device>> {
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    open.retain(|(_, device)| !device.is_lost());
    let known = open
        .iter()
        .find(|(s, device)| *s == selection && device.info().backend == backend);
    if let Some((_, device)) = known {
        return Ok(device.clone());
    }
    let device = (backend
        .driver()
        .ok_or_else(|| "it has no device".to_owned()))
    .and_then(|driver| (driver.open)(&selection))
    .map_err(|cause| error!(Unavailable, "the {backend} backend cannot start: {cause}"))?;
    open.push((selection, device.clone()));
    Ok(device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_picked_by_index_or_by_name() {
        let names = ["GeForce RTX 4090".to_owned(), "Radeon RX 7900".to_owned()];
        let pick = |wanted: &str| {
            Selection {
                wanted: Some(wanted.into()),
                hardware_only: false,
            }
            .pick(&names)
        };
        assert_eq!(
            [pick("1"), pick("radeon"), pick("4090")],
            [Ok(1), Ok(1), Ok(0)]
        );
        assert!(
            pick("7")
                .unwrap_err()
                .contains("0 (GeForce RTX 4090), 1 (Radeon RX 7900)")
        );
    }
}
