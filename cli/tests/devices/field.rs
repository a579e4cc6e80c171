//! Faults that users of other tools have met, on files that the staged FFmpeg writes.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use vmaf_twin::Backend;
use vmaf_twin_testkit::device_trial;
use vmaf_twin_testkit::libtest_mimic::Trial;

use crate::common::{Folder, Outcome, PAIR, series};

/// libvmaf's means, for `dis.y4m` and for the reference itself.
const BLURRED: f64 = 76.264431;
const IDENTICAL: f64 = 99.756544;
/// FFmpeg's blur depends a little on the instruction set that it runs on.
const BLUR_BOUND: f64 = 1e-3;

static FFMPEG: LazyLock<PathBuf> = LazyLock::new(|| {
    let staged = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/stage/bin/ffmpeg");
    env::var_os("VMAF_TEST_FFMPEG").map_or(staged, PathBuf::from)
});

/// They are skipped by name until scripts/setup has run.
pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); _] = [
        ("tiny_pictures", tiny_pictures),
        ("odd_sizes", odd_sizes),
        ("y4m_variants", y4m_variants),
        ("gstreamers_padding", gstreamers_padding),
        ("compressed_as_raw", compressed_as_raw),
        ("dropped_frames", dropped_frames),
        ("doubtful_pairs", doubtful_pairs),
        ("lost_and_found", lost_and_found),
        ("no_partners", no_partners),
        ("unequal_lengths", unequal_lengths),
        ("colour_ranges", colour_ranges),
        ("instruction_sets", instruction_sets),
        ("subsampling", subsampling),
    ];
    let on_cpu = tests.map(|(name, test)| {
        Trial::test(format!("field::{name}"), move || {
            test();
            Ok(())
        })
    });
    let on_devices = Backend::DEVICES.iter().map(|&backend| {
        device_trial(
            format!("field::as_the_cpu::{backend}"),
            backend,
            move || {
                as_the_cpu(backend);
                Ok(())
            },
        )
    });
    let skip_unless_staged = |trial: Trial| {
        let is_skipped = trial.has_ignored_flag() || !FFMPEG.exists();
        trial.with_ignored_flag(is_skipped)
    };
    (on_cpu.into_iter().chain(on_devices))
        .map(skip_unless_staged)
        .collect()
}

/// Has 60 frames of 320x240 as `ref.y4m`, and blurred as `dis.y4m`.
fn scene() -> Folder {
    let folder = Folder::new();
    ffmpeg(
        &folder,
        "-f lavfi -i testsrc2=s=320x240:r=30:d=2 -pix_fmt yuv420p ref.y4m",
    );
    ffmpeg(&folder, "-i ref.y4m -vf gblur=sigma=1 dis.y4m");
    folder
}

fn ffmpeg(folder: &Folder, arguments: &str) {
    let program = FFMPEG.display();
    folder
        .shell(&format!("'{program}' -y -v error -cpuflags 0 {arguments}"))
        .succeeds();
}

/// Checks the mean and the number of frames of a run that succeeds.
#[track_caller]
fn scores(folder: &Folder, arguments: &str, frames: usize, mean: f64, bound: f64) -> Outcome {
    let outcome = folder
        .vmaf(&format!("{arguments} -q --json -o out.json"))
        .succeeds();
    let report = folder.json("out.json");
    let found = report["pooled_metrics"]["vmaf"]["mean"].as_f64().unwrap();
    assert!(
        (found - mean).abs() <= bound,
        "{arguments}: {found}, not {mean}"
    );
    assert_eq!(series(&report, "vmaf").len(), frames, "{arguments}");
    outcome
}

fn frames(folder: &Folder, arguments: &str) -> Vec<Value> {
    metrics_of(&folder.report(arguments))
}

/// Without the frames' times, since raw video has no rate.
fn metrics_of(report: &Value) -> Vec<Value> {
    let frames = report["frames"].as_array().unwrap();
    Vec::from_iter(frames.iter().map(|frame| frame["metrics"].clone()))
}

fn tiny_pictures() {
    let folder = scene();
    let shrink = |size| ffmpeg(&folder, &format!("-i ref.y4m -s {size} -frames:v 3 t.y4m"));
    for size in ["16x16", "64x16"] {
        shrink(size);
        folder
            .vmaf("-r t.y4m -d t.y4m")
            .exits(1, &[size, "needs at least"]);
    }
    shrink("32x32");
    // Here libvmaf's integer features are wrong, so the float model is the second opinion.
    let float = folder.report("-r t.y4m -d t.y4m -m vmaf_float_v0.6.1");
    let mean = series(&float, "vmaf").iter().sum::<f64>() / 3.0;
    assert!(mean > 97.0);
    scores(&folder, "-r t.y4m -d t.y4m", 3, mean, 0.01);
}

fn odd_sizes() {
    let folder = scene();
    for format in ["yuv420p", "yuv422p10le"] {
        ffmpeg(
            &folder,
            &format!("-i ref.y4m -s 321x241 -pix_fmt {format} -strict -1 odd.y4m"),
        );
        scores(&folder, "-r odd.y4m -d odd.y4m", 60, 99.76, 0.01);
    }
}

fn y4m_variants() {
    let folder = scene();
    for format in ["yuv422p10le", "yuv420p16le", "yuv420p9le", "yuv444p14le"] {
        ffmpeg(
            &folder,
            &format!("-i ref.y4m -pix_fmt {format} -strict -1 p.y4m"),
        );
        scores(&folder, "-r p.y4m -d p.y4m", 60, IDENTICAL, 0.0);
    }
    ffmpeg(&folder, "-i ref.y4m -pix_fmt gray p.y4m");
    let grey = folder.vmaf("-r p.y4m -d p.y4m --json -o out.json");
    assert!(
        grey.stderr.contains("is scored in limited range"),
        "{}",
        grey.stderr
    );
    assert_eq!(
        folder.json("out.json")["pooled_metrics"]["vmaf"]["mean"],
        IDENTICAL
    );
    for siting in ["left", "topleft", "center"] {
        ffmpeg(
            &folder,
            &format!("-i ref.y4m -chroma_sample_location {siting} p.y4m"),
        );
        scores(&folder, "-r ref.y4m -d p.y4m", 60, IDENTICAL, 0.0);
    }
    let long =
        r"<(printf 'YUV4MPEG2 W320 H240 F30:1 Ip C420jpeg XNOTE=%0300d\n' 0; tail -n +2 ref.y4m)";
    scores(
        &folder,
        &format!("-r ref.y4m -d {long}"),
        60,
        IDENTICAL,
        0.0,
    );
}

fn gstreamers_padding() {
    let folder = Folder::new();
    for (shape, count) in [
        ("format=I420,width=322,height=242", 3),
        ("format=I420,width=321,height=241", 1),
        ("format=Y42B,width=324,height=241", 3),
        ("format=Y444,width=323,height=240", 3),
    ] {
        let source = format!("videotestsrc num-buffers={count} ! video/x-raw,{shape} ! tee name=t");
        let lossless = "queue ! avenc_ffv1 ! matroskamux ! filesink location=a.mkv";
        let y4m = "queue ! y4menc ! filesink location=b.y4m";
        folder
            .shell(&format!("gst-launch-1.0 {source} ! {lossless} t. ! {y4m}"))
            .succeeds();
        ffmpeg(&folder, "-i a.mkv a.y4m");
        let report = folder.report("-r a.y4m -d b.y4m -n --feature psnr=enable_mse=true");
        for key in ["mse_y", "mse_cb", "mse_cr"] {
            assert_eq!(series(&report, key), vec![0.0; count], "{shape}");
        }
    }
    // A decoder's buffers have padding of a size that the file does not tell.
    ffmpeg(
        &folder,
        "-i a.y4m -s 320x180 -pix_fmt yuv420p -c:v libx264 c.mp4",
    );
    folder
        .shell(
            "gst-launch-1.0 filesrc location=c.mp4 ! decodebin ! y4menc ! filesink location=c.y4m",
        )
        .succeeds();
    ffmpeg(&folder, "-i c.mp4 a.y4m");
    let outcome = folder.vmaf("-r a.y4m -d c.y4m -n --feature psnr");
    assert!(
        outcome.stdout.is_empty() || outcome.stdout.contains("psnr_y: 60.0"),
        "{}",
        outcome.stdout
    );
}

fn doubtful_pairs() {
    let folder = scene();
    ffmpeg(
        &folder,
        "-i dis.y4m -vf loop=2:1,setpts=N/30/TB -frames:v 60 late.y4m",
    );
    folder
        .vmaf("-r ref.y4m -d late.y4m")
        .exits(0, &["out of step", "--pairing content"]);
    assert_eq!(folder.vmaf(PAIR).succeeds().stderr, "");
    for frames in [8, 16] {
        let cut = format!("trim=start_frame={frames},setpts=N/30/TB");
        ffmpeg(&folder, &format!("-i dis.y4m -vf {cut} cut{frames}.y4m"));
        let pair = format!("-r ref.y4m -d cut{frames}.y4m");
        folder.vmaf(&pair).exits(0, &["out of step"]);
    }
    ffmpeg(&folder, "-i dis.y4m -vf hflip mirrored.y4m");
    folder
        .vmaf("-r ref.y4m -d mirrored.y4m")
        .exits(0, &["seem to show different pictures"]);

    let grey_at_first = "geq=lum=120:cb=128:cr=128:enable='eq(n,0)'";
    ffmpeg(
        &folder,
        &format!("-i ref.y4m -vf \"{grey_at_first}\" grey.y4m"),
    );
    ffmpeg(
        &folder,
        "-i grey.y4m -vf scale=in_range=tv:out_range=pc,setparams=range=unknown full.y4m",
    );
    folder
        .vmaf("-r grey.y4m -d full.y4m")
        .exits(0, &["seems to have full range"]);

    ffmpeg(
        &folder,
        "-i ref.y4m -frames:v 2 -pix_fmt yuv420p10le -f rawvideo low.yuv",
    );
    folder
        .vmaf("-r low.yuv -d low.yuv -w 320 -h 240 -p p010")
        .exits(0, &["in the low bits"]);
    folder
        .vmaf("-r low.yuv -d low.yuv -w 320 -h 240 -p 420 -b 12")
        .exits(0, &["as video of fewer bits would"]);
}

fn compressed_as_raw() {
    let folder = scene();
    let raw = "-r ref.y4m -w 320 -h 240 -p 420 -b 8";
    for (name, kind) in [
        ("a.mp4", "MP4"),
        ("a.mkv", "Matroska"),
        ("a.ts", "transport stream"),
        ("a.m2ts", "transport stream"),
        ("a.h264", "H.264"),
    ] {
        ffmpeg(
            &folder,
            &format!("-i ref.y4m -frames:v 3 -c:v libx264 -qp 0 {name}"),
        );
        let decoded = folder.report(&format!("{raw} -d {name} -n --feature psnr"));
        assert_eq!(series(&decoded, "psnr_y"), [60.0; 3]);
        // libvmaf's flags take a pipe for raw video, unless its first bytes give it away.
        folder
            .shell(&format!("cat {name} | vmaf {raw} -d -"))
            .exits(1, &[kind]);
    }

    folder
        .shell(&format!("tail -c +1001 a.ts | vmaf {raw} -d -"))
        .exits(1, &["transport stream"]);
    folder
        .shell(&format!("gzip <ref.y4m | vmaf {raw} -d -"))
        .exits(1, &["gzip -dc"]);
}

fn dropped_frames() {
    let folder = scene();
    let keep = |source, which| {
        ffmpeg(
            &folder,
            &format!("-i {source} -vf \"select='{which}',setpts=N/30/TB\" drop.y4m"),
        );
    };
    let inputs = "-r ref.y4m -d drop.y4m";
    keep("ref.y4m", "not(eq(n,20))");
    scores(&folder, inputs, 59, 71.2, 0.01).exits(0, &["counts differ", "--pairing content"]);
    scores(
        &folder,
        &format!("{inputs} --pairing content"),
        59,
        99.8,
        0.1,
    )
    .exits(0, &["1 reference and 0 distorted frames had no partner"]);

    // Blurred, late, with a gap, and short: each score is that of the true pair.
    let kept = Vec::from_iter((7..30).chain(33..50));
    keep("dis.y4m", "between(n,7,29)+between(n,33,49)");
    let true_pairs = series(&folder.report(PAIR), "integer_adm2");
    folder
        .vmaf(&format!("{inputs} --pairing content --jsonl -o log"))
        .succeeds();
    let lines = folder.json_lines("log");
    let frames = lines.iter().filter(|line| line["type"] == "frame");
    let found = frames.map(|line| line["metrics"]["integer_adm2"].as_f64().unwrap());
    assert!(found.eq(kept.into_iter().map(|index| true_pairs[index])));
    assert_eq!(lines[0]["event"], "locked");
    assert_eq!(lines.last().unwrap()["reference_unmatched"], 20);

    let endless = "<(cat ref.y4m; while tail -n +2 ref.y4m; do :; done)";
    folder
        .vmaf(&format!(
            "-r {endless} -d dis.y4m --pairing content --max_offset 0.5"
        ))
        .exits(0, &["rest was not read; pairs scored: 60"]);
    folder.write("cut.y4m", &folder.bytes("dis.y4m")[..4_000_000]);
    folder
        .vmaf("-r ref.y4m -d cut.y4m --pairing content")
        .exits(102, &["frame 34 is cut short; pairs scored: 34"]);
}

/// For two seconds in the middle, the distorted video shows other pictures, which are scored as damage.
fn lost_and_found() {
    let folder = Folder::new();
    ffmpeg(
        &folder,
        "-f lavfi -i testsrc2=s=320x240:r=30:d=4 -pix_fmt yuv420p ref.y4m",
    );
    ffmpeg(
        &folder,
        "-i ref.y4m -vf \"vflip=enable='between(n,30,89)'\" dis.y4m",
    );
    folder
        .vmaf(&format!(
            "{PAIR} --pairing content --max-offset 0.5 --jsonl -o log"
        ))
        .exits(0, &["lost: "]);
    let lines = folder.json_lines("log");
    let lost = lines.iter().find(|line| line["event"] == "lost").unwrap();
    assert!(
        (0.9..=2.0).contains(&lost["reference_time"].as_f64().unwrap()),
        "{lost}"
    );
    let frames = Vec::from_iter(lines.iter().filter(|line| line["type"] == "frame"));
    let is_ruined = |frame: &&Value| frame["metrics"]["vmaf"].as_f64().unwrap() < 50.0;
    let expected = (0..120).map(|frame| (30..90).contains(&frame));
    assert!(frames.iter().map(is_ruined).eq(expected));
}

fn no_partners() {
    let folder = scene();
    ffmpeg(&folder, "-i ref.y4m -vf vflip,hflip other.y4m");
    folder.write("out", "earlier");
    folder
        .vmaf("-r ref.y4m -d other.y4m --pairing content -o out")
        .exits(101, &["no partners were found"]);
    assert_eq!(folder.text("out"), "earlier");
}

fn unequal_lengths() {
    let folder = scene();
    ffmpeg(&folder, "-i dis.y4m -frames:v 30 short.y4m");
    scores(
        &folder,
        "-r ref.y4m -d short.y4m",
        30,
        76.258105,
        BLUR_BOUND,
    )
    .exits(0, &["'short.y4m' ended before", "pairs scored: 30"]);
    folder.write("cut.y4m", &folder.bytes("dis.y4m")[..1_000_000]);
    folder
        .vmaf("-r ref.y4m -d cut.y4m --json --precision max -o out.json")
        .exits(
            102,
            &["'cut.y4m'", "frame 8 is cut short", "pairs scored: 8"],
        );
    let expected = frames(&folder, &format!("{PAIR} --frame_cnt 8"));
    assert_eq!(metrics_of(&folder.json("out.json")), expected);
}

fn colour_ranges() {
    let folder = scene();
    ffmpeg(&folder, "-i ref.y4m -vf setparams=range=tv lim.y4m");
    ffmpeg(
        &folder,
        "-i dis.y4m -vf scale=in_range=tv:out_range=pc -color_range pc full.y4m",
    );
    for inputs in [
        "-r lim.y4m -d full.y4m",
        "-r full.y4m -d lim.y4m",
        "-r ref.y4m -d full.y4m",
    ] {
        folder
            .vmaf(inputs)
            .exits(0, &["warning", "limited range", "full range"]);
    }
    assert_eq!(
        scores(&folder, "-r lim.y4m -d dis.y4m", 60, BLURRED, BLUR_BOUND).stderr,
        ""
    );
}

fn instruction_sets() {
    let folder = scene();
    let stripes = "format=yuv420p,geq=lum='255*mod(floor((X+N)/2),2)':cb=128:cr=128";
    ffmpeg(
        &folder,
        &format!("-f lavfi -i testsrc2=s=576x324:r=30:d=0.2 -vf \"{stripes}\" bars.y4m"),
    );
    ffmpeg(
        &folder,
        "-i bars.y4m -vf noise=alls=40:all_seed=1 noisy.y4m",
    );
    ffmpeg(&folder, "-i ref.y4m -s 66x66 -frames:v 3 t.y4m");
    scores(&folder, "-r t.y4m -d t.y4m", 3, 98.53, 0.01);
    for inputs in ["-r t.y4m -d t.y4m", "-r bars.y4m -d noisy.y4m"] {
        let [best, avx2, scalar] =
            [0, 16, u32::MAX].map(|mask| frames(&folder, &format!("{inputs} --cpumask {mask}")));
        assert!(best == scalar && avx2 == scalar, "{inputs}");
    }
}

fn subsampling() {
    let folder = scene();
    ffmpeg(
        &folder,
        "-i ref.y4m -vf \"gblur=sigma=3:enable='mod(n,2)'\" alt.y4m",
    );
    for (step, mean) in [(1, 58.97), (2, 99.71), (3, 58.82)] {
        let arguments = format!("-r ref.y4m -d alt.y4m --subsample {step}");
        let outcome = scores(&folder, &arguments, 60 / step, mean, 0.01);
        assert_eq!(outcome.stderr.contains("an even step can miss"), step == 2);
    }
}

/// At 8 and 10 bits and as NV12, in several processes at once, and with a v1 model.
fn as_the_cpu(backend: Backend) {
    let folder = scene();
    for name in ["ref", "dis"] {
        ffmpeg(
            &folder,
            &format!("-i {name}.y4m -pix_fmt yuv420p10le -strict -1 {name}10.y4m"),
        );
        ffmpeg(
            &folder,
            &format!("-i {name}.y4m -pix_fmt nv12 -f rawvideo {name}.nv12"),
        );
    }
    scores(&folder, PAIR, 60, BLURRED, BLUR_BOUND);
    let expected = frames(&folder, &format!("{PAIR} --frame_cnt 12"));
    let device = format!("--backend {backend} --no_fallback");
    let inputs = [
        PAIR,
        "-r ref10.y4m -d dis10.y4m",
        "-r ref.nv12 -d dis.nv12 -w 320 -h 240 -p nv12",
    ];
    let flags = format!("{device} --threads 4 --frame_cnt 12 --json --precision max");
    let runs = (0..)
        .zip(inputs)
        .map(|(n, inputs)| format!("vmaf {inputs} {flags} -o {n}.json & "));
    folder.shell(&format!("{}wait", String::from_iter(runs)));
    for (n, inputs) in inputs.iter().enumerate() {
        let report = folder.json(&format!("{n}.json"));
        assert_eq!(report["backend_used"], backend.to_string());
        assert!(metrics_of(&report) == expected, "{inputs}");
    }

    let v1 = format!("{PAIR} -m version=vmaf_v1.0.16_3d0h");
    assert_eq!(scores(&folder, &v1, 60, 78.362433, 0.01).stderr, "");
    let [here, on_cpu] = [&device, ""].map(|flags| {
        series(
            &folder.report(&format!("{v1} --frame_cnt 4 {flags}")),
            "vmaf",
        )
    });
    assert!(here.len() == 4 && here.iter().zip(on_cpu).all(|(a, b)| (a - b).abs() < 0.01));
}
