//! One run: inputs, through the scorer, to the report.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use vmaf_twin::{Format, Report, Request, Scorer, Summary};

use crate::args::{Args, Videos};
use crate::catalogue;
use crate::console::{self, Progress};
use crate::failure::{Failure, Status};
use crate::input::{Input, STANDARD_INPUT};

/// Why no more pairs came.
enum Ending {
    Together,
    /// One input outlasted the other, as this sentence says.
    Uneven(String),
    Broken(Failure),
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let Some(videos) = &args.videos else {
        let printed = console::write_features(&mut io::stdout(), &catalogue::all()?);
        return check_printed("features", printed);
    };
    protect(
        args.output.as_deref(),
        [videos.reference.clone(), videos.distorted.clone()],
    )?;
    let request = args.request()?;
    protect(
        args.output.as_deref(),
        request.models.iter().map(|model| model.source().into()),
    )?;
    request.check()?;

    let (reference, distorted) = open_inputs(args, videos)?;
    let mut scorer = Scorer::new(&request, common_format(&reference, &distorted)?)?;
    let mut report = (args.output.as_deref())
        .map(|path| Report::create(path, args.report_format(), args.precision))
        .transpose()?;
    for warning in scorer.warnings() {
        console::warning(format_args!("--{warning}"));
    }

    let ending = score(&reference, &distorted, &mut scorer, &mut report, args.quiet)?;
    let summary = scorer.summary();
    if summary.frames > 0 {
        let written = report.map(|report| report.finish(&summary)).transpose();
        print_result(args, &request, &summary)?;
        written?;
    }
    match (ending, summary.frames) {
        (Ending::Broken(failure), pairs) => Err(failure
            .status
            .because(format!("{}; pairs scored: {pairs}", failure.message))),
        (Ending::Together, 0) => Err(no_frames("both inputs ended before the first pair")),
        (Ending::Uneven(cause), 0) => Err(no_frames(&cause)),
        (Ending::Together, _) => Ok(()),
        (Ending::Uneven(cause), pairs) => {
            console::warning(format_args!(
                "the frame counts differ: {cause}; pairs scored: {pairs}"
            ));
            Ok(())
        }
    }
}

fn no_frames(cause: &str) -> Failure {
    Status::NoFrames.because(format!("no frames to score: {cause}"))
}

/// Refuses a report that would replace one of the run's own inputs.
fn protect(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = PathBuf>,
) -> Result<(), Failure> {
    let file = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    if let Some(output) = output.and_then(file)
        && let Some(input) = inputs
            .into_iter()
            .find(|input| file(input).as_ref() == Some(&output))
    {
        let message = format!("the report would replace the input '{}'", input.display());
        return Err(Status::Failed.because(message));
    }
    Ok(())
}

fn open_inputs(args: &Args, videos: &Videos) -> Result<(Input, Input), Failure> {
    if videos.reference == Path::new(STANDARD_INPUT) && videos.distorted == videos.reference {
        return Err(Status::Failed.because("only one video can come from the standard input"));
    }
    let limit = args.frame_cnt.filter(|&count| count > 0);
    // Both start before either is awaited: one program may be feeding two pipes, in any order.
    let reference = Input::start(
        "reference",
        &videos.reference,
        args.raw,
        args.frame_skip_ref,
        limit,
    );
    let distorted = Input::start(
        "distorted video",
        &videos.distorted,
        args.raw,
        args.frame_skip_dist,
        limit,
    );
    Ok((reference()?, distorted()?))
}

fn common_format(reference: &Input, distorted: &Input) -> Result<Format, Failure> {
    let (first, second) = (reference.header, distorted.header);
    if first.format != second.format {
        return Err(Status::Failed.because(format!(
            "the videos do not match: {reference} is {}, but {distorted} is {}",
            first.format, second.format
        )));
    }
    if let (Some(first), Some(second)) = (first.range, second.range)
        && first != second
    {
        console::warning(format_args!(
            "{reference} has {first} range, but {distorted} has {second} range; \
             the samples are scored as they are, so convert one first"
        ));
    }
    Ok(first.format)
}

fn score(
    reference: &Input,
    distorted: &Input,
    scorer: &mut Scorer,
    report: &mut Option<Report>,
    quiet: bool,
) -> Result<Ending, Failure> {
    let mut progress = Progress::new(quiet);
    let mut collect = |scorer: &mut Scorer| {
        while let Some(frame) = scorer.pull()? {
            report
                .iter_mut()
                .try_for_each(|report| report.add(&frame))?;
            progress.show(frame.index() + 1);
        }
        Ok::<_, Failure>(())
    };
    let uneven = |short, long| Ending::Uneven(format!("{short} ended before {long}"));
    let ending = loop {
        match (reference.next_frame(), distorted.next_frame()) {
            (Ok(Some(reference)), Ok(Some(distorted))) => scorer.push(reference, distorted)?,
            (Err(failure), _) | (_, Err(failure)) => break Ending::Broken(failure),
            (Ok(None), Ok(None)) => break Ending::Together,
            (Ok(None), _) => break uneven(reference, distorted),
            (_, Ok(None)) => break uneven(distorted, reference),
        }
        collect(scorer)?;
    };
    scorer.finish()?;
    collect(scorer)?;
    Ok(ending)
}

/// The standard output holds the result only if there is no report, which may be going there.
fn print_result(args: &Args, request: &Request, summary: &Summary) -> Result<(), Failure> {
    if args.output.is_some() {
        if !args.quiet {
            // The report is the result, and this only a courtesy.
            let _ = console::write_result(&mut io::stderr(), request, summary, args.precision);
        }
        return Ok(());
    }
    let printed = console::write_result(&mut io::stdout(), request, summary, args.precision);
    check_printed("scores", printed)
}

/// A reader that has had enough is no failure.
fn check_printed(subject: &str, printed: io::Result<()>) -> Result<(), Failure> {
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Status::Failed.because(format!("cannot print the {subject}: {error}")))
        }
        _ => Ok(()),
    }
}
