//! The kernels as compute pipelines, compiled once for each device. All share the prelude's layout.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::{Arc, PoisonError};

use ash::vk;

use super::Context;
use crate::Result;
use crate::backend::gpu::{PICTURES, Program};

/// The most shared memory and the largest group that any kernel uses. Desktop cards support both, but
/// Vulkan guarantees only half of each.
pub const SHARED_BYTES: u32 = 32 << 10;
pub const GROUP_SIZE: u32 = 256;

/// The prelude's bindings, each with its count: the arena, the pictures' components, and the state.
pub const BINDINGS: [(vk::DescriptorType, u32); 3] = [
    (vk::DescriptorType::STORAGE_BUFFER, 1),
    (vk::DescriptorType::SAMPLED_IMAGE, 3 * PICTURES as u32),
    (vk::DescriptorType::STORAGE_BUFFER, 1),
];
const PUSH_CONSTANT_BYTES: u32 = 128;

#[derive(Default)]
pub struct Pipelines {
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    compiled: HashMap<&'static CStr, vk::Pipeline>,
}

/// Handles that live as long as their context.
pub struct Compiled {
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    /// For each launch.
    pub pipelines: Vec<vk::Pipeline>,
}

impl Context {
    pub(super) fn compile(self: &Arc<Self>, program: &Program) -> Result<Compiled> {
        let mut known = self
            .pipelines
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        self.make_layouts(&mut known)?;
        for code in program.launches.iter().map(|launch| launch.code) {
            if !known.compiled.contains_key(code.symbol) {
                let pipeline =
                    self.make_pipeline(code.built_for(crate::Backend::Vulkan), known.layout)?;
                known.compiled.insert(code.symbol, pipeline);
            }
        }
        let pipelines = program
            .launches
            .iter()
            .map(|launch| known.compiled[launch.code.symbol]);
        Ok(Compiled {
            set_layout: known.set_layout,
            layout: known.layout,
            pipelines: pipelines.collect(),
        })
    }

    fn make_layouts(&self, known: &mut Pipelines) -> Result<()> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        if known.set_layout == vk::DescriptorSetLayout::null() {
            let bindings = [0, 1, 2].map(|binding| {
                let (kind, count) = BINDINGS[binding as usize];
                let description = vk::DescriptorSetLayoutBinding::default().binding(binding);
                description
                    .descriptor_type(kind)
                    .descriptor_count(count)
                    .stage_flags(stage)
            });
            let description = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the description is whole.
            let made = unsafe { self.device.create_descriptor_set_layout(&description, None) };
            known.set_layout = self.check("make a descriptor set layout", made)?;
        }
        if known.layout == vk::PipelineLayout::null() {
            let sets = [known.set_layout];
            let ranges = [vk::PushConstantRange::default()
                .stage_flags(stage)
                .size(PUSH_CONSTANT_BYTES)];
            let description = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&ranges);
            // SAFETY: the description is whole.
            let made = unsafe { self.device.create_pipeline_layout(&description, None) };
            known.layout = self.check("make a pipeline layout", made)?;
        }
        Ok(())
    }

    fn make_pipeline(
        self: &Arc<Self>,
        code: &[u8],
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(code);
        // SAFETY: the code is glslc's, for this layout, and the plan has checked its features.
        unsafe {
            let made = self
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            let module = self.own("load a kernel", made, ash::Device::destroy_shader_module)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let description = vk::ComputePipelineCreateInfo::default()
                .stage(stage.module(module.raw).name(c"main"));
            let made = self.device.create_compute_pipelines(
                vk::PipelineCache::null(),
                &[description.layout(layout)],
                None,
            );
            self.check(
                "compile a kernel",
                made.map(|pipelines| pipelines[0]).map_err(|(_, code)| code),
            )
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let known = self
            .pipelines
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: every queue holds the context, so none of these is in use. Null is allowed.
        unsafe {
            known
                .compiled
                .values()
                .for_each(|&pipeline| self.device.destroy_pipeline(pipeline, None));
            self.device.destroy_pipeline_layout(known.layout, None);
            self.device
                .destroy_descriptor_set_layout(known.set_layout, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::any::Any;
    use std::fs;

    use super::*;
    use crate::backend::gpu::{Selection, built_kernels};

    #[test]
    #[ignore = "needs RADV's null device, which scripts/test gives it"]
    fn every_kernel_compiles_for_the_amd_family() {
        let family = std::env::var("RADV_FORCE_FAMILY").unwrap();
        let named = Selection {
            wanted: Some(family),
            hardware_only: false,
        };
        let device: Arc<dyn Any + Send + Sync> = super::super::open::open(&named).unwrap();
        let context = device.downcast::<Context>().ok().unwrap();
        let mut known = context.pipelines.lock().unwrap();
        context.make_layouts(&mut known).unwrap();
        for file in built_kernels(crate::Backend::Vulkan) {
            let made = context.make_pipeline(&fs::read(&file).unwrap(), known.layout);
            let pipeline = made.unwrap_or_else(|cause| panic!("{}: {cause}", file.display()));
            // SAFETY: nothing uses it.
            unsafe { context.device.destroy_pipeline(pipeline, None) };
        }
    }
}
