//! What the summary and the plot say of one key's values, in memory that does not grow with the
//! stream.

use std::collections::VecDeque;

use vmaf_twin::meter::Pair;
use vmaf_twin::{Better, FrameRecord, FrameScores, Request};

const LOWEST_FRAMES: usize = 5;
/// About one for each column of the plot.
const MAX_SPANS: usize = 1024;

/// Where a pair is in the videos.
#[derive(Clone, Copy)]
pub struct Place {
    pub index: u64,
    /// In seconds.
    pub time: Option<f64>,
    pub reference_frame: Option<u64>,
    pub distorted_frame: Option<u64>,
}

impl Place {
    pub fn of_pair(pair: &Pair<()>) -> Self {
        Self {
            index: pair.scores.index(),
            time: pair
                .reference
                .as_ref()
                .unwrap_or(&pair.distorted)
                .timing
                .seconds(),
            reference_frame: pair.reference.as_ref().map(|frame| frame.number),
            distorted_frame: Some(pair.distorted.number),
        }
    }

    pub fn of_record(record: &FrameRecord) -> Self {
        Self {
            index: record.scores.index(),
            time: record.time(),
            reference_frame: record.reference_frame,
            distorted_frame: record.distorted_frame,
        }
    }

    /// The number that users know it by.
    pub fn frame(self) -> u64 {
        self.reference_frame
            .or(self.distorted_frame)
            .unwrap_or(self.index)
    }

    /// On an axis of seconds, or of frames.
    pub fn position(self, is_timed: bool) -> f64 {
        self.time
            .filter(|_| is_timed)
            .unwrap_or(self.frame() as f64)
    }
}

#[derive(Clone, Copy)]
pub struct Moment {
    pub place: Place,
    pub value: f64,
}

/// Neighbouring frames, as one point of the plot.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: Place,
    pub last: Place,
    pub min: Moment,
    pub max: Moment,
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
            min: if later.min.value < self.min.value {
                later.min
            } else {
                self.min
            },
            max: if later.max.value > self.max.value {
                later.max
            } else {
                self.max
            },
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
    pub better: Option<Better>,
    /// The frames with the lowest values, lowest first.
    pub lowest: Vec<(u64, f64)>,
    pub spans: Vec<Span>,
    frames_per_span: u64,
    /// The latest places, back to the one whose damage shows in the score now.
    recent: VecDeque<Place>,
}

impl Series {
    pub fn new(key: &str, better: Option<Better>) -> Self {
        Self {
            key: key.to_owned(),
            label: key.to_owned(),
            better,
            lowest: Vec::new(),
            spans: Vec::new(),
            frames_per_span: 1,
            recent: VecDeque::new(),
        }
    }

    /// One for each model, then one for each of these features.
    pub fn of_run(request: &Request, frame: &FrameScores, feature_keys: &[String]) -> Vec<Self> {
        let models = request
            .models
            .iter()
            .filter(|_| frame.score().is_some())
            .map(|model| Self {
                label: if model.name() == "vmaf" {
                    model.source()
                } else {
                    model.name().into()
                },
                ..Self::new(model.name(), Some(Better::Higher))
            });
        let features = frame
            .iter()
            .filter(|(key, _)| feature_keys.iter().any(|named| named == key));
        let mut all = Vec::from_iter(
            models.chain(features.map(|(key, _)| Self::new(key, Better::of_key(key)))),
        );
        if all.is_empty() {
            all.extend(
                frame
                    .iter()
                    .take(1)
                    .map(|(key, _)| Self::new(key, Better::of_key(key))),
            );
        }
        all
    }

    pub fn add(&mut self, place: Place, frame: &FrameScores) {
        if let Some(value) = frame.get(&self.key).filter(|value| value.is_finite()) {
            self.rank(place.index, value);
            let cause = self.cause_of(place);
            self.trace(
                place,
                Moment {
                    place: cause,
                    value,
                },
            );
        }
    }

    /// The worst frame of a span or, if neither end is bad, the lowest.
    pub fn worst_of(&self, span: &Span) -> Moment {
        if self.better == Some(Better::Lower) {
            span.max
        } else {
            span.min
        }
    }

    /// The worst frames, the worst first, far enough apart to be different moments of the video.
    pub fn moments(&self, count: usize) -> Vec<Moment> {
        /// Both are in frames. A clip that is too short for the first is cut into equal shares.
        const LEAST_APART: u64 = 48;
        const SHARES: [u64; 2] = [20, 8];
        let (Some(better), Some(first), Some(last)) =
            (self.better, self.spans.first(), self.spans.last())
        else {
            return Vec::new();
        };
        let length = last.last.index.saturating_sub(first.first.index) + 1;
        let apart = LEAST_APART
            .clamp(length / SHARES[0], length / SHARES[1])
            .max(2);
        let mut candidates = Vec::from_iter(self.spans.iter().map(|span| self.worst_of(span)));
        candidates.sort_by(|a, b| {
            better
                .as_quality(a.value)
                .total_cmp(&better.as_quality(b.value))
        });
        let mut chosen: Vec<Moment> = Vec::new();
        for candidate in candidates {
            if chosen.len() < count
                && chosen
                    .iter()
                    .all(|moment| moment.place.index.abs_diff(candidate.place.index) >= apart)
            {
                chosen.push(candidate);
            }
        }
        chosen
    }

    /// Whether every frame has a time, and those never go back.
    pub fn is_timed(&self) -> bool {
        let times = || {
            self.spans
                .iter()
                .flat_map(|span| [span.first.time, span.last.time])
        };
        times().all(|time| time.is_some_and(f64::is_finite)) && times().is_sorted()
    }

    /// The frame whose damage a score shows. cvvdp's temporal filters delay it.
    fn cause_of(&mut self, place: Place) -> Place {
        const CVVDP_DELAY: f64 = 0.124;
        const MOST_FRAMES: usize = 256;
        let Some(time) = place.time.filter(|_| self.key == "cvvdp") else {
            return place;
        };
        self.recent.push_back(place);
        while self.recent.len() > MOST_FRAMES
            || self
                .recent
                .get(1)
                .is_some_and(|next| next.time <= Some(time - CVVDP_DELAY))
        {
            self.recent.pop_front();
        }
        self.recent[0]
    }

    fn rank(&mut self, index: u64, value: f64) {
        let at = self.lowest.partition_point(|entry| entry.1 <= value);
        self.lowest.insert(at, (index, value));
        self.lowest.truncate(LOWEST_FRAMES);
    }

    fn trace(&mut self, place: Place, moment: Moment) {
        let span = Span {
            first: place,
            last: place,
            min: moment,
            max: moment,
            sum: moment.value,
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
