//! From a request to a plan of what runs where, and from what ran to the receipt.

mod devices;
mod group;
mod plan;
mod receipt;
mod request;
mod resolve;
mod spec;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use devices::place;
pub(crate) use group::Group;
pub(crate) use plan::Placed;
pub use receipt::{FeatureBackend, FrameImport, Receipt};
pub use request::{BackendChoice, Request};
pub(crate) use resolve::{BoundModel, Resolved, provider};
pub(crate) use spec::ModelSource;
pub use spec::{FeatureSpec, ModelSpec};
