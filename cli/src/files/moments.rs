//! The worst moments of a video, spread over it so that they are not all neighbours.

use vmaf_twin::meter::Pair;

const SHOWN: usize = 3;
/// In seconds.
const LEAST_APART: f64 = 2.0;

/// The time and the score of each, the worst first.
#[derive(Default)]
pub struct Moments(pub Vec<(f64, f64)>);

impl Moments {
    pub fn add(&mut self, pair: &Pair<()>) {
        let time = pair
            .reference
            .as_ref()
            .and_then(|frame| frame.timing.seconds());
        let Some((time, score)) = time.zip(pair.scores.score()) else {
            return;
        };
        let is_near = |moment: &(f64, f64)| (moment.0 - time).abs() < LEAST_APART;
        if self
            .0
            .iter()
            .any(|moment| is_near(moment) && moment.1 <= score)
        {
            return;
        }
        self.0.retain(|moment| !is_near(moment));
        self.0.insert(
            self.0.partition_point(|moment| moment.1 <= score),
            (time, score),
        );
        self.0.truncate(SHOWN);
    }
}
