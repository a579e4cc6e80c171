//! Frames in CUDA and Vulkan memory, and the devices that they lie on.

#![allow(unsafe_code)]

mod abi;
pub mod context;
mod cuda;
mod guard;
mod images;
pub mod neighbours;
mod uploader;
mod vulkan;

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use gst::glib::GStr;
pub use uploader::pace_uploader;
use vmaf_twin::{BorrowedDevice, Frame, VulkanLoan};

use crate::{input::VideoCaps, pads::Slot, picture, reporter::Halt};

/// Where an input's pixels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Cuda,
    Vulkan,
    System,
}

impl Memory {
    /// The kinds of memory that we can read with this version of GStreamer, cheapest first.
    pub fn readable() -> impl Iterator<Item = Memory> {
        let all = [Memory::Cuda, Memory::Vulkan, Memory::System].into_iter();
        all.filter(|&memory| memory != Memory::Vulkan || vulkan::is_known_version())
    }

    pub fn of(features: Option<&gst::CapsFeaturesRef>) -> Memory {
        let features = features.filter(|features| !features.is_any());
        let is_named = |memory: &Memory| features.is_some_and(|f| f.contains(memory.feature()));
        Memory::readable().find(is_named).unwrap_or(Memory::System)
    }

    pub fn feature(self) -> &'static GStr {
        match self {
            Memory::Cuda => gst::glib::gstr!("memory:CUDAMemory"),
            Memory::Vulkan => gst::glib::gstr!("memory:VulkanImage"),
            Memory::System => gst::CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
        }
    }
}

/// Whether the buffer's pool could run out while frames wait. Device memory always counts, since it may
/// be a decoder's own fixed set of surfaces, whatever the pool's configuration says.
pub fn is_from_fixed_pool(buffer: &gst::Buffer, memory: Memory) -> bool {
    use gst::{glib::translate::from_glib_borrow, prelude::*};
    // SAFETY: a buffer holds a reference to its pool, if it has one, for as long as it is out.
    let pool = unsafe { from_glib_borrow::<_, Option<gst::BufferPool>>((*buffer.as_ptr()).pool) };
    let limits = pool
        .as_ref()
        .as_ref()
        .and_then(|pool| pool.config().params());
    memory != Memory::System || limits.is_some_and(|(.., most)| most > 0)
}

/// One of GStreamer's contexts or devices, borrowed for the core.
#[derive(Clone)]
struct Device {
    /// The `GstCudaContext` or `GstVulkanDevice`.
    object: gst::Object,
    host: BorrowedDevice,
    /// Of the Vulkan queue that we submit to.
    queue_family: Option<u32>,
}

/// Each input's latest device. The inputs' threads use it too.
pub struct Devices {
    pads: Vec<gst::Pad>,
    known: Mutex<Vec<Option<Device>>>,
    guards: Vec<guard::Guard>,
}

impl Devices {
    pub fn new(pads: Vec<gst::Pad>) -> Arc<Devices> {
        Arc::new(Devices {
            known: Mutex::new(vec![None; pads.len()]),
            guards: pads.iter().map(|_| Default::default()).collect(),
            pads,
        })
    }

    /// The device that an input says it will use, before it has sent a frame.
    pub fn announced(&self, slot: Slot, memory: Memory) -> Option<BorrowedDevice> {
        let name = match memory {
            Memory::Cuda => cuda::CONTEXT,
            Memory::Vulkan => vulkan::DEVICE_CONTEXT,
            Memory::System => return None,
        };
        let object = context::object_beyond(&self.pads[slot.0], name)?;
        Some(self.borrow(slot, memory, object).ok()?.host)
    }

    /// The picture in `buffer`, which stays referenced until the scorer drops the frame. The loan is
    /// that of Vulkan images which are read in place.
    pub fn frame(
        &self,
        slot: Slot,
        buffer: &gst::Buffer,
        video: &VideoCaps,
    ) -> Result<(Frame, Option<VulkanLoan>), Halt> {
        let (memory, info) = (video.memory, &video.info);
        let misplaced = || misplaced(memory);
        match memory {
            Memory::System => Ok((picture::frame(buffer.clone(), info)?, None)),
            Memory::Cuda => {
                let surface = cuda::Surface::of(buffer).ok_or_else(misplaced)?;
                let device = self.borrow(slot, memory, surface.context())?;
                Ok((surface.frame(&device.host, info)?, None))
            }
            Memory::Vulkan => {
                let images = images::Images::of(buffer).ok_or_else(misplaced)?;
                if let Some(copy) = self.guards[slot.0].copy_of(&images, info)? {
                    return Ok((copy, None));
                }
                let device = self.borrow(slot, memory, images.device())?;
                let frame = images.frame(&device, info)?;
                let loan = VulkanLoan::of(&frame);
                Ok((frame, loan))
            }
        }
    }

    fn borrow(&self, slot: Slot, memory: Memory, object: gst::Object) -> Result<Device, Halt> {
        let mut known = self.known.lock().unwrap();
        let device = match known
            .iter()
            .flatten()
            .find(|device| device.object == object)
        {
            Some(device) => device.clone(),
            None if memory == Memory::Cuda => Device {
                host: cuda::borrow(&object)?,
                queue_family: None,
                object,
            },
            None => vulkan::borrow(object, &self.pads[slot.0])?,
        };
        Ok(known[slot.0].insert(device).clone())
    }
}

/// For a program whose CUDA contexts last as long as it does. Each is borrowed once, so that all of its
/// streams share the compiled kernels.
pub fn lasting_cuda_frame(
    buffer: &gst::Buffer,
    info: &gst_video::VideoInfo,
) -> Result<Frame, Halt> {
    static BORROWED: Mutex<Vec<(gst::Object, BorrowedDevice)>> = Mutex::new(Vec::new());
    let surface = cuda::Surface::of(buffer).ok_or_else(|| misplaced(Memory::Cuda))?;
    let (context, mut borrowed) = (surface.context(), BORROWED.lock().unwrap());
    let device = match borrowed.iter().find(|(own, _)| *own == context) {
        Some((_, device)) => device.clone(),
        None => {
            let device = cuda::borrow(&context)?;
            borrowed.push((context, device.clone()));
            device
        }
    };
    drop(borrowed);
    surface.frame(&device, info)
}

fn misplaced(memory: Memory) -> Halt {
    let text = format!("a buffer is not in the {} of its caps", memory.feature());
    Halt::failure(gst::StreamError::Format, text)
}

/// One of GStreamer's optional libraries. Any element that produces its kind of memory has already loaded it.
struct Library(libloading::os::unix::Library);

impl Library {
    fn open(file: &str) -> Library {
        use libloading::os::unix::Library as Loaded;
        // SAFETY: GStreamer's libraries run nothing when they are loaded.
        let loaded = unsafe { Loaded::new(file) };
        // A static build of GStreamer has the functions in the program itself.
        Library(loaded.unwrap_or_else(|_| Loaded::this()))
    }

    /// # Safety
    ///
    /// `F` must be the function's type, and must not outlive the library.
    unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        let symbol = unsafe { self.0.get::<F>(name.to_bytes_with_nul()) };
        symbol.ok().map(|symbol| *symbol)
    }
}

fn unusable(text: impl std::fmt::Display) -> Halt {
    Halt::failure(gst::ResourceError::NotFound, text)
}

/// The C structure behind `object`, if it has the type of that name.
fn instance_of<T>(object: &gst::Object, type_name: &str) -> Option<*mut T> {
    use gst::prelude::*;
    let is_one = gst::glib::Type::from_name(type_name).is_some_and(|t| object.type_().is_a(t));
    is_one.then(|| object.as_ptr().cast())
}
