//! The command line.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use clap::Parser;
use vmaf_twin::meter::{Preparation, Settings};
use vmaf_twin::{Backend, ModelSpec};

/// Where the metrics of live feeds are served, unless `--listen` says otherwise.
pub const DEFAULT_LISTEN: SocketAddr = loopback(9863);

/// Scores a live feed against its source, for as long as they run. Two files are scored in full.
#[derive(Parser)]
#[command(name = "vmaf-monitor", version)]
pub struct Flags {
    /// The source: a URI that GStreamer opens (srt, rtp, udp, http and more), or a path
    #[arg(value_name = "REFERENCE_URI")]
    pub reference: String,
    /// The feed to judge. It is brought to the reference's size and colours
    #[arg(value_name = "DISTORTED_URI")]
    pub distorted: String,

    /// A built-in model's name, a model file, or models in the vmaf command's syntax joined by |
    #[arg(long, default_value = ModelSpec::DEFAULT_VERSION)]
    pub model: String,
    /// One more metric, such as cambi or psnr=enable_chroma=false. It may be repeated
    #[arg(long)]
    pub feature: Vec<String>,
    /// Score one frame in this many
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=128))]
    pub subsample: u32,
    /// Where to compute [default: cpu]
    #[arg(long, value_parser = Vec::from_iter(Backend::ALL.iter().map(|backend| backend.name())))]
    pub backend: Option<String>,
    /// The back end's device: its index, or part of its name
    #[arg(long, requires = "backend")]
    pub device: Option<String>,
    /// Fail rather than compute on the CPU what the device cannot
    #[arg(long, alias = "no_fallback")]
    pub no_fallback: bool,
    /// CPU threads for scoring; 0 uses every core
    #[arg(long, default_value_t = 0)]
    pub threads: u16,

    /// auto cuts off bars that only one feed has; none; or the part of the reference to keep, as W:H:X:Y
    #[arg(long, value_name = "HOW", default_value = "auto")]
    pub crop: String,
    /// Convert between the matrices and ranges that the tags state, or ignore the tags
    #[arg(long, value_name = "HOW", default_value = "auto", value_parser = ["auto", "ignore"])]
    pub color: String,

    /// How a frame finds its partner; timestamp and order are for two files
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
    /// Report when a window's mean falls below this, and when it recovers
    #[arg(long, value_name = "SCORE", value_parser = within(0.0, 1000.0))]
    pub threshold: Option<f64>,
    /// What happens when scoring cannot keep up; auto skips, except for two files
    #[arg(long, default_value = "auto", value_parser = ["auto", "skip", "block"])]
    pub overload: String,
    /// Open a feed anew when it has given no frame for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 15.0, value_parser = within(0.1, 86_400.0))]
    timeout: f64,

    /// Append a line of JSON for each frame, window and event to this file
    #[arg(long, value_name = "FILE")]
    pub log: Option<String>,
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = socket_address, help = format!(
        "Serve Prometheus metrics here; a port alone is on loopback \
         [default: {DEFAULT_LISTEN}, or nowhere for two files]"))]
    pub listen: Option<SocketAddr>,
}

impl Flags {
    pub fn preparation(&self) -> vmaf_twin::Result<Preparation> {
        Preparation::from_options(true, &self.crop, &self.color).map(Option::unwrap_or_default)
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
