//! Finds what only a twin's own program can show: that it is too large, or that it gives wrong answers.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Group;
use super::plan::too_large;
use crate::backend::cpu::{Cpu, CpuExecutor};
use crate::backend::gpu::{Device, Program, Tuning, check};
use crate::backend::{Executor, InFlight, Job};
use crate::extractor::Finisher;
use crate::{Format, Result};

/// The sides of the check's pictures. Some kernels run only above a size, and some only below it.
const SIDES: [u32; 2] = [448, 256];
/// Motion can read two frames back.
const FRAMES: usize = 3;

/// Why the group's twin cannot be used on this device, if it cannot. It follows the twin's name.
pub(super) fn objection(
    group: &Group,
    format: Format,
    device: &Arc<dyn Device>,
) -> Result<Option<String>> {
    let tuning = device.info().tuning();
    let program = program(group, format, tuning)?;
    if program.check_size(device.info()).is_err() {
        return Ok(Some(too_large(format)));
    }
    check::once(&**device, &program, || {
        let smaller = SIDES
            .into_iter()
            .flat_map(|side| Format::new(side, side, format.chroma(), format.depth()));
        let format = { smaller }
            .find(|&smaller| stands_for(group, smaller, tuning, &program))
            .unwrap_or(format);
        compare(group, format, device)
    })
}

fn program(group: &Group, format: Format, tuning: Tuning) -> Result<Program> {
    let kernels = group.prepare_alone(format)?.0;
    Ok(Program::new(&kernels, format, tuning).with_slots(InFlight::Exactly(1), 1))
}

/// Whether such pictures give values as reliable as those of `wanted`, with all its kernels.
fn stands_for(group: &Group, format: Format, tuning: Tuning, wanted: &Program) -> bool {
    let caveat = group.extractor.caveat;
    let is_sound = group.options.iter().all(|options| {
        let least = group.extractor.smallest(options, format.chroma());
        least.iter().all(|&side| side <= format.width())
            && caveat(options, format).is_none_or(|own| Some(own) == caveat(options, wanted.format))
    });
    is_sound
        && program(group, format, tuning)
            .is_ok_and(|program| program.kernels().is_superset(&wanted.kernels()))
}

fn compare(group: &Group, format: Format, device: &Arc<dyn Device>) -> Result<check::Verdict> {
    let cpu = Cpu::new(1, 0)?;
    let program = program(group, format, device.info().tuning())?;
    let twin = device.clone().executor(program, cpu.clone())?;
    let found = values(twin, group.prepare(format)?.finishers, format)?;
    let (kernels, finishers) = group.prepare_alone(format)?;
    let expected = values(Box::new(CpuExecutor::new(cpu, kernels)?), finishers, format)?;

    let is_right = |found: f64, expected: f64| {
        // Large values, such as the sums that `debug` adds, have fewer exact decimals.
        let unit = expected.abs()
            / if group.extractor.relative_tolerance {
                1.0
            } else {
                10.0
            };
        found.total_cmp(&expected).is_eq()
            || (found - expected).abs() <= group.extractor.twin_tolerance * unit.max(1.0)
    };
    let mut pairs = found.into_iter().zip(expected);
    let wrong = pairs.find(|((_, found), (_, expected))| !is_right(*found, *expected));
    Ok(wrong.map(|((key, found), (_, expected))| format!("{key} is {found}, not {expected}")))
}

/// Every value of the check's clip, with its key.
fn values(
    mut executor: Box<dyn Executor>,
    finishers: Vec<Box<dyn Finisher>>,
    format: Format,
) -> Result<Vec<(String, f64)>> {
    let mut all_sums = vec![Vec::new(); FRAMES];
    for (index, sums) in all_sums.iter_mut().enumerate() {
        let picture = |is_distorted| check::picture(format, index, is_distorted);
        executor.submit(&Job::new(picture(false)?, picture(true)?, index as u64))?;
        executor.collect(true, sums)?;
    }
    let mut values = Vec::new();
    for mut finisher in finishers {
        let keys = finisher.keys();
        let mut queues = vec![VecDeque::new(); keys.len()];
        all_sums
            .iter()
            .for_each(|sums| finisher.push(sums, &mut queues));
        finisher.end(&mut queues);
        for (key, queue) in keys.into_iter().zip(queues) {
            values.extend(queue.into_iter().map(|value| (key.clone(), value)));
        }
    }
    Ok(values)
}
