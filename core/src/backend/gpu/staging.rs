//! Copies frames into staging memory, on several threads: one core cannot keep up with the bus.

use super::Program;
use crate::backend::cpu::Cpu;
use crate::frame::HostFrame;

const TASK_BYTES: usize = 128 << 10;
/// What one thread copies in about the time that another takes to wake.
const BYTES_FOR_A_THREAD: usize = 768 << 10;

pub(super) fn fill(cpu: &Cpu, program: &Program, uploads: &mut [Option<(HostFrame, &mut [u8])>]) {
    let bytes: usize = uploads
        .iter()
        .flatten()
        .map(|(_, staging)| staging.len())
        .sum();
    let planes = uploads.iter_mut().flatten().flat_map(|(frame, staging)| {
        let (frame, starts) = (&*frame, program.packed_planes(frame.layout).0);
        let (whole, mut rest) = (staging.len(), &mut **staging);
        program
            .planes(frame.layout)
            .enumerate()
            .filter_map(move |(index, size)| {
                let gap = starts[index].0 - (whole - rest.len());
                let plane = rest.split_off_mut(..gap + size.row_bytes * size.rows)?;
                Some((&mut plane[gap..], size.row_bytes, frame.planes.plane(index)))
            })
    });
    let tasks = planes.flat_map(|(plane, row_bytes, (source, stride))| {
        let rows = TASK_BYTES.div_ceil(row_bytes);
        let parts = plane
            .chunks_mut(rows * row_bytes)
            .zip(source.chunks(rows * stride));
        parts.map(move |(to, from)| to.chunks_exact_mut(row_bytes).zip(from.chunks(stride)))
    });
    cpu.share_out(bytes / BYTES_FOR_A_THREAD, tasks, |rows| {
        rows.for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
    });
}
