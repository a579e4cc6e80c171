//! One run: inputs, through the scorer, to the outputs.

use std::path::Path;

use vmaf_twin::{Format, Frame, Scorer, Warning};

use crate::args::{Args, Videos};
use crate::failure::{Failure, Status};
use crate::input::{Input, Next, STANDARD_INPUT};
use crate::outputs::{Outputs, protect};
use crate::{console, interrupt};

/// Why no more pairs came.
enum Ending {
    Together,
    Uneven { shorter: String, longer: String },
    Broken(Failure),
}

pub fn run(args: &Args, videos: &Videos) -> Result<(), Failure> {
    protect(args, [videos.reference.clone(), videos.distorted.clone()])?;
    let request = args.request()?;
    protect(
        args,
        request.models.iter().map(|model| model.source().into()),
    )?;
    request.check()?;

    let (reference, distorted) = open_inputs(args, videos)?;
    let format = common_format(&reference, &distorted, args.mixes_depths)?;
    let mut scorer = Scorer::new(&request, format)?;
    for warning in scorer.warnings() {
        console::warning(format_args!("--{warning}"));
    }
    let outputs = Outputs::open(args, &request, &reference, &distorted)?;
    interrupt::catch().map_err(|error| Status::Failed.because(error.to_string()))?;

    let mut run = Run {
        scorer: &mut scorer,
        outputs,
        format,
    };
    let ending = run.score(&reference, &distorted)?;
    let summary = run.scorer.summary();
    if summary.frames > 0 {
        run.outputs.finish(&summary)?;
    }
    conclude(ending, summary.frames)
}

fn conclude(ending: Ending, pairs: u64) -> Result<(), Failure> {
    let no_frames = |cause| Status::NoFrames.because(format!("no frames to score: {cause}"));
    match (ending, pairs) {
        // Ctrl-C also stops the program that feeds a pipe, which is then not to blame.
        _ if interrupt::has_come() => {
            Err(Status::Failed.because(format!("interrupted; pairs scored: {pairs}")))
        }
        (Ending::Broken(Failure { status, message }), _) => {
            Err(status.because(format!("{message}; pairs scored: {pairs}")))
        }
        (Ending::Together, 0) => Err(no_frames("both inputs ended before the first pair".into())),
        (Ending::Uneven { shorter, longer }, 0) => {
            Err(no_frames(format!("{shorter} ended before {longer}")))
        }
        (Ending::Together, _) => Ok(()),
        (Ending::Uneven { shorter, longer }, _) => {
            let option = "--pairing content";
            console::warning(Warning::of_frame_counts(&shorter, &longer, pairs, option));
            Ok(())
        }
    }
}

fn open_inputs(args: &Args, videos: &Videos) -> Result<(Input, Input), Failure> {
    if videos.reference == Path::new(STANDARD_INPUT) && videos.distorted == videos.reference {
        return Err(Status::Failed.because("only one video can come from the standard input"));
    }
    let limit = args.frame_cnt.filter(|&count| count > 0);
    let start = |role, path, skip: Option<u32>| {
        Input::start(role, path, args.raw, skip.unwrap_or(0), limit)
    };
    // Both start before either is awaited: one program may be feeding two pipes, in any order.
    let reference = start("reference", &videos.reference, args.frame_skip_ref);
    let distorted = start("distorted video", &videos.distorted, args.frame_skip_dist);
    Ok((reference()?, distorted()?))
}

fn common_format(
    reference: &Input,
    distorted: &Input,
    mixes_depths: bool,
) -> Result<Format, Failure> {
    let (first, second) = (reference.header.format, distorted.header.format);
    let shape = |format: Format| (format.width(), format.height(), format.chroma());
    if shape(first) != shape(second) || (first != second && !mixes_depths) {
        return Err(Status::Failed.because(format!(
            "the videos do not match: {reference} is {first}, but {distorted} is {second}"
        )));
    }
    let ranges = [reference, distorted].map(|input| input.header.has_full_range);
    if let Some(warning) = Warning::of_colour_ranges(ranges[0], ranges[1]) {
        console::warning(warning);
    }
    Ok(if first.depth() < second.depth() {
        second
    } else {
        first
    })
}

struct Run<'a> {
    scorer: &'a mut Scorer,
    outputs: Outputs<'a>,
    format: Format,
}

impl Run<'_> {
    fn score(&mut self, reference: &Input, distorted: &Input) -> Result<Ending, Failure> {
        let uneven = |shorter: &Input, longer: &Input| Ending::Uneven {
            shorter: shorter.to_string(),
            longer: longer.to_string(),
        };
        let ending = loop {
            match (self.next(reference)?, self.next(distorted)?) {
                (Ok(Some(reference)), Ok(Some(distorted))) => {
                    self.scorer.push(reference, distorted)?
                }
                (Err(failure), _) | (_, Err(failure)) => break Ending::Broken(failure),
                (Ok(None), Ok(None)) => break Ending::Together,
                (Ok(None), _) => break uneven(reference, distorted),
                (_, Ok(None)) => break uneven(distorted, reference),
            }
            self.collect()?;
        };
        self.scorer.finish()?;
        self.collect()?;
        Ok(ending)
    }

    /// The inner error is the input's, which leaves the frames before it good.
    fn next(&mut self, input: &Input) -> Result<Result<Option<Frame>, Failure>, Failure> {
        while !interrupt::has_come() {
            match input.next(self.format) {
                Ok(Next::Frame(frame)) => return Ok(Ok(Some(frame))),
                Ok(Next::Late) => self.collect()?,
                Ok(Next::End) => break,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(None))
    }

    fn collect(&mut self) -> Result<(), Failure> {
        while let Some(frame) = self.scorer.pull()? {
            self.outputs.add(&frame)?;
        }
        Ok(())
    }
}
