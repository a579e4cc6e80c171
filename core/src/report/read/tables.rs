//! Reads CSV and subtitles, which hold nothing but each frame's values.

use super::{Result, number};
use crate::report::StoredReport;
use crate::report::csv::FORMULA_STARTS;

pub(super) fn parse_csv(text: &str) -> Result<StoredReport> {
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(text.as_bytes());
    let header = reader.headers().map_err(|cause| cause.to_string())?.clone();
    if header.iter().take(2).eq(["name", "group"]) {
        return Err(
            "it is the table of several encodes, which has no frames; use their JSON report".into(),
        );
    }
    if !header
        .get(0)
        .is_some_and(|first| first.trim().eq_ignore_ascii_case("Frame"))
    {
        return Err("it is not XML, JSON, JSON Lines or subtitles, nor CSV whose first line starts with 'Frame,'".into());
    }
    // Every line ends with a comma, which makes a last column that has no name.
    let keys = Vec::from_iter(
        header
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, key)| !key.is_empty()),
    );
    let mut report = StoredReport::empty();
    for row in reader.records() {
        let row = row.map_err(|cause| cause.to_string())?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let at_line = |cause| {
            format!(
                "line {}: {cause}",
                row.position().map_or(0, csv::Position::line)
            )
        };
        if row
            .iter()
            .skip(keys.last().map_or(1, |(column, _)| column + 1))
            .any(|cell| !cell.is_empty())
        {
            return Err(at_line("it has more values than there are keys".to_owned()));
        }
        let values = keys.iter().map(|&(column, key)| {
            Ok((unguarded(key), number(row.get(column).unwrap_or_default())?))
        });
        let values: Vec<_> = values.collect::<Result<_>>().map_err(at_line)?;
        report.add_frame(number(&row[0]).map_err(at_line)?, values, None);
    }
    Ok(report)
}

/// Without the quote that keeps a spreadsheet from running it as a formula.
fn unguarded(key: &str) -> String {
    let formula = key
        .strip_prefix('\'')
        .filter(|rest| rest.starts_with(FORMULA_STARTS));
    formula.unwrap_or(key).to_owned()
}

pub(super) fn parse_subtitles(text: &str) -> Result<StoredReport> {
    let mut report = StoredReport::empty();
    for (line_number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let (index, values) =
            subtitle(line).map_err(|cause| format!("line {line_number}: {cause}"))?;
        report.add_frame(index, values, None);
    }
    Ok(report)
}

fn subtitle(line: &str) -> Result<(u64, Vec<(String, f64)>)> {
    let malformed = || "it is not of the form {0}{1}frame: 0|KEY: VALUE|".to_owned();
    let fields = line
        .trim_end()
        .strip_suffix('|')
        .ok_or_else(malformed)?
        .split('|');
    let mut fields = fields.map(|field| field.rsplit_once(": ").ok_or_else(malformed));
    let (_, index) = fields.next().ok_or_else(malformed)??;
    let values =
        fields.map(|field| field.and_then(|(key, value)| Ok((key.to_owned(), number(value)?))));
    Ok((number(index)?, values.collect::<Result<_>>()?))
}
