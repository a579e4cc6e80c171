//! Any smooth function of a positive number, as a table of parabolas.
//!
//! It takes two multiplications and two additions, so every back end gets the same bits, which no two
//! devices' logarithms would give. light.h has the same for kernels.

/// Each octave has 2^6 pieces, which follow PQ to within 3e-6 of its value.
const FRACTION_BITS: u32 = 23 - 6;

#[derive(Clone)]
pub struct Curve {
    /// The number of the piece before the first, among all that floats have.
    origin: u32,
    top: f32,
    /// Each piece's value, slope and bend. The first is the value at zero.
    pieces: Vec<[f32; 4]>,
}

impl Curve {
    /// Numbers below 2 to the power of `lowest_octave` count as zero, and those above `top` as `top`.
    pub fn new(lowest_octave: i32, top: f32, function: impl Fn(f64) -> f64) -> Self {
        let origin = (2f32.powi(lowest_octave).to_bits() >> FRACTION_BITS) - 1;
        let piece = |number: u32| {
            let [start, end] = [number, number + 1]
                .map(|number| f64::from(f32::from_bits(number << FRACTION_BITS)));
            // Only the top itself is looked up in such a piece.
            if start == f64::from(top) {
                return [function(start) as f32, 0.0, 0.0, 0.0];
            }
            // Through Chebyshev's points, the largest error is a third less than through the piece's ends.
            let reach = 3f64.sqrt() / 4.0;
            let [a, b, c] =
                [-reach, 0.0, reach].map(|at| function(start + (0.5 + at) * (end - start)));
            let (slope, bend) = (
                (c - a) / (2.0 * reach),
                (a + c - 2.0 * b) / (2.0 * reach * reach),
            );
            let steps = f64::from(1 << FRACTION_BITS);
            [
                b - slope / 2.0 + bend / 4.0,
                (slope - bend) / steps,
                bend / steps / steps,
                0.0,
            ]
            .map(|term| term as f32)
        };
        let pieces = (origin + 1..=top.to_bits() >> FRACTION_BITS).map(piece);
        Self {
            origin,
            top,
            pieces: [[function(0.0) as f32, 0.0, 0.0, 0.0]]
                .into_iter()
                .chain(pieces)
                .collect(),
        }
    }

    /// Replaces each number by the function's value.
    #[inline(always)]
    pub fn apply<const N: usize>(&self, numbers: &mut [f32; N]) {
        // For speed, the look-ups have a loop of their own, between two that the compiler vectorises.
        let (mut places, mut terms) = ([0; N], [[0.0; 4]; N]);
        for (number, place) in numbers.iter_mut().zip(&mut places) {
            let bits = (number.to_bits() as i32).clamp(0, self.top.to_bits() as i32);
            *place = ((bits >> FRACTION_BITS) - self.origin as i32).max(0);
            *number = (bits & ((1 << FRACTION_BITS) - 1)) as f32;
        }
        for (terms, place) in terms.iter_mut().zip(places) {
            *terms = self.pieces[place as usize];
        }
        for (number, [value, slope, bend, _]) in numbers.iter_mut().zip(terms) {
            *number = value + *number * (slope + *number * bend);
        }
    }

    /// For `curve_at` in light.h.
    pub fn table(&self) -> Vec<u32> {
        let head = [self.origin as f32, self.top, 0.0, 0.0];
        head.iter()
            .chain(self.pieces.as_flattened())
            .map(|term| term.to_bits())
            .collect()
    }
}
