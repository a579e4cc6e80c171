//! How many channels of a 1080p60 source and five renditions one monitor scores in real time.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use vmaf_twin::Backend;

use crate::Options;
use crate::content::{Clip, Clips, ffmpeg};
use crate::monitor::{Monitor, serve};
use crate::run::succeed;

const RATE: f64 = 60.0;
/// The height and the kbit/s of the source, and of each rendition.
const LADDER: [(u32, u32); 6] = [
    (1080, 20_000),
    (1080, 6000),
    (720, 3500),
    (540, 2000),
    (432, 1200),
    (360, 800),
];
const CLIP: Clip = Clip {
    height: 1080,
    depth: 8,
    frames: 30,
};
const LONGEST_START: Duration = Duration::from_secs(15);
const SCORED: &str = "vmaf_frames_scored_total";

pub fn table(options: &Options, clips: &mut Clips) -> Result<String> {
    let [raw, _] = clips.files(CLIP)?;
    let seconds = 5.0 * options.seconds;
    let feed = |(height, rate): (u32, u32)| -> Result<String> {
        let [short, long] =
            ["mp4", "ts"].map(|kind| options.folder.join(format!("ladder-{rate}.{kind}")));
        let input = format!("-stream_loop 3 -framerate {RATE} {}", CLIP.raw_input());
        let encoding = format!(
            "-vf scale=-2:{height} -c:v libx264 -preset veryfast -g 120 -b:v {rate}k -maxrate {rate}k -bufsize {rate}k"
        );
        succeed(
            ffmpeg(options)
                .args(input.split(' '))
                .arg(&raw)
                .args(encoding.split(' '))
                .arg(&short),
        )?;
        let loops = ((LONGEST_START.as_secs_f64() + seconds) / 2.0) as u32 + 4;
        succeed(
            ffmpeg(options)
                .args(["-stream_loop", &loops.to_string(), "-i"])
                .arg(short)
                .args(["-c", "copy"])
                .arg(&long),
        )?;
        serve(long)
    };
    let uris: Vec<_> = thread::scope(|scope| {
        let threads = LADDER
            .map(|step| scope.spawn(move || feed(step)))
            .into_iter();
        threads
            .map(|thread| thread.join().map_err(|_| anyhow!("an encode failed"))?)
            .collect::<Result<_>>()
    })?;
    let backend = match Backend::Cuda.devices().unwrap_or_default().is_empty() {
        true => Backend::Cpu,
        false => Backend::Cuda,
    };
    let mut table = "| channels | back end | feeds on NVDEC | pairs a second | of the slowest rendition | skipped | keeps up |\n\
                     | ---: | --- | ---: | ---: | ---: | ---: | --- |\n".to_owned();
    for &channels in &options.ladders {
        let mut monitor =
            Monitor::start(options, channels, &uris, &format!("--backend {backend}"))?;
        // Frames pile up while the device starts, and the monitor then has to catch up.
        let began = Instant::now();
        while began.elapsed() < LONGEST_START {
            let scored = monitor.scrape()?.values(SCORED);
            if !scored.is_empty() && scored.iter().all(|&frames| frames > 4.0 * RATE) {
                break;
            }
            thread::sleep(Duration::from_millis(200));
        }
        let (before, began) = (monitor.scrape()?, Instant::now());
        thread::sleep(Duration::from_secs_f64(seconds));
        let (after, seconds) = (monitor.scrape()?, began.elapsed().as_secs_f64());
        let each = after.values(SCORED).into_iter().zip(before.values(SCORED));
        let rates = Vec::from_iter(each.map(|(after, before)| (after - before) / seconds));
        let slowest = rates.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let skipped =
            after.sum("vmaf_frames_skipped_total") - before.sum("vmaf_frames_skipped_total");
        // A few frames may be on their way at either look.
        let keeps_up = skipped == 0.0 && slowest >= RATE - 8.0 / seconds;
        let row = format!(
            "| {channels} | {backend} | {} | {:.0} | {slowest:.1} | {skipped} | {} |\n",
            after.sum("decoder=\"nv"),
            rates.iter().sum::<f64>(),
            if keeps_up { "yes" } else { "no" }
        );
        eprint!("{row}");
        table += &row;
    }
    Ok(table)
}
