//! What the summary and the plot say of one key's values, in memory that does not grow with the
//! stream.

use vmaf_twin::{FrameScores, Request};

const WORST_FRAMES: usize = 5;
/// About one for each column of the plot.
const MAX_SPANS: usize = 1024;

/// Neighbouring frames, as one point of the plot.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    pub min: f64,
    pub max: f64,
    sum: f64,
    count: u64,
}

impl Span {
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    fn join(self, later: Self) -> Self {
        Self {
            first: self.first,
            last: later.last,
            min: self.min.min(later.min),
            max: self.max.max(later.max),
            sum: self.sum + later.sum,
            count: self.count + later.count,
        }
    }
}

/// Values that are not finite are left out.
pub struct Series {
    pub key: String,
    /// What the user called it.
    pub label: String,
    /// The frames with the lowest values, lowest first.
    pub lowest: Vec<(u64, f64)>,
    pub spans: Vec<Span>,
    /// Of other keys it is not known which end is the bad one.
    is_model: bool,
    frames_per_span: u64,
}

impl Series {
    /// One for each model or, with none, one for the first key.
    pub fn of_run(request: &Request, frame: &FrameScores) -> Vec<Self> {
        let new = |key: &str, label, is_model| Self {
            key: key.to_owned(),
            label,
            lowest: Vec::new(),
            spans: Vec::new(),
            is_model,
            frames_per_span: 1,
        };
        if frame.score().is_none() {
            let first = frame.iter().take(1);
            return first.map(|(key, _)| new(key, key.into(), false)).collect();
        }
        (request.models.iter())
            .map(|model| match model.name() {
                "vmaf" => new("vmaf", model.source(), true),
                name => new(name, name.into(), true),
            })
            .collect()
    }

    pub fn add(&mut self, frame: &FrameScores) {
        if let Some(value) = frame.get(&self.key).filter(|value| value.is_finite()) {
            self.rank(frame.index(), value);
            self.trace(frame.index(), value);
        }
    }

    pub fn lowest_title(&self) -> &'static str {
        match self.is_model {
            true => "worst frames",
            false => "lowest frames",
        }
    }

    fn rank(&mut self, index: u64, value: f64) {
        let at = self.lowest.partition_point(|entry| entry.1 <= value);
        self.lowest.insert(at, (index, value));
        self.lowest.truncate(WORST_FRAMES);
    }

    fn trace(&mut self, index: u64, value: f64) {
        let span = Span {
            first: index,
            last: index,
            min: value,
            max: value,
            sum: value,
            count: 1,
        };
        if let Some(open) = self.spans.last_mut()
            && open.count < self.frames_per_span
        {
            *open = open.join(span);
            return;
        }
        if self.spans.len() == MAX_SPANS {
            let pairs = self.spans.as_chunks().0.iter();
            self.spans = pairs.map(|&[early, late]| early.join(late)).collect();
            self.frames_per_span *= 2;
        }
        self.spans.push(span);
    }
}

/// A percentile as it is shown: to four significant digits.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
