//! Fingerprints: thumbnails that are compared in place of whole frames.

use crate::backend::cpu::simd::Isa;

/// The mean luma of each cell of a grid, which compression and scaling hardly change.
#[derive(Clone)]
pub(crate) struct Fingerprint {
    /// Each cell's mean luma, minus `mean`.
    cells: Vec<f32>,
    /// Each cell's weight in this frame's distance to another. The weights average one. If they are all
    /// one, this is empty.
    weights: Vec<f32>,
    /// How much it differs from the previous frame, as a level (see [`Distance`]).
    pub step: f32,
    mean: f32,
    deviation: f32,
}

/// How much two fingerprints differ. A "level" is the logarithm of a mean squared difference. Only
/// differences between levels are meaningful, since each encode has its own amount of noise.
#[derive(Clone, Copy)]
pub(crate) struct Distance {
    /// With the cells weighted.
    pub level: f32,
    /// With all cells weighted equally, which varies less from frame to frame.
    pub plain_level: f32,
    /// Whether the two could be versions of one picture at all.
    pub resembles: bool,
}

/// The mean of a term, which gets one cell of each list.
#[inline(always)]
fn mean_of<const N: usize>(lists: [&[f32]; N], term: impl Fn([f32; N]) -> f32) -> f32 {
    // For speed: separate sums for each lane let the compiler vectorise the loop.
    const LANES: usize = 16;
    let (mut sums, count) = ([0.0; LANES], lists[0].len());
    let lists = lists.map(|list| &list.as_chunks::<LANES>().0[..count / LANES]);
    for chunk in 0..count / LANES {
        let chunks = lists.map(|list| &list[chunk]);
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += term(chunks.map(|cells| cells[lane]));
        }
    }
    sums.iter().sum::<f32>() / count as f32
}

impl Fingerprint {
    /// The weight of a difference in brightness or contrast. It must be large enough to tell the frames
    /// of a fade apart, and small enough not to hide motion when the inputs' colour ranges differ.
    const TONE_WEIGHT: f32 = 1.0 / 64.0;
    /// A squared difference that is small enough to count as zero.
    const FLOOR: f32 = 1e-4;
    /// Every cell has a base weight, even if it has not changed: a quarter of the mean squared change,
    /// plus this constant. The constant keeps noise in a still scene from deciding the weights.
    const RESTING_WEIGHT: f32 = 0.05;

    /// Cells that changed since `previous` get the most weight. An encoder that is short of bits does
    /// not update slow parts of a picture, so those parts match an earlier reference better than the
    /// right one.
    #[inline(always)]
    pub fn new(cells: impl Iterator<Item = f32>, previous: Option<&Self>) -> Self {
        let mut cells: Vec<_> = cells.collect();
        let mean = mean_of([&cells], |[cell]| cell);
        cells.iter_mut().for_each(|cell| *cell -= mean);
        let (change, weights) = previous.map_or_else(
            || (0.0, Vec::new()),
            |previous| {
                let pairs = cells.iter().zip(&previous.cells);
                let mut weights = Vec::from_iter(pairs.map(|(now, before)| (now - before).powi(2)));
                let change = mean_of([&weights], |[own]| own);
                let resting = change / 4.0 + Self::RESTING_WEIGHT;
                match change < Self::FLOOR {
                    // A repeated frame keeps the weights: it is easiest to identify where the picture last moved.
                    true => weights.clone_from(&previous.weights),
                    false => weights
                        .iter_mut()
                        .for_each(|own| *own = (*own + resting) / (change + resting)),
                }
                (change, weights)
            },
        );
        Self {
            weights,
            step: (change + Self::FLOOR).ln(),
            deviation: mean_of([&cells], |[cell]| cell * cell).sqrt(),
            cells,
            mean,
        }
    }

    /// The distance to `other`, using the weights of `self`.
    pub fn distance(&self, other: &Self) -> Distance {
        // Scale the contrast of `other` to match ours, but only as far as another colour range could explain.
        let gain = ((self.deviation + 1.0) / (other.deviation + 1.0)).clamp(0.8, 1.25);
        let (ours, theirs) = (&self.cells[..], &other.cells[..]);
        let difference = |ours: f32, theirs: f32| (ours - gain * theirs).powi(2);
        let (plain, shape, weighted) = Isa::best(0).compile(
            #[inline(always)]
            || {
                let plain = mean_of([ours, theirs], |[ours, theirs]| (ours - theirs).powi(2));
                let shape = mean_of([ours, theirs], |[ours, theirs]| difference(ours, theirs));
                if self.weights.is_empty() {
                    return (plain, shape, shape);
                }
                let weighted = mean_of([ours, theirs, &self.weights], |[ours, theirs, weight]| {
                    weight * difference(ours, theirs)
                });
                (plain, shape, weighted)
            },
        );
        let brightness = (self.mean - other.mean).powi(2);
        let tone = brightness + (self.deviation - other.deviation).powi(2);
        let level = |mean: f32| (mean + Self::TONE_WEIGHT * tone + Self::FLOOR).ln();
        let energy = self.deviation.powi(2) + other.deviation.powi(2);
        Distance {
            level: level(weighted),
            plain_level: level(shape),
            // Requires a correlation of 0.7 or, for flat pictures, noise within two luma steps. The
            // brightness may differ by as much as another colour range explains.
            resembles: plain <= 0.3 * energy + 4.0 && brightness <= 24.0 * 24.0,
        }
    }

    /// Whether it has too little contrast to tell it from other pictures, as a black frame has.
    pub fn is_flat(&self) -> bool {
        self.deviation < 1.0
    }

    /// Whether it is bright and varied enough to show where its bars end.
    pub fn is_detailed(&self) -> bool {
        self.deviation >= 8.0
    }

    /// Whether it is the same picture as `other`, which allows for an encoder refining it.
    pub fn is_unchanged_from(&self, other: &Self) -> bool {
        other.distance(self).plain_level <= 1.0
    }

    /// Whether a distance from it is no more than compression could explain: a correlation of 0.9.
    pub fn is_close(&self, distance: Distance) -> bool {
        distance.resembles && distance.plain_level.exp() <= 0.2 * self.deviation.powi(2) + 1.0
    }

    /// As [`Self::is_close`], for a correlation of 0.975 and a picture with detail.
    pub fn is_the_same(&self, distance: Distance) -> bool {
        self.is_detailed()
            && distance.resembles
            && distance.plain_level.exp() <= 0.05 * self.deviation.powi(2)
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
