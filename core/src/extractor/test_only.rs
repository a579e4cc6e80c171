//! An extractor that lacks what the real ones have, for the tests of dispatch.

use super::{ExtractorInfo, Twins, psnr};

pub(super) static PARTIAL_TWIN: ExtractorInfo = ExtractorInfo {
    name: "partial",
    features: &[],
    // Unlike their extractor's name, so that a twin derived from a name would not be found.
    twins: Some(Twins {
        stem: Some("half"),
        needs: &[],
        cpu_only_options: &[psnr::ENABLE_MSE],
    }),
    ..psnr::INFO
};
