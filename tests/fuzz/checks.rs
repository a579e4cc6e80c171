//! What must hold for any bytes: scores or an error, and no panic. The fuzzers and the gate's seeded
//! tests both call these. Each returns whether the bytes got as far as scores.

use std::io::Write;

use vmaf_twin::{
    Chroma, FeatureSpec, Format, Frame, Layout, ModelSpec, OptionInfo, OptionKind, Request, Result,
    Scorer, extractors,
};

/// The option that writes files wherever it is told to.
const WRITES_FILES: &str = "heatmaps";

/// The bytes as a list of features, and as a list of models.
pub fn options(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (mut by_features, mut by_models) = (empty_request(), empty_request());
    by_features.features = FeatureSpec::parse_list(&text).unwrap_or_default();
    by_models.models = ModelSpec::parse_list(&text).unwrap_or_default();
    // Any other might name a file of this machine.
    let is_built_in = |source: String| source.starts_with("vmaf_") && !source.contains('/');
    (by_models.models).retain(|model| is_built_in(model.source()));
    !text.contains(WRITES_FILES) && scores_a_picture(&by_features) | scores_a_picture(&by_models)
}

/// The bytes as a model's file.
pub fn model(bytes: &[u8]) -> bool {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let mut spec = ModelSpec::from_name_or_path(file.path().to_str().unwrap());
    spec.set("enable_transform", "true").unwrap();
    let mut request = empty_request();
    request.models.push(spec);
    !String::from_utf8_lossy(bytes).contains(WRITES_FILES) && scores_a_picture(&request)
}

/// The bytes choose an extractor, its options and a geometry, and the rest are the samples. Every
/// instruction set must give the same answer.
pub fn scorer(bytes: &[u8]) -> bool {
    let mut bytes = Choices(bytes);
    let extractor = bytes.pick(&extractors().collect::<Vec<_>>());
    let mut request = empty_request();
    // A second set of options may share the first one's kernel.
    for _ in 0..bytes.pick(&[1, 1, 1, 2]) {
        let mut feature = FeatureSpec::new(extractor.name);
        for _ in 0..bytes.below(4).min(extractor.options.len()) {
            let option = bytes.pick(extractor.options);
            if let Some(value) = bytes.value_of(&option) {
                feature.set(option.name, &value);
            }
        }
        request.features.push(feature);
    }
    request.subsample = bytes.pick(&[1, 1, 2]);
    let longest = bytes.pick(&[(96, 96), (256, 48), (48, 256), (256, 256)]);
    let [width, height] = [longest.0, longest.1].map(|side| 1 + bytes.below(side) as u32);
    let chroma = bytes.pick(&[
        Chroma::Yuv420,
        Chroma::Yuv422,
        Chroma::Yuv444,
        Chroma::Yuv400,
    ]);
    let format = Format::new(width, height, chroma, 8 + bytes.below(9) as u32).unwrap();
    let layout = bytes.pick(&[Layout::Planar, Layout::SemiPlanar]);
    let pairs = 1 + bytes.below(3);

    let [scalar, vector] = [u64::MAX, bytes.pick(&[0, 16])].map(|cpumask| {
        request.cpumask = cpumask;
        score(&request, format, layout, pairs, bytes.0).map_err(|error| error.to_string())
    });
    assert_eq!(scalar, vector, "{:?} on {format}", request.features);
    scalar.is_ok()
}

fn empty_request() -> Request {
    let mut request = Request::default();
    request.models.clear();
    request.threads = 1;
    request
}

/// Tries a small picture, then one that is large enough for every extractor.
fn scores_a_picture(request: &Request) -> bool {
    let scores = |(width, height)| {
        let format = Format::new(width, height, Chroma::Yuv444, 8).unwrap();
        score(request, format, Layout::Planar, 1, b"\0any samples\xff").is_ok()
    };
    request.check().is_ok() && (scores((35, 33)) || scores((217, 178)))
}

/// Every value as text, in which all NaNs are equal. The frames repeat `samples` end to end.
fn score(
    request: &Request,
    format: Format,
    layout: Layout,
    pairs: usize,
    samples: &[u8],
) -> Result<Vec<String>> {
    let mut scorer = Scorer::new(request, format)?;
    let mut samples = samples.iter().copied().cycle().chain(std::iter::repeat(0));
    let mut frame = || {
        let bytes: Vec<_> = samples.by_ref().take(format.packed_size(layout)).collect();
        Frame::packed(format, layout, bytes).unwrap()
    };
    // A kernel's panic comes back as an error, so a scorer that has started may give none.
    let mut values = Vec::new();
    for _ in 0..pairs {
        scorer.push(frame(), frame()).unwrap();
    }
    scorer.finish().unwrap();
    for _ in 0..pairs {
        let scores = scorer.pull().unwrap().expect("each pair has scores");
        values.extend(scores.iter().map(|(key, value)| format!("{key} {value:?}")));
    }
    values.push(format!("{:?}", scorer.summary().metrics));
    Ok(values)
}

/// Makes choices from bytes, and from zeros once those have run out.
struct Choices<'a>(&'a [u8]);

impl Choices<'_> {
    fn below(&mut self, limit: usize) -> usize {
        usize::from(*self.0.split_off_first().unwrap_or(&0)) % limit
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())]
    }

    /// An allowed value, often at an end of the range or near the default.
    fn value_of(&mut self, option: &OptionInfo) -> Option<String> {
        let mut number = |default: f64, min: f64, max: f64| {
            let (max, part) = (max.min(1e30), self.below(256) as f64 / 255.0);
            let anywhere = min + part * (max - min);
            (self.pick(&[min, max, anywhere, 2.0 * part * default])).clamp(min, max)
        };
        Some(match option.kind {
            OptionKind::Bool { default, .. } => (!default).to_string(),
            OptionKind::Int {
                default, min, max, ..
            } => (number(default.into(), min.into(), max.into()).round()).to_string(),
            OptionKind::Float {
                default, min, max, ..
            } => number(default, min, max).to_string(),
            OptionKind::Choice { words, .. } => self.pick(words).to_owned(),
            _ => return None,
        })
    }
}
