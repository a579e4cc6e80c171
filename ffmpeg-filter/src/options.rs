//! The filter's options, turned into the meter's settings.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use vmaf_twin::meter::{self, Output, Overload, Pairing, Preparation};
use vmaf_twin::{BackendChoice, FeatureSpec, ModelSpec, PoolMethod, Request};

use crate::av;
use crate::failure::{Failure, Result};

/// `VmafTwinOptions`, as FFmpeg's option parser filled it.
#[repr(C)]
pub struct Options {
    log_path: *const c_char,
    log_fmt: *const c_char,
    pool: *const c_char,
    model: *const c_char,
    feature: *const c_char,
    backend: *const c_char,
    device: *const c_char,
    n_threads: c_int,
    n_subsample: c_int,
    fallback: c_int,
    side_data: c_int,
    pairing: c_int,
    overload: c_int,
    max_offset: f64,
    window: f64,
    threshold: f64,
    prepare: c_int,
    crop: *const c_char,
    color: *const c_char,
}

/// `VMAF_TWIN_BY_ORDER` and `VMAF_TWIN_BY_CONTENT`. By timestamp, it is framesync that makes the pairs.
const BY_ORDER: c_int = 1;
const BY_CONTENT: c_int = 2;

pub struct Settings {
    pub meter: meter::Settings,
    pub pool: PoolMethod,
    pub side_data: bool,
}

impl Options {
    /// # Safety
    /// Each string is null or valid.
    pub unsafe fn parse(&self, graph_threads: c_int) -> Result<Settings> {
        // An empty value is the same as none.
        let given = |value: *const c_char| {
            // SAFETY: the caller's promise.
            let value = (!value.is_null()).then(|| unsafe { CStr::from_ptr(value) });
            value.filter(|value| !value.is_empty())
        };
        let text = |name: &str, value| {
            let text = given(value).map(CStr::to_str).transpose();
            text.map_err(|_| Failure::invalid(format!("the {name} option is not valid UTF-8")))
        };

        let mut request = Request::default();
        request.models = parse_list("model", text("model", self.model)?, model)?;
        request.features = parse_list("feature", text("feature", self.feature)?, feature)?;
        request.backend = match text("backend", self.backend)? {
            None | Some("auto") => BackendChoice::FollowFrames,
            Some(name) => BackendChoice::Named(name.parse()?),
        };
        request.device = text("device", self.device)?.map(str::to_owned);
        request.fallback = self.fallback != 0;
        request.threads = if self.n_threads > 0 {
            self.n_threads
        } else {
            graph_threads
        }
        .max(0) as usize;
        request.subsample = self.n_subsample.unsigned_abs();

        let mut meter = meter::Settings::default();
        meter.request = request;
        meter.pairing = match self.pairing {
            BY_ORDER => Pairing::Order,
            BY_CONTENT => Pairing::Content,
            _ => Pairing::Host,
        };
        meter.overload = if self.overload == 0 {
            Overload::Block
        } else {
            Overload::Skip
        };
        (meter.max_offset, meter.window) = (self.max_offset, self.window);
        meter.threshold = Some(self.threshold).filter(|&threshold| threshold != 0.0);
        let [crop, color] =
            [text("crop", self.crop)?, text("color", self.color)?].map(Option::unwrap_or_default);
        meter.preparation = Preparation::from_options(self.prepare != 0, crop, color)?;
        meter.check()?;
        let format = text("log_fmt", self.log_fmt)?.unwrap_or("xml").parse()?;
        let path = given(self.log_path).map(|path| OsStr::from_bytes(path.to_bytes()));
        meter
            .outputs
            .extend(path.map(|path| Output::new(path, format)));

        Ok(Settings {
            meter,
            pool: text("pool", self.pool)?.map_or(Ok(PoolMethod::Mean), str::parse)?,
            side_data: self.side_data != 0,
        })
    }
}

type Pairs = [(String, String)];

/// The stock filter's syntax: every `|` separates, and FFmpeg's dictionary parser reads each part.
fn parse_list<T>(
    option: &str,
    list: Option<&str>,
    build: fn(&Pairs) -> Result<T>,
) -> Result<Vec<T>> {
    let parts = list
        .unwrap_or_default()
        .split('|')
        .filter(|part| !part.is_empty());
    parts
        .map(|part| {
            let pairs = av::parse_pairs(part).ok_or_else(|| {
                Failure::invalid(format!(
                    "cannot read the {option} '{part}': it must be key=value pairs joined by ':', \
                     such as model=version=vmaf_v0.6.1 or feature=name=psnr"
                ))
            })?;
            build(&pairs)
        })
        .collect()
}

fn model(pairs: &Pairs) -> Result<ModelSpec> {
    let mut model = ModelSpec::default();
    // As in the stock filter, a version wins over a path.
    let has_version = pairs.iter().any(|(key, _)| key == "version");
    for (key, value) in pairs
        .iter()
        .filter(|(key, _)| !(has_version && key == "path"))
    {
        model.set(key, value)?;
    }
    Ok(model)
}

fn feature(pairs: &Pairs) -> Result<FeatureSpec> {
    let (_, name) = pairs.iter().find(|(key, _)| key == "name").ok_or_else(|| {
        Failure::invalid("each feature needs a name, as in feature=name=psnr".into())
    })?;
    let mut feature = FeatureSpec::new(name);
    for (key, value) in pairs.iter().filter(|(key, _)| key != "name") {
        feature.set(key, value);
    }
    Ok(feature)
}
