//! A pair of clips as GStreamer buffers, in system memory or on a device of the test's own.

use std::{ffi::c_void, sync::LazyLock};

use ash::vk;
use gst::{
    glib::{
        gobject_ffi::g_value_set_object,
        translate::{ToGlibPtr, ToGlibPtrMut, from_glib_full},
    },
    prelude::*,
};
use gst_video::{VideoFormat, VideoFrameRef, VideoInfo};
use libloading::Library;
use vmaf_twin::{Backend, Chroma, Format, Layout, Request};
use vmaf_twin_testkit::{Clip, Content, Picture};

use crate::{
    common::{Metrics, core_scores},
    native,
};

pub const SIZE: (u32, u32) = (176, 136);
/// The surface around a cropped picture.
const SURFACE: (u32, u32) = (192, 144);

#[derive(Clone, Copy)]
pub struct Video {
    pub pixels: VideoFormat,
    clip: Clip,
}

impl Video {
    pub fn new(pixels: VideoFormat, frames: usize) -> Video {
        let clip = Clip::new(format(pixels, SIZE), Content::Natural, frames);
        Video { pixels, clip }
    }

    pub fn info(&self, (width, height): (u32, u32)) -> VideoInfo {
        let builder = VideoInfo::builder(self.pixels, width, height);
        builder.fps((25, 1)).build().unwrap()
    }

    pub fn cpu_scores(&self, request: &Request) -> Vec<Metrics> {
        self.cpu_scores_from(request, 0)
    }

    pub fn cpu_scores_from(&self, request: &Request, first: usize) -> Vec<Metrics> {
        let pairs = self
            .clip
            .pairs()
            .skip(first)
            .map(|(r, d)| (r.frame(), d.frame()));
        core_scores(request, self.clip.format, pairs)
    }

    /// Each frame's bytes in the top left corner of `size`, for the reference and then the other.
    pub fn bytes(&self, size: (u32, u32)) -> [Vec<Vec<u8>>; 2] {
        let (inner, outer) = (self.info(SIZE), format(self.pixels, size));
        let store = |picture: &Picture| {
            let framed = Picture::from_fn(outer, |plane, x, y| {
                let is_inside = x < inner.comp_width(plane as u8) as usize
                    && y < inner.comp_height(plane as u8) as usize;
                let source = match self.pixels {
                    VideoFormat::Yv12 => [0, 2, 1][plane],
                    _ => plane,
                };
                if is_inside {
                    picture.at(source, x, y)
                } else {
                    0xa5
                }
            });
            framed.bytes(match inner.n_planes() {
                2 => Layout::SemiPlanar,
                _ => Layout::Planar,
            })
        };
        let pairs = self.clip.pairs().map(|(r, d)| (store(&r), store(&d)));
        <(Vec<_>, Vec<_>)>::from_iter(pairs).into()
    }

    pub fn in_system_memory(&self) -> [Feed; 2] {
        self.feeds(SIZE, None, gst::Buffer::from_mut_slice)
    }

    fn feeds(
        &self,
        size: (u32, u32),
        feature: Option<&str>,
        make: impl Fn(Vec<u8>) -> gst::Buffer,
    ) -> [Feed; 2] {
        let mut caps = self.info(SIZE).to_caps().unwrap();
        let features = feature.map(|feature| gst::CapsFeatures::new([feature]));
        caps.make_mut().set_features_simple(features);
        let timed = |(index, bytes)| {
            let (mut buffer, length) = (make(bytes), gst::ClockTime::from_mseconds(40));
            buffer.get_mut().unwrap().set_pts(length * index as u64);
            buffer
        };
        self.bytes(size).map(|frames| Feed {
            caps: caps.clone(),
            buffers: frames.into_iter().enumerate().map(timed).collect(),
        })
    }
}

fn format(pixels: VideoFormat, (width, height): (u32, u32)) -> Format {
    let pixels = gst_video::VideoFormatInfo::from_format(pixels);
    let chroma = match (pixels.w_sub()[1], pixels.h_sub()[1]) {
        (0, _) => Chroma::Yuv444,
        (_, 0) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    };
    Format::new(width, height, chroma, pixels.depth()[0]).unwrap()
}

#[derive(Clone)]
pub struct Feed {
    pub caps: gst::Caps,
    pub buffers: Vec<gst::Buffer>,
}

/// How Vulkan images are made.
#[derive(Clone, Copy, Debug)]
pub struct Images {
    /// One for each plane, or one for all.
    pub formats: &'static [vk::Format],
    pub flags: vk::ImageCreateFlags,
    pub usage: vk::ImageUsageFlags,
    pub layout: vk::ImageLayout,
}

impl Images {
    pub const NV12: Images = Images {
        formats: &[vk::Format::R8_UNORM, vk::Format::R8G8_UNORM],
        flags: vk::ImageCreateFlags::empty(),
        usage: vk::ImageUsageFlags::from_raw(
            vk::ImageUsageFlags::SAMPLED.as_raw() | vk::ImageUsageFlags::TRANSFER_SRC.as_raw(),
        ),
        layout: vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
    };
}

static GST_CUDA: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: it runs nothing when it is loaded.
    unsafe { Library::new("libgstcuda-1.0.so.0") }.unwrap()
});

static IMAGES: LazyLock<Library> = LazyLock::new(|| {
    let source = include_str!("images.c");
    let recipe = format!("{} {source}", gst::version_string());
    let links = ["-l:libgstvulkan-1.0.so.0", "-l:libvulkan.so.1"];
    let make = |path: &_| native::compile_library(source, path, &links);
    // SAFETY: as above.
    unsafe { Library::new(native::kept("images.so", &recipe, make)) }.unwrap()
});

/// Calls a C function that has these arguments.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $kind:ty),*) -> $result:ty) => {
        $library.get::<unsafe extern "C" fn($($kind),*) -> $result>(stringify!($name).as_bytes())
            .unwrap()($($argument),*)
    };
}

/// `queue` is a `GstVulkanQueue`.
pub fn work_on(queue: &gst::Object, frames: &[gst::Buffer]) {
    // SAFETY: the types are those of images.c.
    unsafe {
        call!(IMAGES.work_on(
            queue.as_ptr().cast() => *mut c_void,
            frames.as_ptr() => *const gst::Buffer,
            frames.len() as u32 => u32
        ) -> ())
    }
}

/// A `GstCudaContext` or a `GstVulkanDevice`.
pub struct Device(pub gst::Object, Backend);

impl Device {
    pub fn new(backend: Backend) -> Device {
        type Object = *mut gst::ffi::GstObject;
        // SAFETY: the types are those of the headers, and of images.c.
        let object = unsafe {
            from_glib_full(if backend == Backend::Cuda {
                assert_ne!(call!(GST_CUDA.gst_cuda_load_library() -> i32), 0);
                call!(GST_CUDA.gst_cuda_context_new(0 => u32) -> Object)
            } else {
                call!(IMAGES.new_device() -> Object)
            })
        };
        Device(object, backend)
    }

    /// What an application gives its pipeline, to have the elements use this device.
    pub fn context(&self) -> gst::Context {
        let name = match self.1 {
            Backend::Cuda => "gst.cuda.context",
            _ => "gst.vulkan.device",
        };
        let mut context = gst::Context::new(name, true);
        // Elements take the value only if it has the object's own type.
        let mut value = gst::glib::Value::from_type(self.0.type_());
        // SAFETY: the value holds objects of this type, which any thread may use.
        let value = unsafe {
            g_value_set_object(value.to_glib_none_mut().0, self.0.as_ptr().cast());
            value.into_send_value()
        };
        context.make_mut().structure_mut().set_value(name, value);
        context
    }

    /// Cropped frames. `images` matters only to Vulkan.
    pub fn frames(&self, video: Video, images: Images) -> [Feed; 2] {
        let info = video.info(SURFACE);
        if self.1 == Backend::Cuda {
            let pool = self.cuda_pool(&info);
            let make = |bytes| fill(pool.acquire_buffer(None).unwrap(), &info, bytes);
            let feeds = video.feeds(SURFACE, Some("memory:CUDAMemory"), make);
            pool.set_active(false).unwrap();
            return feeds;
        }
        let make = |bytes: Vec<u8>| {
            assert_eq!(bytes.len(), info.size());
            // SAFETY: the types are those of images.c.
            unsafe {
                from_glib_full(call!(IMAGES.new_frame(
                    self.0.as_ptr().cast() => *mut c_void,
                    info.to_glib_none().0 => *const gst_video::ffi::GstVideoInfo,
                    bytes.as_ptr() => *const u8,
                    images.formats.as_ptr() => *const vk::Format,
                    images.formats.len() as u32 => u32,
                    images.flags => vk::ImageCreateFlags,
                    images.usage => vk::ImageUsageFlags,
                    images.layout => vk::ImageLayout
                ) -> *mut gst::ffi::GstBuffer))
            }
        };
        video.feeds(SURFACE, Some("memory:VulkanImage"), make)
    }

    fn cuda_pool(&self, info: &VideoInfo) -> gst::BufferPool {
        // SAFETY: the type is that of the header.
        let pool: gst::BufferPool = unsafe {
            from_glib_full(call!(GST_CUDA.gst_cuda_buffer_pool_new(
                self.0.as_ptr().cast() => *mut c_void
            ) -> *mut gst::ffi::GstBufferPool))
        };
        let mut config = pool.config();
        config.set_params(Some(&info.to_caps().unwrap()), info.size() as u32, 0, 0);
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        pool
    }
}

/// Writes through a mapping on the host, which leaves the upload to the first reader on the device.
fn fill(mut buffer: gst::Buffer, info: &VideoInfo, bytes: Vec<u8>) -> gst::Buffer {
    let source = gst::Buffer::from_mut_slice(bytes);
    let from = VideoFrameRef::from_buffer_ref_readable(&source, info).unwrap();
    let to = VideoFrameRef::from_buffer_ref_writable(buffer.get_mut().unwrap(), info);
    from.copy(&mut to.unwrap()).unwrap();
    buffer
}
