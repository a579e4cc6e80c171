//! Planes of doubles, with no care for speed.

use vmaf_twin_testkit::Picture;

#[derive(Clone)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f64>,
}

impl Grid {
    pub fn new(width: usize, height: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let values = (0..width * height).map(|at| value(at % width, at / width));
        Self {
            width,
            height,
            values: values.collect(),
        }
    }

    /// On the scale of 8 bits, around zero. Chroma must have whole samples.
    pub fn of(picture: &Picture, plane: usize) -> Self {
        let unit = f64::from(1 << (picture.format().depth() - 8));
        let size = &picture.planes[plane];
        Self::new(size.width, size.height, |x, y| {
            f64::from(picture.at(plane, x, y)) / unit - 128.0
        })
    }

    pub fn at(&self, x: usize, y: usize) -> f64 {
        self.values[y * self.width + x]
    }

    pub fn with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self::new(self.width, self.height, |x, y| {
            combine(self.at(x, y), other.at(x, y))
        })
    }

    /// Makes each row into another, then each column.
    pub fn along_both(&self, change: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let turned = |grid: &Self| {
            let rows: Vec<_> = grid.values.chunks(grid.width).map(&change).collect();
            Self::new(rows.len(), rows[0].len(), |x, y| rows[x][y])
        };
        turned(&turned(self))
    }

    /// Every `step`th value of a Gaussian blur with mirrored edges.
    pub fn blurred(&self, taps: usize, deviation: f64, step: usize) -> Self {
        let reach = taps as isize / 2;
        let bell = |at: isize| (at, (-0.5 * (at as f64 / deviation).powi(2)).exp());
        let taps: Vec<_> = (-reach..=reach).map(bell).collect();
        let total: f64 = taps.iter().map(|tap| tap.1).sum();
        self.along_both(|line| {
            let last = line.len() as isize - 1;
            let mirrored = |at: isize| line[(last - (last - at.abs()).abs()) as usize];
            let mean = |index: usize| {
                let term = |&(at, tap): &(isize, f64)| tap * mirrored((index * step) as isize + at);
                taps.iter().map(term).sum::<f64>() / total
            };
            (0..line.len() / step).map(mean).collect()
        })
    }
}
