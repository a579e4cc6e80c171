//! Long runs, interrupted runs, and pictures at and past the limits.

use vmaf_twin::Layout;

use crate::common::{Folder, PAIR, series};

const LARGEST: &str = "-w 16384 -h 16384 -p 400 -b 8 --frame_cnt 1";

/// Leaves the command running as `$!`, with the distorted video's pipe open as descriptor 3.
fn piped(flags: &str) -> String {
    format!("rm -f pipe; mkfifo pipe; \"$VMAF\" -r /dev/zero -d pipe {flags} & exec 3> pipe")
}

#[test]
fn an_interrupted_run_reports_the_frames_so_far() {
    let folder = Folder::new();
    let frames = folder
        .clip
        .pairs()
        .flat_map(|pair| pair.1.bytes(Layout::Planar));
    // More than a pipe holds, so the command is scoring by the time that all is written.
    folder.write("dis.yuv", Vec::from_iter(frames).repeat(80));
    let flags = "-w 64 -h 48 -p 420 -b 8 -n --feature psnr";
    let whole = folder.report(&format!("-r /dev/zero -d dis.yuv {flags}"));
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let start = piped(&format!(
            "{flags} --precision max --json -o {signal} --plot out.svg"
        ));
        let outcome = folder.shell(&format!(
            "{start}; cat dis.yuv >&3; kill -{signal} $!; wait $!"
        ));
        let scores = series(&folder.json(signal), "psnr_y");
        outcome.exits(
            code,
            &[&format!("interrupted; pairs scored: {}\n", scores.len())],
        );
        assert!(scores.len() > 100 && series(&whole, "psnr_y").starts_with(&scores));
        assert!(folder.text("out.svg").contains("psnr_y: mean"));
    }
}

#[test]
fn json_lines_come_a_frame_late_and_survive_a_kill() {
    let folder = Folder::new();
    let frames = folder.clip.pairs().map(|pair| pair.1.bytes(Layout::Planar));
    folder.write("dis.yuv", Vec::from_iter(frames).concat());
    let flags = "-w 64 -h 48 -p 420 -b 8 --threads 4";
    let whole = folder.report(&format!("-r /dev/zero -d dis.yuv {flags}"));

    let start = piped(&format!("{flags} --jsonl -o log"));
    let four_lines =
        "timeout 100 bash -c 'until [[ $(cat log | wc -l) == 4 ]]; do sleep 0.02; done'";
    folder
        .shell(&format!(
            "{start}; cat dis.yuv >&3; {four_lines}; kill -KILL $!; wait $!"
        ))
        .exits(137, &[]);
    let lines = folder.json_lines("log");
    assert_eq!(lines.len(), 4);
    for (line, frame) in lines.iter().zip(whole["frames"].as_array().unwrap()) {
        assert_eq!(line["metrics"], frame["metrics"]);
    }
    let run = format!("-r /dev/zero -d dis.yuv {flags} --jsonl -o");
    folder.vmaf(&format!("{run} log")).succeeds();
    assert_eq!(
        folder.json_lines("log")[5]["pooled_metrics"],
        whole["pooled_metrics"]
    );
    folder.write("empty.yuv", []);
    let failed = folder.vmaf(&format!("-r dis.yuv -d empty.yuv {flags} --jsonl -o log"));
    assert!(failed.stderr.contains("no frames to score"));
    assert_eq!(folder.json_lines("log").len(), 6);
    folder
        .vmaf(&format!("{run} /dev/full"))
        .exits(1, &["No space left"]);
}

/// libvmaf's tool grows by 250 bytes a frame, which here would be 10 MB.
#[test]
fn memory_does_not_grow_with_the_stream() {
    let start = piped("-w 32 -h 32 -p 400 -b 8 --threads 1 --json -o /dev/null --plot /dev/null");
    let feed = |frames| format!("head -c {frames}K /dev/zero >&3; grep RssAnon /proc/$!/status");
    let script = format!(
        "{start}; {}; {}; exec 3>&-; wait $!",
        feed(3000),
        feed(40_000)
    );
    let outcome = Folder::new().shell(&script).exits(0, &["frames: 43000 "]);
    let sizes = outcome
        .stdout
        .split_whitespace()
        .filter_map(|word| word.parse().ok());
    let kibibytes: Vec<i64> = sizes.collect();
    assert!(kibibytes[1] - kibibytes[0] < 2000, "{kibibytes:?}");
}

#[test]
fn what_is_past_a_limit_is_refused_in_little_memory_and_time() {
    let folder = Folder::new();
    let y4m = |tags| format!("-r <(echo YUV4MPEG2 {tags}) -d <(echo YUV4MPEG2 {tags})");
    for (arguments, code, cause) in [
        (y4m("W16385 H16384"), 1, "16384"),
        (y4m("W4294967295 H4294967295 C444p16"), 1, "16384"),
        (y4m("W64 H99999999999999999999"), 1, "height"),
        (
            "-r ref.y4m -d <(printf YUV4MPEG2; cat /dev/zero)".into(),
            1,
            "65536 bytes",
        ),
        (
            "-r /dev/zero -d /dev/zero -w 65536 -h 2 -p 420 -b 8".into(),
            1,
            "16384",
        ),
        (
            "-r ref.y4m -d dis.y4m -m path=/dev/zero".into(),
            1,
            "64 MiB",
        ),
        ("-r ref.y4m -d dis.y4m --threads 1025".into(), 1, "1024"),
        // Within the limits, but not within this memory.
        (y4m("W16384 H16384 C444p16"), 102, "not enough memory"),
        (
            format!("-r /dev/zero -d /dev/zero {LARGEST} -n --feature ssimulacra2"),
            1,
            "not enough memory",
        ),
    ] {
        let script = format!("ulimit -d 1000000 -t 20; vmaf --threads 1 {arguments}");
        folder.shell(&script).exits(code, &[cause]);
    }
}

#[test]
fn the_largest_picture_is_scored() {
    let ones = r"<(head -c 256M /dev/zero | tr '\0' '\1')";
    let flags = format!("{LARGEST} -n --feature psnr=enable_mse=true");
    let report = Folder::new().report(&format!("-r /dev/zero -d {ones} {flags}"));
    assert_eq!(series(&report, "mse_y"), [1.0]);
}

#[test]
fn a_signal_ends_a_run_whose_log_is_a_full_pipe() {
    let endless = "-r /dev/zero -d /dev/zero -w 64 -h 48 -p 420 -b 8 --jsonl -o /dev/stdout";
    let script = format!(
        "mkfifo log; \"$VMAF\" {endless} > log & exec 3< log; read -u 3; sleep 2; kill $!; \
         timeout 60 tail --pid=$! -s 0.1 -f /dev/null || kill -KILL $!; wait $!"
    );
    Folder::new().shell(&script).exits(143, &[]);
}

/// One pair of this size takes many seconds, and would be finished after only one signal.
#[test]
fn a_second_signal_ends_a_run_that_is_still_working() {
    let flags =
        "-r /dev/zero -d /dev/zero -w 8192 -h 8192 -p 400 -b 8 -c -1 --threads 1 --json -o out";
    let script = format!(
        "\"$VMAF\" {flags} --feature float_vif & until grep -qs signals /proc/$!/task/*/comm; do sleep 0.02; done; \
         sleep 1; while kill $! 2>/dev/null; do sleep 0.2; done; wait $!; status=$?; test ! -e out && exit $status"
    );
    let outcome = Folder::new().shell(&script).exits(143, &[]);
    assert_eq!(outcome.stderr.matches("interrupted").count(), 0);
}

#[test]
fn no_limit_on_memory_makes_it_abort() {
    let folder = Folder::new();
    let mut model: serde_json::Value = serde_json::from_slice(
        &std::fs::read(vmaf_twin_testkit::model_file("vmaf_v0.6.1")).unwrap(),
    )
    .unwrap();
    model["notes"] = vec![0; 4 << 20].into();
    folder.write("large.json", model.to_string());
    let noise = "-r /dev/urandom -d /dev/urandom -w 640 -h 360 -p 420 -b 8 --frame_cnt 300";
    for arguments in [
        format!("{noise} -n --feature psnr --pairing content --max_offset 60"),
        "-r /dev/zero -d /dev/zero -w 4048 -h 2276 -p 420 -b 8 --frame_cnt 2 -n --feature ciede"
            .into(),
        format!("{PAIR} -m large.json"),
    ] {
        let mut refusals = 0;
        for mebibytes in (60..200).step_by(9) {
            let outcome = folder.shell(&format!(
                "ulimit -d {}; vmaf --threads 2 {arguments}",
                mebibytes << 10
            ));
            let is_refused = matches!(outcome.code, Some(1 | 102))
                && outcome.stderr.contains("not enough memory");
            assert!(
                is_refused || outcome.code == Some(0),
                "{mebibytes} MiB, {arguments}: {}",
                outcome.stderr
            );
            refusals += usize::from(is_refused);
        }
        assert!(refusals > 0, "{arguments}");
    }
}

#[test]
fn the_scores_so_far_are_kept_when_memory_runs_out() {
    let folder = Folder::with(vmaf_twin_testkit::Clip {
        frames: 20,
        ..crate::common::clip(640, 360, vmaf_twin::Chroma::Yuv420, 8)
    });
    let (reference, distorted): (Vec<_>, Vec<_>) = folder
        .clip
        .pairs()
        .map(|(r, d)| (r.bytes(Layout::Planar), d.bytes(Layout::Planar)))
        .unzip();
    folder.write("ref.yuv", reference.concat());
    folder.write("dis.yuv", distorted.concat());
    let flags = "-w 640 -h 360 -p 420 -b 8 -n --feature psnr --pairing content --max_offset 60 --threads 2 --json -o out";
    let script = format!(
        "ulimit -d 150000; vmaf -r <(cat ref.yuv /dev/urandom) -d <(cat dis.yuv /dev/urandom) {flags}"
    );
    folder.shell(&script).exits(102, &["not enough memory"]);
    let report = folder.json("out");
    assert!(series(&report, "psnr_y").len() >= 20 && report["complete"] == false);
}
