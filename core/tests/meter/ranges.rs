//! A stream that is cut at any frames, scored in ranges, stored and merged, equals the whole run.

use fastrand::Rng;
use tempfile::TempDir;
use vmaf_twin::meter::{Pairing, Settings};
use vmaf_twin::{
    Backend, BackendChoice, Chroma, ErrorKind, ReportFormat, StoredReport, extractors,
};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Clip, Content, at_least, clip, device_trial, option_clips};

use crate::rig::{bits, features_only, frames_of, read_one, run, run_one, small, with_output};

const FRAMES: usize = 13;

/// The options that reach across frames, and values that JSON has no number for.
const ACROSS_FRAMES: [&str; 7] = [
    "motion=motion_five_frame_window=true:motion_moving_average=true",
    "motion_v2=motion_moving_average=true",
    "float_motion=motion_add_uv=true",
    "psnr=enable_apsnr=true",
    "speed_temporal=speed_use_ref_diff=true",
    "ciede",
    "xpsnr=frame_rate=60",
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for extractor in extractors() {
        let clip = option_clips(extractor, "")
            .into_iter()
            .min_by_key(|clip| clip.format.width())
            .unwrap();
        let test = move || check(features_only(&[extractor.name]), clip);
        trials.push(Trial::test(format!("ranges::{}", extractor.name), test));
    }
    let natural = |size| clip(size, Chroma::Yuv420, 8, Content::Natural);
    let paths = include_str!("../../../models/SHA256SUMS").lines();
    for version in paths.filter_map(|line| line.rsplit('/').next()?.strip_suffix(".json")) {
        let mut settings = Settings::default();
        settings.request.models = vec![version.parse().unwrap()];
        let size = if version.contains("v1.") {
            (576, 432)
        } else {
            (96, 72)
        };
        trials.push(Trial::test(format!("ranges::{version}"), move || {
            check(settings, natural(size))
        }));
    }
    for &backend in Backend::ALL {
        let mut settings = features_only(&ACROSS_FRAMES);
        settings.request.backend = BackendChoice::Named(backend);
        let test = move || check(settings, at_least(216, natural((96, 72))));
        trials.push(device_trial(
            format!("ranges::across_frames::{backend}"),
            backend,
            test,
        ));
    }
    trials.push(Trial::test(
        "ranges::misfits_are_refused",
        misfits_are_refused,
    ));
    trials
}

fn check(mut settings: Settings, clip: Clip) -> Result<(), Failed> {
    let folder = TempDir::new()?;
    let path = folder.path().join("report.json");
    let (reference, mut distorted) = frames_of(Clip {
        frames: FRAMES + 2,
        ..clip
    });
    // The reference is the longer input, and one pair is identical.
    distorted.truncate(FRAMES);
    distorted[5] = reference[5].clone();
    let seed = settings
        .request
        .features
        .iter()
        .flat_map(|feature| feature.name().bytes())
        .map(u64::from)
        .sum();
    let mut rng = Rng::with_seed(seed);
    for subsample in [1, rng.u32(2..=3)] {
        settings.request.subsample = subsample;
        let score = |range| {
            let mut settings = with_output(settings.clone(), &path, ReportFormat::Json);
            settings.range = range;
            run_one(settings, &reference, &distorted);
            read_one(&path)
        };
        let mut cuts = Vec::from_iter((1..FRAMES as u64).filter(|_| rng.u8(..3) == 0));
        cuts.extend([0, rng.u64(1..FRAMES as u64), u64::MAX]);
        cuts.sort_unstable();
        cuts.dedup();
        let mut parts = Vec::from_iter(cuts.windows(2).map(|cut| score(Some(cut[0]..cut[1]))));
        rng.shuffle(&mut parts);
        let (mut whole, mut merged) = (score(None), StoredReport::merge(parts)?);
        assert_eq!(whole.frames.len(), FRAMES.div_ceil(subsample as usize));
        assert_eq!(whole.results.counts.reference_unmatched, 2);
        for report in [&mut whole, &mut merged] {
            // The speed differs, and the warnings give each range's own count of pairs.
            (report.results.fps, report.results.warnings) = (None, Vec::new());
        }
        assert_eq!(
            bits(merged),
            bits(whole),
            "cut at {cuts:?}, subsample {subsample}"
        );
    }
    Ok(())
}

fn misfits_are_refused() -> Result<(), Failed> {
    let folder = TempDir::new()?;
    let (path, (reference, distorted)) = (folder.path().join("part.json"), small(8));
    let part = |feature, range| {
        let mut settings = with_output(features_only(&[feature]), &path, ReportFormat::Json);
        settings.range = range;
        run_one(settings, &reference, &distorted);
        read_one(&path)
    };
    for (second, cause) in [
        (part("psnr", Some(5..8)), "no report has the frames 3 to 4"),
        (
            part("psnr", Some(1..8)),
            "two reports have the frames 1 to 2",
        ),
        (part("ciede", Some(3..8)), "has other metrics"),
        (part("psnr", None), "not the JSON report of a range"),
    ] {
        let error = StoredReport::merge(vec![part("psnr", Some(0..3)), second]).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Report && error.to_string().contains(cause),
            "{error}"
        );
    }
    let error = StoredReport::merge(vec![part("psnr", Some(0..9)), {
        let mut later = part("psnr", Some(3..8));
        later.results.range = Some(9..14);
        later
    }]);
    assert!(error.unwrap_err().to_string().contains("stops at frame 8"));
    for (range, pairing, cause) in [
        (3..3, Pairing::Order, "holds no pair"),
        (0..3, Pairing::Content, "pairing by order"),
    ] {
        let mut settings = Settings::default();
        (settings.range, settings.pairing) = (Some(range), pairing);
        let error = run(settings, Some(&reference), &[&distorted]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    Ok(())
}
