//! Configuration files, and the log of a service.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::net;
use crate::program::{Monitor, lines, read_log, run};
use crate::video::{Video, shots};

#[test]
fn channels_share_a_process_and_a_log_that_can_be_rotated() {
    let clip = Video::reference(shots(0..100)).chunks.concat();
    let uri = format!(
        "http://127.0.0.1:{}/clip.ts",
        net::serve(move |_| Some(clip.clone()))
    );
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("monitor.toml");
    let text = format!(
        "\u{feff}log = 'log.jsonl'\nno_log_frames = true\nwindow = 0.4\nthreshold = 'p5=101'\n
         [channel.news]\nreference = '{uri}'\nrenditions = {{ high = '{uri}', low = '{uri}' }}\n
         [channel.'a sport']\nno-reference = true\nrenditions = ['high={uri}']\nthreshold = ['blur=0.01']\n"
    );
    fs::write(&path, text.replace('\n', "\r\n")).unwrap();
    let mut monitor = Monitor::of(&[format!("--config={}", path.display())], "");
    let all = [
        ("news", "high", "vmaf.p5 >= 101"),
        ("news", "low", "vmaf.p5 >= 101"),
        ("a sport", "high", "blur.mean <= 0.01"),
    ];
    let have = |log: &[Value], kind| {
        all.iter().all(|(channel, rendition, _)| {
            lines(log, "type", kind)
                .any(|line| line["channel"] == *channel && line["rendition"] == *rendition)
        })
    };
    for (channel, rendition, rule) in all {
        let labels = [
            ("channel", channel),
            ("rendition", rendition),
            ("rule", rule),
        ];
        monitor.process.wait_until(rule, || {
            monitor.values("vmaf_threshold_failed", &labels) == [1.0]
        });
    }

    let [log, rotated] =
        ["log.jsonl", "log.1"].map(|name| monitor.process.folder.path().join(name));
    fs::rename(&log, &rotated).unwrap();
    monitor.process.signal("HUP");
    monitor.process.wait_until("windows in the new log", || {
        log.exists() && have(&monitor.log(), "window")
    });
    let earlier = read_log(&rotated);
    let later = monitor.stop("TERM");
    assert!(have(&earlier, "event") && have(&later, "pooled") && read_log(&rotated) == earlier);
    assert_eq!(
        lines(&[earlier, later].concat(), "type", "frame").count(),
        0
    );
    for path in [log, rotated] {
        assert_eq!(
            vmaf_twin::StoredReport::read(&path).unwrap().len(),
            all.len()
        );
    }
}

#[test]
fn a_fault_in_the_file_is_named_without_its_secrets() {
    const FEEDS: &str = "[channel.a]\nreference = 'a.ts'\nrenditions = 'b.ts'\n";
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("monitor.toml");
    for (text, cause) in [
        (String::new(), "it has no channel"),
        (
            "[channel.a]\nreference = srt://127.0.0.1:1?passphrase=sesame".into(),
            "line 2",
        ),
        (
            "[channel.a]\nreference = 'a.ts'".into(),
            "in the channel 'a': it has no 'renditions'",
        ),
        (
            "[channel.a]\nrenditions = 'a.ts'".into(),
            "either a 'reference' or",
        ),
        (format!("windw = 1\n{FEEDS}"), "'windw' is no setting"),
        (format!("{FEEDS}window = -1"), "a number from 0.01"),
        (format!("{FEEDS}model = false"), "'model' must be a text"),
        (
            format!("fail-on-threshold = true\n{FEEDS}"),
            "there is no threshold",
        ),
        (
            format!("{FEEDS}log = 'log'"),
            "'log' holds for all channels",
        ),
        (format!("{FEEDS}model = 'absent'"), "in the channel 'a'"),
        (
            FEEDS.replace("'b.ts'", "['x=b.ts', 'x=c.ts']"),
            "two renditions are named 'x'",
        ),
    ] {
        fs::write(&path, text).unwrap();
        let mut process = run(&[&"--config", &path]);
        let (code, output) = (process.wait().code(), process.output());
        assert!(
            code == Some(1) && output.contains(cause) && !output.contains("sesame"),
            "{output}"
        );
    }
}
