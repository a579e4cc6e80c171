//! Two files, the screen, and what a user can get wrong.

use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::audit::{Audit, check_counts};
use crate::net;
use crate::program::{Monitor, PROGRAM, Process, lines, read_log, run};
use crate::video::{BLACK, Pipeline, Video, shots};

#[test]
fn two_files_are_scored_in_full_and_a_second_run_appends() {
    let (reference, distorted) = (
        Video::reference(shots(0..90)),
        Video::distorted(shots(12..80)),
    );
    let (audit, path) = (
        Audit::new(&reference, &[&distorted]),
        reference.path.with_file_name("log"),
    );
    let uri = format!("file://{}", distorted.path.display());
    let mut first = run(&[&reference.path, &uri, &"--log", &path]);
    first.succeed();
    let log = read_log(&path);
    assert_eq!(audit.pictures(&log), Vec::from_iter(12..80));
    audit.check(&log);
    check_counts(&log, [90, 68], [90, 68]);
    let mean = log.last().unwrap()["pooled_metrics"]["vmaf"]["mean"]
        .as_f64()
        .unwrap();
    let summary = format!(
        "summary: mean {mean:.6}; 68 scored, 0 skipped, 22 reference and 0 distorted unmatched; on cpu\n"
    );
    assert!(first.output().ends_with(&summary), "{}", first.output());

    let flags = [
        "--pairing=order",
        "--model=vmaf_v0.6.1neg:disable_clip",
        "--subsample=3",
        "--feature=psnr",
        "--feature=float_ssim",
        "--threads=1",
        "--threshold=50",
    ];
    let mut command = Command::new(PROGRAM);
    Process::start(
        command
            .args([&reference.path, &distorted.path])
            .args(flags)
            .arg("--log")
            .arg(&path),
    )
    .succeed();
    let longer = read_log(&path);
    let (earlier, later) = longer.split_at(log.len());
    assert_eq!(earlier, log);
    assert!(later[0]["metrics"]["psnr_y"].is_f64() && later[0]["metrics"]["float_ssim"].is_f64());
    assert!(later[0]["metrics"]["integer_adm2_egl_1"].is_f64());
    assert_eq!(lines(later, "type", "frame").count(), 23);
    assert_eq!(lines(later, "event", "below-threshold").count(), 1);
}

/// The names of a rendition's events, apart from those of pairing.
fn alarms(log: &[Value], rendition: &str) -> Vec<String> {
    let names = lines(log, "rendition", rendition).filter_map(|line| line["event"].as_str());
    names
        .filter(|name| !["locked", "lost"].contains(name))
        .map(String::from)
        .collect()
}

#[test]
fn each_file_is_scored_as_alone_and_one_that_is_unreadable_fails_alone() {
    let (reference, good, small) = (
        Video::reference(shots(0..40)),
        Video::distorted(shots(5..40)),
        Video::small(shots(0..30)),
    );
    let [together, alone] = ["together", "alone"].map(|name| reference.path.with_file_name(name));
    let [first, second] = [("a", &good), ("b", &small)]
        .map(|(name, video)| format!("{name}={}", video.path.display()));
    let mut process = run(&[
        &reference.path,
        &first,
        &"c=absent.ts",
        &second,
        &"--log",
        &together,
    ]);
    assert_eq!(process.wait().code(), Some(1));
    assert!(
        process.output().contains("c: cannot read absent.ts"),
        "{}",
        process.output()
    );
    for feed in [&first, &second] {
        run(&[&reference.path, feed, &"--log", &alone]).succeed();
    }
    for (name, frames) in [("a", 35), ("b", 30)] {
        let [together, alone] = [&together, &alone].map(|path| {
            let log = read_log(path);
            let own = lines(&log, "rendition", name).filter(|line| line["type"] == "frame");
            Vec::from_iter(own.map(|line| line["metrics"].clone()))
        });
        assert!(together == alone && alone.len() == frames, "{name}");
    }
    let stored = vmaf_twin::StoredReport::read(&together).unwrap();
    let mut names = Vec::from_iter(stored.iter().map(|report| {
        (
            report.results.distorted.clone().unwrap().name.unwrap(),
            report.frames.len(),
        )
    }));
    names.sort();
    assert_eq!(
        names,
        [("a", 35), ("b", 30), ("c", 0)].map(|(name, frames)| (name.to_owned(), frames))
    );
}

#[test]
fn a_black_picture_raises_an_alarm_unless_the_source_is_black_too() {
    let pictures = || {
        shots((0..150).map(|picture| {
            if (40..100).contains(&picture) {
                BLACK
            } else {
                picture
            }
        }))
    };
    let (clean, black, encode) = (
        Video::reference(shots(0..150)),
        Video::reference(pictures()),
        Video::distorted(pictures()),
    );
    let feed = format!("feed={}", encode.path.display());
    let cases: [(&dyn AsRef<OsStr>, &[&str]); 3] = [
        (&"--no-reference", &["black", "black-ended"]),
        (&clean.path, &["frozen", "black", "black-ended"]),
        (&black.path, &[]),
    ];
    for (source, expected) in cases {
        let mut process = run(&[
            source,
            &feed,
            &"--alarm-after=1",
            &"--subsample=10",
            &"--log=log",
        ]);
        process.succeed();
        assert_eq!(
            alarms(&read_log(&process.folder.path().join("log")), "feed"),
            expected
        );
    }
}

#[test]
fn a_failed_threshold_sets_the_exit_code_if_asked() {
    let (reference, distorted) = (
        Video::reference(shots(0..10)),
        Video::distorted(shots(0..10)),
    );
    for (flags, code, text) in [
        (
            "--threshold=psnr_y.min=55",
            0,
            "below-threshold: psnr_y.min >= 55 fails",
        ),
        (
            "--threshold=psnr_y.min=55 --fail-on-threshold",
            103,
            "psnr_y.min >= 55 in every window fails",
        ),
        (
            "--threshold=psnr_y.min=5 --threshold=10 --fail-on-threshold",
            0,
            "summary",
        ),
        ("--threshold=psnr.min=5", 1, "a threshold names 'psnr'"),
        ("--threshold=80..70", 2, "cannot recover at 70"),
    ] {
        let mut command = Command::new(PROGRAM);
        command
            .args([&reference.path, &distorted.path])
            .arg("--feature=psnr");
        let mut process = Process::start(command.args(flags.split(' ')));
        assert_eq!(process.wait().code(), Some(code), "{}", process.output());
        assert!(process.output().contains(text), "{}", process.output());
    }
}

/// The pooled scores of the two files that these pipelines make.
fn pooled(reference: &str, distorted: &str) -> Value {
    let folder = TempDir::new().unwrap();
    let [first, second, log] = ["first", "second", "log"].map(|name| folder.path().join(name));
    for (chain, path) in [(reference, &first), (distorted, &second)] {
        Pipeline::play(&format!("{chain} ! filesink location={path:?}")).finish();
    }
    let flags = ["--pairing=order", "--feature=psnr", "--log"];
    let mut command = Command::new(PROGRAM);
    Process::start(command.args([first, second]).args(flags).arg(&log)).succeed();
    read_log(&log).pop().unwrap()["pooled_metrics"].take()
}

#[test]
fn an_interlaced_feed_is_scaled_as_frames() {
    let source = "videotestsrc num-buffers=3 pattern=circular ! video/x-raw,format=I420,width=176,height=144";
    let whole = format!("{source} ! y4menc");
    let smaller = format!(
        "{source} ! videoscale ! video/x-raw,width=88,height=72,interlace-mode=progressive"
    );
    let tag = "capssetter caps=video/x-raw,interlace-mode=interleaved,field-order=top-field-first";
    assert_eq!(
        pooled(&whole, &format!("{smaller} ! {tag} ! y4menc")),
        pooled(&whole, &format!("{smaller} ! y4menc"))
    );
}

#[test]
fn eight_bits_are_raised_to_ten_by_a_shift() {
    let folder = TempDir::new().unwrap();
    let lossless = |format: &str, bytes: Vec<u8>| {
        let path = folder.path().join(format);
        std::fs::write(&path, bytes).unwrap();
        format!(
            "filesrc location={path:?} ! rawvideoparse format={format} width=64 height=64 \
             ! x264enc pass=quant quantizer=0 ! matroskamux"
        )
    };
    let samples = (0..=u8::MAX).cycle().take(3 * 64 * 64);
    let deep = (samples.clone()).flat_map(|sample| (u16::from(sample) << 2).to_le_bytes());
    let scores = pooled(
        &lossless("i420-10le", deep.collect()),
        &lossless("i420", samples.collect()),
    );
    for key in ["psnr_y", "psnr_cb", "psnr_cr"] {
        assert_eq!(scores[key]["min"], 72.0, "{key}");
    }
}

#[test]
fn a_terminal_gets_a_status_line_in_place_of_the_windows() {
    let (reference, distorted) = (Video::reference(shots(0..30)), Video::small(shots(0..30)));
    let line = format!(
        "stty cols 120; exec {PROGRAM:?} {:?} {:?}",
        reference.path, distorted.path
    );
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
    let mut terminal = Process::start(script.env("TERM", "xterm").env_remove("NO_COLOR"));
    terminal.succeed();
    let screen = terminal.output();
    assert!(
        screen.contains(" VMAF ") && screen.contains("\x1b[2K"),
        "{screen}"
    );
    assert!(
        screen.contains("; 30 scored") && !screen.contains("window:"),
        "{screen}"
    );
}

#[test]
fn faults_that_no_retry_can_mend_end_it_with_their_cause() {
    let video = Video::reference(shots(0..3));
    let (sound, text) = (
        video.path.with_file_name("sound.wav"),
        video.path.with_file_name("text"),
    );
    Pipeline::play(&format!(
        "audiotestsrc num-buffers=3 ! wavenc ! filesink location={sound:?}"
    ))
    .finish();
    std::fs::write(&text, "").unwrap();
    let (video, taken) = (&video.path, net::serve(|_| None).to_string());
    let cases: [(&[&dyn AsRef<OsStr>], _); 9] = [
        (
            &[video, &"absent.ts"],
            "cannot read absent.ts: Resource not found",
        ),
        (&[&sound, video], "sound.wav: it has no video"),
        (&[video, &text], "cannot read"),
        (
            &[video, &"nonsense://me:sesame@127.0.0.1/"],
            "cannot open nonsense://127.0.0.1/",
        ),
        (&[video, video, &"--model=absent"], "absent"),
        (&[video, video, &"--device=1"], "--backend"),
        (&[video, video, &"--log=absent/log"], "absent/log"),
        (
            &[video, video, &"--listen", &taken],
            "cannot serve metrics on 127.0.0.1:",
        ),
        (
            &[video, video, &"--max-offset=nan"],
            "a number from 0 to 60",
        ),
    ];
    for (arguments, cause) in cases {
        let mut process = run(arguments);
        let (status, output) = (process.wait(), process.output());
        assert!(matches!(status.code(), Some(1 | 2)), "{status}: {output}");
        assert!(
            output.contains(cause) && !output.contains("sesame"),
            "{output}"
        );
    }
}

#[test]
fn uris_stay_text_and_keep_their_secrets() {
    let web = net::serve(|_| None);
    let uri = format!("http://me:sesame@127.0.0.1:{web}/a@b.m3u8?token=sesame");
    let mut monitor = Monitor::start(["a \"b\\\nc", &uri], "");
    monitor.process.wait_for_text("distorted: Not Found");
    let metrics = monitor.metrics();
    monitor.stop("INT");
    assert!(
        metrics.contains(r#"{input="reference",uri="a \"b\\\nc"} 1"#),
        "{metrics}"
    );
    assert!(
        metrics.contains(&format!("uri=\"http://127.0.0.1:{web}/a@b.m3u8\"}} 1")),
        "{metrics}"
    );
    let shown = metrics + &monitor.process.output();
    assert!(!shown.contains("sesame"), "{shown}");
}
