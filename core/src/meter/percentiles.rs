//! Exact percentiles: of values in memory, and of a stream that is too long for memory.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::{FrameScores, Percentiles};

/// A short clip's values never reach the disk.
const BYTES_IN_MEMORY: usize = 512 << 10;
const SIGN: u64 = 1 << 63;

pub(crate) fn of(mut values: Vec<f64>) -> Option<Percentiles> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    let positions = (!values.is_empty()).then(|| Percentiles::positions(values.len() as u64))?;
    Some(Percentiles::from_array(
        positions.map(|position| values[position as usize]),
    ))
}

/// Integers that sort as the values do.
fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

fn from_sortable(bits: u64) -> f64 {
    f64::from_bits(if bits & SIGN == 0 {
        !bits
    } else {
        bits & !SIGN
    })
}

/// Every frame's values, in a nameless file.
pub(super) struct Spool {
    /// The file or, once a value was lost, the reason.
    file: io::Result<BufWriter<SpooledTempFile>>,
    rows: u64,
    /// For each key, how many of its values are numbers.
    counts: Vec<u64>,
}

/// Finds the value at one position of the sorted order, a byte at a time from the top.
struct Selection {
    /// The bytes that are known.
    prefix: u64,
    /// The position among the values that start with them.
    position: u64,
    /// How many of those values have each next byte.
    histogram: [u64; 256],
}

impl Selection {
    fn take_next_byte(&mut self) {
        let mut byte = 0;
        while byte < 255 && self.position >= self.histogram[byte] {
            self.position -= self.histogram[byte];
            byte += 1;
        }
        self.prefix = self.prefix << 8 | byte as u64;
        self.histogram.fill(0);
    }
}

impl Spool {
    pub fn new(folder: &Path) -> Self {
        let file = tempfile::spooled_tempfile_in(BYTES_IN_MEMORY, folder);
        Self {
            file: Ok(BufWriter::new(file)),
            rows: 0,
            counts: Vec::new(),
        }
    }

    /// Every frame must have the same keys.
    pub fn add(&mut self, scores: &FrameScores) {
        self.add_row(scores.iter().map(|(_, value)| value));
    }

    fn add_row(&mut self, values: impl Iterator<Item = f64>) {
        self.rows += 1;
        for (column, value) in values.enumerate() {
            if column == self.counts.len() {
                self.counts.push(0);
            }
            self.counts[column] += u64::from(!value.is_nan());
            if let Ok(file) = &mut self.file
                && let Err(error) = file.write_all(&value.to_ne_bytes())
            {
                self.file = Err(error);
            }
        }
    }

    /// Each key's percentiles. It reads the file once for each byte of a value, so that it needs no
    /// more memory for a long stream than for a short one.
    pub fn percentiles(self) -> io::Result<Vec<Option<Percentiles>>> {
        let mut file = BufReader::new(self.file?.into_inner()?);
        let mut columns = Vec::from_iter(self.counts.iter().map(|&count| {
            Percentiles::positions(count.max(1)).map(|position| Selection {
                prefix: 0,
                position,
                histogram: [0; 256],
            })
        }));
        let mut row = vec![0f64; columns.len()];
        for shift in (0..64).step_by(8).rev() {
            file.rewind()?;
            for _ in 0..self.rows {
                file.read_exact(bytemuck::cast_slice_mut(&mut row))?;
                for (selections, value) in columns
                    .iter_mut()
                    .zip(&row)
                    .filter(|(_, value)| !value.is_nan())
                {
                    let start = sortable(*value) >> shift;
                    for selection in selections.iter_mut().filter(|one| one.prefix == start >> 8) {
                        selection.histogram[start as usize & 255] += 1;
                    }
                }
            }
            columns
                .iter_mut()
                .flatten()
                .for_each(Selection::take_next_byte);
        }
        let found = columns.iter().zip(self.counts).map(|(selections, count)| {
            let values = selections
                .each_ref()
                .map(|selection| from_sortable(selection.prefix));
            (count > 0).then(|| Percentiles::from_array(values))
        });
        Ok(found.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_the_nearest_rank() {
        let of_250 = of((1..=250).rev().map(f64::from).collect()).unwrap();
        assert_eq!(of_250.to_array(), [3.0, 13.0, 63.0, 125.0]);
        assert_eq!(of(vec![f64::NAN, 7.0]).unwrap().to_array(), [7.0; 4]);
        assert_eq!(of(Vec::new()), None);
    }

    #[test]
    fn a_spool_gives_the_percentiles_of_a_sort() {
        let mut rng = fastrand::Rng::with_seed(1);
        for rows in [1, 2, 99, 100, 101, 20_000] {
            let mut column = |value: fn(&mut fastrand::Rng) -> f64| {
                Vec::from_iter((0..rows).map(|_| value(&mut rng)))
            };
            let columns = [
                column(|rng| 100.0 * rng.f64()),
                column(|rng| f64::from_bits(rng.u64(..))),
                column(|rng| [f64::INFINITY, f64::NAN, -1.0, 0.0][rng.usize(..4)]),
                column(|_| f64::NAN),
            ];
            let mut spool = Spool::new(&std::env::temp_dir());
            (0..rows).for_each(|row| spool.add_row(columns.iter().map(|column| column[row])));
            assert_eq!(spool.percentiles().unwrap(), columns.map(of));
        }
    }
}
