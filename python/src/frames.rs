//! A meter for frames that come from Python.

use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use vmaf_twin::meter::{Input, InputInfo, Outcome, Settings, Timing};
use vmaf_twin::{Backend, BackendChoice, Frame, Ratio, Result};
use vmaf_twin_cli::hosted;

use crate::errors::{of_core, of_failure};
use crate::picture::Picture;

/// As for raw video.
const USUAL_RATE: u32 = 25;

/// The position of the distorted video, the pair's index, and its values.
type Scores = (usize, u64, Vec<(String, f64)>);

#[pyclass(frozen, module = "vmaf_twin._native")]
pub struct Meter {
    rate: Option<Ratio>,
    state: Mutex<State>,
}

struct State {
    settings: Settings,
    has_reference: bool,
    /// The frames so far of the reference, and of each distorted video.
    counts: Vec<u64>,
    /// From the first frame on, which decides the back end.
    meter: Option<vmaf_twin::Meter>,
}

/// Python counts the reference as 0, and the distorted videos from 1.
fn input(position: usize) -> Input {
    position
        .checked_sub(1)
        .map_or(Input::Reference, Input::Distorted)
}

impl State {
    fn meter(&mut self, first: Option<&Frame>) -> Result<&mut vmaf_twin::Meter> {
        let meter = match self.meter.take() {
            Some(meter) => meter,
            None => {
                let mut settings = self.settings.clone();
                let request = &mut settings.request;
                if !matches!(request.backend, BackendChoice::Named(_)) && request.device.is_none() {
                    let own = first.and_then(Frame::device).map(|device| device.backend());
                    request.backend =
                        BackendChoice::Named(own.unwrap_or_else(Backend::first_hardware));
                }
                let distorted = vec![InputInfo::default(); self.counts.len() - 1];
                vmaf_twin::Meter::new(
                    settings,
                    self.has_reference.then(InputInfo::default),
                    distorted,
                )?
            }
        };
        Ok(self.meter.insert(meter))
    }
}

impl Meter {
    /// Works without the GIL, and returns the scores that are then ready.
    fn work(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut State) -> Result<()> + Send,
    ) -> PyResult<Vec<Scores>> {
        let ready = py.detach(|| {
            let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
            work(&mut state)?;
            let (meter, mut ready) = (state.meter(None)?, Vec::new());
            while let Some((position, outcome)) = meter.poll()? {
                if let Outcome::Scored(pair) = outcome
                    && pair.scores.is_scored()
                {
                    let values = pair
                        .scores
                        .iter()
                        .map(|(key, value)| (key.to_owned(), value));
                    ready.push((position, pair.scores.index(), values.collect()));
                }
            }
            Ok(ready)
        });
        ready.map_err(of_core)
    }
}

#[pymethods]
impl Meter {
    #[new]
    fn new(
        words: Vec<OsString>,
        has_reference: bool,
        encodes: usize,
        rate: Option<(u64, u64)>,
    ) -> PyResult<Self> {
        let mut settings = hosted::settings(&words).map_err(of_failure)?;
        (settings.pairing_option, settings.isolates_failures) = ("pairing=", encodes > 1);
        Ok(Self {
            rate: rate.and_then(|(frames, seconds)| Ratio::new(frames, seconds)),
            state: Mutex::new(State {
                settings,
                has_reference,
                counts: vec![0; 1 + encodes],
                meter: None,
            }),
        })
    }

    fn push(&self, py: Python<'_>, position: usize, picture: Picture<'_>) -> PyResult<Vec<Scores>> {
        let frame = picture.into_frame(self.rate)?;
        let rate = self.rate.or(Ratio::new(USUAL_RATE, 1));
        self.work(py, |state| {
            let number = state.counts[position];
            state.counts[position] += 1;
            let timing = rate
                .map(|rate| Timing::at_rate(number, rate))
                .unwrap_or_default();
            state
                .meter(Some(&frame))?
                .push(input(position), frame, timing, ())
        })
    }

    fn end(&self, py: Python<'_>, position: usize) -> PyResult<Vec<Scores>> {
        self.work(py, |state| state.meter(None)?.end(input(position)))
    }

    /// Writes the report, unless there was no pair.
    fn finish(&self, py: Python<'_>) -> PyResult<Vec<Scores>> {
        self.work(py, |state| state.meter(None)?.finish())
    }

    /// Lets go of the frames, the threads and the device's memory.
    fn close(&self, py: Python<'_>) {
        py.detach(|| {
            drop(
                self.state
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .meter
                    .take(),
            )
        });
    }
}
