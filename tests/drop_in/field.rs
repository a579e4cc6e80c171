//! Faults that libvmaf's users have reported, through a program that was built for libvmaf.

use std::fs;

use vmaf_twin::{Backend, Chroma, Request};
use vmaf_twin_testkit::{CallKind, Fault, Watch, model_file};

use crate::rig::{EINVAL, Tree, V1_BOUND, extractors, model_twins};
use crate::scene::{Run, Scene, format, six_decimals};

pub fn scoring(width: u32, height: u32, frames: usize) -> Scene {
    Scene::of(format(width, height, Chroma::Yuv420, 8), frames).build(Tree::Original, "score.c")
}

pub fn mean(scene: &Scene) -> String {
    six_decimals(scene.expected().mean("vmaf").unwrap())
}

/// FFmpeg's test pattern at 320x240, and that through a filter.
fn test_pattern(frames: usize, filter: &str) -> Scene {
    let scene = scoring(320, 240, 0);
    let source = format!("-f lavfi -i testsrc2=s=320x240:r=30 -frames:v {frames} -pix_fmt yuv420p");
    scene.ffmpeg(&format!("{source} ref.y4m")).succeeds();
    scene
        .ffmpeg(&format!("-cpuflags 0 -i ref.y4m -vf {filter} dis.y4m"))
        .succeeds();
    scene
}

/// libvmaf's score for five frames of that, blurred.
const FIVE_BLURRED: &str = "75.736840";

fn on(scene: &Scene, backend: Backend, arguments: &str) -> Run {
    Run::of(
        scene
            .program(arguments)
            .env("VMAF_BACKEND", backend.to_string()),
    )
}

pub fn tiny_pictures_are_scored_or_refused() {
    for (width, height) in [(1, 1), (16, 16), (64, 16), (32, 32)] {
        let scene = scoring(width, height, 3);
        match vmaf_twin::Scorer::new(&Request::default(), scene.clip.format) {
            Ok(_) => assert_eq!(scene.run("runs=2").last_line(), mean(&scene)),
            Err(_) => scene
                .run("")
                .stops_at("vmaf_read_pictures", EINVAL, "needs at least"),
        }
    }
}

pub fn odd_sizes_score_as_in_the_core() {
    let scene = scoring(321, 241, 3);
    assert_eq!(
        scene.run("feature=psnr log=out.json").last_line(),
        mean(&scene)
    );
    let mut request = Request::default();
    request.features.push("psnr".parse().unwrap());
    let psnr = scene.expected_for(&request, 3).mean("psnr_cb").unwrap();
    let reported = scene.json("out.json")["pooled_metrics"]["psnr_cb"]["mean"].as_f64();
    assert_eq!(six_decimals(reported.unwrap()), six_decimals(psnr));
}

pub fn awkward_paths_work() {
    let scene = scoring(96, 72, 2);
    fs::create_dir(scene.path("m:x")).unwrap();
    fs::copy(model_file("vmaf_v0.6.1"), scene.path("m:x/model.json")).unwrap();
    for log in ["a:b.json", "é好.json"] {
        assert_eq!(
            scene
                .run(&format!("path=m:x/model.json log={log}"))
                .last_line(),
            mean(&scene)
        );
        assert_eq!(scene.json(log)["frames"][1]["frameNum"], 1);
    }
    scene
        .run("log=missing/out.json")
        .stops_at("vmaf_write_output", EINVAL, "missing/out.json");
}

pub fn other_ranges_and_slips_warn() {
    for (filter, warning) in [
        ("scale=in_range=tv:out_range=pc", "the colour ranges differ"),
        (
            "loop=1:1,setpts=N/30/TB,trim=end_frame=8",
            "the inputs seem to be out of step",
        ),
    ] {
        let run = test_pattern(8, filter).run("");
        assert!(
            run.succeeds()
                .log
                .contains(&format!("libvmaf WARNING {warning}")),
            "{}",
            run.log
        );
    }
}

pub fn instruction_sets_agree() {
    for size in [66, 130] {
        let scene = scoring(size, size, 3);
        let [best, avx2, scalar] = ["0", "16", "4294967295"].map(|mask| {
            scene
                .run(&format!("cpumask={mask} log=out.json"))
                .succeeds();
            scene.json("out.json")["frames"].take()
        });
        assert!(best == scalar && avx2 == scalar && scalar[2].is_object());
    }
}

pub fn a_device_matches_the_cpu_and_announces_fallbacks(backend: Backend) {
    let scene = scoring(320, 240, 2);
    let settings = "model=vmaf_v1.0.16_3d0h feature=float_ansnr log=out.json";
    let [cpu, device] = [Backend::Cpu, backend].map(|backend| on(&scene, backend, settings));
    let [on_cpu, on_device] = [&cpu, &device].map(|run| run.last_line().parse::<f64>().unwrap());
    assert!(
        (on_cpu - on_device).abs() < V1_BOUND,
        "{on_cpu} and {on_device}"
    );
    let reason = format!("the {backend} backend has no twin of this extractor");
    let warning = format!("libvmaf WARNING feature float_ansnr: {reason}; computing it on the CPU");
    let said = |run: &Run| {
        run.log
            .lines()
            .filter(|line| line.starts_with("libvmaf"))
            .collect::<String>()
    };
    assert_eq!([said(&cpu), said(&device)], [String::new(), warning]);
    assert_eq!(scene.json("out.json")["backend_used"], backend.to_string());
}

pub fn a_device_keeps_nothing_and_fails_in_order(backend: Backend) {
    let (scene, watch) = (scoring(64, 64, 2), Watch::new());
    let watched = |arguments| {
        let mut command = scene.program(arguments);
        Run::of(watch.apply(command.env("VMAF_BACKEND", backend.to_string())))
    };
    let [once, often] = ["log=out.json", "threads=4 runs=100"].map(|arguments| {
        assert_eq!(watched(arguments).last_line(), mean(&scene));
        watch.take_trace().live_allocations()
    });
    assert_eq!(often, once);
    assert_eq!(extractors(&scene.json("out.json")), model_twins(backend));
    watch.fail(Fault::Allocation(2), "libvmaf");
    watched("").stops_at("vmaf_read_pictures", -5, "memory");

    // Once a pair has gone to the device it is taken, and the next call has the error.
    watch.clear_trace();
    watched("order=0").succeeds();
    let submissions = watch.take_trace().count(CallKind::Submit);
    watch.fail(Fault::Submit(submissions as u32), "libvmaf");
    let run = watched("announce=1");
    run.stops_at("vmaf_read_pictures", -5, "");
    assert_eq!(run.stdout, "reading 0\nreading 1\n");
}

pub fn scores_come_one_frame_behind(backend: Backend) {
    let scene = scoring(96, 72, 8);
    let mut expected: Vec<_> = scene
        .expected()
        .series("vmaf")
        .into_iter()
        .map(six_decimals)
        .collect();
    expected[7] = mean(&scene);
    for threads in [0, 4] {
        let run = on(&scene, backend, &format!("behind=1 threads={threads}"));
        assert_eq!(run.succeeds().stdout.lines().collect::<Vec<_>>(), expected);
    }
}

pub fn frames_out_of_order_are_refused() {
    let scene = test_pattern(5, "gblur=sigma=1");
    assert_eq!(scene.run("order=01234").last_line(), FIVE_BLURRED);
    let cause = "picture 4 is out of order: the next must be 2";
    scene
        .run("order=01423")
        .stops_at("vmaf_read_pictures", EINVAL, cause);
}

pub fn even_subsampling_warns() {
    let scene = test_pattern(60, "gblur=sigma=3:enable='mod(n,2)'");
    for (step, score) in [(1, 58.97), (2, 99.71), (3, 58.82)] {
        let run = scene.run(&format!("subsample={step}"));
        assert!(
            (run.last_line().parse::<f64>().unwrap() - score).abs() <= 0.005,
            "{}",
            run.stdout
        );
        assert_eq!(
            run.log
                .contains("libvmaf WARNING subsample 2: an even step"),
            step == 2
        );
    }
}

pub fn the_locale_has_no_effect() {
    let scene = test_pattern(5, "gblur=sigma=1");
    // A locale of our own, since the system may have none with a decimal comma.
    let ascii: String = (0..128)
        .map(|code| format!("<U{code:04X}> \\x{code:02x}\n"))
        .collect();
    fs::write(
        scene.path("ascii"),
        format!("CHARMAP\n{ascii}END CHARMAP\n"),
    )
    .unwrap();
    let numbers =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
    fs::write(scene.path("numbers"), numbers).unwrap();
    // It warns of the other categories, and exits with 1.
    Run::of(scene.on(Tree::Ours, "localedef").args([
        "-c",
        "-f",
        "./ascii",
        "-i",
        "./numbers",
        "./comma",
    ]));

    let mut command = scene.program("log=out.json");
    command
        .env_clear()
        .env("LD_LIBRARY_PATH", Tree::Ours.path("lib"));
    let run = Run::of(
        command
            .env("LOCPATH", scene.path(""))
            .env("LC_NUMERIC", "comma"),
    );
    assert_eq!(run.last_line(), FIVE_BLURRED.replace('.', ","));
    assert_eq!(
        scene.json("out.json")["pooled_metrics"]["vmaf"]["mean"],
        FIVE_BLURRED.parse::<f64>().unwrap()
    );
}
