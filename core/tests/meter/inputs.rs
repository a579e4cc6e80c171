//! Several distorted inputs, no reference, and what the inputs share.

use std::sync::Arc;

use tempfile::TempDir;
use vmaf_twin::meter::{Input, InputInfo, Outcome, Pairing, Settings, Side, Timing};
use vmaf_twin::{
    Backend, BackendChoice, ErrorKind, Frame, Layout, Meter, ReportFormat, StoredReport, Threads,
    WarningKind,
};
use vmaf_twin_testkit::{banded, missing_device, score};

use crate::rig::{bits, features_only, frames_of, results, run, run_one, small, with_output};

crate::tests![
    renditions_get_the_scores_of_runs_of_their_own,
    every_frame_comes_back_with_its_tag,
    cambi_needs_no_reference,
    pairs_in_flight_and_shared_threads_change_no_bit,
    pairs_in_flight_bound_the_frames_that_are_held,
    what_cannot_be_measured_is_refused,
    a_change_of_format_starts_a_new_report,
];

fn numbers(outcomes: &[Outcome<u64>]) -> Vec<[u64; 2]> {
    let pairs = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Scored(pair) => Some([pair.reference.as_ref()?.tag, pair.distorted.tag]),
        _ => None,
    });
    pairs.collect()
}

fn renditions_get_the_scores_of_runs_of_their_own() {
    let folder = TempDir::new().unwrap();
    let (reference, distorted) = small(30);
    let with_a_drop = [&reference[..12], &reference[13..]].concat();
    let renditions = [&distorted[4..], &with_a_drop];
    let mut alone = Settings::default();
    (alone.pairing, alone.percentiles) = (Pairing::Content, true);
    let [report, log] = ["all.json", "all.jsonl"].map(|name| folder.path().join(name));
    let together = with_output(
        with_output(alone.clone(), &report, ReportFormat::Json),
        &log,
        ReportFormat::JsonLines,
    );

    let outcomes = run(together, Some(&reference), &renditions).unwrap();
    assert_eq!(
        numbers(&outcomes[0]),
        Vec::from_iter((0..26).map(|number| [number + 4, number]))
    );
    assert_eq!(numbers(&outcomes[1])[11..13], [[11, 11], [13, 12]]);
    for stored in [report, log].map(|path| StoredReport::read(&path).unwrap()) {
        assert_eq!(stored.len(), 2);
        for (position, stored) in stored.iter().enumerate() {
            let own = run_one(alone.clone(), &reference, renditions[position]);
            assert_eq!(bits(&stored.results.metrics), bits(&results(&own).metrics));
            assert_eq!(stored.results.counts, results(&own).counts);
            assert_eq!(stored.frames.len(), renditions[position].len());
            let name = stored
                .results
                .distorted
                .as_ref()
                .and_then(|info| info.name.clone());
            assert_eq!(name, Some(format!("encode {position}")));
        }
    }
}

fn every_frame_comes_back_with_its_tag() {
    let (reference, distorted) = small(6);
    let mut settings = features_only(&["psnr"]);
    settings.pairing = Pairing::Timestamp;
    let mut meter = Meter::new(
        settings,
        Some(InputInfo::default()),
        vec![InputInfo::default()],
    )
    .unwrap();
    let at = |frame: usize| Timing::new(Some(frame as i64 * 40_000_000), Some(40_000_000));
    // All of one input may come before the other.
    for (frame, picture) in reference.iter().enumerate().take(6) {
        meter
            .push(Side::Reference, picture.clone(), at(frame), frame as u64)
            .unwrap();
    }
    for frame in [0, 1, 3, 4] {
        meter
            .push(
                Side::Distorted,
                distorted[frame].clone(),
                at(frame),
                10 + frame as u64,
            )
            .unwrap();
    }
    meter.finish().unwrap();
    let outcomes =
        Vec::from_iter(std::iter::from_fn(|| meter.poll().unwrap()).map(|(_, outcome)| outcome));
    assert_eq!(numbers(&outcomes), [[0, 10], [1, 11], [3, 13], [4, 14]]);
    let unmatched = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Unmatched(frame) => Some((frame.side, frame.origin.tag)),
        _ => None,
    });
    assert_eq!(
        Vec::from_iter(unmatched),
        [(Side::Reference, 2), (Side::Reference, 5)]
    );
    let kinds = results(&outcomes)
        .warnings
        .iter()
        .map(|warning| warning.kind());
    assert_eq!(
        Vec::from_iter(kinds),
        [
            WarningKind::Timestamps,
            WarningKind::FrameCounts,
            WarningKind::UnmatchedFrames
        ]
    );
}

fn cambi_needs_no_reference() {
    let clip = banded((321, 203), 8, 3);
    let (reference, distorted) = frames_of(clip);
    let settings = features_only(&["cambi"]);
    let (expected, _) = score(
        &settings.request,
        clip.format,
        reference.into_iter().zip(distorted.clone()),
    )
    .unwrap();
    let outcomes = run(settings, None, &[&distorted]).unwrap();
    let results = results(&outcomes[0]);
    assert_eq!(
        results.get("cambi").map(|pooled| pooled.mean),
        expected.mean("cambi").filter(|&mean| mean > 0.0)
    );
    assert_eq!(
        (results.pairs, &results.reference, &results.warnings[..]),
        (3, &None, &[][..])
    );

    for feature in ["psnr", "motion", "cambi=full_ref=true"] {
        let error = run(features_only(&[feature]), None, &[&distorted]).unwrap_err();
        assert!(error.to_string().contains("needs a reference"), "{error}");
    }
}

/// The CPU, and each device that is here.
fn backends() -> impl Iterator<Item = BackendChoice> {
    let all = Backend::ALL.iter().copied();
    all.filter(|&backend| missing_device(backend).is_none())
        .map(BackendChoice::Named)
}

fn pairs_in_flight_and_shared_threads_change_no_bit() {
    let (reference, distorted) = small(20);
    let settings = features_only(&["psnr", "motion=motion_five_frame_window=true"]);
    let expected = bits(&results(&run_one(settings.clone(), &reference, &distorted)).metrics);
    let threads = Threads::new(3).unwrap();
    std::thread::scope(|scope| {
        for (backend, pairs) in
            backends().flat_map(|backend| [1, 2, 3, 8].map(|pairs| (backend, pairs)))
        {
            let mut settings = settings.clone();
            (
                settings.request.backend,
                settings.pairs_in_flight,
                settings.threads,
            ) = (backend, Some(pairs), Some(threads.clone()));
            let (reference, distorted, expected) = (&reference, &distorted, &expected);
            scope.spawn(move || {
                let outcomes = run_one(settings, reference, distorted);
                assert!(matches!(&outcomes[0], Outcome::Started(start) if start.buffering.delay == pairs + 1));
                assert_eq!(&bits(&results(&outcomes).metrics), expected, "{backend:?}, {pairs}");
            });
        }
    });
}

fn pairs_in_flight_bound_the_frames_that_are_held() {
    let format = small(1).0[0].format();
    let bytes: Arc<[u8]> = vec![9; format.packed_size(Layout::Planar)].into();
    for pairs in [1, 6] {
        let mut settings = features_only(&["ssim"]);
        (settings.pairs_in_flight, settings.request.threads) = (Some(pairs), 2);
        let mut meter = Meter::new(
            settings,
            Some(InputInfo::default()),
            vec![InputInfo::default()],
        )
        .unwrap();
        for _ in 0..30 {
            for side in Side::BOTH {
                let frame = Frame::packed(format, Layout::Planar, bytes.clone()).unwrap();
                meter.push(side, frame, Timing::default(), ()).unwrap();
            }
            assert!(Arc::strong_count(&bytes) - 1 <= 2 * (pairs - 1));
        }
    }
}

fn what_cannot_be_measured_is_refused() {
    let folder = TempDir::new().unwrap();
    let (reference, distorted) = small(2);
    let mut too_many = Settings::default();
    too_many.pairs_in_flight = Some(65);
    let as_xml = with_output(
        Settings::default(),
        &folder.path().join("out"),
        ReportFormat::Xml,
    );
    let larger = frames_of(banded((321, 203), 8, 2)).1;
    for (settings, renditions, kind, cause) in [
        (
            Settings::default(),
            &[][..],
            ErrorKind::Request,
            "no distorted input",
        ),
        (
            too_many,
            &[&distorted[..]],
            ErrorKind::Request,
            "1 to 64 pairs in flight",
        ),
        (
            as_xml,
            &[&distorted, &distorted],
            ErrorKind::Request,
            "must be JSON",
        ),
        (
            Settings::default(),
            &[&larger],
            ErrorKind::Picture,
            "the distorted video is 321x203",
        ),
    ] {
        let error = run(settings, Some(&reference), renditions).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(cause),
            "{error}"
        );
    }
    let mut meter =
        Meter::new(features_only(&["cambi"]), None, vec![InputInfo::default()]).unwrap();
    for input in [Input::Reference, Input::Distorted(1)] {
        let error = meter
            .push(input, larger[0].clone(), Timing::default(), ())
            .unwrap_err();
        assert!(error.to_string().contains("has no input"), "{error}");
    }
}

fn a_change_of_format_starts_a_new_report() {
    let folder = TempDir::new().unwrap();
    let (first, second) = (small(3), frames_of(banded((321, 203), 10, 2)));
    let settings = with_output(
        features_only(&["psnr"]),
        &folder.path().join("a.json"),
        ReportFormat::Json,
    );
    run_one(
        settings,
        &[first.0, second.0].concat(),
        &[first.1, second.1].concat(),
    );
    let [before, after] =
        ["a.json", "a.2.json"].map(|name| crate::rig::read_one(&folder.path().join(name)));
    assert_eq!(
        [before.results.size, after.results.size],
        [Some((96, 72)), Some((321, 203))]
    );
    assert_eq!(
        (before.frames.len(), after.frames[0].reference_frame),
        (3, Some(3))
    );
    assert_eq!(after.results.warnings[0].kind(), WarningKind::FormatChange);
}
