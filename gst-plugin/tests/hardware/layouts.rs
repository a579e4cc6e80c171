//! The element's copies of GStreamer's structures, against the real headers.

use std::{fs, mem::offset_of};

use crate::native::compile;

#[path = "../../src/hardware/abi.rs"]
#[allow(dead_code)]
mod abi;

fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

/// C that compiles only if each field has the same place and size in both languages.
macro_rules! same_fields {
    ($($name:ident { $($($path:ident).+),* })*) => {
        [$($(format!(
            "_Static_assert(offsetof({name}, {field}) == {} && sizeof((({name} *)0)->{field}) == {}, \"{name}.{field}\");\n",
            offset_of!(abi::$name, $($path).+),
            size_of_field(|whole: &abi::$name| &whole.$($path).+),
            name = stringify!($name),
            field = stringify!($($path).+),
        ),)*)*].concat()
    };
}

pub fn cuda() {
    // The whole header needs CUDA's own, so only these two parts of it are taken.
    let header = "/usr/include/gstreamer-1.0/gst/cuda/gstcudamemory.h";
    let header = fs::read_to_string(header).unwrap();
    let part = |start, end| {
        let rest = &header[header.find(start).unwrap()..];
        &rest[..rest.find(end).unwrap() + str::len(end)]
    };
    let source = [
        "#include <gst/video/video.h>\n",
        "typedef struct _GstCudaMemory GstCudaMemory;\n",
        "typedef struct Opaque GstCudaContext, GstCudaMemoryPrivate;\n",
        part("#define GST_MAP_CUDA", "\n"),
        part("struct _GstCudaMemory\n", "};\n"),
        &format!(
            "_Static_assert(GST_MAP_CUDA == {}, \"flag\");\n",
            abi::GST_MAP_CUDA
        ),
        &same_fields! { GstCudaMemory { context, info } },
    ];
    compile(&source.concat(), &["-fsyntax-only"]);
}

pub fn vulkan() {
    let checks = same_fields! {
        GstVulkanInstance { instance }
        GstVulkanPhysicalDevice { device, features, queue_family_props }
        GstVulkanDevice { instance, physical_device, device }
        GstVulkanQueue { device, queue, family }
        GstVulkanImageMemory {
            device, image, create_info, usage, barrier.parent.queue, barrier.parent.semaphore,
            barrier.parent.semaphore_value, barrier.image_layout, lock
        }
    };
    let source = format!("#include <gst/vulkan/vulkan.h>\n{checks}");
    compile(&source, &["-fsyntax-only"]);
}
