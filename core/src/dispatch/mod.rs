//! From a request to a plan of what runs where, and from what ran to the receipt.

mod devices;
mod plan;
mod receipt;
mod request;
mod resolve;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use devices::open_devices;
pub(crate) use plan::{Placed, plan};
pub use receipt::{FeatureBackend, FrameImport, Receipt};
pub use request::{BackendChoice, Request};
pub(crate) use resolve::{BoundModel, Resolved, provider};
pub(crate) use spec::ModelSource;
pub use spec::{FeatureSpec, ModelSpec};
