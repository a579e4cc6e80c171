//! Times the core on a clip that is already in memory. peer/main.c does the same for libvmaf.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use vmaf_twin::meter::{Input, InputInfo, Outcome, Settings, Timing};
use vmaf_twin::{Backend, BackendChoice, Chroma, Format, Frame, Layout, Meter, Request};
use vmaf_twin_testkit::{CudaHost, Host, Picture, VulkanHost, missing_device};

use crate::run::Place;

pub const COMMAND: &str = "time-the-core";
/// The exit code for a missing device.
pub const UNAVAILABLE: i32 = 3;

#[derive(Parser)]
struct Job {
    place: Place,
    threads: usize,
    cpumask: u64,
    seconds: f64,
    reference: PathBuf,
    distorted: PathBuf,
    width: u32,
    height: u32,
    depth: u32,
    frames: usize,
    work: Vec<String>,
    /// Each gets the distorted frames.
    #[arg(long, default_value_t = 1)]
    renditions: usize,
}

type Pairs = Vec<(Frame, Frame)>;

impl Job {
    fn pairs(
        &self,
        format: Format,
        frame: impl Fn(&'static [u8]) -> vmaf_twin::Result<Frame>,
    ) -> Result<Pairs> {
        let load = |path| -> Result<Vec<Frame>> {
            let frames = std::fs::read(path)?
                .leak()
                .chunks_exact(format.packed_size(Layout::Planar));
            ensure!(
                frames.len() == self.frames,
                "{path:?} has {} frames, not {}",
                frames.len(),
                self.frames
            );
            Ok(frames.map(&frame).collect::<Result<_, _>>()?)
        };
        Ok(load(&self.reference)?
            .into_iter()
            .zip(load(&self.distorted)?)
            .collect())
    }

    /// The frames as a decoder leaves them on a device of the program's own.
    fn device_pairs<H: Host>(&self, format: Format) -> Result<Pairs> {
        let host = H::open();
        let device = host.lend();
        self.pairs(format, |bytes| {
            Ok(host.frame(
                &device,
                &Picture::from_bytes(format, bytes),
                Layout::SemiPlanar,
            ))
        })
    }
}

/// Prints pairs per second, the growth of peak memory in KiB, and the first frame's score.
pub fn main() -> Result<()> {
    let job = Job::parse_from(std::env::args_os().skip(1));
    let backend = match job.place {
        Place::Cpu => Backend::Cpu,
        Place::CudaHost | Place::CudaDevice => Backend::Cuda,
        Place::VulkanDevice => Backend::Vulkan,
    };
    if backend != Backend::Cpu && missing_device(backend).is_some() {
        std::process::exit(UNAVAILABLE);
    }
    let format = Format::new(job.width, job.height, Chroma::Yuv420, job.depth)?;
    let mut request = Request::default();
    request.backend = BackendChoice::Named(backend);
    request.threads = job.threads;
    request.cpumask = job.cpumask;
    request.fallback = false;
    request.models.clear();
    for name in &job.work {
        if name.starts_with("vmaf") {
            request
                .models
                .push(format!("version={name}:name={name}").parse()?);
        } else {
            request.features.push(name.parse()?);
        }
    }

    let pairs = match job.place {
        Place::Cpu | Place::CudaHost => {
            job.pairs(format, |bytes| Frame::packed(format, Layout::Planar, bytes))?
        }
        Place::CudaDevice => job.device_pairs::<CudaHost>(format)?,
        Place::VulkanDevice => job.device_pairs::<VulkanHost<false>>(format)?,
    };
    let kib_before = peak_kib()?;
    // As the command sets it.
    let mut settings = Settings::default();
    (settings.request, settings.may_hold_many_frames) = (request, true);
    let inputs = vec![InputInfo::default(); job.renditions];
    let mut meter = Meter::new(settings, Some(InputInfo::default()), inputs)?;

    let mut first_score = None;
    let mut push_for = |meter: &mut Meter, seconds| -> Result<f64> {
        let (start, mut pushed) = (Instant::now(), 0);
        let mut poll = |meter: &mut Meter| -> Result<()> {
            while let Some((_, outcome)) = meter.poll()? {
                if let Outcome::Scored(pair) = outcome {
                    first_score = first_score.or(pair.scores.score());
                }
            }
            Ok(())
        };
        while pushed == 0 || start.elapsed().as_secs_f64() < seconds {
            for (reference, distorted) in &pairs {
                meter.push(Input::Reference, reference.clone(), Timing::default(), ())?;
                for rendition in 0..job.renditions {
                    meter.push(
                        Input::Distorted(rendition),
                        distorted.clone(),
                        Timing::default(),
                        (),
                    )?;
                }
                poll(meter)?;
            }
            pushed += job.renditions * pairs.len();
        }
        meter.wait()?;
        poll(meter)?;
        Ok(pushed as f64 / start.elapsed().as_secs_f64())
    };
    if job.place != Place::Cpu {
        push_for(&mut meter, job.seconds / 4.0)?;
    }
    let rate = push_for(&mut meter, job.seconds)?;
    println!(
        "{rate} {} {}",
        peak_kib()? - kib_before,
        first_score.unwrap_or_default()
    );
    Ok(())
}

fn peak_kib() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("the kernel gives no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
