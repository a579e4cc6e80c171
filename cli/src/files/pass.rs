//! One pass of all the videos through a meter.

use vmaf_twin::meter::{Input, Settings, Survey};
use vmaf_twin::{Meter, Request, Warning, WarningKind};

use super::Videos;
use super::hardware::Decoders;
use super::video::{Findings, Reading, Video};
use crate::args::Args;
use crate::failure::{Failure, Status};
use crate::measured::Measured;
use crate::{hosted, progress};

pub enum Pass {
    /// With what went wrong, which need not have touched every video's scores.
    Done(Vec<Measured>, Result<(), Failure>),
    /// The pairing that was guessed was wrong. These surveys have the right one.
    Misaligned(Vec<Survey>),
}

/// `begun` is empty, or has a reading of each video from its first frame.
pub fn run(
    args: &Args,
    settings: &Settings,
    videos: &Videos,
    decoders: &Decoders,
    begun: Vec<Reading>,
    keeps_frames: bool,
) -> Result<Pass, Failure> {
    let input = |position| videos.input(position);
    let mut meter = Meter::new(
        settings.clone(),
        videos.reference().map(Video::info),
        videos.distorted().iter().map(Video::info).collect(),
    )?;
    let mut own_failures = Vec::from_iter(
        videos
            .distorted()
            .iter()
            .map(|video| video.refusal.get().cloned()),
    );
    give_up(&mut meter, &own_failures)?;
    let firsts =
        Vec::from_iter((0..videos.len()).map(|position| meter.first_frame_needed(input(position))));
    let mut begun = begun.into_iter();
    let mut readings = Vec::from_iter(videos.iter().zip(&firsts).map(|(video, &first)| {
        let begun = begun.next().filter(|_| first == 0);
        begun.unwrap_or_else(|| video.read(first, Some(decoders)))
    }));
    let mut measured = Vec::from_iter(
        videos
            .distorted()
            .iter()
            .map(|_| Measured::new(keeps_frames)),
    );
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
                if let Some(host) = &args.host {
                    host.note_frame(wanted.side(), &frame, timing)?;
                }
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
            let bar = progress.get_or_insert_with(|| progress::start(left, args.quiet));
            bar.inc(1);
            if let Some(host) = &args.host {
                host.note_progress(bar.position(), left);
            }
        }
        collect(&mut meter, &settings.request, &mut measured)?;
    }
    failure =
        failure.or(hosted::must_stop(&args.host).then(|| Status::Failed.because("interrupted")));
    for (position, (video, reading)) in videos.iter().zip(readings).enumerate() {
        let damage = note_ending(&mut meter, input(position), video, reading.findings);
        match input(position) {
            Input::Distorted(position) if failure.is_none() => {
                own_failures[position] = own_failures[position].take().or(damage)
            }
            _ => failure = failure.or(damage),
        }
    }
    failure
        .iter()
        .for_each(|failure| meter.mark_incomplete(&failure.message));
    if let Some(surveys) = meter.confirm()? {
        return Ok(Pass::Misaligned(surveys));
    }
    give_up(&mut meter, &own_failures)?;
    // The scores are shown even if a report cannot be written.
    let written = meter.finish().map_err(Failure::from);
    collect(&mut meter, &settings.request, &mut measured)?;
    let each = videos.distorted().iter().zip(&measured).zip(own_failures);
    let own_failures = each.filter_map(|((video, one), own)| own.or_else(|| shortfall(video, one)));
    let outcome = written.and(failure.map_or_else(|| Failure::join(own_failures), Err));
    Ok(Pass::Done(measured, outcome))
}

fn give_up(meter: &mut Meter, failures: &[Option<Failure>]) -> Result<(), Failure> {
    for (position, failure) in failures.iter().enumerate() {
        failure
            .iter()
            .try_for_each(|failure| meter.give_up(position, &failure.message))?;
    }
    Ok(())
}

/// For a video that the meter has given up, or that has no pair.
fn shortfall(video: &Video, measured: &Measured) -> Option<Failure> {
    let mut warnings = measured.results.warnings.iter();
    match warnings.find(|warning| warning.kind() == WarningKind::Incomplete) {
        Some(reason) => Some(Status::Failed.because(format!("cannot score {video}: {reason}"))),
        None => (measured.results.pairs == 0)
            .then(|| Status::NoFrames.because(format!("no frames to score in {video}"))),
    }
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

/// Warnings are shown from the results, since those of a pass that is repeated must not be.
fn collect(meter: &mut Meter, request: &Request, all: &mut [Measured]) -> Result<(), Failure> {
    while let Some((position, outcome)) = meter.poll()? {
        all[position].take(request, outcome);
    }
    Ok(())
}
