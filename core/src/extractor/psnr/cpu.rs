//! The sum of the squared differences, with a fast path for rows of bytes.

use std::ops::Range;

use crate::backend::cpu::simd::{Vector, Vectorised};
use crate::backend::cpu::{Samples, Work};

const STRIP: usize = 128;
const SPAN: usize = 1024;

pub(super) fn run(work: &Work, component: usize, (width, height): (usize, usize)) {
    let (pair, depth) = (work.pair(component), work.reference.format.depth());
    work.cpu.each_strip(0..height, STRIP, |rows| {
        let sum = work.cpu.isa.run(Strip {
            pair,
            rows,
            width,
            depth,
        });
        work.add(component, &[sum as i64]);
    });
}

struct Strip<'a> {
    pair: [Samples<'a>; 2],
    rows: Range<usize>,
    width: usize,
    depth: u32,
}

impl Vectorised for Strip<'_> {
    type Output = u64;

    fn scalar(self) -> u64 {
        self.sum(byte_squares)
    }

    #[inline(always)]
    fn vector<V: Vector>(self) -> u64 {
        self.sum(
            #[inline(always)]
            |a, b| vector_byte_squares::<V>(a, b),
        )
    }
}

impl Strip<'_> {
    #[inline(always)]
    fn sum(self, of_bytes: impl Fn(&[u8], &[u8]) -> u64) -> u64 {
        let ([reference, distorted], width) = (self.pair, self.width);
        let (mut a, mut b, mut sum) = ([0; SPAN], [0; SPAN], 0);
        for y in self.rows {
            if let Some((a, b)) = reference.row_of_bytes(y).zip(distorted.row_of_bytes(y)) {
                sum += of_bytes(&a[..width], &b[..width]);
                continue;
            }
            for x in (0..width).step_by(SPAN) {
                let count = SPAN.min(width - x);
                reference.read(x, y, &mut a[..count]);
                distorted.read(x, y, &mut b[..count]);
                let pairs = a[..count].iter().zip(&b);
                sum += match self.depth {
                    ..=10 => small_squares(pairs.map(|(a, b)| a.wrapping_sub(*b) as i16)),
                    _ => pairs
                        .map(|(a, b)| u64::from(u32::from(a.abs_diff(*b)).pow(2)))
                        .sum(),
                };
            }
        }
        sum
    }
}

/// For squares whose sum fits 31 bits: those of a whole row of 8 bits, or of a span of 10.
#[inline(always)]
fn small_squares(differences: impl Iterator<Item = i16>) -> u64 {
    differences
        .map(|difference| i32::from(difference).pow(2))
        .sum::<i32>() as u64
}

#[inline(always)]
fn byte_squares(a: &[u8], b: &[u8]) -> u64 {
    small_squares(a.iter().zip(b).map(|(&a, &b)| i16::from(a) - i16::from(b)))
}

/// The compiler would fill only half of each register.
#[inline(always)]
fn vector_byte_squares<V: Vector>(a: &[u8], b: &[u8]) -> u64 {
    let [a, b] = [a, b].map(|row| row.chunks_exact(size_of::<V>()));
    let rest = byte_squares(a.remainder(), b.remainder());
    let mut sums = [V::zeroed(); 2];
    for (a, b) in a.zip(b) {
        sums = V::add_byte_squares(sums, V::load(a, 0), V::load(b, 0));
    }
    sums[0].add(sums[1]).sum() as u64 + rest
}

#[cfg(test)]
mod tests {
    use crate::frame::MAX_SIZE;
    use crate::{Backend, BackendChoice, Chroma, Format, Frame, Layout, Request, Scorer};

    #[test]
    fn the_widest_rows_of_black_against_white_do_not_overflow() {
        for (depth, white) in [(8, &[0xff, 0xff]), (10, &[0xff, 0x03]), (16, &[0xff, 0xff])] {
            for cpumask in [0, 16, 8] {
                let format = Format::new(MAX_SIZE, 4, Chroma::Yuv444, depth).unwrap();
                let frame = |pattern: &[u8; 2]| {
                    let bytes = pattern.repeat(format.packed_size(Layout::Planar) / 2);
                    Frame::packed(format, Layout::Planar, bytes).unwrap()
                };
                let request = Request {
                    backend: BackendChoice::Named(Backend::Cpu),
                    models: Vec::new(),
                    features: vec!["psnr".parse().unwrap()],
                    cpumask,
                    ..Request::default()
                };
                let mut scorer = Scorer::new(&request, format).unwrap();
                scorer.push(frame(&[0, 0]), frame(white)).unwrap();
                scorer.finish().unwrap();
                let scores = scorer.pull().unwrap().unwrap();
                let decibels = Vec::from_iter(scores.iter().map(|(_, value)| value));
                assert_eq!(decibels, [0.0; 3], "{depth} bits, cpumask {cpumask}");
            }
        }
    }
}
