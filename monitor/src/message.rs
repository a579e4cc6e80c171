//! Reads the element's messages, and puts them into words.

use serde_json::Value;
use vmaf_twin::meter::{Event, Side};

#[derive(Clone, Copy)]
pub struct Message<'a>(pub &'a gst::StructureRef);

impl<'a> Message<'a> {
    pub fn text(self, field: &str) -> &'a str {
        self.0.get(field).unwrap_or_default()
    }

    pub fn number(self, field: &str) -> Option<f64> {
        self.0.get(field).ok()
    }

    pub fn count(self, field: &str) -> u64 {
        self.0.get(field).unwrap_or_default()
    }

    pub fn unmatched(self, side: Side) -> u64 {
        self.count(&format!("{side}-unmatched"))
    }

    /// Every score, under its key.
    pub fn metrics(self) -> impl Iterator<Item = (&'a str, f64)> {
        let metrics = self.0.get::<&gst::StructureRef>("metrics");
        let fields = metrics.into_iter().flat_map(|metrics| metrics.iter());
        fields.filter_map(|(key, value)| Some((key.as_str(), value.get().ok()?)))
    }

    /// `None` for a frame, which gets no line.
    pub fn line(self) -> Option<String> {
        Some(match self.text("type") {
            "event" => self.event()?.to_string(),
            "window" => {
                let scores = self.number("mean").zip(self.number("min"));
                let scores = scores.map(|(mean, min)| format!("mean {mean:.2}, min {min:.2}; "));
                format!("window: {}{}", scores.unwrap_or_default(), self.counts())
            }
            "pooled" => {
                let score = self.number("score").map(|mean| format!("mean {mean:.6}; "));
                let (score, backend) = (score.unwrap_or_default(), self.text("backend-used"));
                format!("summary: {score}{}; on {backend}", self.counts())
            }
            _ => return None,
        })
    }

    fn counts(self) -> String {
        format!(
            "{} scored, {} skipped, {} reference and {} distorted unmatched",
            self.count("frames-scored"),
            self.count("frames-skipped"),
            self.unmatched(Side::Reference),
            self.unmatched(Side::Distorted)
        )
    }

    fn event(self) -> Option<Event> {
        let members = self.0.iter().map(|(name, value)| {
            let text = || value.get::<&str>().ok().into();
            (
                name.as_str(),
                value.get::<f64>().map_or_else(|_| text(), Value::from),
            )
        });
        serde_json::from_value(members.collect()).ok()
    }
}
