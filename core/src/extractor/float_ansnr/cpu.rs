//! The definition, in loops that the compiler vectorises for each instruction set.

use crate::backend::cpu::Work;
use crate::extractor::float::{BLOCK, Border, CENTRED, Component, Plane, Window, weighted_sum};

const STRIP: usize = 64;
const TILE: usize = 512;

const REFERENCE_BLUR: [[u8; 3]; 3] = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];
const DISTORTED_BLUR: [[u8; 5]; 5] = [
    [2, 7, 12, 7, 2],
    [7, 31, 52, 31, 7],
    [12, 52, 127, 52, 12],
    [7, 31, 52, 31, 7],
    [2, 7, 12, 7, 2],
];

/// A square blur that goes down a picture.
struct Blur<'a, const N: usize> {
    taps: [[f32; N]; N],
    window: Window<'a>,
}

impl<'a, const N: usize> Blur<'a, N> {
    #[inline(always)]
    fn new(weights: [[u8; N]; N], source: &'a dyn Plane) -> Self {
        let total: f32 = weights.as_flattened().iter().copied().map(f32::from).sum();
        Self {
            taps: weights.map(|row| row.map(|weight| f32::from(weight) / total)),
            window: Window::new(source, Border::Lopsided, N),
        }
    }

    #[inline(always)]
    fn row(&mut self, x: usize, y: usize, count: usize) -> [f32; TILE] {
        let start = |position: usize| position as isize - (N / 2) as isize;
        self.window.move_to(start(x), start(y), count + N - 1);
        let (mut blurred, mut part) = ([0.0; TILE], [0.0; TILE]);
        let part = &mut part[..count.next_multiple_of(BLOCK)];
        for (index, taps) in self.taps.iter().enumerate() {
            let row = self.window.row(index);
            weighted_sum(taps, |tap| &row[tap..], part);
            (blurred.iter_mut().zip(&*part)).for_each(|(sum, part)| *sum += part);
        }
        blurred
    }
}

/// The signal's and the noise's energy. Like libvmaf, it adds along each row and then adds the rows.
pub(super) fn energies(work: &Work, rows: &mut [[f32; 2]]) -> [f32; 2] {
    let isa = work.cpu.isa;
    let pictures =
        [work.reference, work.distorted].map(|frame| Component::new(isa, frame, 0, CENTRED));
    let width = pictures[0].size().0;
    rows.fill([0.0; 2]);
    work.cpu.each_chunk(rows, STRIP, |strip, rows| {
        let mut reference = Blur::new(REFERENCE_BLUR, &pictures[0]);
        let mut distorted = Blur::new(DISTORTED_BLUR, &pictures[1]);
        isa.compile(
            #[inline(always)]
            || {
                for x in (0..width).step_by(TILE) {
                    let count = TILE.min(width - x);
                    for (y, sums) in (strip * STRIP..).zip(rows.iter_mut()) {
                        let (a, b) = (reference.row(x, y, count), distorted.row(x, y, count));
                        *sums = (a[..count].iter().zip(&b))
                            .fold(*sums, |sums, (a, b)| plus(sums, [a * a, (a - b) * (a - b)]));
                    }
                }
            },
        );
    });
    rows.iter().copied().fold([0.0; 2], plus)
}

#[inline(always)]
fn plus(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
