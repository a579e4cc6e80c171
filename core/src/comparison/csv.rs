//! The table for a spreadsheet.

use super::{Comparison, Encode};
use crate::Precision;
use crate::report::as_text;

const FACTS: [&str; 10] = [
    "name", "group", "width", "height", "codec", "bytes", "bit_rate", "frames", "complete",
    "on_hull",
];
const ENDINGS: [&str; 6] = ["", "_min", "_p1", "_p5", "_max", "_bd_rate"];

pub(super) fn table(comparison: &Comparison, precision: Precision) -> csv::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    let scores = comparison
        .metrics
        .iter()
        .flat_map(|metric| ENDINGS.map(|ending| as_text(&format!("{}{ending}", metric.key))));
    writer.write_record(
        FACTS
            .map(String::from)
            .into_iter()
            .chain(scores)
            .chain(["notes".into()]),
    )?;
    for encode in &comparison.encodes {
        writer.write_record(row(comparison, encode, precision))?;
    }
    writer.flush()?;
    drop(writer);
    Ok(bytes)
}

fn row(comparison: &Comparison, encode: &Encode, precision: Precision) -> Vec<String> {
    let mut cells = vec![
        as_text(&encode.name),
        as_text(&encode.group),
        cell(encode.width),
        cell(encode.height),
    ];
    cells.extend([
        cell(encode.codec.as_deref().map(as_text)),
        cell(encode.bytes),
        cell(encode.bit_rate),
    ]);
    cells.extend([
        encode.frames.to_string(),
        encode.complete.to_string(),
        encode.on_hull.to_string(),
    ]);
    let mut notes = [&encode.warnings[..], &comparison.warnings].concat();
    for key in comparison.metrics.iter().map(|metric| &metric.key) {
        let scores = encode.scores.get(key).map(|own| {
            [
                Some(own.value),
                Some(own.min),
                own.p1,
                own.p5,
                Some(own.max),
            ]
        });
        let bd_rate = comparison
            .bd_rates
            .iter()
            .find(|own| own.group == encode.group && own.key == *key);
        let numbers = scores
            .unwrap_or_default()
            .into_iter()
            .chain([bd_rate.and_then(|own| own.percent)]);
        cells.extend(numbers.map(|number| cell(number.map(|number| precision.display(number)))));
        notes.extend(
            bd_rate.and_then(|own| Some(format!("BD-rate by {key}: {}", own.message.as_ref()?))),
        );
    }
    cells.push(as_text(&notes.join("; ")));
    cells
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
