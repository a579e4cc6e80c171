//! Holds one run's scores against another's.

use crate::{Bound, Scores};

/// Every value of a run, with its place and key.
pub fn entries(scores: &Scores) -> Vec<(String, &str, f64)> {
    let mut entries = Vec::new();
    for (index, values) in &scores.frames {
        entries.extend(
            values
                .iter()
                .map(|(key, value)| (format!("frame {index}"), &**key, *value)),
        );
    }
    for (key, pooled) in &scores.pooled {
        let methods = ["min", "max", "mean", "harmonic mean"]
            .into_iter()
            .zip(pooled);
        entries.extend(methods.map(|(method, value)| (method.to_owned(), &**key, *value)));
    }
    let aggregates = scores.aggregates.iter();
    entries.extend(aggregates.map(|(key, value)| ("aggregate".to_owned(), &**key, *value)));
    entries
}

/// Fails at the first value that is out of its bound, and raises `largest` to the largest distance.
pub fn compare(
    ours: &Scores,
    expected: &Scores,
    bound: &dyn Fn(&str) -> Bound,
    largest: &mut f64,
) -> Result<(), String> {
    let (ours, expected) = (entries(ours), entries(expected));
    assert!(!expected.is_empty(), "there is nothing to compare");
    let mut first_fault = None;
    for index in 0..ours.len().max(expected.len()) {
        let (ours, expected) = (ours.get(index), expected.get(index));
        let same_key = ours
            .zip(expected)
            .filter(|(a, b)| (&a.0, a.1) == (&b.0, b.1));
        let Some(((place, key, value), (_, _, wanted))) = same_key else {
            return Err(format!(
                "the keys differ: {ours:?} stands where {expected:?} should"
            ));
        };
        let bound = bound(key);
        let difference = bound.distance(*value, *wanted);
        *largest = largest.max(difference);
        if difference > bound.limit {
            first_fault.get_or_insert_with(|| format!("{place}, {key}: {value:?}, not {wanted:?}"));
        }
    }
    first_fault.map_or(Ok(()), Err)
}
