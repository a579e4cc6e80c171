//! `--self_test`: a back end against the CPU's scalar code, on the parity gate's clips and within
//! its bounds.

use std::io::{self, Write};

use vmaf_twin::{
    Backend, BackendChoice, Chroma, ErrorKind, ExtractorInfo, Format, Layout, Request, extractors,
};
use vmaf_twin_self_test::{
    Bound, Clip, Content, clip, compare, option_clips, score, scoring_options,
};

use crate::failure::{Failure, Status};

/// Together, since they then share their kernels.
const MODELS: [&str; 2] = ["version=vmaf_v0.6.1", "version=vmaf_v0.6.1neg:name=neg"];

struct Case {
    /// A feature with its options, or `None` for [`MODELS`].
    feature: Option<String>,
    clip: Clip,
    layout: Layout,
}

enum Fault {
    /// The device lacks something, or the build its models.
    Skipped(String),
    Failed(String),
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

/// Tests the request's back end, or else each device back end that starts. The request's features,
/// if it has any, are the only ones tested.
pub fn run(request: &Request) -> Result<(), Failure> {
    let mut chosen = Vec::new();
    for name in request.features.iter().map(|feature| feature.name()) {
        let unknown = || Status::Failed.because(format!("--list_features has no '{name}'"));
        chosen.push(Some(
            extractors().find(|e| e.name == name).ok_or_else(unknown)?,
        ));
    }
    if chosen.is_empty() {
        chosen.extend(extractors().map(Some).chain([None]));
    }
    let backends = match request.backend {
        BackendChoice::Named(backend) => vec![backend],
        _ => Backend::DEVICES.to_vec(),
    };

    let (mut tally, mut absent) = (Tally::default(), Vec::new());
    for backend in backends {
        let mut tested = request.clone();
        (tested.backend, tested.fallback) = (BackendChoice::Named(backend), false);
        match device_name(&tested) {
            Ok(name) => say(&format!("{backend} on {name}, against the scalar CPU code")),
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                absent.push(error.to_string());
                continue;
            }
            Err(error) => return Err(error.into()),
        }
        for &extractor in &chosen {
            let name = extractor.map_or("models", |extractor| extractor.name);
            let (count, verdict) = match check_all(&tested, backend, extractor) {
                Ok(text) => (&mut tally.passed, format!("ok       {text}")),
                Err(Fault::Skipped(text)) => (&mut tally.skipped, format!("skipped  {text}")),
                Err(Fault::Failed(text)) => (&mut tally.failed, format!("FAILED   {text}")),
            };
            *count += 1;
            say(&format!("  {name:16}{verdict}"));
        }
    }
    conclude(tally, &absent)
}

fn conclude(tally: Tally, absent: &[String]) -> Result<(), Failure> {
    let Tally {
        passed,
        failed,
        skipped,
    } = tally;
    if passed + failed == 0 {
        let causes = absent.iter().map(|cause| format!("; {cause}"));
        let message = format!("nothing could be tested{}", String::from_iter(causes));
        return Err(Status::Unavailable.because(message));
    }
    for cause in absent {
        say(&format!("not tested: {cause}"));
    }
    say(&format!(
        "{passed} passed, {failed} failed, {skipped} skipped"
    ));
    match failed {
        0 => Ok(()),
        _ => Err(Status::Failed.because("the self-test failed: do not trust this device's scores")),
    }
}

/// The exit code holds the verdict, even if no one reads this.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}

fn device_name(tested: &Request) -> vmaf_twin::Result<String> {
    let mut request = tested.clone();
    (request.models, request.features) = (Vec::new(), vec!["psnr".parse()?]);
    let clip = clip((64, 64), Chroma::Yuv420, 8, Content::Flat);
    let frame = clip.pair(0).0.frame();
    let (_, summary) = score(&request, clip.format, [(frame.clone(), frame)])?;
    Ok(summary.receipt.device)
}

fn check_all(
    tested: &Request,
    backend: Backend,
    extractor: Option<&ExtractorInfo>,
) -> Result<String, Fault> {
    if backend != Backend::Cpu && extractor.is_some_and(|info| info.twin(backend).is_none()) {
        return Err(Fault::Skipped("it has no twin".into()));
    }
    let bound = |key: &str| match extractor {
        Some(info) if backend != Backend::Cpu => {
            Bound::exceptional(info.name, key).unwrap_or(Bound::of_twin(info))
        }
        _ => Bound::EXACT,
    };
    let (cases, mut largest) = (cases(backend, extractor), 0.0);
    for (index, case) in cases.iter().enumerate() {
        let fault = match check(tested, backend, case, &bound, &mut largest) {
            Ok(Ok(())) => continue,
            Ok(Err(difference)) => difference,
            // What could run one case has no excuse for a later one.
            Err(e)
                if index == 0 && matches!(e.kind(), ErrorKind::Unavailable | ErrorKind::Model) =>
            {
                return Err(Fault::Skipped(e.to_string()));
            }
            Err(error) => error.to_string(),
        };
        let (subject, clip) = (case.feature.as_deref().unwrap_or("models"), case.clip);
        return Err(Fault::Failed(format!("{subject} on {clip}: {fault}")));
    }
    Ok(match (cases.len(), largest) {
        (count, 0.0) => format!("{count} cases, the same bits"),
        (count, _) => format!("{count} cases, largest difference {largest:.1e}"),
    })
}

/// The defaults, also in other formats and at 1080p, and then every option.
fn cases(backend: Backend, extractor: Option<&ExtractorInfo>) -> Vec<Case> {
    let usual = match extractor {
        Some(extractor) => option_clips(extractor, ""),
        None => vec![clip((256, 144), Chroma::Yuv420, 8, Content::Sharpened)],
    };
    let first = usual[0];
    let size = (first.format.width(), first.format.height());
    let other = |(width, height), chroma, depth| Clip {
        format: Format::new(width, height, chroma, depth).expect("the format is valid"),
        frames: 2,
        ..first
    };
    let planar = usual.into_iter().map(|clip| (clip, Layout::Planar));
    let others = [
        (other(size, Chroma::Yuv422, 12), Layout::SemiPlanar),
        (other(size, Chroma::Yuv444, 16), Layout::Planar),
        (other((1920, 1080), Chroma::Yuv420, 8), Layout::SemiPlanar),
    ];
    let mut cases = Vec::from_iter(planar.chain(others).map(|(clip, layout)| Case {
        feature: extractor.map(|extractor| extractor.name.to_owned()),
        clip,
        layout,
    }));
    if let Some(extractor) = extractor {
        let runs_here = |option: &&_| backend == Backend::Cpu || !extractor.is_cpu_only(option);
        for option in scoring_options(extractor).filter(runs_here) {
            let clips = option_clips(extractor, option.name).into_iter();
            cases.extend(clips.map(|clip| Case {
                feature: Some(format!("{}={}", extractor.name, option.example)),
                clip,
                layout: Layout::Planar,
            }));
        }
    }
    cases
}

/// The inner error is a difference between the two runs.
fn check(
    tested: &Request,
    backend: Backend,
    case: &Case,
    bound: &dyn Fn(&str) -> Bound,
    largest: &mut f64,
) -> vmaf_twin::Result<Result<(), String>> {
    let mut tested = tested.clone();
    (tested.models, tested.features) = match &case.feature {
        Some(feature) => (Vec::new(), vec![feature.parse()?]),
        None => (vec![MODELS[0].parse()?, MODELS[1].parse()?], Vec::new()),
    };
    let mut scalar = tested.clone();
    scalar.backend = BackendChoice::Named(Backend::Cpu);
    scalar.cpumask = u64::MAX;

    let frames = Vec::from_iter(case.clip.pairs().map(|(reference, distorted)| {
        // The two inputs need not share a stride.
        let distorted = distorted.frame_as(case.layout, 13);
        (reference.frame_as(case.layout, 0), distorted)
    }));
    let (ours, summary) = score(&tested, case.clip.format, frames.clone())?;
    let lines = &summary.receipt.feature_backends;
    if let Some(line) = lines.iter().find(|line| line.backend != backend) {
        return Ok(Err(format!("{} ran on {}", line.extractor, line.backend)));
    }
    let (expected, _) = score(&scalar, case.clip.format, frames)?;
    Ok(compare(&ours, &expected, bound, largest))
}
