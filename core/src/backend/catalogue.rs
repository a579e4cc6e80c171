//! The back ends as users name them, made from the [table](super::table).

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cpu;
use super::gpu::{Device, Selection};
use super::table::with_device_backends;
use crate::error::{bail, listed_with};
use crate::{Error, ErrorKind, Result};

/// What the folder of each device back end provides. The errors say why its driver cannot start.
pub(super) struct Driver {
    pub device_names: fn() -> Result<Vec<String>, String>,
    pub open: fn(&Selection) -> Result<Arc<dyn Device>, String>,
}

macro_rules! define_backends {
    ($($(#[$doc:meta])* $variant:ident, $name:ident $({ $($compiler:tt)* })?)*) => {
        /// A place where extractors run.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Backend {
            /// The processor.
            Cpu,
            $($(#[$doc])* $variant,)*
        }

        impl Backend {
            /// The device back ends, in the order in which `auto` tries them.
            pub const DEVICES: &[Self] = &[$(Self::$variant),*];

            /// The CPU, and then [`Self::DEVICES`].
            pub const ALL: &[Self] = &[Self::Cpu, $(Self::$variant),*];

            /// Its name in options and receipts.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Cpu => "cpu",
                    $(Self::$variant => stringify!($name),)*
                }
            }

            pub(super) fn driver(self) -> Option<&'static Driver> {
                match self {
                    Self::Cpu => None,
                    $(Self::$variant => Some(&super::$name::DRIVER),)*
                }
            }
        }
    };
}
with_device_backends!(define_backends);

impl Backend {
    /// Every name that options accept: those of [`Self::ALL`], and those kept for back ends to come.
    /// A name keeps its place in this list, since the GStreamer element numbers them by it.
    pub fn names() -> impl Iterator<Item = &'static str> {
        const FIRST: [&str; 6] = ["cpu", "cuda", "vulkan", "sycl", "metal", "hip"];
        let all = Self::ALL.iter().map(|backend| backend.name());
        FIRST
            .into_iter()
            .chain(all.filter(|name| !FIRST.contains(name)))
    }

    /// The names of its devices, in the order of the indices that [`Request::device`] takes.
    /// The error says why a driver cannot start.
    ///
    /// [`Request::device`]: crate::Request::device
    pub fn devices(self) -> Result<Vec<String>> {
        self.driver()
            .map_or_else(|| Ok(vec![cpu::name(0)]), |driver| (driver.device_names)())
            .map_err(|cause| Error::new(ErrorKind::Unavailable, cause))
    }

    /// Refuses a back end whose kernels the build left out.
    pub(crate) fn check_built(self) -> Result<(), String> {
        let mut built = env!("VMAF_BUILT_BACKENDS").split(',');
        match built.any(|name| name == self.name()) {
            true => Ok(()),
            false => Err("this build left it out".into()),
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|backend| backend.name() == name)
    }

    /// Refuses a name that is kept for a back end to come.
    pub(crate) fn refuse_reserved(name: &str) -> Result<()> {
        if Self::named(name).is_none() && Self::names().any(|known| known == name) {
            bail!(
                Unavailable,
                "the {name} backend is unavailable; use vulkan for this card"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        Self::refuse_reserved(&name)?;
        let Some(backend) = Self::named(&name) else {
            let known = listed_with("and", Self::ALL);
            bail!(
                Request,
                "unknown backend '{text}'; the backends are {known}"
            );
        };
        Ok(backend)
    }
}
