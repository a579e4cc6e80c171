//! The filter on each device back end, and with frames in each device's memory.

mod decoder;
mod failures;
mod frames;
mod live;
mod load;
mod nvdec;
mod rig;
#[path = "../scene.rs"]
pub mod scene;
mod software;

use std::process::ExitCode;

use vmaf_twin::Backend::{self, Cuda, Vulkan};
use vmaf_twin::Chroma::{Yuv400, Yuv420, Yuv422, Yuv444};
use vmaf_twin_testkit::libtest_mimic::{self, Arguments, Trial};
use vmaf_twin_testkit::{device_trial, missing_device, missing_validation, provide_models, unless};

use rig::{Memory, Pixels};

fn trial(backend: Backend, name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    device_trial(format!("{backend}::{name}"), backend, move || {
        test();
        Ok(())
    })
}

/// Names each trial after its function.
macro_rules! trials {
    ($backend:expr, $argument:expr; $($test:path),+ $(,)?) => {
        [$(trial($backend, stringify!($test), move || $test($argument))),+]
    };
}

fn in_place(backend: Backend, memory: Memory) -> impl Iterator<Item = Trial> {
    let formats = [
        Pixels::NV12,
        Pixels::P010,
        Pixels("p016le", Yuv420, 16),
        Pixels::YUV420P,
        Pixels("yuv420p10le", Yuv420, 10),
        Pixels("yuv422p", Yuv422, 8),
        Pixels("yuv444p16le", Yuv444, 16),
    ];
    formats.into_iter().map(move |pixels| {
        let name = format!("{}::{}", memory.name, pixels.0);
        trial(backend, &name, move || {
            frames::are_read_in_place(memory, pixels)
        })
    })
}

fn main() -> ExitCode {
    provide_models();
    let mut all = Vec::new();
    for &backend in Backend::DEVICES {
        all.extend(trials!(backend, backend; software::gives_the_cpus_scores, software::the_environment_sets_the_default));
    }
    for memory in [Memory::CUDA, Memory::VULKAN] {
        let backend = memory.backend;
        all.extend(trials!(backend, memory;
            frames::give_the_models_scores_at_8_bits,
            frames::give_the_models_scores_at_10_bits,
            frames::may_be_cropped,
            frames::are_downloaded_once_for_the_cpu,
            frames::pair_with_software_frames,
            frames::may_differ_in_colour_range,
            load::four_instances_and_small_pools,
            load::memory_is_flat_over_500_starts,
            live::content_is_paired_where_it_lies,
            live::scoring_goes_on_when_the_device_is_lost,
            failures::unlike_inputs,
            failures::a_lost_device,
            failures::each_allocation,
        ));
    }

    all.extend(in_place(Cuda, Memory::CUDA));
    all.extend(trials!(Cuda, Memory::CUDA;
        frames::may_be_cropped_at_the_top_left,
        frames::pair_with_those_of_another_cuda_context,
    ));
    all.extend(nvdec::TESTS.map(|(name, test)| trial(Cuda, &format!("nvdec::{name}"), test)));

    all.extend(in_place(Vulkan, Memory::VULKAN_PLANES));
    let lack = missing_device(Vulkan).or_else(frames::missing_multi_planar_images);
    all.extend(in_place(Vulkan, Memory::VULKAN).map(|trial| unless(lack.clone(), trial)));
    all.extend(trials!(Vulkan, Vulkan; software::a_fallback_is_a_warning_or_an_error));
    all.extend(trials!(Vulkan, Memory::VULKAN;
        frames::serve_a_twin_and_a_fallback_together,
        load::the_same_scores_in_20_runs,
        failures::a_crop_at_the_top_left,
    ));
    for pixels in [Pixels("gray", Yuv400, 8), Pixels("yuva420p", Yuv420, 8)] {
        let test = move || frames::are_read_in_place(Memory::VULKAN, pixels);
        all.push(trial(Vulkan, &format!("frames::{}", pixels.0), test));
    }
    for memory in [Memory::VULKAN, Memory::VULKAN_PLANES] {
        let lack = lack.clone().filter(|_| memory == Memory::VULKAN);
        let named = |name| format!("{}::{name}", memory.name);
        let beside_a_decoder = move || decoder::may_lock_in_any_order(memory);
        all.push(unless(
            lack.clone(),
            trial(Vulkan, &named("beside_a_decoder"), beside_a_decoder),
        ));
        let validation = move || frames::pass_validation(memory);
        all.push(unless(
            missing_validation().or(lack),
            trial(Vulkan, &named("validation"), validation),
        ));
    }
    all.extend(
        trials!(Vulkan, Memory::VULKAN; frames::pair_with_those_of_another_cuda_context)
            .map(|trial| unless(missing_device(Cuda), trial)),
    );
    libtest_mimic::run(&Arguments::from_args(), all).exit_code()
}
