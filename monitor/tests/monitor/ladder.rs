//! A source and its renditions in one monitor, with their faults, their alerts and the status page.

use serde_json::{Value, json};
use vmaf_twin_testkit::Browser;

use crate::net::{self, free_port};
use crate::program::{Monitor, lines, read_log, run};
use crate::prometheus::Prometheus;
use crate::video::{BLACK, FRAME, GROUP, RATE, Video, shots};

const LENGTH: usize = 4 * GROUP;
/// Each rendition's name, its alarm, its alert, and the frame at which its fault begins.
const FAULTS: [(&str, &str, &str, usize); 3] = [
    ("dark", "black", "VmafBlack", GROUP),
    ("still", "frozen", "VmafFrozen", 2 * GROUP),
    ("gone", "stalled", "VmafFeedStalled", 3 * GROUP),
];

/// For each reference frame, values that depend on no other frame.
fn scores<'a>(log: impl Iterator<Item = &'a Value>) -> Vec<(u64, [Value; 2])> {
    let frames = log.filter(|line| line["type"] == "frame");
    let values = |line: &Value| {
        ["integer_adm2", "integer_vif_scale0"].map(|key| line["metrics"][key].clone())
    };
    frames
        .map(|line| (line["reference_frame"].as_u64().unwrap(), values(line)))
        .collect()
}

#[test]
fn each_rendition_gets_its_own_alarm_and_disturbs_no_other() {
    let [dark, still, gone] = FAULTS.map(|(.., start)| start);
    let videos = [
        Video::reference(shots(0..LENGTH)),
        Video::small(shots(0..LENGTH)),
        Video::distorted(shots(
            (0..LENGTH).map(|picture| if picture < dark { picture } else { BLACK }),
        )),
        Video::distorted(shots((0..LENGTH).map(|picture| picture.min(still)))),
        Video::distorted(shots(0..gone)),
    ];
    let (names, ports) = (
        ["", "sound", "dark", "still", "gone"],
        videos.each_ref().map(|_| free_port()),
    );
    let feeds = Vec::from_iter(
        names
            .iter()
            .zip(ports)
            .map(|(name, port)| format!("{name}=udp://127.0.0.1:{port}")),
    );
    let flags = "--log log.jsonl --window 1 --alarm-after 1 --overload block --max-offset 20 --timeout 1000";
    let mut monitor = Monitor::of(&feeds, flags);
    let process = &monitor.process;
    process.wait_until("every feed", || {
        process.output().matches("waiting for").count() == feeds.len()
    });
    let prometheus = Prometheus::scraping(&monitor);
    let is_raised = |rendition, alarm| {
        monitor.values("vmaf_alarm", &[("rendition", rendition), ("alarm", alarm)]) == [1.0]
    };

    let mut senders = ports.map(net::udp);
    for tick in 0..LENGTH {
        for (video, send) in videos.iter().zip(&mut senders) {
            video
                .chunks
                .get(tick)
                .into_iter()
                .for_each(|chunk| send(chunk));
        }
        std::thread::sleep(FRAME);
        if tick % 10 == 0 {
            let wanted = videos
                .iter()
                .map(|video| tick.min(video.chunks.len()).saturating_sub(15) as f64);
            process.wait_until("the frames", || {
                monitor
                    .values("vmaf_feed_frames_total", &[])
                    .iter()
                    .sum::<f64>()
                    >= wanted.clone().sum()
            });
        }
        // No more is sent until the alarm has come, so it comes within two windows of video.
        for (rendition, alarm, ..) in FAULTS
            .into_iter()
            .filter(|(.., start)| tick + 1 == start + 2 * RATE)
        {
            process.wait_until(alarm, || is_raised(rendition, alarm));
        }
    }
    let has_fired = |alerts: &[Value], name, rendition| {
        alerts
            .iter()
            .any(|labels| labels["alertname"] == name && labels["rendition"] == rendition)
    };
    prometheus.process.wait_until("the alerts", || {
        let alerts = prometheus.firing();
        FAULTS
            .iter()
            .all(|&(rendition, _, alert, _)| has_fired(&alerts, alert, rendition))
    });
    for alarm in ["black", "frozen", "blocky", "banding"] {
        let expected = FAULTS.iter().filter(|fault| fault.1 == alarm).count();
        assert_eq!(
            monitor
                .values("vmaf_alarm", &[("alarm", alarm)])
                .iter()
                .sum::<f64>(),
            expected as f64,
            "{alarm}"
        );
    }

    let log = monitor.stop("TERM");
    for (rendition, alarm, ..) in FAULTS {
        assert!(
            lines(&log, "rendition", rendition).any(|line| line["event"] == alarm),
            "{rendition}"
        );
    }
    for ((name, video), end) in
        names
            .iter()
            .zip(&videos)
            .skip(1)
            .zip([LENGTH - 10, dark, still, gone - 10])
    {
        let mut alone = run(&[
            &videos[0].path,
            &video.path,
            &"--pairing=order",
            &"--log=log",
        ]);
        alone.succeed();
        let expected = scores(read_log(&alone.folder.path().join("log")).iter());
        assert_eq!(
            scores(lines(&log, "rendition", name))[..end],
            expected[..end],
            "{name}"
        );
    }
}

#[test]
fn the_status_page_shows_scores_states_and_pictures_and_no_secret() {
    const NAME: &str = "<b>\"a\" & 'b'</b><script>document.title=1</script>";
    let [moving, black] =
        [shots(0..100), shots([BLACK; 100])].map(|shots| Video::reference(shots).chunks.concat());
    let web = net::serve(move |path| match path {
        "/sesame/moving.ts" => Some(moving.clone()),
        "/sesame/black.ts" => Some(black.clone()),
        _ => None,
    });
    let uri = |file| format!("http://me:sesame@127.0.0.1:{web}/sesame/{file}.ts?token=sesame");
    let feeds = [
        uri("moving"),
        format!("{NAME}={}", uri("moving")),
        format!("dark={}", uri("black")),
        uri("absent"),
    ];
    let mut monitor = Monitor::of(
        &feeds,
        "--window 0.5 --alarm-after 1 --overload block --log log.jsonl",
    );
    monitor.process.wait_until("scores and an alarm", || {
        let page = net::get(monitor.port, "/").unwrap();
        page.contains("<img") && page.contains("<path")
    });
    assert_eq!(net::get(monitor.port, "/healthz").unwrap(), "ok\n");
    assert!(!net::get(monitor.port, "/").unwrap().contains("sesame"));

    let browser = Browser::visit(&format!("http://127.0.0.1:{}/", monitor.port));
    let host = format!("127.0.0.1:{web}");
    assert_eq!(
        browser.value("$$('h3').map(name => name.textContent)"),
        json!(["Source", NAME, "dark", host])
    );
    assert_eq!(browser.value("$$('h3 *, script').length"), 0);
    let shows = |what: &str, expression: &str| {
        monitor
            .process
            .wait_until(what, || browser.value(expression) == true)
    };
    shows(
        "the score",
        "$$('article')[1]?.querySelector('.figure').textContent > 90 && $('path').getTotalLength() > 0",
    );
    shows(
        "the states",
        "/black.*stalled/.test($$('article .states').slice(2).map(all => all.textContent))",
    );
    shows(
        "the picture",
        "$$('article')[2]?.querySelector('img')?.naturalWidth == 176",
    );
    browser.be_a_phone();
    assert_eq!(browser.value("document.documentElement.scrollWidth"), 375);
    browser.assert_empty_console();
    monitor.stop("INT");
}

#[test]
fn a_rendition_whose_pictures_cannot_be_scored_fails_alone() {
    let [usual, small] =
        [Video::large(shots(0..50)), Video::small(shots(0..50))].map(|video| video.chunks.concat());
    let web = net::serve(move |path| {
        Some(if path == "/small" {
            small.clone()
        } else {
            usual.clone()
        })
    });
    let feeds = ["small", "usual"].map(|name| format!("{name}=http://127.0.0.1:{web}/{name}"));
    // The small pictures are too small for cambi, which the threshold needs.
    let mut monitor = Monitor::of(
        &feeds,
        "--no-reference --threshold cambi=5 --overload block --log log.jsonl",
    );
    monitor
        .process
        .wait_for_text("warning: small: a 88x72 picture is too small");
    let scored = || monitor.values("vmaf_frames_scored_total", &[("rendition", "usual")])[0];
    let before = scored();
    monitor
        .process
        .wait_until("more scores", || scored() > before + 20.0);
    monitor.stop("INT");
}
