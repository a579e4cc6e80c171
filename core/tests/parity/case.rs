//! One request on one clip. What several tests need is computed once.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use fastrand::Rng;
use vmaf_twin::{Chroma, Frame, Layout, Receipt};
use vmaf_twin_testkit::{Clip, Oracle, Pair, Picture, Scores, score};

use crate::path::{Path, SCALAR};

/// Below this size libvmaf reads outside its buffers.
const SMALLEST_FOR_LIBVMAF: u32 = 33;

#[derive(Clone)]
pub struct Case {
    pub clip: Clip,
    pub layout: Layout,
    /// Samples of rubbish after each row.
    pub padding: usize,
    /// Whether our frames have bits set that are outside the depth. libvmaf's never have.
    pub stray_bits: bool,
    pub models: Vec<String>,
    pub features: Vec<String>,
    pub subsample: u32,
}

type Outcome = Result<(Scores, Receipt), String>;

impl Case {
    /// Asks for nothing yet.
    pub fn new(clip: Clip) -> Self {
        let (models, features) = (Vec::new(), Vec::new());
        Self {
            clip,
            layout: Layout::Planar,
            padding: 0,
            stray_bits: false,
            models,
            features,
            subsample: 1,
        }
    }

    pub fn feature(mut self, spec: &str) -> Self {
        self.features.push(spec.to_owned());
        self
    }

    pub fn models(mut self, specs: &[&str]) -> Self {
        self.models
            .extend(specs.iter().map(|&spec| spec.to_owned()));
        self
    }

    /// Our scores, once the receipt has shown that they came by this path.
    pub fn run(&self, path: &Path) -> Outcome {
        static SCALAR_RUNS: Memo<Outcome> = Memo::new();
        if path.name == SCALAR.name {
            return SCALAR_RUNS.get(self.to_string(), || self.compute(path));
        }
        self.compute(path)
    }

    fn compute(&self, path: &Path) -> Outcome {
        let mut request = path.request();
        request.subsample = self.subsample;
        request.models = parse(&self.models)?;
        request.features = parse(&self.features)?;
        let frames = self.frames();
        let (scores, summary) =
            score(&request, self.clip.format, frames).map_err(|error| error.to_string())?;
        path.check_receipt(&request, &summary.receipt)?;
        Ok((scores, summary.receipt))
    }

    fn frames(&self) -> Vec<(Frame, Frame)> {
        static FRAMES: Memo<Vec<(Frame, Frame)>> = Memo::new();
        let storage = (self.layout, self.padding, self.stray_bits);
        let frame = |picture: &Picture, padding| match self.stray_bits {
            true => self.with_stray_bits(picture),
            false => picture.frame_as(self.layout, padding),
        };
        // The two inputs need not share a stride.
        let both = |pair: &Pair| {
            (
                frame(&pair.0, self.padding),
                frame(&pair.1, 2 * self.padding),
            )
        };
        FRAMES.get(format!("{} {storage:?}", self.clip), || {
            self.pairs().iter().map(both).collect()
        })
    }

    /// Planar samples at the peak rise above it, and semi-planar ones get bits below their last.
    fn with_stray_bits(&self, picture: &Picture) -> Frame {
        let (format, mut rng) = (self.clip.format, Rng::with_seed(1));
        let (mut bytes, peak) = (picture.bytes(self.layout), (1 << format.depth()) - 1);
        for pair in bytes.as_chunks_mut().0 {
            let word = match (self.layout, u16::from_le_bytes(*pair)) {
                (Layout::SemiPlanar, word) => word | rng.u16(..) >> format.depth(),
                (_, word) if word == peak => rng.u16(peak..),
                (_, word) => word,
            };
            *pair = word.to_le_bytes();
        }
        assert!(bytes != picture.bytes(self.layout), "no sample changed");
        Frame::packed(format, self.layout, bytes).unwrap()
    }

    /// libvmaf's scores, unless the picture is too small for it.
    pub fn oracle(&self) -> Option<Result<Scores, String>> {
        let format = self.clip.format;
        (format.width().min(format.height()) >= SMALLEST_FOR_LIBVMAF).then(|| self.libvmaf())
    }

    /// For extractors that libvmaf can run at any size.
    pub fn libvmaf(&self) -> Result<Scores, String> {
        static RUNS: Memo<Result<Scores, String>> = Memo::new();
        let oracle = Oracle {
            models: self.models.clone(),
            features: self.features.clone(),
            subsample: self.subsample,
            ..Oracle::new(&[], &[])
        };
        RUNS.get(format!("{oracle:?} {}", self.clip), || {
            let pairs = self.pairs();
            if self.misleads_ciede() {
                oracle.score(pairs.iter().map(|pair| (pair.0.to_444(), pair.1.to_444())))
            } else {
                oracle.score(pairs.iter())
            }
        })
    }

    /// libvmaf's ciede swaps the directions of 4:2:2, and reads past odd-sized chroma.
    fn misleads_ciede(&self) -> bool {
        let format = self.clip.format;
        let is_odd = format.width() % 2 == 1 || format.height() % 2 == 1;
        self.features.iter().any(|spec| spec.starts_with("ciede"))
            && (is_odd || format.chroma() == Chroma::Yuv422)
    }

    pub fn pairs(&self) -> Arc<[Pair]> {
        static CLIPS: Memo<Arc<[Pair]>> = Memo::new();
        CLIPS.get(self.clip.to_string(), || self.clip.pairs().collect())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            clip,
            layout,
            padding,
            stray_bits,
            models,
            features,
            subsample,
        } = self;
        let specs = [models.as_slice(), features].concat().join(" + ");
        let stray = if *stray_bits { ", stray bits" } else { "" };
        write!(
            f,
            "{specs} on {clip}, {layout:?}, padding {padding}, subsample {subsample}{stray}"
        )
    }
}

pub fn parse<T>(specs: &[impl AsRef<str>]) -> Result<Vec<T>, String>
where
    T: std::str::FromStr<Err = vmaf_twin::Error>,
{
    let parsed: Result<_, _> = specs
        .iter()
        .map(|spec| spec.as_ref().parse::<T>())
        .collect();
    parsed.map_err(|error| error.to_string())
}

/// Computes each key's value once, without holding up the other keys.
pub struct Memo<T>(Mutex<BTreeMap<String, Arc<OnceLock<T>>>>);

impl<T: Clone> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, key: String, compute: impl FnOnce() -> T) -> T {
        let cell = Arc::clone(self.0.lock().unwrap().entry(key).or_default());
        cell.get_or_init(compute).clone()
    }
}
