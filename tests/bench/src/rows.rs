//! What is compared with what.

use vmaf_twin::Backend;

use crate::content::Clip;
use crate::run::{Place, Program, Run, VMAF, WITH_NEG};

pub struct Row {
    pub name: String,
    pub ours: Run,
    /// The same as `ours` where there is nothing to compare with.
    pub against: Run,
}

pub fn all() -> Vec<Row> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let clip = |height, frames| Clip {
        height,
        frames,
        depth: 8,
    };
    let (full_hd, ultra_hd) = (clip(1080, 12), clip(2160, 4));
    let core = |place, clip, threads| Run {
        program: Program::Core,
        place,
        clip,
        threads,
        renditions: 1,
        work: VMAF,
    };
    let with_neg = |run| Run {
        work: WITH_NEG,
        ..run
    };
    let libvmaf = |run| Run {
        program: Program::Libvmaf,
        ..run
    };

    let mut rows = Vec::new();
    let mut add = |ours: Run, against| {
        rows.push(Row {
            name: ours.to_string(),
            ours,
            against,
        })
    };
    for clip in [full_hd, ultra_hd] {
        for depth in [8, 10] {
            for threads in [1, 2] {
                let ours = core(Place::Cpu, Clip { depth, ..clip }, threads);
                add(ours, libvmaf(ours));
            }
        }
    }
    for threads in [1, 2] {
        let ours = with_neg(core(Place::Cpu, full_hd, threads));
        add(ours, libvmaf(ours));
    }
    let one_thread = core(Place::Cpu, full_hd, 1);
    add(core(Place::Cpu, clip(4320, 2), 1), one_thread);
    if cores > 2 {
        for ours in [full_hd, ultra_hd].map(|clip| core(Place::Cpu, clip, cores)) {
            add(ours, libvmaf(ours));
        }
        add(core(Place::Cpu, full_hd, cores), one_thread);
    }
    for clip in [full_hd, ultra_hd] {
        let on_device = core(Place::CudaDevice, clip, cores);
        for ours in [
            on_device,
            with_neg(on_device),
            core(Place::CudaHost, clip, cores),
        ] {
            add(ours, libvmaf(ours));
        }
        add(core(Place::VulkanDevice, clip, cores), on_device);
    }
    add(
        core(Place::CudaDevice, clip(4320, 2), cores),
        core(Place::CudaDevice, full_hd, cores),
    );
    let places = [Place::Cpu, Place::CudaHost, Place::CudaDevice];
    for alone in [one_thread]
        .into_iter()
        .chain(places.map(|place| core(place, full_hd, cores)))
    {
        add(
            Run {
                renditions: 4,
                ..alone
            },
            alone,
        );
    }
    let ssimulacra2 = Run {
        work: "ssimulacra2",
        ..core(Place::CudaDevice, full_hd, cores)
    };
    add(ssimulacra2, ssimulacra2);
    // Both hosts can repeat one frame at no cost, so that the scoring is all that is timed.
    for place in [Place::Cpu, Place::CudaDevice] {
        let alone = core(place, clip(1080, 1), cores);
        for program in [Program::Element, Program::Filter] {
            add(Run { program, ..alone }, alone);
        }
    }
    let extractors = vmaf_twin::extractors()
        .map(|extractor| (extractor.name, extractor.twin(Backend::Cuda).is_some()));
    for (work, has_twins) in [("vmaf_v1.0.16_3d0h", true), ("vmaf_float_v0.6.1", true)]
        .into_iter()
        .chain(extractors)
    {
        // Few frames, since libvmaf takes a second for some of them.
        let ours = Run {
            work,
            ..core(Place::Cpu, clip(1080, 3), 1)
        };
        let program = match work {
            "xpsnr" => Program::Libavfilter,
            "ssim" | "motion_v2" | "siti" | "artifacts" | "pu21" | "delta_e_itp" | "brisque"
            | "niqe" => Program::Core,
            "ssimulacra2" | "butteraugli" => Program::Libjxl,
            "cvvdp" => Program::ColorVideoVdp,
            _ => Program::Libvmaf,
        };
        add(ours, Run { program, ..ours });
        for place in [Place::CudaDevice, Place::VulkanDevice]
            .into_iter()
            .filter(|_| has_twins)
        {
            let ours = Run {
                work,
                ..core(place, clip(2160, 3), cores)
            };
            add(ours, ours);
        }
    }
    rows
}
