//! The filter's options, turned into the meter's settings.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use vmaf_twin::meter::{self, Output, Overload, Pairing, Preparation, Threshold};
use vmaf_twin::{BackendChoice, PoolMethod, Request, Warning};

use crate::failure::{Failure, Result};
use crate::names::Names;
use crate::stock::Stock;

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
    no_reference: c_int,
    renditions: c_int,
    names: *const c_char,
    thresholds: *const c_char,
    fail_on_threshold: c_int,
}

/// `VMAF_TWIN_BY_ORDER` and `VMAF_TWIN_BY_CONTENT`. By timestamp, it is framesync that makes the pairs.
const BY_ORDER: c_int = 1;
const BY_CONTENT: c_int = 2;

pub struct Settings {
    pub meter: meter::Settings,
    pub pool: PoolMethod,
    pub has_reference: bool,
    pub names: Names,
    pub side_data: bool,
    pub warnings: Vec<Warning>,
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
        let mut stock = Stock::default();
        request.models = stock.models(text("model", self.model)?)?;
        request.features = stock.features(text("feature", self.feature)?)?;
        request.backend = match text("backend", self.backend)? {
            None => BackendChoice::from_environment()?.unwrap_or_default(),
            Some(name) if name.eq_ignore_ascii_case("auto") => BackendChoice::FollowFrames,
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
        let has_reference = self.no_reference == 0;
        meter.request = if has_reference {
            request
        } else {
            request.without_reference()
        };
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
        meter.thresholds =
            Threshold::parse_list(text("thresholds", self.thresholds)?.unwrap_or_default())?;
        meter.fail_on_threshold = self.fail_on_threshold != 0;
        let [crop, color] =
            [text("crop", self.crop)?, text("color", self.color)?].map(Option::unwrap_or_default);
        meter.preparation = Preparation::from_options(self.prepare != 0, crop, color)?;
        meter.check()?;
        let format = stock
            .word("log_fmt", text("log_fmt", self.log_fmt)?)
            .unwrap_or_default();
        let path = given(self.log_path).map(|path| OsStr::from_bytes(path.to_bytes()));
        meter
            .outputs
            .extend(path.map(|path| Output::new(path, format)));

        Ok(Settings {
            meter,
            pool: stock
                .word("pool", text("pool", self.pool)?)
                .unwrap_or(PoolMethod::Mean),
            has_reference,
            names: Names::parse(self.renditions.max(0) as usize, text("names", self.names)?)?,
            side_data: self.side_data != 0,
            warnings: stock.warnings,
        })
    }
}
