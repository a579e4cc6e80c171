//! The wavelet, regions, fixed-point formats and layout of sums that every back end uses.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::sensitivity::Weights;
use crate::Format;
use crate::extractor::MAX_VARIANTS;

pub const SCALES: usize = 4;

/// Daubechies' four-tap wavelet, with 15 fraction bits. Output `i` takes inputs `2i-1..=2i+2`.
pub const LOW_PASS: [i32; 4] = [15826, 27411, 7345, -4240];
pub const HIGH_PASS: [i32; 4] = [-4240, -7345, 27411, -15826];

/// The square of the cosine of one degree.
pub const ALIGNED: f32 = 0.999_695_4;

/// Single precision decides whether two edges are aligned, unless they are this near the bound.
pub const ALIGNMENT_DOUBT: f32 = 4e-6;

/// A masker's share in its own threshold, 1/15, is twice that in each neighbour's, 1/30.
/// At the finest scale they have 17 fraction bits, and at the others 32.
pub const FINE_NEIGHBOUR: i32 = 4369;
pub const COARSE_NEIGHBOUR: i32 = 143_165_577;
pub const COARSE_OWN: i32 = 286_331_153;

/// At the finest scale, for each band: the rounding and the shift from a weighted coefficient to
/// a masker, and the shift from a threshold back.
pub const FINE_MASKER_ROUNDING: [i32; 3] = [16384, 16384, 65535];
pub const FINE_MASKER_SHIFT: [u32; 3] = [15, 15, 17];
pub const FINE_THRESHOLD_SHIFT: [u32; 3] = [10, 10, 12];

/// The shift after weighting at the other scales.
pub const COARSE_WEIGHT_SHIFT: u32 = 28;

/// The bits dropped from the square of a visible part.
pub const FINE_SQUARE_SHIFT: [u32; 3] = [29, 29, 30];
pub const COARSE_SQUARE_SHIFT: u32 = 30;

/// The coefficients that one group of device threads sums, and how many sums it makes of a row.
pub const TILE_WIDTH: u32 = 61;
pub const TILE_HEIGHT: u32 = 14;
pub const ROW_SUMS: i32 = 15;

/// The bits that bring a weighted coefficient to the map's 16 fraction bits: in each band of the finest
/// scale, and at each of the other scales.
pub const FINE_MAP_SHIFT: [u32; 3] = [11, 11, 13];
pub(super) const COARSE_MAP_SHIFT: [u32; 3] = [9, 7, 6];
/// With a map, the words before a scale's rows on a device, for what its parameters have no room for.
pub const MAP_WORDS: u32 = 6;

/// Sums of cubes in the horizontal, vertical and diagonal bands: of one row, or of one scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// The reference's detail.
    pub detail: [i64; 3],
    /// For each variant, the visible part of the detail that is kept, then of what is added.
    pub visible: [[[i64; 3]; 2]; MAX_VARIANTS],
}

impl Sums {
    pub const COUNT: usize = size_of::<Self>() / 8;
}

/// What one set of options asks of one scale.
#[derive(Debug, Clone, Copy)]
pub struct Variant {
    pub gain_limit: f64,
    pub weights: Weights,
}

#[derive(Debug, Clone)]
pub struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Area {
    pub fn count(&self) -> f64 {
        (self.columns.len() * self.rows.len()) as f64
    }
}

#[derive(Debug, Clone)]
pub struct Scale {
    pub index: usize,
    /// The size of its input, and of each of its bands.
    pub input: (usize, usize),
    pub size: (usize, usize),
    /// The coefficients that are summed: all but a tenth on each side.
    pub scored: Area,
    /// Those, and the ones that the next scale is made from.
    pub computed: Area,
    /// The bits dropped after the wavelet's passes down the columns and along the rows.
    pub wavelet_shifts: [u32; 2],
    /// The bits dropped from the square, the cube and the row's sum, for the detail.
    pub detail_shifts: [u32; 3],
    /// The same for the visible parts, in each band.
    pub visible_shifts: [[u32; 3]; 3],
    pub variants: Vec<Variant>,
}

fn ceil_log2(number: usize) -> u32 {
    number.next_power_of_two().ilog2()
}

fn without_border(size: usize) -> Range<usize> {
    let border = (size as f64 * 0.1 - 0.5) as usize;
    border..size - border
}

/// The position inside `0..size` that stands for one just beyond an edge. Unlike the near edge,
/// the far one is mirrored with its last sample again. Positions further out are never used.
#[inline(always)]
pub fn mirror(position: isize, size: usize) -> usize {
    let position = position.unsigned_abs();
    position.min((2 * size - 1).saturating_sub(position))
}

impl Scale {
    pub fn all(format: Format, variants: impl Fn(usize) -> Vec<Variant>) -> [Self; SCALES] {
        let mut size = (format.width() as usize, format.height() as usize);
        let mut scales: [Self; SCALES] = std::array::from_fn(|index| {
            let input = size;
            size = (input.0.div_ceil(2), input.1.div_ceil(2));
            let scored = Area {
                columns: without_border(size.0),
                rows: without_border(size.1),
            };
            let (columns, rows) = (scored.columns.len(), scored.rows.len());
            let (across, down) = (ceil_log2(size.0), ceil_log2(size.1));
            Self {
                index,
                input,
                size,
                computed: scored.clone(),
                scored,
                wavelet_shifts: [[format.depth(), 16], [0, 15], [16, 16], [16, 15]][index],
                detail_shifts: match index {
                    0 => [0, 0, ceil_log2(columns * rows).saturating_sub(20)],
                    _ => [[31, 30, 31][index - 1], ceil_log2(columns), ceil_log2(rows)],
                },
                visible_shifts: match index {
                    0 => [0, 1, 2]
                        .map(|band| [FINE_SQUARE_SHIFT[band], across - [4, 4, 3][band], down]),
                    _ => [[COARSE_SQUARE_SHIFT, across, down]; 3],
                },
                variants: variants(index),
            }
        });
        for index in (1..SCALES).rev() {
            // A threshold reaches one coefficient further, and the wavelet reaches out from there.
            let cover = |own: &Range<usize>, next: &Range<usize>, size: usize| {
                own.start.min((2 * next.start).saturating_sub(3))
                    ..own.end.max(2 * next.end + 3).min(size)
            };
            let (next, scale) = (scales[index].computed.clone(), &mut scales[index - 1]);
            scale.computed = Area {
                columns: cover(&scale.scored.columns, &next.columns, scale.size.0),
                rows: cover(&scale.scored.rows, &next.rows, scale.size.1),
            };
        }
        scales
    }

    pub fn is_finest(&self) -> bool {
        self.index == 0
    }

    /// The words of one picture's low-pass band that the next scale reads.
    pub fn low_band_words(&self) -> usize {
        let is_read = self.index + 1 < SCALES;
        self.computed.columns.len() * self.computed.rows.len() * usize::from(is_read)
    }

    /// What is added to a coefficient's square before its shift. libvmaf adds a whole unit.
    pub fn detail_rounding(&self) -> u64 {
        if self.is_finest() {
            0
        } else {
            1 << self.detail_shifts[0]
        }
    }

    /// The fraction bits in the scale's sum of the detail's cubes.
    pub fn detail_fraction_bits(&self) -> i32 {
        [18, 32, 27, 23][self.index] - (self.detail_shifts[1] + self.detail_shifts[2]) as i32
    }

    /// The fraction bits in the scale's sum of a band's visible cubes.
    pub fn visible_fraction_bits(&self, band: usize) -> i32 {
        let [_, cube, row] = self.visible_shifts[band];
        [[52, 52, 57][band], 45, 39, 36][self.index] - (cube + row) as i32
    }

    /// Each whole row's sums are rounded off before they are added to the scale's.
    pub fn add_row(&self, total: &mut Sums, row: &Sums) {
        let half = |bits: u32| 1 << bits >> 1;
        let (detail_shift, visible_shift) = (self.detail_shifts[2], self.visible_shifts[0][2]);
        for (total, row) in total.detail.iter_mut().zip(row.detail) {
            let rounded = row.wrapping_add(half(detail_shift)) as u64 >> detail_shift;
            *total = total.wrapping_add(rounded as i64);
        }
        let totals = total.visible.as_flattened_mut().as_flattened_mut();
        for (total, row) in totals
            .iter_mut()
            .zip(row.visible.as_flattened().as_flattened())
        {
            *total = total.wrapping_add(row.wrapping_add(half(visible_shift)) >> visible_shift);
        }
    }
}
