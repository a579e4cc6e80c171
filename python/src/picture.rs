//! Makes a frame of the planes that Python gives.

use std::ptr::null_mut;

use pyo3::prelude::*;
use vmaf_twin::{
    BorrowedDevice, Chroma, Description, Format, Frame, FrameImport, HostPlanes, Layout, Matrix,
    Ratio,
};

use crate::dlpack::Plane;
use crate::errors::{InputError, of_core};

/// `vmaf_twin._frames.Picture`.
#[derive(FromPyObject)]
pub struct Picture<'py> {
    /// DLPack capsules: luma, or Y, U and V, or G, B and R.
    planes: Vec<Bound<'py, PyAny>>,
    depth: u32,
    is_rgb: bool,
    /// Whether the planes had to be copied on their card.
    is_copied: bool,
}

struct Planes(Vec<Plane>);

impl HostPlanes for Planes {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        (self.0[index].bytes(), self.0[index].pitch)
    }
}

/// Whether a capsule's plane can be read where it lies.
#[pyfunction]
pub fn is_readable(capsule: Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(Plane::of(capsule)?.is_some())
}

impl Picture<'_> {
    pub fn into_frame(self, rate: Option<Ratio>) -> PyResult<Frame> {
        let planes: Option<Vec<Plane>> = self
            .planes
            .into_iter()
            .map(Plane::of)
            .collect::<PyResult<_>>()?;
        let planes =
            planes.ok_or_else(|| InputError::new_err("a plane has gaps between its samples"))?;
        let format = format_of(&planes, self.depth)?;
        let frame = match planes[0].card {
            None => Frame::host(format, Layout::Planar, Planes(planes)),
            Some(card) => BorrowedDevice::primary_cuda_of(card).and_then(|device| {
                let places =
                    Vec::from_iter(planes.iter().map(|plane| (plane.address, plane.pitch)));
                // SAFETY: DLPack's memory is in the card's primary context, and the capsules keep it alive. Its
                // producer was asked to order its work before the default stream.
                unsafe { Frame::cuda(&device, format, Layout::Planar, &places, null_mut(), planes) }
            }),
        };
        let mut description = Description::default();
        (description.rate, description.color.matrix) = (rate, self.is_rgb.then_some(Matrix::Rgb));
        let frame = frame.map_err(of_core)?.with_description(description);
        Ok(match self.is_copied {
            true => frame.copied(FrameImport::DeviceCopy),
            false => frame,
        })
    }
}

fn format_of(planes: &[Plane], depth: u32) -> PyResult<Format> {
    let sizes = Vec::from_iter(planes.iter().map(|plane| (plane.width, plane.height)));
    let (width, height) = sizes.first().copied().unwrap_or_default();
    let (half_width, half_height) = (width.div_ceil(2), height.div_ceil(2));
    let chroma = match sizes[..] {
        [_] => Chroma::Yuv400,
        [y, u, v] if u == v && u == y => Chroma::Yuv444,
        [_, u, v] if u == v && u == (half_width, height) => Chroma::Yuv422,
        [_, u, v] if u == v && u == (half_width, half_height) => Chroma::Yuv420,
        _ => {
            let sizes = Vec::from_iter(
                sizes
                    .iter()
                    .map(|(width, height)| format!("{width}x{height}")),
            );
            return Err(InputError::new_err(format!(
                "planes of {} are not Y, U and V in 4:2:0, 4:2:2 or 4:4:4",
                sizes.join(", ")
            )));
        }
    };
    let fits = |plane: &Plane| {
        plane.card == planes[0].card && plane.sample_bytes == depth.div_ceil(8) as usize
    };
    let side = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
    let format = Format::new(side(width), side(height), chroma, depth).map_err(of_core)?;
    match planes.iter().all(fits) {
        true => Ok(format),
        false => Err(InputError::new_err(
            "the planes of a frame must have one type, and lie on one device",
        )),
    }
}
