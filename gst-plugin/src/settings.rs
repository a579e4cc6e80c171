//! What the user set, and the core request that it stands for.
//!
//! Names, numbers and nicks of the enums follow GStreamer 1.28's `vmaf` element where it has them.

use std::path::{Path, PathBuf};

use gst::glib;
use vmaf_twin::{BackendChoice, FeatureSpec, ModelSpec, Precision, Report, ReportFormat, Request};

use crate::pairing::Side;

pub const DEFAULT_MODEL: &str = "vmaf_v0.6.1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafPoolMethod")]
pub enum PoolMethod {
    #[enum_value(name = "Lowest score")]
    Min = 1,
    #[enum_value(name = "Highest score")]
    Max,
    #[default]
    #[enum_value(name = "Arithmetic mean")]
    Mean,
    #[enum_value(name = "Harmonic mean", nick = "harmonic_mean")]
    HarmonicMean,
}

impl From<PoolMethod> for vmaf_twin::PoolMethod {
    fn from(method: PoolMethod) -> Self {
        match method {
            PoolMethod::Min => Self::Min,
            PoolMethod::Max => Self::Max,
            PoolMethod::Mean => Self::Mean,
            PoolMethod::HarmonicMean => Self::HarmonicMean,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafResultsFormat")]
pub enum ResultsFormat {
    #[default]
    #[enum_value(name = "JSON, if a file is named")]
    None,
    #[enum_value(name = "XML")]
    Xml,
    #[enum_value(name = "JSON")]
    Json,
    #[enum_value(name = "CSV")]
    Csv,
    #[enum_value(name = "Subtitles")]
    Sub,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, glib::Enum)]
#[enum_type(name = "GstTwinVmafLogLevel")]
pub enum LogLevel {
    #[default]
    #[enum_value(name = "Nothing")]
    None,
    #[enum_value(name = "Errors")]
    Error,
    #[enum_value(name = "Also warnings")]
    Warning,
    #[enum_value(name = "Also pooled scores")]
    Info,
    #[enum_value(name = "Also each frame's scores")]
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafBackend")]
pub enum Backend {
    #[default]
    #[enum_value(name = "Where the frames are")]
    Auto,
    #[enum_value(name = "The CPU")]
    Cpu,
    #[enum_value(name = "A CUDA device")]
    Cuda,
    #[enum_value(name = "A Vulkan device")]
    Vulkan,
    #[enum_value(name = "Unavailable")]
    Sycl,
    #[enum_value(name = "Unavailable")]
    Metal,
    #[enum_value(name = "Unavailable")]
    Hip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafOutput")]
pub enum Output {
    #[default]
    #[enum_value(name = "The reference frames")]
    Reference,
    #[enum_value(name = "The distorted frames")]
    Distorted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafPairing")]
pub enum Pairing {
    #[default]
    #[enum_value(name = "The nearest running time, within half a frame")]
    Timestamp,
    #[enum_value(name = "The order of arrival")]
    Order,
}

/// One field for each property. The properties' declarations hold the defaults.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub model_filename: Option<String>,
    pub models: Option<String>,
    pub features: Option<String>,
    pub disable_clip: bool,
    pub enable_transform: bool,
    pub phone_model: bool,
    pub psnr: bool,
    pub pool_method: PoolMethod,
    pub threads: u32,
    pub subsample: u32,
    pub frame_message: bool,
    pub results_filename: Option<String>,
    pub results_format: ResultsFormat,
    pub log_level: LogLevel,
    pub backend: Backend,
    pub device: Option<String>,
    pub fallback: bool,
    pub output: Output,
    pub pairing: Pairing,
}

/// An empty string is how a launch line unsets a property.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl Settings {
    pub fn output_side(&self) -> Side {
        match self.output {
            Output::Reference => Side::Reference,
            Output::Distorted => Side::Distorted,
        }
    }

    pub fn request(&self) -> vmaf_twin::Result<Request> {
        let mut request = Request::default();
        request.models = self.model_specs()?;
        request.features = self.feature_specs()?;
        request.backend = match self.backend {
            Backend::Auto => BackendChoice::FollowFrames,
            named => BackendChoice::Named(format!("{named:?}").parse()?),
        };
        request.device = given(&self.device).map(str::to_owned);
        request.fallback = self.fallback;
        request.threads = self.threads as usize;
        request.subsample = self.subsample;
        request.check()?;
        Ok(request)
    }

    fn model_specs(&self) -> vmaf_twin::Result<Vec<ModelSpec>> {
        let single = given(&self.model_filename).unwrap_or(DEFAULT_MODEL);
        let mut models = match given(&self.models) {
            None => vec![ModelSpec::from_name_or_path(single)],
            Some("none") => Vec::new(),
            Some(list) => ModelSpec::parse_list(list)?,
        };
        for model in &mut models {
            if self.disable_clip {
                model.set("disable_clip", "true")?;
            }
            if self.enable_transform || self.phone_model {
                model.set("enable_transform", "true")?;
            }
        }
        Ok(models)
    }

    fn feature_specs(&self) -> vmaf_twin::Result<Vec<FeatureSpec>> {
        let mut features = given(&self.features).map_or(Ok(Vec::new()), FeatureSpec::parse_list)?;
        if self.psnr && !features.iter().any(|feature| feature.name() == "psnr") {
            features.push("psnr=enable_chroma=false".parse()?);
        }
        Ok(features)
    }

    /// The results file of a stream's `part`-th measurement: `a.json`, then `a.2.json` and so on.
    pub fn results_path(&self, part: u32) -> Option<PathBuf> {
        let path = Path::new(given(&self.results_filename)?);
        Some(match path.extension() {
            _ if part == 1 => path.to_owned(),
            Some(extension) => path.with_extension(format!("{part}.{}", extension.display())),
            None => path.with_extension(part.to_string()),
        })
    }

    pub fn create_report(&self, part: u32) -> vmaf_twin::Result<Option<Report>> {
        let format = match self.results_format {
            ResultsFormat::None | ResultsFormat::Json => ReportFormat::Json,
            ResultsFormat::Xml => ReportFormat::Xml,
            ResultsFormat::Csv => ReportFormat::Csv,
            ResultsFormat::Sub => ReportFormat::Sub,
        };
        self.results_path(part)
            .map(|path| Report::create(&path, format, Precision::default()))
            .transpose()
    }
}
