//! The registry of extractors, and what each must provide.

mod adm;
mod aggregate;
mod artifacts;
mod better;
mod brisque;
mod butteraugli;
mod cambi;
mod ciede;
mod cvvdp;
mod delta_e_itp;
pub(crate) mod fingerprint;
mod float;
mod float_adm;
mod float_ansnr;
mod float_moment;
mod float_motion;
mod float_ssim;
mod float_vif;
pub(crate) mod light;
mod map;
mod motion;
mod natural;
mod niqe;
mod options;
mod psnr;
mod psnr_hvs;
mod pu21;
mod reads;
mod siti;
mod speed;
mod ssim;
mod ssimulacra2;
mod stream;
#[cfg(test)]
mod test_only;
mod vif;
mod xpsnr;

use std::collections::VecDeque;
use std::sync::LazyLock;

pub(crate) use aggregate::Aggregate;
pub use better::Better;
pub(crate) use better::source_of;
pub use map::DamageMap;
pub(crate) use options::Options;
pub use options::{OptionInfo, OptionKind};
pub(crate) use reads::Reads;
pub(crate) use stream::Stream;

use crate::backend::DeviceFeature;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Backend, Chroma, Format, Result};

static REGISTRY: &[&ExtractorInfo] = &[
    &adm::INFO,
    &vif::INFO,
    &motion::INFO,
    &motion::V2_INFO,
    &psnr::INFO,
    &ciede::INFO,
    &cambi::INFO,
    &psnr_hvs::INFO,
    &ssim::INFO,
    &psnr::FLOAT_INFO,
    &float_moment::INFO,
    &float_motion::INFO,
    &float_vif::INFO,
    &float_adm::INFO,
    &float_ansnr::INFO,
    &float_ssim::INFO,
    &float_ssim::MULTI_SCALE_INFO,
    &speed::CHROMA_INFO,
    &speed::TEMPORAL_INFO,
    &ssimulacra2::INFO,
    &butteraugli::INFO,
    &cvvdp::INFO,
    &delta_e_itp::INFO,
    &pu21::INFO,
    &brisque::INFO,
    &niqe::INFO,
    &xpsnr::INFO,
    &siti::INFO,
    &artifacts::INFO,
    #[cfg(test)]
    &test_only::PARTIAL_TWIN,
];

/// Every extractor.
pub fn extractors() -> impl Iterator<Item = &'static ExtractorInfo> {
    REGISTRY.iter().copied()
}

/// How many requests for one extractor, such as VMAF's and NEG's, may share a kernel.
pub(crate) const MAX_VARIANTS: usize = 2;

/// An extractor: its options, its limits and its twins.
#[derive(Debug)]
#[non_exhaustive]
pub struct ExtractorInfo {
    /// libvmaf's name for it.
    pub name: &'static str,
    /// Its options.
    pub options: &'static [OptionInfo],
    /// What it measures, and which way is better.
    pub about: &'static str,
    /// No smaller width or height is scored. Some extractors ask for more.
    pub min_size: u32,
    /// Whether it refuses 4:0:0 pictures.
    pub needs_chroma: bool,
    /// How far its values on the CPU may lie from libvmaf's. Zero: the same bits.
    pub tolerance: f64,
    /// How far a twin's values may lie from the CPU's.
    pub twin_tolerance: f64,
    /// Whether both tolerances are fractions of the value.
    pub relative_tolerance: bool,
    /// `None` if it describes the pictures, and does not judge them.
    better: Option<Better>,
    /// The smallest width and height, where the options or the subsampling can raise them.
    least_size: Option<LeastSize>,
    /// A warning that its values are unreliable for such pictures.
    pub(crate) caveat: fn(&Options, Format) -> Option<String>,
    /// Whether it does not suit PQ and HLG pictures, with these options.
    pub(crate) is_for_sdr: fn(&Options) -> bool,
    /// The features that models may ask of it.
    pub(crate) features: &'static [Feature],
    /// Which pictures and planes it reads with these options.
    pub(crate) reads: fn(&Options) -> Reads,
    pub(crate) twins: Option<Twins>,
    /// Whether it must see the frames that subsampling leaves out.
    pub(crate) every_frame: bool,
    /// Whether it reads the colour tags or the rate in [`Options::stream`].
    pub(crate) follows_tags: bool,
    /// Refuses combinations of options that have no sound result.
    pub(crate) check: fn(&Options) -> Result<()>,
    /// Prepares one kernel for up to [`MAX_VARIANTS`] sets of options.
    pub(crate) prepare: Prepare,
}

type LeastSize = fn(&Options, Chroma) -> [u32; 2];
type Prepare = fn(&[&Options], Format) -> Result<Extraction>;

impl ExtractorInfo {
    /// One that is exact, takes any picture, and has no options, no features and no twins.
    const fn new(name: &'static str, prepare: Prepare) -> Self {
        Self {
            name,
            about: "",
            options: &[],
            min_size: 1,
            needs_chroma: false,
            tolerance: 0.0,
            twin_tolerance: 0.0,
            relative_tolerance: false,
            better: Some(Better::Higher),
            least_size: None,
            caveat: |_, _| None,
            is_for_sdr: |_| false,
            features: &[],
            reads: |_| Reads::LUMA,
            twins: None,
            every_frame: false,
            follows_tags: false,
            check: |_| Ok(()),
            prepare,
        }
    }

    /// The smallest width and height that it scores with these options.
    pub(crate) fn smallest(&self, options: &Options, chroma: Chroma) -> [u32; 2] {
        let raised = self.least_size.map(|least| least(options, chroma));
        raised
            .unwrap_or_default()
            .map(|side| side.max(self.min_size))
    }

    /// Whether it compares two videos, with its default options.
    pub fn needs_reference(&self) -> bool {
        Options::parse(self.name, self.options, &[])
            .is_ok_and(|options| (self.reads)(&options).reference)
    }

    /// The name of its twin on a device back end, if it has one.
    pub fn twin(&self, backend: Backend) -> Option<&'static str> {
        static NAMES: LazyLock<Vec<(&str, Backend, String)>> = LazyLock::new(|| {
            let mut names = Vec::new();
            for extractor in extractors() {
                let Some(twins) = &extractor.twins else {
                    continue;
                };
                let stem = twins.stem.unwrap_or(extractor.name);
                let twin = |&backend| (extractor.name, backend, format!("{stem}_{backend}"));
                names.extend(Backend::DEVICES.iter().map(twin));
            }
            names
        });
        let is_wanted = |entry: &&(_, _, _)| (entry.0, entry.1) == (self.name, backend);
        NAMES.iter().find(is_wanted).map(|(.., name)| name.as_str())
    }

    /// Whether its twins cannot honour this option, so that setting it means a fallback.
    pub fn is_cpu_only(&self, option: &OptionInfo) -> bool {
        let mut cpu_only = self.twins.iter().flat_map(|twins| twins.cpu_only_options);
        cpu_only.any(|other| other.name == option.name)
    }
}

/// The device versions of an extractor. They come from one source, so they share their limits.
#[derive(Debug)]
pub(crate) struct Twins {
    /// What comes before the back end in their names, if that is not the extractor's name.
    pub stem: Option<&'static str>,
    pub needs: &'static [DeviceFeature],
    pub cpu_only_options: &'static [OptionInfo],
}

impl Twins {
    /// With every option, on any device that has 64-bit integers.
    const COMPLETE: Self = Self {
        stem: None,
        needs: &[DeviceFeature::Int64],
        cpu_only_options: &[],
    };
}

/// An output that a model can use: its name in model files, and its key in reports.
#[derive(Debug)]
pub(crate) struct Feature {
    pub name: &'static str,
    pub key: &'static str,
}

impl Feature {
    pub const fn new(name: &'static str, key: &'static str) -> Self {
        Self { name, key }
    }

    pub const fn plain(name: &'static str) -> Self {
        Self::new(name, name)
    }
}

/// A kernel, and a finisher for each set of options that shares it.
pub(crate) struct Extraction {
    pub kernel: Box<dyn Kernel>,
    pub finishers: Vec<Box<dyn Finisher>>,
}

/// Turns pixels into statistics: integer sums, so that the order of addition cannot change a bit.
pub(crate) trait Kernel: Send + Sync {
    /// How many sums it makes.
    fn sums(&self) -> usize;

    /// The 32-bit words of memory that it needs on the CPU for each frame in flight.
    fn scratch_words(&self) -> usize {
        0
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]);

    /// The 32-bit words that it keeps from pair to pair on the CPU, if it has [`Reads::remembered`].
    fn state_words(&self) -> usize {
        0
    }

    /// Runs for one pair at a time, in order, and also for pairs that are not scored. A scored one
    /// has the `scratch` that [`Self::run_on_cpu`] gets next. `state` means nothing at age zero.
    fn update_state_on_cpu(&self, _work: &Work, _state: &mut [u32], _scratch: Option<&mut [u32]>) {}

    /// As [`Self::scratch_words`], for [`Self::run_together_on_cpu`].
    fn scratch_words_together(&self, _pairs: usize) -> usize {
        self.scratch_words()
    }

    /// Runs pairs that have one reference. A kernel that can do the reference's part once does so here.
    fn run_together_on_cpu(&self, works: &[Work], scratch: &mut [u32]) {
        works.iter().for_each(|work| self.run_on_cpu(work, scratch));
    }

    /// Lists its twins' passes. Only an extractor that has twins is asked.
    fn add_passes(&self, _passes: &mut Passes) {}
}

/// Turns statistics into scores, once for every back end.
pub(crate) trait Finisher: Send {
    /// Its output keys, without the options' suffix.
    fn keys(&self) -> Vec<String>;

    /// Whether the key at this position gets the options' suffix.
    fn takes_suffix(&self, _key: usize) -> bool {
        true
    }

    /// By how many frames the values of the key at this position can lag behind the statistics.
    fn delay(&self, _key: usize) -> usize {
        0
    }

    /// Whether libvmaf has no value for that key until a later frame than the first is in.
    fn starts_late(&self, key: usize) -> bool {
        self.delay(key) > 0
    }

    /// Takes a frame's sums, and appends the values that are now known to each key's queue.
    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]);

    /// The map of a frame with these sums, if one is asked for and it has any.
    fn map(&self, _sums: &[i64]) -> Option<DamageMap> {
        None
    }

    /// Takes the place of [`Self::push`] for a frame that is not scored. The placeholders are never
    /// read, but keep all queues aligned by frame.
    fn skip(&mut self, queues: &mut [VecDeque<f64>]) {
        append(queues, std::iter::repeat(f64::NAN));
    }

    /// Appends the values that waited for a later frame. Any frame after this starts a stream.
    fn end(&mut self, _queues: &mut [VecDeque<f64>]) {}

    /// Takes again the sums that were pushed last, if their frame counts towards [`Self::aggregates`].
    fn add_to_aggregates(&mut self, _sums: &[i64]) {}

    /// Values for the whole stream. One under a key of [`Self::keys`] is that key's own pooling.
    fn aggregates(&self) -> Vec<(String, Aggregate)> {
        Vec::new()
    }
}

/// Appends one value to each queue. Values beyond the last queue are outputs that nobody asked for.
fn append(queues: &mut [VecDeque<f64>], values: impl IntoIterator<Item = f64>) {
    for (queue, value) in queues.iter_mut().zip(values) {
        queue.push_back(value);
    }
}

fn keys_of<'a>(features: impl IntoIterator<Item = &'a Feature>) -> Vec<String> {
    let keys = features.into_iter().map(|feature| feature.key.to_owned());
    keys.collect()
}

/// The keys of the features, and with `debug` those of a ratio's parts, in all and at four scales.
fn keys_with_ratio_parts(features: &[Feature], debug: bool, stem: &str) -> Vec<String> {
    let mut keys = keys_of(features);
    if debug {
        keys.extend(["", "_num", "_den"].map(|part| format!("{stem}{part}")));
        for scale in 0..4 {
            keys.extend(["num", "den"].map(|part| format!("{stem}_{part}_scale{scale}")));
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Kernels;
    use crate::backend::gpu::Program;

    #[test]
    fn only_twins_that_ask_for_doubles_use_them() {
        const CAPABILITY_FLOAT64: [u8; 8] = [17, 0, 2, 0, 10, 0, 0, 0];
        for extractor in extractors() {
            let Some(twins) = &extractor.twins else {
                continue;
            };
            for depth in [8, 10] {
                let format = Format::new(640, 360, Chroma::Yuv420, depth).unwrap();
                let options = Options::parse(extractor.name, extractor.options, &[]).unwrap();
                let mut kernels = Kernels::default();
                kernels.add(
                    (extractor.prepare)(&[&options], format).unwrap().kernel,
                    (extractor.reads)(&options),
                    false,
                );
                for code in Program::new(&kernels, format, Default::default())
                    .launches
                    .iter()
                    .map(|launch| launch.code)
                {
                    let in_spirv = code
                        .built_for(Backend::Vulkan)
                        .windows(8)
                        .any(|bytes| bytes == CAPABILITY_FLOAT64);
                    let asks = twins.needs.contains(&DeviceFeature::Float64);
                    assert_eq!(
                        [
                            code.built_for(Backend::Cuda)
                                .windows(4)
                                .any(|text| text == b".f64"),
                            in_spirv
                        ],
                        [asks; 2],
                        "{:?}",
                        code.symbol
                    );
                }
            }
        }
    }
}
