//! Three samples for each pixel of a run.

use super::{RUN, Run};
use crate::backend::cpu::Samples;
use crate::frame::HostFrame;

/// From an even column on. Interpolated chroma has sixteenths, so it is exact.
#[inline(always)]
pub fn read(frame: &HostFrame, x: usize, y: usize, interpolates: bool, clipping_step: u16) -> Run {
    let (across, down) = frame.format.chroma().shifts();
    let mut run = [[0.0; RUN]; 3];
    let planes = if frame.format.has_chroma() { 3 } else { 1 };
    for (component, out) in run[..planes].iter_mut().enumerate() {
        let (samples, mut rows) = (Samples::of(frame, component), [[0; RUN]; 2]);
        let most = match clipping_step {
            0 => u16::MAX,
            step => step * if component == 0 { 235 } else { 240 },
        };
        let value = |sample: u16| f32::from(sample.max(16 * clipping_step).min(most));
        if component == 0 || across == 0 {
            samples.read(x, y, &mut rows[0][..RUN.min(samples.width - x)]);
            out.iter_mut()
                .zip(rows[0])
                .for_each(|(out, sample)| *out = value(sample));
            continue;
        }
        let (left, own) = (x / 2, y >> down);
        let other = match y % 2 {
            _ if down == 0 || !interpolates => own,
            0 => own.saturating_sub(1),
            _ => (own + 1).min(samples.height - 1),
        };
        // With one more sample on each side, which at an edge is the edge's.
        let (first, count) = (
            usize::from(left == 0),
            (RUN / 2 + 2).min(samples.width + 1 - left),
        );
        for (row, y) in rows.iter_mut().zip([own, other]) {
            samples.read(left + first - 1, y, &mut row[first..count]);
            (row[0], row[count]) = (row[first], row[count - 1]);
        }
        let mut columns = [0.0; RUN / 2 + 2];
        for (i, column) in columns.iter_mut().enumerate() {
            *column = 0.75 * value(rows[0][i]) + 0.25 * value(rows[1][i]);
        }
        let far = if interpolates { 0.25 } else { 0.0 };
        for (i, pair) in out.as_chunks_mut().0.iter_mut().enumerate() {
            let near = (1.0 - far) * columns[i + 1];
            *pair = [near + far * columns[i], near + far * columns[i + 2]];
        }
    }
    run
}
