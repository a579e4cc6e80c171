//! What vmaf-twin's tests share: seeded clips, the built-in models, skips for missing devices,
//! devices with frames on them, spies on Vulkan and CUDA, a browser and, with the feature `oracle`, libvmaf itself.

mod browser;
mod device;
mod host;
mod models;
#[cfg(feature = "oracle")]
mod oracle;
mod vendored;
mod watch;

pub use browser::Browser;
pub use device::{device_trial, missing_device, unless};
pub use host::{CudaHost, Host, VulkanHost};
pub use libtest_mimic;
pub use models::{model_file, provide_models};
#[cfg(feature = "oracle")]
pub use oracle::{Libvmaf, Oracle};
pub use vmaf_twin_self_test::*;
pub use watch::{Call, CallKind, Fault, Trace, Watch, missing_validation};
