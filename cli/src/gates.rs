//! Turns failed gates into the command's error.

use vmaf_twin::meter::Results;

use crate::failure::{Failure, Status};
use crate::words::timecode;

pub fn enforce(all: &[Results]) -> Result<(), Failure> {
    let mut failures = Vec::new();
    for results in all {
        let name = results
            .distorted
            .as_ref()
            .and_then(|info| info.name.as_deref());
        let name = name
            .filter(|_| all.len() > 1)
            .map(|name| format!("{name}: "))
            .unwrap_or_default();
        for gate in results.gates.iter().filter(|gate| !gate.passed) {
            let place = gate.worst_frame.zip(gate.worst_time);
            let place = place.map(|(frame, time)| {
                format!("; the worst frame is {frame}, at {}", timecode(time))
            });
            failures.push(format!("{name}{gate}{}", place.unwrap_or_default()));
        }
    }
    match failures[..] {
        [] => Ok(()),
        _ => {
            Err(Status::GateFailed.because(format!("a gate failed:\n  {}", failures.join("\n  "))))
        }
    }
}
