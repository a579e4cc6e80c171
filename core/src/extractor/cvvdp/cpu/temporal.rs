//! From samples to the four channels, through the history of the earlier frames' colours.
//!
//! A colour is packed into two words. The first has the luminance, as the top 24 bits of a float. The
//! two colour differences are 20-bit multiples of it: red-green is at the top of the second word, and
//! yellow-violet has the rest of that and the low byte of the first.

use super::super::Cvvdp;
use super::super::params::{MAX_CHROMA, RED_GREEN_UNIT, YELLOW_VIOLET_UNIT};
use super::math::{ROUNDER, greater, lesser};
use super::pyramid::PLANES;
use crate::backend::cpu::Work;
use crate::backend::cpu::simd::prefetch;
use crate::extractor::light::{RUN, Run};

const STRIP: usize = 8;

/// A run of one frame. The history has these by row, picture, run and frame, the order in which they are read.
type Packed = [[u32; RUN]; 2];

pub fn state_words(cvvdp: &Cvvdp) -> usize {
    let finest = &cvvdp.model.levels[0];
    finest.height * 2 * finest.width.div_ceil(RUN) * cvvdp.model.history() * 2 * RUN
}

#[inline(always)]
fn pack([luminances, red_greens, yellow_violets]: &Run) -> Packed {
    let mut packed = [[0; RUN]; 2];
    for x in 0..RUN {
        let bits = (greater(luminances[x], 1e-6).to_bits() + 0x80) & !0xff;
        let inverse = 1.0 / f32::from_bits(bits);
        let whole = |value: f32, unit: f32| {
            let limited = lesser(greater(value * inverse * unit, -MAX_CHROMA), MAX_CHROMA);
            (limited + ROUNDER).to_bits()
        };
        let (red_green, yellow_violet) = (
            whole(red_greens[x], RED_GREEN_UNIT),
            whole(yellow_violets[x], YELLOW_VIOLET_UNIT),
        );
        packed[0][x] = bits | yellow_violet & 0xff;
        packed[1][x] = red_green << 12 | yellow_violet >> 8 & 0xfff;
    }
    packed
}

#[inline(always)]
fn add_frame(sums: &mut [[f32; RUN]; 4], taps: [f32; 4], [first, second]: &Packed) {
    let (of_red_green, of_yellow_violet) = (taps[1] / RED_GREEN_UNIT, taps[2] / YELLOW_VIOLET_UNIT);
    for x in 0..RUN {
        let luminance = f32::from_bits(first[x] & !0xff);
        let red_green = second[x] as i32 >> 12;
        let yellow_violet = ((second[x] << 20) as i32 >> 12) | (first[x] & 0xff) as i32;
        sums[0][x] += taps[0] * luminance;
        sums[1][x] += of_red_green * luminance * red_green as f32;
        sums[2][x] += of_yellow_violet * luminance * yellow_violet as f32;
        sums[3][x] += taps[3] * luminance;
    }
}

/// Puts the pair into the history. If it is scored, `finest` gets the pyramid's first level.
pub fn filter(cvvdp: &Cvvdp, work: &Work, history: &mut [u32], finest: Option<&mut [f32]>) {
    let (model, age) = (&*cvvdp.model, work.age as usize);
    let (width, height, frames) = (
        model.levels[0].width,
        model.levels[0].height,
        model.history(),
    );
    let (runs, history) = (
        width.div_ceil(RUN),
        bytemuck::cast_slice_mut::<_, Packed>(history),
    );
    let outputs = finest
        .into_iter()
        .flat_map(|all| all[..PLANES * width * height].chunks_mut(STRIP * PLANES * width));
    let outputs = outputs.map(Some).chain(std::iter::repeat_with(|| None));
    let strips = history
        .chunks_mut(STRIP * 2 * runs * frames)
        .zip(outputs)
        .enumerate();
    work.cpu.share_out(
        work.cpu.threads(),
        strips,
        |(strip, (history, mut output))| {
            work.cpu.isa.compile(
                #[inline(always)]
                || {
                    for (index, ring) in history.chunks_exact_mut(frames).enumerate() {
                        let (row, side, x) =
                            (index / runs / 2, index / runs % 2, index % runs * RUN);
                        // For speed the history is on its way while the samples are turned into light.
                        prefetch(ring.as_flattened().as_flattened());
                        let frame = [work.reference, work.distorted][side];
                        let now = pack(&cvvdp.lights[side].read(frame, x, strip * STRIP + row));
                        if let Some(output) = &mut output {
                            let (mut sums, mut slot) = ([[0.0; RUN]; 4], age % frames);
                            for (lag, &taps) in model.taps.iter().enumerate() {
                                // The first frame stands for all before it.
                                if (1..=age).contains(&lag) {
                                    slot = slot.checked_sub(1).unwrap_or(frames - 1);
                                }
                                add_frame(
                                    &mut sums,
                                    taps,
                                    if lag.min(age) == 0 { &now } else { &ring[slot] },
                                );
                            }
                            for (channel, sums) in sums.iter().enumerate() {
                                let out = &mut output
                                    [(row * PLANES + 4 * side + channel) * width..]
                                    [x..width];
                                match out.first_chunk_mut() {
                                    Some(whole) => *whole = *sums,
                                    None => out.copy_from_slice(&sums[..width - x]),
                                }
                            }
                        }
                        ring[age % frames] = now;
                    }
                },
            );
        },
    );
}
