//! One run: inputs, through the scorer, to the outputs.

use std::path::Path;

use vmaf_twin::live::{Counts, Options, Overload, Pacer, Side};
use vmaf_twin::{Format, ModelSpec, Warning};

use crate::args::{Args, Pairing, Videos};
use crate::failure::{Failure, Status};
use crate::input::{Input, STANDARD_INPUT};
use crate::outputs::{Outputs, protect};
use crate::scoring::{Ending, Scoring};
use crate::{console, interrupt};

pub fn run(args: &Args, videos: &Videos) -> Result<(), Failure> {
    protect(args, [videos.reference.as_path(), &videos.distorted])?;
    let request = args.request()?;
    protect(args, request.models.iter().filter_map(ModelSpec::path))?;
    request.check()?;
    let options = Options::new(&request, args.max_offset, 0.0, 0.0)?;

    let inputs = open_inputs(args, videos)?;
    let format = common_format(&inputs, args.mixes_depths)?;
    let pacer = Pacer::new(&request, format, None, Overload::Block)?;
    for warning in pacer.scorer().warnings() {
        console::warning(format_args!("--{warning}"));
    }
    let outputs = Outputs::open(args, &request, &options, &inputs)?;
    interrupt::catch().map_err(|error| Status::Failed.because(error.to_string()))?;

    let mut scoring = Scoring::new(pacer, outputs, &inputs, format);
    let ending = match args.pairing {
        Pairing::Order => scoring.in_order()?,
        Pairing::Content => scoring.by_content(&options)?,
    };
    scoring.finish()?;
    let summary = scoring.pacer.scorer().summary();
    let counts = scoring.outputs.finish(&summary)?;
    conclude(ending, summary.frames, counts, args.pairing, &inputs)
}

/// Tells of the frames that got no score.
fn conclude(
    ending: Ending,
    pairs: u64,
    counts: Counts,
    pairing: Pairing,
    inputs: &[Input; 2],
) -> Result<(), Failure> {
    let names = |side: Side| [side, side.other()].map(|side| inputs[side as usize].to_string());
    let uneven = |[shorter, longer]: [String; 2]| format!("{shorter} ended before {longer}");
    let no_frames = |cause: &str| Status::NoFrames.because(format!("no frames to score: {cause}"));
    if pairs > 0 {
        counts.warnings().for_each(console::warning);
    }
    match (ending, pairs) {
        // Ctrl-C also stops the program that feeds a pipe, which is then not to blame.
        _ if interrupt::has_come() => {
            return Err(Status::Failed.because(format!("interrupted; pairs scored: {pairs}")));
        }
        (Ending::Broken(Failure { status, message }), _) => {
            return Err(status.because(format!("{message}; pairs scored: {pairs}")));
        }
        (_, 0) if counts.reference_unmatched.min(counts.distorted_unmatched) > 0 => {
            return Err(no_frames(
                "no partners were found; the videos differ, show no motion, or are further apart \
                 than --max_offset",
            ));
        }
        (Ending::Together, 0) => return Err(no_frames("the inputs ended before the first pair")),
        (Ending::Uneven(side), 0) => return Err(no_frames(&uneven(names(side)))),
        (Ending::Together, _) => {}
        (Ending::Uneven(side), _) if pairing == Pairing::Content => console::warning(format_args!(
            "the frame counts differ: {}, whose rest was not read; pairs scored: {pairs}",
            uneven(names(side))
        )),
        (Ending::Uneven(side), _) => {
            let ([shorter, longer], option) = (names(side), "--pairing content");
            console::warning(Warning::of_frame_counts(&shorter, &longer, pairs, option));
        }
    }
    Ok(())
}

fn open_inputs(args: &Args, videos: &Videos) -> Result<[Input; 2], Failure> {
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
    Ok([reference()?, distorted()?])
}

fn common_format(
    [reference, distorted]: &[Input; 2],
    mixes_depths: bool,
) -> Result<Format, Failure> {
    let (first, second) = (reference.header.format, distorted.header.format);
    let shape = |format: Format| (format.width(), format.height(), format.chroma());
    if shape(first) != shape(second) || (first != second && !mixes_depths) {
        return Err(Status::Failed.because(format!(
            "the videos do not match: {reference} is {first}, but {distorted} is {second}"
        )));
    }
    for input in [reference, distorted]
        .into_iter()
        .filter(|input| input.is_stretched_grey())
    {
        console::warning(format_args!(
            "{input} is grey with full range, and is scored in limited range, as by FFmpeg"
        ));
    }
    Ok(if first.depth() < second.depth() {
        second
    } else {
        first
    })
}
