//! What the user set, and the meter's settings that it stands for.
//!
//! Names, numbers and nicks of the enums follow GStreamer 1.28's `vmaf` element where it has them.

use gst::glib::{self, gstr};
use vmaf_twin::meter::{self, Preparation, Side, Threshold};
use vmaf_twin::{FeatureSpec, ModelSpec, ReportFormat, Request};

use crate::{backend::Backend, pads::Slot};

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
    #[enum_value(name = "JSON Lines, written as it happens")]
    Jsonl,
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
    #[enum_value(name = "The pictures, whatever their delay")]
    Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstTwinVmafOverload")]
pub enum Overload {
    #[default]
    #[enum_value(name = "Skip for live sources, else block")]
    Auto,
    #[enum_value(name = "Make upstream wait")]
    Block,
    #[enum_value(name = "Pass frames on unscored, and count them")]
    Skip,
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
    pub ssim: bool,
    pub ms_ssim: bool,
    pub conf_interval: bool,
    pub pool_method: PoolMethod,
    pub threads: u32,
    pub subsample: u32,
    pub frame_message: bool,
    pub results_filename: Option<String>,
    pub results_format: ResultsFormat,
    pub log_level: LogLevel,
    /// `None` until it is set, which leaves it to `VMAF_BACKEND`.
    pub backend: Option<Backend>,
    pub device: Option<String>,
    pub fallback: bool,
    pub output: Output,
    pub pairing: Pairing,
    pub max_offset: f64,
    pub window: f64,
    pub threshold: f64,
    pub thresholds: Option<String>,
    pub fail_on_threshold: bool,
    pub overload: Overload,
    pub results_append: bool,
    pub prepare: bool,
    pub crop: Option<String>,
    pub color: Option<String>,
    pub no_reference: bool,
}

/// A metric that has a property, and a field of its own in the messages.
#[derive(Clone, Copy)]
pub struct Shortcut {
    feature: &'static str,
    pub key: &'static str,
    pub field: &'static glib::GStr,
}

/// An empty string is how a launch line unsets a property.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl Settings {
    pub fn output_side(&self) -> Side {
        match self.output {
            Output::Reference if !self.no_reference => Side::Reference,
            _ => Side::Distorted,
        }
    }

    /// Of the renditions, only the first can be passed on.
    pub fn output_slot(&self) -> Slot {
        Slot::of(0, self.output_side())
    }

    pub fn pairs_by_content(&self) -> bool {
        self.pairing == Pairing::Content && !self.no_reference
    }

    /// Those that are switched on.
    pub fn shortcuts(&self) -> Vec<Shortcut> {
        let all = [
            (
                self.psnr,
                "psnr=enable_chroma=false",
                "psnr_y",
                gstr!("psnr-y"),
            ),
            (self.ssim, "float_ssim", "float_ssim", gstr!("ssim")),
            (
                self.ms_ssim,
                "float_ms_ssim",
                "float_ms_ssim",
                gstr!("ms-ssim"),
            ),
        ];
        let chosen = all.into_iter().filter(|&(is_on, ..)| is_on);
        chosen
            .map(|(_, feature, key, field)| Shortcut {
                feature,
                key,
                field,
            })
            .collect()
    }

    fn request(&self) -> vmaf_twin::Result<Request> {
        let mut request = Request::default();
        request.models = self.model_specs()?;
        request.features = self.feature_specs()?;
        request.backend = match self.backend {
            Some(backend) => backend.choice()?,
            None => vmaf_twin::BackendChoice::from_environment()?.unwrap_or_default(),
        };
        request.device = given(&self.device).map(str::to_owned);
        request.fallback = self.fallback;
        request.threads = self.threads as usize;
        request.subsample = self.subsample;
        Ok(if self.no_reference {
            request.without_reference()
        } else {
            request
        })
    }

    pub fn for_meter(&self) -> vmaf_twin::Result<meter::Settings> {
        let mut settings = meter::Settings::default();
        settings.request = self.request()?;
        settings.pairing = match self.pairing {
            Pairing::Timestamp => meter::Pairing::Timestamp,
            Pairing::Order => meter::Pairing::Order,
            Pairing::Content => meter::Pairing::Content,
        };
        settings.overload = match self.overload {
            Overload::Auto => meter::Overload::Auto,
            Overload::Block => meter::Overload::Block,
            Overload::Skip => meter::Overload::Skip,
        };
        (settings.max_offset, settings.window) = (self.max_offset, self.window);
        settings.threshold = Some(self.threshold).filter(|&threshold| threshold != 0.0);
        settings.thresholds = Threshold::parse_list(given(&self.thresholds).unwrap_or_default())?;
        settings.fail_on_threshold = self.fail_on_threshold;
        (
            settings.allow_format_mismatch,
            settings.may_hold_more_cuda_frames,
        ) = (true, true);
        let [crop, color] =
            [&self.crop, &self.color].map(|value| value.as_deref().unwrap_or_default());
        settings.preparation = Preparation::from_options(self.prepare, crop, color)?;
        settings
            .preparation
            .iter_mut()
            .for_each(|preparation| preparation.follow_reference = true);
        settings.outputs.extend(self.results_file());
        Ok(settings)
    }

    fn model_specs(&self) -> vmaf_twin::Result<Vec<ModelSpec>> {
        let single = given(&self.model_filename).unwrap_or(ModelSpec::DEFAULT_VERSION);
        let mut models = match given(&self.models) {
            None => vec![ModelSpec::from_name_or_path(single)],
            Some("none") => Vec::new(),
            Some(list) => ModelSpec::parse_list(list)?,
        };
        if let Some(first) = models.first_mut().filter(|_| self.conf_interval) {
            first.set("conf_interval", "true")?;
        }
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
        for shortcut in self.shortcuts() {
            let wanted: FeatureSpec = shortcut.feature.parse()?;
            if features
                .iter()
                .all(|feature| feature.name() != wanted.name())
            {
                features.push(wanted);
            }
        }
        Ok(features)
    }

    fn results_file(&self) -> Option<meter::Output> {
        let format = match self.results_format {
            ResultsFormat::None | ResultsFormat::Json => ReportFormat::Json,
            ResultsFormat::Xml => ReportFormat::Xml,
            ResultsFormat::Csv => ReportFormat::Csv,
            ResultsFormat::Sub => ReportFormat::Sub,
            ResultsFormat::Jsonl => ReportFormat::JsonLines,
        };
        let mut output = meter::Output::new(given(&self.results_filename)?, format);
        output.append = self.results_append;
        Some(output)
    }
}
