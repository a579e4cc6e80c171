//! One run: from the inputs, through the meter, to the outputs and the exit code.

use std::path::Path;

use vmaf_twin::meter::Results;
use vmaf_twin::{Format, Meter, ModelSpec, Warning, WarningKind};

use crate::args::{Args, Pairing, Videos};
use crate::failure::{Failure, Status};
use crate::feeder::{Ending, Feeder};
use crate::input::{Input, STANDARD_INPUT};
use crate::presenter::Presenter;
use crate::protect::protect;
use crate::{gates, interrupt};

pub fn run(args: &Args, videos: &Videos) -> Result<(), Failure> {
    args.decoding.refuse()?;
    protect(args, videos.both())?;
    let settings = args.settings()?;
    protect(
        args,
        settings.request.models.iter().filter_map(ModelSpec::path),
    )?;
    settings.check()?;

    let inputs = open_inputs(args, videos)?;
    let format = common_format(&inputs, args.mixes_depths)?;
    let presenter = Presenter::new(args, settings.request.clone(), &inputs)?;
    let [reference, distorted] = inputs.each_ref().map(|input| input.info(format));
    let mut meter = Meter::new(settings, Some(reference), vec![distorted])?;
    for input in inputs.iter().filter(|input| input.is_stretched_grey()) {
        let text = format!(
            "{input} is grey with full range, and is scored in limited range, as by FFmpeg"
        );
        meter.warn(Warning::new(WarningKind::ColorRange, text));
    }
    meter.prepare(format, &[])?;
    interrupt::catch().map_err(|error| Status::Failed.because(error.to_string()))?;

    let mut feeder = Feeder::new(meter, presenter, &inputs, format);
    let ending = match args.pairing {
        None | Some(Pairing::Order) => feeder.in_step(),
        Some(Pairing::Content) => feeder.on_demand(),
    };
    let ending = ending.or_else(|failure| failure.if_scores_stand().map(Ending::Broken))?;
    let Feeder {
        mut meter,
        mut presenter,
        ..
    } = feeder;
    let failure = match ending {
        // Ctrl-C also stops the program that feeds a pipe, which is then not to blame.
        _ if interrupt::has_come() => Some(Status::Failed.because("interrupted")),
        Ending::Broken(ref failure) => Some(failure.clone()),
        _ => None,
    };
    failure
        .iter()
        .for_each(|failure| meter.mark_incomplete(&failure.message));
    // The scores are shown even if the report cannot be written.
    let reported = meter.finish();
    let shown = presenter.poll(&mut meter).and_then(|()| presenter.finish());
    reported?;
    let results = shown?;
    match (failure, results.pairs) {
        (
            Some(Failure {
                status, message, ..
            }),
            pairs,
        ) => Err(status.because(format!("{message}; pairs scored: {pairs}"))),
        (None, 0) => Err(no_frames(&ending, &results, &inputs)),
        (None, _) => gates::enforce(&[results]),
    }
}

fn no_frames(ending: &Ending, results: &Results, inputs: &[Input; 2]) -> Failure {
    let cause = match *ending {
        _ if results
            .counts
            .reference_unmatched
            .min(results.counts.distorted_unmatched)
            > 0 =>
        {
            "no partners were found; the videos differ, show no motion, or are further apart than \
             --max_offset"
                .to_owned()
        }
        Ending::Uneven(side) => format!(
            "{} ended before {}",
            inputs[side as usize],
            inputs[side.other() as usize]
        ),
        _ => "the inputs ended before the first pair".to_owned(),
    };
    Status::NoFrames.because(format!("no frames to score: {cause}"))
}

fn open_inputs(args: &Args, videos: &Videos) -> Result<[Input; 2], Failure> {
    let [reference, distorted] = videos.both();
    if reference == Path::new(STANDARD_INPUT) && distorted == reference {
        return Err(Status::Failed.because("only one video can come from the standard input"));
    }
    let limit = args.frame_cnt.filter(|&count| count > 0);
    let start = |role, path, skip: Option<u32>| {
        Input::start(role, path, args.raw, skip.unwrap_or(0), limit)
    };
    // Both start before either is awaited: one program may be feeding two pipes, in any order.
    let reference = start("reference", reference, args.frame_skip_ref);
    let distorted = start("distorted video", distorted, args.frame_skip_dist);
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
            "the videos do not match: {reference} is {first}, but {distorted} is {second}. To have \
             them prepared, leave out -r and -d: vmaf REFERENCE DISTORTED"
        )));
    }
    Ok(if first.depth() < second.depth() {
        second
    } else {
        first
    })
}
