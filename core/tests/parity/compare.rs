//! Holds one set of scores against another, and keeps the largest differences.

use std::collections::BTreeMap;
use std::sync::Mutex;

use vmaf_twin::{Backend, ModelSpec};
use vmaf_twin_testkit::libtest_mimic::Failed;
use vmaf_twin_testkit::{Bound, Scores, compare};

use crate::case::{Case, parse};
use crate::path::{Path, SCALAR};
use crate::suites::Suite;
use crate::{exceptions, sweep};

/// How far a model's score, from exact features, may be from libvmaf's.
const MODEL_BOUND: Bound = Bound::absolute(1e-9);

/// By subject, path and what it was held against.
static LARGEST: Mutex<BTreeMap<[&str; 3], f64>> = Mutex::new(BTreeMap::new());

/// Runs every case, and lists all that fail.
pub fn check(suite: &Suite, path: &Path) -> Result<(), Failed> {
    assert!(!suite.cases.is_empty(), "the suite has no case");
    let failures: Vec<_> = (suite.cases.iter())
        .filter_map(|case| {
            Some(format!(
                "{case}\n    {}",
                check_case(suite, case, path).err()?
            ))
        })
        .collect();
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n").into())
    }
}

fn check_case(suite: &Suite, case: &Case, path: &Path) -> Result<(), String> {
    let refusal = (suite.extractor).and_then(|one| sweep::refusal(one, case.clip.format));
    if let Some(expected) = refusal.filter(|_| suite.group == "sweep") {
        return match case.run(path) {
            Err(message) if message.contains(&expected) => Ok(()),
            other => Err(format!("{:?} does not say '{expected}'", other.err())),
        };
    }
    let (ours, receipt) = match case.run(path) {
        Err(message) if exceptions::may_refuse(suite, path, &message) => return Ok(()),
        outcome => outcome?,
    };
    if let Some(extractor) = suite.extractor
        && let Some(twin) = extractor.twin(path.backend)
        && !receipt
            .feature_backends
            .iter()
            .any(|entry| entry.extractor == twin)
    {
        return Err(format!("the receipt does not name {twin}: {receipt:?}"));
    }
    let hold = |against, expected: &Scores, bound: &dyn Fn(&str) -> Bound| {
        let mut largest = LARGEST.lock().unwrap();
        let largest = largest
            .entry([suite.subject(), path.name, against])
            .or_default();
        compare(&ours, expected, bound, largest)
            .map_err(|fault| format!("against {against}: {fault}"))
    };
    let on_cpu = path.backend == Backend::Cpu;
    if path.name != SCALAR.name {
        let usual = suite.extractor.map_or(Bound::EXACT, Bound::of_twin);
        hold(SCALAR.name, &case.run(&SCALAR)?.0, &|key| match on_cpu {
            true => Bound::EXACT,
            false => exceptions::bound(suite.subject(), case, key).unwrap_or(usual),
        })?;
    }
    if on_cpu && let (oracle, Some(expected)) = exceptions::oracle(suite.subject(), case) {
        let models: Vec<ModelSpec> = parse(&case.models)?;
        // A collection's keys all start with its name.
        let is_model = |key: &str| models.iter().any(|model| key.starts_with(model.name()));
        hold(oracle, &expected?, &|key| {
            if let Some(bound) = exceptions::oracle_bound(suite.subject(), case, key) {
                bound
            } else if is_model(key) {
                MODEL_BOUND
            } else {
                suite.extractor.map_or(Bound::EXACT, Bound::on_cpu)
            }
        })?;
    }
    Ok(())
}

pub fn note_difference(subject_path_and_oracle: [&'static str; 3], difference: f64) {
    let mut all = LARGEST.lock().unwrap();
    let largest = all.entry(subject_path_and_oracle).or_default();
    *largest = largest.max(difference);
}

pub fn print_largest_differences() {
    let largest = LARGEST.lock().unwrap();
    if !largest.is_empty() {
        println!(
            "{:16}{:12}{:12}largest difference",
            "subject", "path", "against"
        );
    }
    for ([subject, path, against], difference) in largest.iter() {
        println!("{subject:16}{path:12}{against:12}{difference:.1e}");
    }
}
