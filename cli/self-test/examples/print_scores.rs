//! Prints the processor's name, and then every digit of the scores of all metrics and five models on seeded clips.
//! `scripts/test-arm` compares what it prints on two kinds of processor.

use vmaf_twin::{Chroma, Request, extractors};
use vmaf_twin_self_test::{Content, clip, entries, option_clips, score};

const MODELS: [&str; 5] = [
    "vmaf_v0.6.1",
    "vmaf_v0.6.1neg",
    "vmaf_4k_v0.6.1",
    "vmaf_float_v0.6.1",
    "vmaf_v1.0.16_3d0h",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut blank = Request::default();
    blank.models.clear();
    let mut cases = Vec::new();
    for model in MODELS {
        let mut request = blank.clone();
        request.models.push(format!("version={model}").parse()?);
        for (depth, content) in [(8, Content::Natural), (10, Content::Sharpened)] {
            cases.push((
                model,
                request.clone(),
                clip((577, 325), Chroma::Yuv420, depth, content),
            ));
        }
    }
    for extractor in extractors() {
        let mut request = blank.clone();
        request.features.push(extractor.name.parse()?);
        let clips = option_clips(extractor, "").into_iter();
        cases.extend(clips.map(|clip| (extractor.name, request.clone(), clip)));
    }
    for (index, (name, request, clip)) in cases.into_iter().enumerate() {
        let pairs = clip
            .pairs()
            .map(|(reference, distorted)| (reference.frame(), distorted.frame()));
        let (scores, summary) = score(&request, clip.format, pairs)?;
        if index == 0 {
            println!("{}", summary.receipt.device);
        }
        for (place, key, value) in entries(&scores) {
            println!("{name} on {clip}: {key} of {place} is {value:?}");
        }
    }
    Ok(())
}
