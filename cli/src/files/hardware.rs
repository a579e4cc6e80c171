//! Chooses the back end and the decoder, where the user has not.

use vmaf_twin::{Backend, BackendChoice, Request};
use vmaf_twin_media::Nvdec;

use super::flags::DecoderChoice;
use crate::failure::{Failure, Status};

/// Names the fastest back end that is there, and opens NVDEC if it is to decode.
pub fn choose(request: &mut Request, decoder: DecoderChoice) -> Result<Option<Nvdec>, Failure> {
    let is_open = !matches!(request.backend, BackendChoice::Named(_));
    let may_score_on_cuda =
        request.gpumask == 0 && (is_open || request.backend == BackendChoice::Named(Backend::Cuda));
    let nvdec = match decoder {
        DecoderChoice::Cuda => Some(
            open(request)
                .map_err(|cause| Status::Unavailable.because(format!("--decoder cuda: {cause}")))?,
        ),
        DecoderChoice::Auto if may_score_on_cuda => open(request).ok(),
        _ => None,
    };
    if is_open && request.device.is_none() {
        request.backend = BackendChoice::Named(if request.gpumask == 0 {
            Backend::first_hardware()
        } else {
            Backend::Cpu
        });
    }
    Ok(nvdec)
}

/// On the card that `--device` names.
fn open(request: &Request) -> Result<Nvdec, String> {
    let wanted = request
        .device
        .as_deref()
        .filter(|_| request.backend != BackendChoice::Named(Backend::Vulkan));
    let index = Backend::Cuda
        .device_index(wanted)
        .map_err(|cause| cause.to_string())?;
    Nvdec::open(index).map_err(|cause| cause.to_string())
}
