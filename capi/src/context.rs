//! What a `VmafContext` holds and does. Extractors are gathered into a request, which starts a
//! scorer when the first picture tells the format. Models predict from the history, on demand.

use std::collections::HashSet;
use std::ffi::{CString, c_char};
use std::path::Path;
use std::sync::Arc;

use vmaf_twin::{
    Backend, BackendChoice, BorrowedDevice, Chroma, FeatureBackend, FeatureSpec, Format, ModelSpec,
    PoolMethod, Pooled, ReportFormat, Request, Scorer, feature_key,
};

use crate::boundary::{Failure, Result};
use crate::history::History;
use crate::log::{Level, log};
use crate::model::Model;
use crate::picture::{Picture, Pool};
use crate::stream::Stream;

pub struct Context {
    request: Request,
    /// The models as they were given. The request has each under a name of its own.
    models: Vec<ModelSpec>,
    /// What `VMAF_BACKEND` asks for.
    wanted_backend: Option<BackendChoice>,
    cuda: Option<BorrowedDevice>,
    stream: Option<Stream>,
    is_flushed: bool,
    history: History,
    pub pool: Option<Arc<Pool>>,
    pub cuda_pool: Option<Arc<Pool>>,
    /// Strings that the program has pointers to. They must live as long as the context.
    c_strings: HashSet<CString>,
}

impl Context {
    pub fn new(mut request: Request) -> Result<Self> {
        request.models.clear();
        request.predict = false;
        Ok(Self {
            request,
            models: Vec::new(),
            wanted_backend: BackendChoice::from_environment()?,
            cuda: None,
            stream: None,
            is_flushed: false,
            history: History::default(),
            pool: None,
            cuda_pool: None,
            c_strings: HashSet::new(),
        })
    }

    fn before_pictures(&self, what: &str) -> Result {
        if self.stream.is_some() || self.is_flushed {
            return Err(Failure::invalid(format!(
                "{what} must come before the first call of vmaf_read_pictures"
            )));
        }
        Ok(())
    }

    /// Changes the request, unless that would make it faulty.
    fn extend_request(&mut self, what: &str, change: impl FnOnce(&mut Request)) -> Result {
        self.before_pictures(what)?;
        let mut request = self.request.clone();
        change(&mut request);
        request.check()?;
        self.request = request;
        Ok(())
    }

    pub fn use_model(&mut self, model: &Model) -> Result {
        if self.models.contains(&model.spec) {
            return Ok(());
        }
        let (mut spec, name) = (model.spec.clone(), model.spec.name());
        let namesakes = self.models.iter().filter(|m| m.name() == name).count();
        if namesakes > 0 {
            spec.set("name", &format!("{name} ({})", namesakes + 1))?;
            let advice =
                "reports hold only the one that is scored first, so give each its own name";
            log(
                Level::Warning,
                format!("two models are named '{name}': {advice}"),
            );
        }
        self.extend_request(&format!("model {name}"), |r| r.models.push(spec))?;
        self.models.push(model.spec.clone());
        Ok(())
    }

    pub fn use_feature(&mut self, spec: FeatureSpec) -> Result {
        if self.request.features.contains(&spec) {
            return Ok(());
        }
        self.extend_request(&format!("feature {}", spec.name()), |r| {
            r.features.push(spec)
        })
    }

    pub fn use_cuda(&mut self, device: BorrowedDevice) -> Result {
        self.before_pictures("vmaf_cuda_import_state")?;
        self.cuda = Some(device);
        Ok(())
    }

    pub fn cuda(&self) -> Result<&BorrowedDevice> {
        let missing = || Failure::invalid("CUDA pictures need vmaf_cuda_import_state first");
        self.cuda.as_ref().ok_or_else(missing)
    }

    /// Whether an extractor reads U and V, or one that does can still be added.
    pub fn may_read_chroma(&self) -> bool {
        (self.stream.as_ref()).is_none_or(|stream| stream.chroma_reader.is_some())
    }

    /// The request with its back end filled in. `wanted_backend` is treated as the value of `VMAF_BACKEND`.
    fn placed_request(&self, wanted_backend: Option<BackendChoice>) -> Result<Request> {
        let mut request = self.request.clone();
        request.backend = match (wanted_backend, &self.cuda) {
            (Some(BackendChoice::FirstHardware), None) if request.gpumask == 0 => {
                match Backend::first_hardware() {
                    Backend::Cpu => BackendChoice::FollowFrames,
                    backend => BackendChoice::Named(backend),
                }
            }
            (Some(named @ BackendChoice::Named(_)), _) => named,
            // As in libvmaf, importing a CUDA state moves only the models' features to the GPU.
            (None, Some(_)) => BackendChoice::FirstHardware,
            _ => BackendChoice::FollowFrames,
        };
        Ok(request)
    }

    pub fn read(&mut self, pair: [Arc<Picture>; 2], index: u32) -> Result {
        self.refuse_if_flushed()?;
        let mut started = None;
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                let (request, device) = (
                    self.placed_request(self.wanted_backend)?,
                    self.cuda.as_ref(),
                );
                started.insert(Stream::start(&request, pair[0].format, device, index)?)
            }
        };
        // Store a new stream only after this push succeeds, so that a refused first pair changes nothing.
        stream.push(pair, index, &mut self.history)?;
        self.stream = self.stream.take().or(started);
        Ok(())
    }

    pub fn flush(&mut self) -> Result {
        self.refuse_if_flushed()?;
        if let Some(stream) = &mut self.stream {
            stream.scorer.finish()?;
            stream.collect(&mut self.history)?;
        }
        self.is_flushed = true;
        Ok(())
    }

    fn refuse_if_flushed(&self) -> Result {
        if self.is_flushed {
            return Err(Failure::invalid(
                "the context has been flushed, and takes no more",
            ));
        }
        Ok(())
    }

    pub fn import(&mut self, name: &str, index: u32, value: f64) -> Result {
        let key = feature_key(name);
        if self.value(key, index)?.is_some() {
            return Err(Failure::invalid(format!(
                "{name} already has a value at index {index}"
            )));
        }
        self.history.record(key, index, value);
        Ok(())
    }

    fn value(&mut self, key: &str, index: u32) -> Result<Option<f64>> {
        match (self.history.get(key, index), &mut self.stream) {
            (None, Some(stream)) => stream.wait_for(&mut self.history, key, index),
            (value, _) => Ok(value),
        }
    }

    pub fn feature(&mut self, name: &str, index: u32) -> Result<f64> {
        let value = self.value(feature_key(name), index)?;
        value.ok_or_else(|| no_value(name, index).quiet())
    }

    fn inputs(&mut self, model: &Model, index: u32) -> Result<Vec<f64>> {
        let keys = model.predictor()?.input_keys().iter();
        keys.map(|key| self.value(key, index)?.ok_or_else(|| no_value(key, index)))
            .collect()
    }

    pub fn score(&mut self, model: &Model, index: u32) -> Result<f64> {
        let name = model.spec.name();
        match self.inputs(model, index) {
            Ok(inputs) => {
                let score = model.predictor()?.score(&inputs);
                self.history.record(name, index, score);
                Ok(score)
            }
            // Fall back on an imported score, unless a model of the same name may have stored it.
            Err(failure) if self.models.iter().any(|used| used.name() == name) => Err(failure),
            Err(failure) => self.history.get(name, index).ok_or(failure),
        }
    }

    /// A collection's mean, deviation and the ends of its interval.
    pub fn interval(&mut self, collection: &Model, index: u32) -> Result<[f64; 4]> {
        let inputs = self.inputs(collection, index)?;
        let scores = collection.predictor()?.collection_scores(&inputs);
        for (key, value) in &scores {
            self.history.record(key, index, *value);
        }
        let statistics = scores.last_chunk().ok_or_else(Failure::bug)?;
        Ok(statistics.each_ref().map(|(_, value)| *value))
    }

    /// Pools each of the values that `at` gives, over the scored pictures from `low` to `high`.
    pub fn pooled<const N: usize>(
        &mut self,
        method: PoolMethod,
        [low, high]: [u32; 2],
        mut at: impl FnMut(&mut Self, u32) -> Result<[f64; N]>,
    ) -> Result<[f64; N]> {
        let step = self.request.subsample;
        let scored = (low..=high).filter(|index| index.is_multiple_of(step));
        let rows = scored
            .map(|index| at(self, index))
            .collect::<Result<Vec<_>>>()?;
        let mut results = [0.0; N];
        for (column, result) in results.iter_mut().enumerate() {
            let none = || Failure::invalid(format!("no picture from {low} to {high} is scored"));
            let pooled = Pooled::of(rows.iter().map(|row| row[column]));
            *result = pooled.ok_or_else(none)?.get(method);
        }
        Ok(results)
    }

    pub fn write(&mut self, path: &Path, format: ReportFormat) -> Result {
        let summary = match &mut self.stream {
            Some(stream) => {
                stream.scorer.wait()?;
                stream.collect(&mut self.history)?;
                stream.scorer.summary()
            }
            // There are only imported values, so the receipt is that of a scorer that never ran.
            None => {
                let mut idle = Request::default();
                (idle.models, idle.threads) = (Vec::new(), 1);
                idle.features.push(FeatureSpec::new("float_psnr"));
                Scorer::new(&idle, Format::new(1, 1, Chroma::Yuv400, 8)?)?.summary()
            }
        };
        let is_scored = |index: &u32| index.is_multiple_of(self.request.subsample);
        self.history.report(path, format, summary, is_scored)
    }

    /// Where each extractor runs or, before the first picture, is going to.
    pub fn extractors(&self) -> Result<Vec<FeatureBackend>> {
        match &self.stream {
            Some(stream) => Ok(stream.scorer.receipt().feature_backends.clone()),
            None if self.models.is_empty() && self.request.features.is_empty() => Ok(Vec::new()),
            None => self.placement(&self.placed_request(self.wanted_backend)?, None),
        }
    }

    /// Where a feature would run if it were looked up on this context's back end.
    pub fn twin(&self, spec: FeatureSpec, format: Option<Format>) -> Result<FeatureBackend> {
        let imported = (self.cuda.as_ref()).map(|device| BackendChoice::Named(device.backend()));
        let mut request = self.placed_request(self.wanted_backend.or(imported))?;
        (request.models, request.features) = (Vec::new(), vec![spec]);
        self.placement(&request, format)?
            .pop()
            .ok_or_else(Failure::bug)
    }

    fn placement(&self, request: &Request, format: Option<Format>) -> Result<Vec<FeatureBackend>> {
        let of_stream = || Some(self.stream.as_ref()?.scorer.summary().format);
        let pool = self.cuda_pool.as_ref().or(self.pool.as_ref());
        let known = format.or_else(of_stream).or(pool.map(|pool| pool.format));
        let format = known.map_or_else(|| Format::new(1920, 1080, Chroma::Yuv420, 8), Ok)?;
        Ok(request.plan(format, self.cuda.as_ref())?)
    }

    /// A C string that lives as long as the context.
    pub fn lend(&mut self, text: &str) -> Result<*const c_char> {
        let text = CString::new(text).map_err(|_| Failure::bug())?;
        self.c_strings.insert(text.clone());
        Ok(self.c_strings.get(&text).ok_or_else(Failure::bug)?.as_ptr())
    }
}

fn no_value(key: &str, index: u32) -> Failure {
    Failure::invalid(format!(
        "there is no value of {key} at index {index}: it must be registered or imported, and \
         motion waits for the next picture or the flush"
    ))
}
