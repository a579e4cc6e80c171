//! One pass of all the videos through a meter.

use std::collections::VecDeque;

use vmaf_twin::meter::{Input, Outcome, Results, Settings, Survey};
use vmaf_twin::{Meter, Request, Warning, WarningKind};

use super::hardware::Decoders;
use super::moments::Moments;
use super::video::{Findings, Reading, Video};
use crate::failure::{Failure, Status};
use crate::series::Series;
use crate::{interrupt, progress};

/// What is shown of one distorted video.
#[derive(Default)]
pub struct Measured {
    pub results: Results,
    /// The keys of the features that were asked for by name.
    pub asked_keys: Vec<String>,
    pub series: Vec<Series>,
    pub moments: Moments,
}

pub enum Pass {
    /// With the first thing that went wrong after there were scores.
    Done(Vec<Measured>, Option<Failure>),
    /// The pairing that was guessed was wrong. These surveys have the right one.
    Misaligned(Vec<Survey>),
}

/// `videos` has the reference first, unless there is only one. `begun` is empty, or has a reading of each from its first frame.
pub fn run(
    settings: &Settings,
    videos: &[Video],
    decoders: &Decoders,
    begun: Vec<Reading>,
    is_quiet: bool,
) -> Result<Pass, Failure> {
    let mut infos = VecDeque::from_iter(videos.iter().map(Video::info));
    let references = usize::from(videos.len() > 1);
    let input = |position: usize| {
        position
            .checked_sub(references)
            .map_or(Input::Reference, Input::Distorted)
    };
    let mut meter = Meter::new(
        settings.clone(),
        infos.pop_front_if(|_| references > 0),
        infos.into(),
    )?;
    let firsts =
        Vec::from_iter((0..videos.len()).map(|position| meter.first_frame_needed(input(position))));
    let mut begun = begun.into_iter();
    let mut readings = Vec::from_iter(videos.iter().zip(&firsts).map(|(video, &first)| {
        let begun = begun.next().filter(|_| first == 0);
        begun.unwrap_or_else(|| video.read(first, Some(decoders)))
    }));
    let mut measured = Vec::from_iter(videos[references..].iter().map(|_| Measured::default()));
    let (mut progress, mut failure) = (None, None);
    while let Some(wanted) = meter.wants() {
        let position = (0..videos.len())
            .position(|position| input(position) == wanted)
            .unwrap_or(0);
        match readings[position].next() {
            // A pipe may never end.
            Some(_) if meter.is_exhausted() && !videos[position].can_be_read_again() => {
                meter.end_unread(wanted, None)?
            }
            Some((frame, timing)) => {
                if let Err(error) = meter.push(wanted, frame, timing, ()) {
                    failure = Some(Failure::of_push(error).if_scores_stand()?);
                    break;
                }
            }
            None => meter.end(wanted)?,
        }
        if position == 0 {
            let in_part = settings
                .range
                .as_ref()
                .map_or(u64::MAX, |range| range.end - range.start);
            let left = readings[0]
                .findings
                .estimated_frames
                .map(|all| all.saturating_sub(firsts[0]).min(in_part));
            progress
                .get_or_insert_with(|| progress::start(left, is_quiet))
                .inc(1);
        }
        collect(&mut meter, &settings.request, &mut measured)?;
    }
    failure = failure.or(interrupt::has_come().then(|| Status::Failed.because("interrupted")));
    for (position, (video, reading)) in videos.iter().zip(readings).enumerate() {
        failure = failure.or(note_ending(
            &mut meter,
            input(position),
            video,
            reading.findings,
        ));
    }
    failure
        .iter()
        .for_each(|failure| meter.mark_incomplete(&failure.message));
    if let Some(surveys) = meter.confirm()? {
        return Ok(Pass::Misaligned(surveys));
    }
    // The scores are shown even if a report cannot be written.
    let unwritten = meter.finish().err().map(Failure::from);
    collect(&mut meter, &settings.request, &mut measured)?;
    Ok(Pass::Done(measured, unwritten.or(failure)))
}

/// Tells the meter what the decoder has learnt, and returns any damage.
fn note_ending(
    meter: &mut Meter,
    input: Input,
    video: &Video,
    findings: Findings,
) -> Option<Failure> {
    let info = meter.info_mut(input)?;
    (info.codec, info.decoder, info.bit_rate) = (
        findings.info.codec,
        findings.info.decoder,
        findings.info.bit_rate,
    );
    info.software_frames = findings.info.software_frames;
    let status = if info.codec.is_some() {
        Status::BrokenInput
    } else {
        Status::Failed
    };
    if findings.has_film_grain {
        let text = format!(
            "{video} has film grain that its decoder adds, and the grain is scored; --no_film_grain leaves it out"
        );
        meter.warn(Warning::new(WarningKind::FilmGrain, text));
    }
    let is_unopened_stream = matches!(status, Status::Failed) && !video.can_be_read_again();
    let hint = if is_unopened_stream {
        " (most MP4 and QuickTime files cannot be read from a pipe)"
    } else {
        ""
    };
    findings
        .damage
        .map(|cause| video.failure(status, format_args!("{cause}{hint}")))
}

fn collect(meter: &mut Meter, request: &Request, all: &mut [Measured]) -> Result<(), Failure> {
    while let Some((position, outcome)) = meter.poll()? {
        let measured = &mut all[position];
        match outcome {
            Outcome::Started(start) => measured.asked_keys = start.feature_keys,
            Outcome::Scored(pair) if pair.scores.is_scored() => {
                if measured.series.is_empty() {
                    measured.series = Series::of_run(request, &pair.scores);
                }
                measured
                    .series
                    .iter_mut()
                    .for_each(|series| series.add(&pair.scores));
                measured.moments.add(&pair);
            }
            // Warnings are shown from here, since those of a pass that is repeated must not be.
            Outcome::Concluded(results) => measured.results = *results,
            _ => {}
        }
    }
    Ok(())
}
