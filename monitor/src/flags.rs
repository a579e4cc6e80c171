//! The command line.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};
use vmaf_twin::meter::{Overload, Pairing, Preparation, Settings, Threshold};
use vmaf_twin::{Backend, BackendChoice, FeatureSpec, ModelSpec};

use crate::alarms;

/// Where the metrics of live feeds are served, unless `--listen` says otherwise.
pub const DEFAULT_LISTEN: SocketAddr = loopback(9863);

const A_DAY: f64 = 86_400.0;

/// Watches live feeds for as long as they run, and scores them against their source. Files are scored in full.
#[derive(Parser)]
#[command(
    name = "vmaf-monitor",
    version,
    args_override_self = true,
    override_usage = "\
vmaf-monitor [OPTIONS] REFERENCE [NAME=]DISTORTED...
       vmaf-monitor [OPTIONS] --no-reference [NAME=]FEED...
       vmaf-monitor [OPTIONS] --config FILE"
)]
pub struct Flags {
    /// The source, then each rendition of it: a URI that GStreamer opens (srt, rtp, udp, http and more), or a
    /// path. NAME= before a rendition names it, and an HLS or DASH master playlist stands for all of its own
    #[arg(value_name = "FEED", required_unless_present = "config")]
    pub feeds: Vec<String>,
    /// There is no source: watch every feed for black, frozen, blocky and banded pictures
    #[arg(long, alias = "no_reference")]
    pub no_reference: bool,

    /// A built-in model's name, a model file, or models in the vmaf command's syntax joined by |
    #[arg(long, default_value = ModelSpec::DEFAULT_VERSION)]
    model: String,
    /// One more metric, such as cambi or psnr=enable_chroma=false. It may be repeated
    #[arg(long)]
    pub feature: Vec<String>,
    /// Score one frame in this many
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=128))]
    pub subsample: u32,
    /// Where to compute [default: cpu, or cuda with --decoder cuda]
    #[arg(long, value_parser = Vec::from_iter(Backend::ALL.iter().map(|backend| backend.name())))]
    pub backend: Option<String>,
    /// The back end's device: its index, or part of its name
    #[arg(long)]
    pub device: Option<String>,
    /// Fail rather than compute on the CPU what the device cannot
    #[arg(long, alias = "no_fallback")]
    pub no_fallback: bool,
    /// What decodes; auto is the card with --backend cuda, and otherwise GStreamer's choice
    #[arg(long, value_enum, default_value_t = Decoder::Auto)]
    pub decoder: Decoder,

    /// auto cuts off bars that only one feed has; none; or the part of the reference to keep, as W:H:X:Y
    #[arg(long, value_name = "HOW", default_value = "auto")]
    pub crop: String,
    /// Convert between the matrices and ranges that the tags state, or ignore the tags
    #[arg(long, value_name = "HOW", default_value = "auto", value_parser = ["auto", "ignore"])]
    pub color: String,

    /// How a frame finds its partner; timestamp and order are for files
    #[arg(long, default_value = "content", value_parser = ["content", "timestamp", "order"])]
    pub pairing: String,
    /// The largest delay between the feeds
    #[arg(long, alias = "max_offset", value_name = "SECONDS", default_value_t = Settings::DEFAULT_MAX_OFFSET,
        value_parser = within(0.0, Settings::LARGEST_MAX_OFFSET))]
    pub max_offset: f64,
    /// How much video each report covers
    #[arg(long, value_name = "SECONDS", default_value_t = 5.0,
        value_parser = within(0.01, Settings::LONGEST_WINDOW))]
    pub window: f64,
    /// Report when a window is worse than this, and when it recovers: [KEY.][STATISTIC=]VALUE[..RECOVERY],
    /// such as 80, p5=70..75 or cambi.max=5. It may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = '|')]
    threshold: Vec<Threshold>,
    /// For files: exit with 103 if any window has failed a threshold
    #[arg(long, alias = "fail_on_threshold")]
    pub fail_on_threshold: bool,
    #[arg(long, alias = "alarm_after", value_name = "SECONDS", value_parser = within(0.0, A_DAY), help = format!(
        "Raise an alarm once the picture has been black, frozen, blocky or banded for this long [default: {}]",
        alarms::DEFAULT_AFTER))]
    alarm_after: Option<f64>,
    #[arg(long, alias = "longest_slide", value_name = "SECONDS", value_parser = within(0.0, A_DAY), help = format!(
        "How long a slide may stand before it counts as frozen [default: {}, or --alarm-after if that is given]",
        alarms::DEFAULT_LONGEST_SLIDE))]
    longest_slide: Option<f64>,
    /// Do not look for black, frozen, blocky or banded pictures
    #[arg(long, alias = "no_alarms")]
    pub no_alarms: bool,
    /// What happens when scoring cannot keep up; auto skips, except for files
    #[arg(long, default_value = "auto", value_parser = ["auto", "skip", "block"])]
    pub overload: String,
    /// Open a feed anew when it has given no frame for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 15.0, value_parser = within(0.1, A_DAY))]
    timeout: f64,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Decoder {
    Auto,
    Software,
    Cuda,
}

// The flags of the whole process, which a channel cannot set for itself.
#[derive(Args, Clone)]
pub struct Common {
    /// Read the channels, and any of these flags, from a TOML file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// CPU threads for scoring; 0 uses every core
    #[arg(long, default_value_t = 0)]
    pub threads: u16,
    /// Append a line of JSON for each frame, window and event to this file. SIGHUP opens it anew
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Leave the frames out of the log
    #[arg(long, alias = "no_log_frames")]
    pub no_log_frames: bool,
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = socket_address, help = format!(
        "Serve the status page, /metrics and /healthz here; a port alone is on loopback \
         [default: {DEFAULT_LISTEN}, or nowhere for files]"))]
    pub listen: Option<SocketAddr>,
}

impl Flags {
    pub fn backend(&self) -> vmaf_twin::Result<Backend> {
        let implied = if self.decoder == Decoder::Cuda {
            Backend::Cuda
        } else {
            Backend::Cpu
        };
        self.backend.as_deref().map_or(Ok(implied), str::parse)
    }

    /// Those of each rendition's meter.
    pub fn settings(&self) -> vmaf_twin::Result<Settings> {
        let mut settings = Settings::default();
        let request = &mut settings.request;
        request.models = match self.model.as_str() {
            "none" => Vec::new(),
            "" => vec![ModelSpec::from_name_or_path(ModelSpec::DEFAULT_VERSION)],
            list => ModelSpec::parse_list(list)?,
        };
        if !self.feature.is_empty() {
            request.features = FeatureSpec::parse_list(&self.feature.join("|"))?;
        }
        (request.backend, request.device) =
            (BackendChoice::Named(self.backend()?), self.device.clone());
        (request.fallback, request.subsample) = (!self.no_fallback, self.subsample);
        if self.no_reference {
            settings.request = settings.request.without_reference();
        }
        settings.pairing = match self.pairing.as_str() {
            "timestamp" => Pairing::Timestamp,
            "order" => Pairing::Order,
            _ => Pairing::Content,
        };
        settings.overload = match self.overload.as_str() {
            "skip" => Overload::Skip,
            "block" => Overload::Block,
            _ => Overload::Auto,
        };
        settings.pairing_option = "--pairing ";
        (settings.max_offset, settings.window) = (self.max_offset, self.window);
        (settings.thresholds, settings.fail_on_threshold) =
            (self.threshold.clone(), self.fail_on_threshold);
        settings.preparation = Preparation::from_options(true, &self.crop, &self.color)?;
        settings
            .preparation
            .iter_mut()
            .for_each(|preparation| preparation.follow_reference = true);
        Ok(settings)
    }

    pub fn alarms(&self) -> alarms::Alarms {
        alarms::Alarms::new(
            self.alarm_after.unwrap_or(alarms::DEFAULT_AFTER),
            (self.longest_slide.or(self.alarm_after)).unwrap_or(alarms::DEFAULT_LONGEST_SLIDE),
        )
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout)
    }
}

fn within(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok();
        number
            .filter(|number| (least..=most).contains(number))
            .ok_or_else(|| format!("it must be a number from {least} to {most}"))
    }
}

const fn loopback(port: u16) -> SocketAddr {
    SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), port)
}

fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.parse().map(loopback).or_else(|_| text.parse()).ok();
    address
        .filter(|address| address.port() != 0)
        .ok_or("it must be a port, or an IP address and a port, such as 9863 or 0.0.0.0:9863")
}
