//! Small pictures that stand for frames while they are compared.

/// The mean luma of each cell of a grid, which compression and scaling hardly change.
#[derive(Clone)]
pub(in crate::meter) struct Fingerprint {
    /// Less their mean.
    cells: Vec<f32>,
    /// What each cell counts for when this frame seeks its partner. Their mean is one.
    weights: Vec<f32>,
    /// The level of its change from the frame before it.
    pub step: f32,
    mean: f32,
    deviation: f32,
}

/// Levels are logarithms of mean squared differences. Only their differences mean anything, since
/// each encode has a noise of its own.
#[derive(Clone, Copy)]
pub(in crate::meter) struct Distance {
    /// With the cells weighted.
    pub level: f32,
    /// With all cells alike, which varies less from frame to frame.
    pub plain_level: f32,
    /// Whether the two could be versions of one picture at all.
    pub resembles: bool,
}

fn mean_of(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f32;
    values.sum::<f32>() / count
}

impl Fingerprint {
    /// What a difference in brightness or contrast counts for. It must tell the frames of a fade
    /// apart, yet not drown the motion where one input has another colour range.
    const TONE_WEIGHT: f32 = 1.0 / 64.0;
    /// A squared difference that is as good as none.
    const FLOOR: f32 = 1e-4;
    /// A cell that has not changed weighs as much as one with a quarter of the mean squared change,
    /// and this much more, so that noise in a still scene weighs nothing.
    const RESTING_WEIGHT: f32 = 0.05;

    /// An encoder that is short of bits leaves slow parts of a picture as they were, and there the
    /// frame is nearer to an earlier reference than to its own. So the cells that have just changed
    /// weigh the most.
    pub fn new(cells: impl Iterator<Item = f32>, previous: Option<&Self>) -> Self {
        let mut cells: Vec<_> = cells.collect();
        let mean = mean_of(cells.iter().copied());
        cells.iter_mut().for_each(|cell| *cell -= mean);
        let before = previous.map_or(&cells, |previous| &previous.cells);
        let changes = cells
            .iter()
            .zip(before)
            .map(|(now, before)| (now - before).powi(2));
        let change = mean_of(changes.clone());
        let resting = change / 4.0 + Self::RESTING_WEIGHT;
        let weights = match previous {
            // A repeat shows best where the picture last moved.
            Some(previous) if change < Self::FLOOR => previous.weights.clone(),
            _ => changes
                .map(|own| (own + resting) / (change + resting))
                .collect(),
        };
        Self {
            weights,
            step: (change + Self::FLOOR).ln(),
            deviation: mean_of(cells.iter().map(|cell| cell * cell)).sqrt(),
            cells,
            mean,
        }
    }

    /// With this one's weights.
    pub fn distance(&self, other: &Self) -> Distance {
        // Separate sums, so that it vectorises.
        const LANES: usize = 8;
        let (mut plain, mut weighted, mut shape) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        // The other's contrast is brought to ours, as far as a change of range could explain.
        let gain = ((self.deviation + 1.0) / (other.deviation + 1.0)).clamp(0.8, 1.25);
        let [ours, theirs, weights] =
            [&self.cells, &other.cells, &self.weights].map(|all| all.as_chunks::<LANES>().0);
        for ((ours, theirs), weights) in ours.iter().zip(theirs).zip(weights) {
            for lane in 0..LANES {
                let difference = (ours[lane] - gain * theirs[lane]).powi(2);
                plain[lane] += (ours[lane] - theirs[lane]).powi(2);
                shape[lane] += difference;
                weighted[lane] += weights[lane] * difference;
            }
        }
        let mean = |sums: [f32; LANES]| sums.iter().sum::<f32>() / self.cells.len() as f32;
        let brightness = (self.mean - other.mean).powi(2);
        let tone = brightness + (self.deviation - other.deviation).powi(2);
        let level = |sums| (mean(sums) + Self::TONE_WEIGHT * tone + Self::FLOOR).ln();
        let energy = self.deviation.powi(2) + other.deviation.powi(2);
        Distance {
            level: level(weighted),
            plain_level: level(shape),
            // A correlation of 0.7 or, for flat pictures, two steps of noise; and a change of range.
            resembles: mean(plain) <= 0.3 * energy + 4.0 && brightness <= 24.0 * 24.0,
        }
    }

    /// Each cell's mean luma.
    pub fn levels(&self) -> impl Iterator<Item = f32> {
        self.cells.iter().map(|cell| cell + self.mean)
    }

    /// The largest difference in any cell.
    pub fn peak_difference(&self, other: &Self) -> f32 {
        let differences = self
            .cells
            .iter()
            .zip(&other.cells)
            .map(|(ours, theirs)| (ours - theirs).abs());
        differences.fold(0.0, f32::max)
    }
}
