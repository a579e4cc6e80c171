//! The registry in words, for `--list_features` and for the reference page that a test writes.

use vmaf_twin::{
    Backend, Chroma, ExtractorInfo, Format, Frame, Layout, OptionInfo, OptionKind, Request, Result,
    Scorer, extractors,
};

/// Every extractor scores a square of this side.
const ROOMY_SIDE: u32 = 256;

pub struct Extractor {
    pub name: &'static str,
    pub about: &'static str,
    pub keys: Vec<String>,
    /// The smallest that it scores.
    pub picture: String,
    pub twins: Vec<&'static str>,
    pub options: Vec<Setting>,
}

pub struct Setting {
    pub info: &'static OptionInfo,
    pub default: String,
    /// Its help, and any limit.
    pub meaning: String,
    pub added_keys: Vec<String>,
}

/// In the order of their names.
pub fn all() -> Result<Vec<Extractor>> {
    let mut all = extractors().map(describe).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|extractor| extractor.name);
    Ok(all)
}

fn describe(extractor: &'static ExtractorInfo) -> Result<Extractor> {
    let usual = keys(extractor, "")?;
    let setting = |info: &'static OptionInfo| {
        let mut added_keys = match info.kind {
            OptionKind::Bool { .. } => keys(extractor, info.example)?,
            _ => Vec::new(),
        };
        if added_keys.len() <= usual.len() {
            added_keys.clear();
        }
        added_keys.retain(|key| !usual.contains(key));
        let mut meaning = info.help.to_owned();
        if extractor.is_cpu_only(info) {
            meaning += " It runs on the CPU only.";
        }
        Ok(Setting {
            info,
            default: default(info.kind),
            meaning,
            added_keys,
        })
    };
    let twins = Backend::DEVICES
        .iter()
        .map(|&backend| extractor.twin(backend));
    Ok(Extractor {
        name: extractor.name,
        about: extractor.about,
        options: extractor
            .options
            .iter()
            .map(setting)
            .collect::<Result<_>>()?,
        keys: usual,
        picture: smallest_picture(extractor),
        twins: twins.flatten().collect(),
    })
}

fn default(kind: OptionKind) -> String {
    match kind {
        OptionKind::Bool { default, .. } => default.to_string(),
        OptionKind::Int {
            default, min, max, ..
        } if (min..=max).contains(&default) => default.to_string(),
        OptionKind::Float { default, .. } => default.to_string(),
        OptionKind::Choice { words, .. } => words[0].to_owned(),
        _ => "none".to_owned(),
    }
}

fn start(extractor: &ExtractorInfo, options: &str, format: Format) -> Result<Scorer> {
    let mut request = Request::default();
    request.models.clear();
    request
        .features
        .push(format!("{}={options}", extractor.name).parse()?);
    request.threads = 1;
    Scorer::new(&request, format)
}

/// In 4:2:0. Some extractors ask for more than their `min_size`, so this tries the sizes above it.
fn smallest_picture(extractor: &ExtractorInfo) -> String {
    let fits = |width, height| {
        let format = Format::new(width, height, Chroma::Yuv420, 8);
        format
            .and_then(|format| start(extractor, "", format))
            .is_ok()
    };
    let sides = || extractor.min_size..ROOMY_SIDE;
    let long = sides().find(|&side| fits(side, side)).unwrap_or(ROOMY_SIDE);
    let short = sides().find(|&side| fits(long, side)).unwrap_or(long);
    let mut text = format!("{long}x{short}");
    if short < long && fits(short, long) {
        text += &format!(" or {short}x{long}");
    }
    if extractor.needs_chroma {
        text += ", with chroma";
    }
    text
}

/// The keys that a run gives with these options, found by scoring one pair.
fn keys(extractor: &ExtractorInfo, options: &str) -> Result<Vec<String>> {
    let format = Format::new(ROOMY_SIDE, ROOMY_SIDE, Chroma::Yuv420, 8)?;
    let grey = Frame::packed(
        format,
        Layout::Planar,
        vec![128; format.packed_size(Layout::Planar)],
    )?;
    let mut scorer = start(extractor, options, format)?;
    scorer.push(grey.clone(), grey)?;
    scorer.finish()?;
    scorer.pull()?;
    let summary = scorer.summary();
    let of_frames = summary.metrics.iter().map(|(key, _)| key);
    let of_stream = summary.aggregates.iter().map(|(key, _)| key);
    let others = of_stream.filter(|key| summary.get(key).is_none());
    Ok(of_frames.chain(others).cloned().collect())
}
