//! Reads each format of report. An error is the cause, in words.

mod json;
mod json_lines;
mod tables;
mod xml;

use super::StoredReport;

type Result<T> = std::result::Result<T, String>;

pub(super) fn parse(text: &str) -> Result<Vec<StoredReport>> {
    let text = text.trim_start();
    match text.as_bytes() {
        [] => Err("it is empty".into()),
        [b'<', ..] => Ok(vec![xml::parse(text)?]),
        [b'{', b'0'..=b'9', ..] => Ok(vec![tables::parse_subtitles(text)?]),
        [b'{', ..] if json_lines::is_log(text) => json_lines::parse(text),
        [b'{', ..] => json::parse(text),
        _ => Ok(vec![tables::parse_csv(text)?]),
    }
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.trim()
        .parse()
        .map_err(|_| format!("'{}' is not a number", text.escape_debug()))
}
