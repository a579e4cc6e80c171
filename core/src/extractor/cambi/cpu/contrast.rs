//! The contrast of each pixel in a tile of whole columns.
//!
//! Every column has a histogram of its window, which slides down the picture. One level's counts
//! lie side by side, so a pixel enters all the windows that hold it with a few vector additions.

use super::super::params::{MAX_STEPS, MAX_WINDOW, Measurement, RECIPROCALS};

const LANES: usize = 16;
type Block = [u16; LANES];

pub(super) const TILE: usize = 15 * LANES;
const MARGIN: usize = MAX_WINDOW / 2;
const SPAN: usize = TILE + 2 * MARGIN;

/// Blocks between the counts of two levels, for the windows of columns outside the tile.
const GAP: usize = 2 * MARGIN / LANES;
const PITCH: usize = GAP + TILE / LANES;
/// A level's bin leaves room for the steps below it. This one, above all those, takes the pixels
/// that do not count.
const UNCOUNTED: u16 = 1025 + 2 * MAX_STEPS as u16;
pub(super) const HISTOGRAM_WORDS: usize =
    (((UNCOUNTED as usize + 1) * PITCH + GAP) * LANES / 2).next_multiple_of(16);

pub(super) struct Tile<'a> {
    pub measurement: &'a Measurement,
    pub levels: &'a [u16],
    pub width: usize,
    pub left: usize,
    /// Whether each row gives [`TILE`] contrasts. Otherwise blocks without any are left out.
    pub keeps_zeros: bool,
}

impl Tile<'_> {
    /// Writes the contrasts' bits and returns how many. The histograms start and end empty.
    #[inline(always)]
    pub fn contrasts(&self, histograms: &mut [u32], out: &mut [u32]) -> usize {
        match (self.measurement.window + LANES - 1).div_ceil(LANES) {
            ..=2 => self.slide::<2>(histograms, out),
            3 => self.slide::<3>(histograms, out),
            _ => self.slide::<5>(histograms, out),
        }
    }

    /// A window's columns lie within `BLOCKS` blocks, wherever it starts.
    #[inline(always)]
    fn slide<const BLOCKS: usize>(&self, histograms: &mut [u32], out: &mut [u32]) -> usize {
        let histograms: &mut [Block] = bytemuck::cast_slice_mut(histograms);
        let (window, height) = (self.measurement.window, self.levels.len() / self.width);
        let radius = window / 2;
        let mut ones = [[[0; LANES]; BLOCKS]; LANES];
        for (start, ones) in ones.iter_mut().enumerate() {
            ones.as_flattened_mut()[start..start + window].fill(1);
        }
        let (out, mut length) = (out.as_chunks_mut::<LANES>().0, 0);
        let counted = self.measurement.visible_levels();
        let [mut entering, mut leaving, mut centres] = [[UNCOUNTED; SPAN]; 3];
        let mut rivals = [[0; LANES]; MAX_STEPS];
        for y in 0..height + window {
            self.bins(y, counted, &mut entering);
            self.bins(y.wrapping_sub(window), counted, &mut leaving);
            let pairs = (entering.as_chunks::<LANES>().0.iter()).zip(leaving.as_chunks().0);
            for (block, (entering, leaving)) in pairs.enumerate() {
                let mut changes = differing(entering, leaving);
                while changes != 0 {
                    let lane = changes.trailing_zeros() as usize % LANES;
                    changes &= changes - 1;
                    let start = block * LANES + lane + MARGIN - radius;
                    let ones = ones[start % LANES];
                    let at = |bin: u16| usize::from(bin) * PITCH + start / LANES;
                    update(histograms, at(entering[lane]), &ones, u16::wrapping_add);
                    update(histograms, at(leaving[lane]), &ones, u16::wrapping_sub);
                }
            }
            if !(radius..height + radius).contains(&y) {
                continue;
            }
            self.bins(y - radius, counted, &mut centres);
            for (block, &bins) in centres[MARGIN..][..TILE].as_chunks().0.iter().enumerate() {
                let contrasts = self.block(&histograms[GAP + block..], bins, &mut rivals);
                out[length] = contrasts;
                let any = contrasts.iter().fold(0, |any, bits| any | bits) != 0;
                length += usize::from(any || self.keeps_zeros);
            }
        }
        length * LANES
    }

    /// The bins of a row's pixels, from [`MARGIN`] columns before the tile on.
    #[inline(always)]
    fn bins(&self, y: usize, (darkest, brightest): (u16, u16), bins: &mut [u16; SPAN]) {
        if y >= self.levels.len() / self.width {
            return bins.fill(UNCOUNTED);
        }
        let (radius, reach) = (self.measurement.window / 2, self.measurement.steps.len());
        let (least, most) = (
            darkest.saturating_sub(reach as u16),
            brightest + reach as u16,
        );
        let first = self.left.saturating_sub(radius);
        let row = &self.levels[y * self.width..][first..self.width.min(self.left + TILE + radius)];
        for (bin, &level) in bins[first + MARGIN - self.left..].iter_mut().zip(row) {
            let counts = (level >= least) & (level <= most);
            *bin = if counts {
                level + MAX_STEPS as u16
            } else {
                UNCOUNTED
            };
        }
    }

    /// The contrasts of a block of pixels, whose first bin's counts start `histograms`.
    #[inline(always)]
    fn block(&self, histograms: &[Block], bins: Block, rivals: &mut [Block]) -> [u32; LANES] {
        let steps = &self.measurement.steps;
        let (mut left_to_do, mut own) = (bins, [0; LANES]);
        let mut bin = least(&left_to_do);
        if bin == UNCOUNTED {
            return [0; LANES];
        }
        // For each step, the commoner of the two levels that far away, where it is visible.
        let rivals = &mut rivals[..steps.len()];
        let mut has_rivals = [0; LANES];
        let mut kept = 0;
        while bin != UNCOUNTED {
            let (level, at) = (bin - MAX_STEPS as u16, usize::from(bin) * PITCH);
            let mut chosen = [0; LANES];
            let counts = histograms[at];
            for i in 0..LANES {
                chosen[i] = if left_to_do[i] == bin { u16::MAX } else { 0 };
                own[i] |= counts[i] & chosen[i];
                left_to_do[i] = left_to_do[i].max(chosen[i] & UNCOUNTED);
            }
            for (index, (step, rival)) in steps.iter().zip(rivals.iter_mut()).enumerate() {
                let is_visible = (level >= step.darkest) & (level <= step.brightest);
                let (visible, away) = (u16::from(is_visible).wrapping_neg(), (index + 1) * PITCH);
                let (up, down, mut merged) = (histograms[at + away], histograms[at - away], *rival);
                for i in 0..LANES {
                    merged[i] = merged[i] & kept | up[i].max(down[i]) & chosen[i] & visible;
                    has_rivals[i] |= merged[i];
                }
                *rival = merged;
            }
            (bin, kept) = (least(&left_to_do), u16::MAX);
        }

        let mut contrasts = [0; LANES];
        if has_rivals == [0; LANES] {
            return contrasts;
        }
        let reciprocals = &RECIPROCALS[..=MAX_WINDOW * MAX_WINDOW];
        for (step, &rival) in steps.iter().zip(rivals.iter()) {
            if rival == [0; LANES] {
                continue;
            }
            let (mut totals, mut factors) = ([0; LANES], [0.0; LANES]);
            for i in 0..LANES {
                totals[i] = (own[i] + rival[i]).min((MAX_WINDOW * MAX_WINDOW) as u16);
            }
            for i in 0..LANES {
                factors[i] = reciprocals[usize::from(totals[i])];
            }
            for i in 0..LANES {
                let product = i32::from(step.weight * own[i]) * i32::from(rival[i]);
                contrasts[i] = contrasts[i].max((product as f32 * factors[i]).to_bits());
            }
        }
        contrasts
    }
}

#[inline(always)]
fn least(block: &Block) -> u16 {
    block.iter().fold(u16::MAX, |least, &bin| least.min(bin))
}

/// A bit for each lane in which the blocks differ.
#[inline(always)]
fn differing(a: &Block, b: &Block) -> u16 {
    let mut bits = 0;
    for i in 0..LANES {
        bits |= if a[i] == b[i] { 0 } else { 1 << i };
    }
    bits
}

#[inline(always)]
fn update<const BLOCKS: usize>(
    histograms: &mut [Block],
    at: usize,
    ones: &[Block; BLOCKS],
    apply: impl Fn(u16, u16) -> u16,
) {
    for (counts, ones) in histograms[at..at + BLOCKS].iter_mut().zip(ones) {
        let mut changed = *counts;
        for i in 0..LANES {
            changed[i] = apply(changed[i], ones[i]);
        }
        *counts = changed;
    }
}
