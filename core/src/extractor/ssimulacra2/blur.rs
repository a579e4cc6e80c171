//! The recursive Gaussian blur, on square blocks. Beyond a picture's edges all is zero.

use super::params::{AHEAD, BEHIND, FIRST_LEAK, INPUT_GAINS, SECOND_FEEDBACK};

pub const SIDE: usize = 16;
pub type Line = [f32; SIDE];
pub type Block = [Line; SIDE];
pub static ZERO: Block = [[0.0; SIDE]; SIDE];

/// Each resonator's last two outputs, newest first.
pub type State = [[Line; 2]; 3];

/// Blurs the middle one of three blocks, from line to line. The state starts as zero, one block
/// before the picture does.
#[inline(always)]
pub fn blur(state: &mut State, [before, block, after]: [&Block; 3], out: &mut Block) {
    let (ahead, behind) = (AHEAD as usize, BEHIND as usize);
    let mut resonators = *state;
    for (index, out) in out.iter_mut().enumerate() {
        let leaving =
            &(if index < behind { before } else { block })[(index + SIDE - behind) % SIDE];
        let entering = &(if index + ahead < SIDE { block } else { after })[(index + ahead) % SIDE];
        let (mut input, mut total) = ([0.0; SIDE], [0.0; SIDE]);
        for i in 0..SIDE {
            input[i] = leaving[i] + entering[i];
        }
        for (k, outputs) in resonators.iter_mut().enumerate() {
            let [last, mut next] = *outputs;
            for i in 0..SIDE {
                let fed = INPUT_GAINS[k] * input[i] - next[i];
                next[i] = match k {
                    // Doubling is exact, so this loses no more than libjxl's fused operations do.
                    0 => fed + 2.0 * last[i] - FIRST_LEAK * last[i],
                    1 => fed + SECOND_FEEDBACK * last[i],
                    _ => fed,
                };
                total[i] += next[i];
            }
            *outputs = [next, last];
        }
        *out = total;
    }
    *state = resonators;
}

#[inline(always)]
pub fn transpose(block: &Block, out: &mut Block) {
    for (y, line) in block.iter().enumerate() {
        for (x, &value) in line.iter().enumerate() {
            out[x][y] = value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_spreads_to_nine_with_the_right_deviation() {
        let (mut point, mut spread) = (ZERO, ZERO);
        point[8][0] = 1.0;
        blur(&mut State::default(), [&ZERO, &point, &ZERO], &mut spread);
        let moment = |weight: fn(f32) -> f32| -> f32 {
            (0..SIDE)
                .map(|i| spread[i][0] * weight(i as f32 - 8.0))
                .sum()
        };
        assert!((moment(|_| 1.0) - 1.0).abs() < 1e-5 && moment(|x| x).abs() < 1e-4);
        assert!((moment(|x| x * x).sqrt() - 1.5).abs() < 1e-3);
        assert!(moment(|x| (x.abs() > 4.0).into()).abs() < 1e-5);
    }
}
