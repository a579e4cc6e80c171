//! Pixels with all three components, for the metrics of colour.

use crate::Chroma;
use crate::backend::cpu::Samples;

/// Y, U and V of `N` pixels from an even column on, with chroma by nearest neighbour. Pixels past
/// the edge are zero.
#[inline(always)]
pub fn read_colours<const N: usize>(
    picture: &[Samples; 3],
    chroma: Chroma,
    x: usize,
    y: usize,
) -> [[u16; N]; 3] {
    let (across, down) = chroma.shifts();
    let count = N.min(picture[0].width - x);
    let mut yuv = [[0; N]; 3];
    picture[0].read(x, y, &mut yuv[0][..count]);
    for (samples, line) in picture.iter().zip(&mut yuv).skip(1) {
        samples.read(
            x >> across,
            y >> down,
            &mut line[..count.div_ceil(1 << across)],
        );
        if across == 1 {
            let stored = *line;
            for (pair, sample) in line.as_chunks_mut().0.iter_mut().zip(stored) {
                *pair = [sample; 2];
            }
            line[count..].fill(0);
        }
    }
    yuv
}
