//! The definition, in loops that the compiler vectorises for each instruction set.

use crate::backend::cpu::Work;

const STRIP: usize = 128;
const SPAN: usize = 1024;

pub(super) fn run(work: &Work, component: usize, (width, height): (usize, usize)) {
    let [reference, distorted] = work.pair(component);
    work.cpu.each_strip(0..height, STRIP, |rows| {
        let sum = work.cpu.isa.compile(
            #[inline(always)]
            || {
                let (mut a, mut b, mut sum) = ([0; SPAN], [0; SPAN], 0);
                for y in rows {
                    for x in (0..width).step_by(SPAN) {
                        let count = SPAN.min(width - x);
                        reference.read(x, y, &mut a[..count]);
                        distorted.read(x, y, &mut b[..count]);
                        for (a, b) in a[..count].iter().zip(&b) {
                            sum += u64::from(u32::from(a.abs_diff(*b)).pow(2));
                        }
                    }
                }
                sum
            },
        );
        work.add(component, &[sum as i64]);
    });
}
