//! The sum of the squared differences, with a fast path for samples of up to 10 bits.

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

    #[inline(always)]
    fn scalar(self) -> u64 {
        self.sum_spans(squares)
    }

    #[inline(always)]
    fn vector<V: Vector>(self) -> u64 {
        let [reference, distorted] = &self.pair;
        let mut sum = 0;
        for y in self.rows.clone() {
            match reference.row_of_bytes(y).zip(distorted.row_of_bytes(y)) {
                Some((a, b)) => sum += byte_squares::<V>(&a[..self.width], &b[..self.width]),
                // Then no row is one of bytes.
                None if self.depth <= 10 => return self.sum_spans(word_squares::<V>),
                None => return self.scalar(),
            }
        }
        sum
    }
}

impl Strip<'_> {
    #[inline(always)]
    fn sum_spans(&self, of_span: impl Fn(&[u16], &[u16]) -> u64) -> u64 {
        let (mut a, mut b, mut sum) = ([0; SPAN], [0; SPAN], 0);
        for y in self.rows.clone() {
            for x in (0..self.width).step_by(SPAN) {
                let count = SPAN.min(self.width - x);
                self.pair[0].read(x, y, &mut a[..count]);
                self.pair[1].read(x, y, &mut b[..count]);
                sum += of_span(&a[..count], &b[..count]);
            }
        }
        sum
    }
}

#[inline(always)]
fn squares<T: Copy + Into<u16>>(a: &[T], b: &[T]) -> u64 {
    let pairs = a.iter().zip(b);
    pairs
        .map(|(&a, &b)| u64::from(u32::from(a.into().abs_diff(b.into())).pow(2)))
        .sum()
}

/// The sum for the longest row fits 31 bits.
#[inline(always)]
fn byte_squares<V: Vector>(a: &[u8], b: &[u8]) -> u64 {
    let (a, b) = (
        a.chunks_exact(size_of::<V>()),
        b.chunks_exact(size_of::<V>()),
    );
    let rest = squares(a.remainder(), b.remainder());
    let low_bytes = V::splat16(0xff, 0xff);
    let (mut even_sums, mut odd_sums) = (V::zeroed(), V::zeroed());
    for (a, b) in a.zip(b) {
        let (a, b) = (V::load(a, 0), V::load(b, 0));
        let even = a.and(low_bytes).sub16(b.and(low_bytes));
        let odd = a.shr(8).and(low_bytes).sub16(b.shr(8).and(low_bytes));
        even_sums = even_sums.add_products16(even, even);
        odd_sums = odd_sums.add_products16(odd, odd);
    }
    even_sums.add(odd_sums).sum() as u64 + rest
}

/// The sum for a span of 10 bits fits 31.
#[inline(always)]
fn word_squares<V: Vector>(a: &[u16], b: &[u16]) -> u64 {
    let (a, b) = (a.chunks_exact(2 * V::LANES), b.chunks_exact(2 * V::LANES));
    let rest = squares(a.remainder(), b.remainder());
    let mut sums = V::zeroed();
    for (a, b) in a.zip(b) {
        let differences = V::load(a, 0).sub16(V::load(b, 0));
        sums = sums.add_products16(differences, differences);
    }
    sums.sum() as u64 + rest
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
