//! Feeds that slip, freeze, stall, end and return.

use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use vmaf_twin::meter::Side::{self, Distorted, Reference};

use crate::audit::{Audit, check_counts};
use crate::net::{self, free_port};
use crate::program::{Monitor, lines};
use crate::show::{IN_DECODER, Show};
use crate::video::{GROUP, RATE, Video, shots};

/// However slow the machine, no feed is given up.
const NO_TIMEOUT: &str = "--timeout 1000";

fn udp_uri(port: u16) -> String {
    format!("udp://127.0.0.1:{port}")
}

/// Sends two seconds of video from the tick at which `picture` leaves the distorted sender, and no
/// more until that picture or a later one is scored.
fn expect_lock(show: &mut Show, monitor: &Monitor, audit: &Audit, picture: usize, tick: usize) {
    show.play_to(tick + 2 * RATE);
    let is_scored = || audit.pictures(&monitor.log()).last() >= Some(&picture);
    monitor
        .process
        .wait_until(&format!("a score for picture {picture}"), is_scored);
}

fn conclude(
    monitor: &mut Monitor,
    audit: &Audit,
    reference: &Video,
    distorted: &[&Video],
) -> Vec<Value> {
    let received = Side::BOTH.map(|side| monitor.received(side));
    let log = monitor.stop("TERM");
    println!("{}", monitor.process.output());
    audit.check(&log);
    let sent = distorted.iter().map(|video| video.shots.len()).sum();
    check_counts(&log, received, [reference.shots.len(), sent]);
    log
}

#[test]
fn udp_with_a_delay_dropped_frames_a_freeze_and_a_restart() {
    let reference = Video::reference(shots(0..400));
    let mut first = shots((0..225).map(|slot| {
        if (125..160).contains(&slot) {
            124
        } else {
            slot
        }
    }));
    first.retain(|shot| !matches!(shot.slot, 60 | 75..78 | 90..100));
    let (first, second) = (Video::distorted(first), Video::distorted(shots(260..390)));
    let audit = Audit::new(&reference, &[&first, &second]);

    let ports = [free_port(), free_port()];
    let mut monitor = Monitor::start([&udp_uri(ports[0]), &udp_uri(ports[1])], NO_TIMEOUT);
    let mut show = Show::new(&monitor);
    show.add(Reference, &reference, 0, net::udp(ports[0]));
    show.add(Distorted, &first, 15, net::udp(ports[1]));
    show.add(Distorted, &second, 260 + 25, net::udp(ports[1]));
    for (picture, delay) in [(0, 15), (100, 15), (160, 15), (260, 25)] {
        expect_lock(&mut show, &monitor, &audit, picture, picture + delay);
    }
    show.finish();
    drop(show);

    let log = conclude(&mut monitor, &audit, &reference, &[&first, &second]);
    assert!(lines(&log, "event", "frozen").any(|event| event["input"] == "distorted"));
    assert!(lines(&log, "event", "locked").count() >= 2);
    assert!(
        monitor
            .process
            .output()
            .contains("\nfrozen: the distorted video")
    );
}

#[test]
fn srt_with_a_passphrase_and_a_caller_that_restarts() {
    let reference = Video::reference(shots(0..260));
    let runs = [0..110, 140..250].map(|pictures| Video::distorted(shots(pictures)));
    let audit = Audit::new(&reference, &runs.each_ref());

    let ports = [free_port(), free_port()];
    // SRT drops what a busy machine has held up for longer than the latency.
    let uri = |mode| {
        format!(
            "srt://127.0.0.1:{}?mode={mode}&latency=2000&passphrase=open-sesame",
            ports[1]
        )
    };
    let mut monitor = Monitor::start([&udp_uri(ports[0]), &uri("listener")], NO_TIMEOUT);
    let mut show = Show::new(&monitor);
    show.add(Reference, &reference, 0, net::udp(ports[0]));
    show.add(Distorted, &runs[0], 5, net::srt(uri("caller")));
    show.add(Distorted, &runs[1], 150, net::srt(uri("caller")));
    expect_lock(&mut show, &monitor, &audit, 0, 5);
    show.play_to(120);
    show.await_all_but(Distorted, IN_DECODER);
    show.hang_up();
    show.play_to(150);
    let waits = || {
        monitor
            .process
            .output()
            .matches("distorted: waiting for")
            .count()
    };
    monitor
        .process
        .wait_until("a new listener", || waits() >= 2);
    expect_lock(&mut show, &monitor, &audit, 140, 150);
    assert_eq!(monitor.feed_metric("reconnects_total", Reference), 0);
    assert!(monitor.feed_metric("reconnects_total", Distorted) > 0);
    assert!(!(monitor.metrics() + &monitor.process.output()).contains("sesame"));
    show.finish();
    drop(show);

    conclude(&mut monitor, &audit, &reference, &runs.each_ref());
}

#[test]
fn hls_that_is_not_there_yet_against_rtp() {
    let reference = Video::reference(shots(0..210));
    let distorted = Video::distorted(shots(0..200));
    let audit = Audit::new(&reference, &[&distorted]);

    let chunks = Arc::new(Mutex::new(Vec::<Vec<u8>>::new()));
    let published = chunks.clone();
    let web = net::serve(move |path| {
        let chunks = published.lock().unwrap();
        let mut segments = chunks.chunks_exact(GROUP);
        if let Some(number) = path.strip_suffix(".ts") {
            return Some(segments.nth(number[1..].parse().ok()?)?.concat());
        }
        let entries: String = (0..segments.len())
            .map(|number| format!("#EXTINF:2,\n{number}.ts\n"))
            .collect();
        let playlist = format!(
            "#EXTM3U\n#EXT-X-VERSION:3\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n{entries}"
        );
        (!entries.is_empty()).then(|| playlist.into())
    });
    let port = free_port();
    let uris = [
        format!("rtp://127.0.0.1:{port}"),
        format!("http://127.0.0.1:{web}/live.m3u8"),
    ];
    let mut monitor = Monitor::start([&uris[0], &uris[1]], NO_TIMEOUT);
    monitor.process.wait_for_text("distorted: Not Found");
    let mut show = Show::new(&monitor);
    show.lead[Distorted as usize] = 3 * GROUP;
    show.add(Reference, &reference, 0, net::rtp(port));
    let publish = move |chunk: &[u8]| chunks.lock().unwrap().push(chunk.to_vec());
    show.add(Distorted, &distorted, 0, Box::new(publish));
    expect_lock(&mut show, &monitor, &audit, 0, 0);
    show.finish();
    drop(show);

    conclude(&mut monitor, &audit, &reference, &[&distorted]);
}

#[test]
fn threads_and_file_handles_are_flat_over_reconnects() {
    const ATTEMPTS: usize = 30;
    let clip = Video::distorted(shots(0..5)).chunks.concat();
    let (id, samples) = (Arc::new(OnceLock::new()), Arc::new(Mutex::new(Vec::new())));
    let (known_id, taken) = (id.clone(), samples.clone());
    // It counts while the monitor waits for the answer, which by turns ends and fails.
    let web = net::serve(move |_| {
        let count = |what| {
            std::fs::read_dir(format!("/proc/{}/{what}", known_id.wait()))
                .ok()
                .map(Iterator::count)
        };
        let sample = [count("task")?, count("fd")?];
        let mut taken = taken.lock().unwrap();
        taken.push(sample);
        (taken.len() % 3 != 0).then(|| clip.clone())
    });
    let silent = format!("srt://127.0.0.1:{}?mode=listener", free_port());
    let mut monitor = Monitor::start(
        [&silent, &format!("http://127.0.0.1:{web}/clip.ts")],
        // A frame that waits for its partner keeps its decoder's pool, which has two handles.
        "--timeout 0.6 --max-offset 0",
    );
    id.set(monitor.process.id()).unwrap();
    monitor
        .process
        .wait_for_text("reference: no frame for 0.6 s");
    // The meter's own threads start with the first frames.
    monitor
        .process
        .wait_until("frames", || monitor.received(Distorted) > 20);
    samples.lock().unwrap().clear();
    monitor.process.wait_until("many attempts", || {
        samples.lock().unwrap().len() >= ATTEMPTS
    });
    assert!(monitor.feed_metric("reconnects_total", Reference) > 0);

    let samples = samples.lock().unwrap().clone();
    monitor.stop("INT");
    println!("threads and handles: {samples:?}");
    for kind in 0..2 {
        let early = samples[..5].iter().map(|sample| sample[kind]).max();
        let late = samples[ATTEMPTS - 5..]
            .iter()
            .map(|sample| sample[kind])
            .min();
        assert!(late <= early.map(|early| early + 2));
    }
}
