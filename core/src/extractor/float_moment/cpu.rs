//! The definition, in loops that the compiler vectorises for each instruction set.

use crate::backend::cpu::Work;

const STRIP: usize = 128;
const SPAN: usize = 1024;

pub(super) fn run(work: &Work) {
    for (side, picture) in work.pair(0).into_iter().enumerate() {
        work.cpu.each_strip(0..picture.height, STRIP, |rows| {
            let sums = work.cpu.isa.compile(
                #[inline(always)]
                || {
                    let (mut samples, mut sum, mut squares) = ([0; SPAN], 0, 0);
                    for y in rows {
                        for x in (0..picture.width).step_by(SPAN) {
                            let samples = &mut samples[..SPAN.min(picture.width - x)];
                            picture.read(x, y, samples);
                            let values = samples.iter().map(|&sample| u32::from(sample));
                            sum += i64::from(values.clone().sum::<u32>());
                            squares += values.map(|value| i64::from(value * value)).sum::<i64>();
                        }
                    }
                    [sum, squares]
                },
            );
            work.add(2 * side, &sums);
        });
    }
}
