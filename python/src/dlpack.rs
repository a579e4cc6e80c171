//! Reads one plane of a picture from a DLPack capsule.

use std::ffi::c_void;
use std::slice;

use pyo3::ffi::PyCapsule_GetPointer;
use pyo3::prelude::*;

use crate::errors::InputError;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

/// DLPack's `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null if there are no gaps.
    strides: *const i64,
    byte_offset: u64,
}

pub struct Plane {
    pub address: u64,
    pub width: usize,
    pub height: usize,
    pub sample_bytes: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
    /// The index of its CUDA card, unless it is in system memory.
    pub card: Option<usize>,
    /// We never take the tensor out of its capsule, so the capsule's end frees it.
    _capsule: Py<PyAny>,
}

impl Plane {
    /// `None` if the samples of a row are not side by side, or the rows not in their order.
    pub fn of(capsule: Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        // SAFETY: this checks the object's type and name, and a capsule of that name holds such a structure.
        let tensor = unsafe {
            let pointer = PyCapsule_GetPointer(capsule.as_ptr(), c"dltensor".as_ptr());
            pointer.cast::<Tensor>().as_ref()
        };
        let tensor = tensor.ok_or_else(|| PyErr::fetch(capsule.py()))?;
        let is_integer = tensor.type_code <= 1 && tensor.lanes == 1;
        if tensor.dimensions != 2 || !is_integer || ![8, 16].contains(&tensor.bits) {
            return Err(InputError::new_err(
                "a plane must have two dimensions, and integers of 8 or 16 bits",
            ));
        }
        let card = match tensor.device_type {
            CPU => None,
            CUDA | CUDA_MANAGED => usize::try_from(tensor.device_id).ok(),
            other => {
                return Err(InputError::new_err(format!(
                    "frames must be in system memory or on a CUDA card, not on DLPack's device {other}"
                )));
            }
        };
        // SAFETY: both lists have a number for each dimension.
        let ([height, width], strides) = unsafe {
            let strides = tensor.strides.cast::<[i64; 2]>().as_ref();
            (*tensor.shape.cast::<[i64; 2]>(), strides.copied())
        };
        let [row, sample] = strides.unwrap_or([width, 1]);
        // The stride of a dimension of size 1 means nothing.
        let row = if height == 1 { width } else { row };
        if (sample != 1 && width > 1) || row < width {
            return Ok(None);
        }
        let sample_bytes = usize::from(tensor.bits / 8);
        Ok(Some(Self {
            address: tensor.data.expose_provenance() as u64 + tensor.byte_offset,
            width: width as usize,
            height: height as usize,
            sample_bytes,
            pitch: row as usize * sample_bytes,
            card,
            _capsule: capsule.unbind(),
        }))
    }

    /// From its first sample to its last. Empty unless it is in system memory.
    pub fn bytes(&self) -> &[u8] {
        if self.card.is_some() || self.width == 0 || self.height == 0 {
            return &[];
        }
        let length = self.pitch * (self.height - 1) + self.width * self.sample_bytes;
        // SAFETY: the capsule keeps them alive, and the package gives us a copy that nothing else writes to.
        unsafe {
            slice::from_raw_parts(
                std::ptr::with_exposed_provenance(self.address as usize),
                length,
            )
        }
    }
}
