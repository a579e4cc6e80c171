//! Finds black bars: rows and columns at the edges that stay black in every frame.

use super::{Area, Cut, Plane};
use crate::{ColorRange, Frame, Result};

/// How far above black a bar's mean may be, on the scale of 8 bits. Encoders smear the picture into it.
const NOISE: u64 = 6;

#[derive(Default)]
pub(crate) struct Bars {
    /// Whether each column, and each row, has been brighter than black. Their sizes are the first frame's.
    lit: Option<[Vec<bool>; 2]>,
}

impl Bars {
    /// What lies within the bars of one frame.
    pub fn content_of(frame: &Frame) -> Result<Cut> {
        let (mut bars, of) = (Self::default(), frame.upright_size());
        bars.add(frame)?;
        Ok(bars.content().unwrap_or(Cut {
            area: Area::whole(of),
            of,
        }))
    }

    pub fn add(&mut self, frame: &Frame) -> Result<()> {
        let plane = Plane::luma(frame)?;
        let [columns, rows] = self
            .lit
            .get_or_insert_with(|| [vec![false; plane.width], vec![false; plane.height]]);
        if (columns.len(), rows.len()) != plane.size() {
            return Ok(());
        }
        let black = if frame.description().color.range == Some(ColorRange::Full) {
            0
        } else {
            16
        };
        let is_lit = |sum: u64, count: usize| sum > ((black + NOISE) << 8) * count as u64;
        let mut sums = vec![0; plane.width];
        for (y, lit) in rows.iter_mut().enumerate() {
            let samples = plane.row(y).iter().copied().map(u64::from);
            sums.iter_mut()
                .zip(samples.clone())
                .for_each(|(sum, sample)| *sum += sample);
            *lit |= is_lit(samples.sum(), plane.width);
        }
        columns
            .iter_mut()
            .zip(sums)
            .for_each(|(lit, sum)| *lit |= is_lit(sum, plane.height));
        Ok(())
    }

    /// The picture within the bars, or all of it if it is black. `None` before the first frame.
    pub fn content(&self) -> Option<Cut> {
        let [columns, rows] = self.lit.as_ref()?;
        let [(x, width), (y, height)] = [columns, rows].map(|lit| {
            let ends = lit
                .iter()
                .position(|&lit| lit)
                .zip(lit.iter().rposition(|&lit| lit));
            ends.map_or((0, lit.len()), |(first, last)| (first, last + 1 - first))
        });
        Some(Cut {
            area: Area {
                width,
                height,
                x,
                y,
            },
            of: (columns.len(), rows.len()),
        })
    }
}
