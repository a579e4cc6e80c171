//! Faults that users of other tools have met, in the filter and in the element, with libvmaf's scores.

use std::fs;

use crate::scene::{Run, Scene};

const IDENTICAL: f64 = 99.756544;
const BLURRED: f64 = 76.264431;
/// FFmpeg's blur depends a little on the instruction set that it runs on.
const BOUND: f64 = 1e-3;

/// A test pattern and its blur, then whatever these further runs of ffmpeg make.
fn scene(more: &[&str]) -> Scene {
    let scene = Scene::new(1);
    let first = [
        "-f lavfi -i testsrc2=s=320x240:r=30:d=2 -pix_fmt yuv420p ref.y4m",
        "-i ref.y4m -vf gblur=sigma=1 dis.y4m",
    ];
    for arguments in first.iter().chain(more) {
        scene.ffmpeg(arguments).succeeds();
    }
    scene
}

#[derive(Debug)]
struct Outcome {
    score: f64,
    warnings: String,
}

impl Outcome {
    #[track_caller]
    fn is(&self, score: f64, warnings: &[&str]) {
        assert!((self.score - score).abs() < BOUND, "{self:?}");
        assert!(
            warnings.iter().all(|part| self.warnings.contains(part)),
            "{self:?}"
        );
        assert_eq!(self.warnings.is_empty(), warnings.is_empty(), "{self:?}");
    }
}

fn filter(scene: &Scene, [reference, distorted]: [&str; 2], options: &str) -> Outcome {
    let run = scene.ffmpeg(&format!(
        "-i {distorted} -i {reference} -lavfi libvmaf=pool=mean{options} -f null -"
    ));
    Outcome {
        score: run.scores()[0].parse().unwrap(),
        warnings: run.warnings().concat(),
    }
}

fn launch(scene: &Scene, [reference, distorted]: [&str; 2], properties: &str) -> Run {
    scene.gst_launch(&format!(
        "filesrc location={reference} ! decodebin ! twinvmaf name=v log-level=warning results-filename=out.json {properties} ! \
         fakesink filesrc location={distorted} ! decodebin ! v.dist_sink"
    ))
}

fn element(scene: &Scene, inputs: [&str; 2], properties: &str) -> Outcome {
    let run = launch(scene, inputs, properties);
    let lines = run.succeeds().log.lines();
    Outcome {
        warnings: lines
            .filter(|line| line.starts_with("v: warning"))
            .collect(),
        score: scene.json("out.json")["pooled_metrics"]["vmaf"]["mean"]
            .as_f64()
            .unwrap(),
    }
}

fn both(scene: &Scene, inputs: [&str; 2]) -> [Outcome; 2] {
    [filter(scene, inputs, ""), element(scene, inputs, "")]
}

#[test]
fn tiny_and_odd_sizes() {
    let scene = scene(&[
        "-i ref.y4m -s 64x16 thin.y4m",
        "-i ref.y4m -s 32x32 -frames:v 3 tiny.y4m",
        "-i ref.y4m -s 321x241 odd.y4m",
    ]);
    scene
        .ffmpeg("-i thin.y4m -i thin.y4m -lavfi libvmaf -f null -")
        .fails_naming(&["at least 17x17"]);
    assert!(
        launch(&scene, ["thin.y4m"; 2], "")
            .log
            .contains("at least 17x17")
    );
    // The scaler decides the last digits, so these are held against each other.
    for (name, about) in [("tiny.y4m", 98.1), ("odd.y4m", 99.76)] {
        let [filter, element] = both(&scene, [name; 2]);
        element.is(filter.score, &[]);
        assert!((filter.score - about).abs() < 0.2, "{filter:?}");
    }
    assert_eq!(
        scene.json("out.json")["frames"].as_array().unwrap().len(),
        60
    );
}

#[test]
fn other_depths_and_grey() {
    let scene = scene(&[]);
    for format in ["yuv422p10le", "yuv420p16le", "gray"] {
        scene
            .ffmpeg(&format!("-i ref.y4m -pix_fmt {format} -strict -1 p.y4m"))
            .succeeds();
        filter(&scene, ["p.y4m"; 2], "").is(IDENTICAL, &[]);
    }
}

#[test]
fn a_remux_scores_as_the_same_pictures() {
    let scene = scene(&[
        "-i ref.y4m -c:v libx264 -qp 0 ref.mp4",
        "-i ref.mp4 -c copy ref.mkv",
    ]);
    for outcome in both(&scene, ["ref.mp4", "ref.mkv"]) {
        outcome.is(IDENTICAL, &[]);
    }
}

#[test]
fn a_dropped_frame() {
    let (scene, inputs) = (
        scene(&["-i ref.y4m -vf select='not(eq(n,20))',setpts=N/30/TB drop.y4m"]),
        ["ref.y4m", "drop.y4m"],
    );
    let warning = ["the frame counts differ", "pairing=content"];
    filter(&scene, inputs, "").is(71.659032, &warning);
    element(&scene, inputs, "").is(71.196662, &warning);
    for outcome in [
        filter(&scene, inputs, ":pairing=content"),
        element(&scene, inputs, "pairing=content"),
    ] {
        outcome.is(
            99.759048,
            &["1 reference and 0 distorted frames had no partner"],
        );
    }
}

#[test]
fn a_slip_that_the_frame_counts_do_not_show_and_a_hole_in_the_timestamps() {
    let scene = scene(&[
        "-i dis.y4m -vf loop=1:1,setpts=N/30/TB -frames:v 60 late.y4m",
        "-i dis.y4m -vf select='not(eq(n,20))' -fps_mode passthrough -c:v libx264 -qp 0 hole.mkv",
    ]);
    for outcome in both(&scene, ["ref.y4m", "late.y4m"]) {
        assert!(outcome.warnings.contains("out of step"), "{outcome:?}");
    }
    let [filter, element] = both(&scene, ["ref.y4m", "hole.mkv"]);
    filter.is(
        element.score,
        &["after 20 pairs the distorted video has no frame"],
    );
}

#[test]
fn a_gap_that_is_longer_than_the_largest_offset() {
    let scene = scene(&[
        "-f lavfi -i testsrc2=s=160x120:r=30:d=8 -pix_fmt yuv420p long.y4m",
        "-i long.y4m -vf select='not(between(n,30,149))' -fps_mode passthrough -c:v libx264 -qp 0 gap.mkv",
    ]);
    let inputs = ["long.y4m", "gap.mkv"];
    let counts = "120 reference and 0 distorted frames had no partner";
    for outcome in [
        filter(&scene, inputs, ":pairing=content:max_offset=1"),
        element(&scene, inputs, "pairing=content max-offset=1"),
    ] {
        assert!(
            outcome.warnings.contains(counts) && outcome.score > 97.0,
            "{outcome:?}"
        );
    }
}

#[test]
fn a_variable_rate_through_a_remux_and_against_a_constant_one() {
    let jitter = "-vf settb=1/90000,setpts='(N/30+0.011*mod(N,3))/TB' -fps_mode passthrough \
                  -enc_time_base 1/90000 -c:v libx264 -qp 0";
    let scene = scene(&[
        &format!("-i ref.y4m {jitter} ref.mp4"),
        &format!("-i dis.y4m {jitter} dis.mp4"),
        "-i dis.mp4 -c copy dis.mkv",
    ]);
    for outcome in both(&scene, ["ref.mp4", "dis.mkv"]) {
        outcome.is(BLURRED, &[]);
    }
    let inputs = ["ref.y4m", "dis.mkv"];
    filter(&scene, inputs, ":pairing=content").is(BLURRED, &[]);
    element(&scene, inputs, "pairing=content").is(BLURRED, &[]);
}

#[test]
fn a_colour_matrix_that_only_one_input_states() {
    let scene = scene(&[
        "-i dis.y4m -vf setparams=colorspace=bt709:range=tv -c:v libx264 -qp 0 tagged.mp4",
    ]);
    let [filter, element] = both(&scene, ["ref.y4m", "tagged.mp4"]);
    element.is(BLURRED, &[]);
    assert!(
        filter.warnings.contains("the colour matrices differ"),
        "{filter:?}"
    );
    for (chain, is_unasked) in [
        ("scale=320:240,setpts=PTS", true),
        ("scale=320:240:out_color_matrix=bt601", false),
    ] {
        let graph = format!("[0]{chain}[d];[d][1]libvmaf");
        let run = scene.ffmpeg(&format!(
            "-i tagged.mp4 -i ref.y4m -lavfi {graph} -f null -"
        ));
        let warnings = run.succeeds().warnings().concat();
        assert_eq!(
            warnings.contains("matrices differ"),
            is_unasked,
            "{chain}: {warnings}"
        );
    }
}

#[test]
fn samples_above_their_depth() {
    let scene = scene(&["-i ref.y4m -frames:v 2 -pix_fmt yuv420p12le -f rawvideo deep.yuv"]);
    let input = "-f rawvideo -s 320x240 -pix_fmt yuv420p10le -i deep.yuv";
    let run = scene.ffmpeg(&format!("{input} {input} -lavfi libvmaf -f null -"));
    assert!(
        run.warnings().concat().contains("samples above the peak"),
        "{}",
        run.log
    );
}

#[test]
fn a_short_or_cut_input() {
    let (scene, inputs) = (
        scene(&["-i dis.y4m -frames:v 30 short.y4m"]),
        ["ref.y4m", "short.y4m"],
    );
    let ended = ["the distorted video ended before", "pairs scored: 30."];
    filter(&scene, inputs, "").is(44.861354, &[ended[0], ended[1], "last frame is repeated"]);
    filter(&scene, inputs, ":shortest=1").is(76.258105, &ended);
    element(&scene, inputs, "").is(76.258105, &ended);
    fs::write(
        scene.path("cut.y4m"),
        &fs::read(scene.path("dis.y4m")).unwrap()[..1_000_000],
    )
    .unwrap();
    for outcome in both(&scene, ["ref.y4m", "cut.y4m"]) {
        assert!(outcome.warnings.contains("pairs scored: 8."), "{outcome:?}");
    }
}

#[test]
fn colour_ranges_that_differ_whether_or_not_they_say_so() {
    let scene = scene(&[
        "-i dis.y4m -vf scale=in_range=tv:out_range=pc -color_range pc full.y4m",
        "-i full.y4m -c:v libx264 -qp 0 full.mp4",
        "-i full.y4m -vf setparams=range=unknown silent.y4m",
    ]);
    element(&scene, ["ref.y4m", "full.mp4"], "").is(
        100.0,
        &[
            "limited range (tv)",
            "the distorted video has full range (pc)",
        ],
    );
    for outcome in both(&scene, ["ref.y4m", "silent.y4m"]) {
        outcome.is(
            100.0,
            &[
                "the distorted video seems to have full range (pc)",
                "limited range (tv)",
            ],
        );
    }
    let converted = filter(&scene, ["ref.y4m", "full.mp4"], "");
    let warning = "the colour ranges differ: FFmpeg converts the distorted video to limited range";
    assert!(
        (converted.score - BLURRED).abs() < 0.5 && converted.warnings == warning,
        "{converted:?}"
    );
}

#[test]
fn an_even_subsampling_step() {
    let (scene, inputs) = (
        scene(&["-i ref.y4m -vf gblur=sigma=3:enable='mod(n,2)' alt.y4m"]),
        ["ref.y4m", "alt.y4m"],
    );
    for outcome in [
        filter(&scene, inputs, ":n_subsample=2"),
        element(&scene, inputs, "subsample=2"),
    ] {
        outcome.is(99.713998, &["an even step can miss the bad frames"]);
    }
}

#[test]
fn a_v1_model_gives_no_flood_of_warnings_and_a_collection_gives_its_interval() {
    let (scene, inputs, v1) = (scene(&[]), ["ref.y4m", "dis.y4m"], "vmaf_v1.0.16_3d0h");
    filter(&scene, inputs, &format!(":model=version={v1}")).is(78.362433, &[]);
    element(&scene, inputs, &format!("model-filename={v1}")).is(78.362433, &[]);
    element(&scene, inputs, "model-filename=vmaf_b_v0.6.3");
    filter(
        &scene,
        inputs,
        ":model=version=vmaf_b_v0.6.3:log_fmt=json:log_path=filter.json",
    );
    let pooled = scene.json("filter.json")["pooled_metrics"].clone();
    assert!(pooled["vmaf_ci_p95_lo"]["mean"].as_f64() < pooled["vmaf_ci_p95_hi"]["mean"].as_f64());
    assert_eq!(pooled, scene.json("out.json")["pooled_metrics"]);
}

#[test]
fn awkward_paths_and_a_full_disk() {
    let (scene, inputs) = (scene(&[]), ["ref.y4m", "dis.y4m"]);
    for name in ["a:b.json", "é好.json"] {
        launch(&scene, inputs, &format!("results-filename={name}")).succeeds();
        assert!(
            (scene.json(name)["pooled_metrics"]["vmaf"]["mean"]
                .as_f64()
                .unwrap()
                - BLURRED)
                .abs()
                < BOUND
        );
    }
    for (path, cause) in [
        ("missing/out.json", "No such file"),
        ("/dev/full", "No space left"),
    ] {
        scene
            .graph(&format!("libvmaf=log_path={path}"))
            .fails_naming(&[cause]);
        let run = launch(&scene, inputs, &format!("results-filename={path}"));
        assert!(run.has_failed() && run.log.contains(cause), "{}", run.log);
    }
}
