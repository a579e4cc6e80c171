//! Every option at its example value, and the proof that this value changes the result.

use vmaf_twin::{ExtractorInfo, OptionInfo, extractors};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Clip, Scores, entries, option_clips, scoring_options};

use crate::case::Case;
use crate::exceptions;
use crate::path::SCALAR;

fn case(extractor: &ExtractorInfo, options: &str, clip: Clip) -> Case {
    Case::new(clip).feature(format!("{}={options}", extractor.name).trim_end_matches('='))
}

pub fn cases(extractor: &ExtractorInfo) -> Vec<Case> {
    let cases = |option: &'static OptionInfo| {
        option_clips(extractor, option.name)
            .into_iter()
            .map(|clip| case(extractor, option.example, clip))
    };
    let examples = scoring_options(extractor).flat_map(cases);
    examples
        .chain(exceptions::more_cases(extractor.name))
        .collect()
}

pub fn trials() -> impl Iterator<Item = Trial> {
    extractors().flat_map(|extractor| {
        let applies = |option: &&OptionInfo| !exceptions::only_renames(extractor.name, option);
        scoring_options(extractor)
            .filter(applies)
            .map(move |option| {
                let name = format!("{}::bites::{}", extractor.name, option.name);
                Trial::test(name, move || bites(extractor, option))
            })
    })
}

fn bites(extractor: &ExtractorInfo, option: &OptionInfo) -> Result<(), Failed> {
    let example = option.example;
    let value = (example.strip_prefix(option.name))
        .filter(|rest| rest.starts_with('='))
        .ok_or("the example must start with its own option")?;
    let companions = example
        .split_once(':')
        .map_or("", |(_, companions)| companions);
    let run = |options: &str, clip| case(extractor, options, clip).run(&SCALAR).map(|run| run.0);
    for clip in option_clips(extractor, option.name) {
        let scores = run(example, clip)?;
        let without =
            run(companions, clip).or_else(|refusal| run(&halved(example).ok_or(refusal)?, clip))?;
        if moved(&scores, &without, Bound::of_bite(extractor)) {
            return match option.alias {
                Some(alias)
                    if moved(
                        &scores,
                        &run(&format!("{alias}{value}"), clip)?,
                        Bound::EXACT,
                    ) =>
                {
                    Err(format!("the alias {alias} gives other values").into())
                }
                _ => Ok(()),
            };
        }
    }
    Err(format!("{example} gives the same values as '{companions}'").into())
}

/// The example with half its number, for an option whose companions refuse its default.
fn halved(example: &str) -> Option<String> {
    let (setting, companions) = example.split_once(':')?;
    let (name, value) = setting.split_once('=')?;
    Some(format!(
        "{name}={}:{companions}",
        value.parse::<f64>().ok()? / 2.0
    ))
}

/// Whether an output came or went, or a value moved. Values are matched by position, because a
/// renamed key proves nothing.
fn moved(a: &Scores, b: &Scores, bound: Bound) -> bool {
    let (a, b) = (entries(a), entries(b));
    a.len() != b.len()
        || a.iter()
            .zip(&b)
            .any(|(a, b)| bound.distance(a.2, b.2) > bound.limit)
}
