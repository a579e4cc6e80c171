//! What vmaf-twin's tests share: seeded clips, the built-in models, skips for missing devices,
//! devices with frames on them, spies on Vulkan and CUDA and, with the feature `oracle`, libvmaf itself.

mod clip;
mod device;
mod host;
mod models;
#[cfg(feature = "oracle")]
mod oracle;
mod picture;
mod scores;
mod vendored;
mod watch;
mod y4m;

pub use clip::{Clip, Content};
pub use device::{device_trial, missing_device};
pub use host::{CudaHost, Host, VulkanHost};
pub use libtest_mimic;
pub use models::{model_file, provide_models};
#[cfg(feature = "oracle")]
pub use oracle::{Libvmaf, Oracle};
pub use picture::{Pair, Picture};
pub use scores::{Scores, Values, score};
pub use watch::{Call, CallKind, Fault, Trace, Watch, missing_validation};
pub use y4m::{write_y4m, y4m_header};
