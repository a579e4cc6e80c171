//! Programs that call FFmpeg get from ours what they get from the stock one with libvmaf.

use std::env;

use serde_json::Value;

use crate::rig::{Tree, V1_BOUND};
use crate::scene::{Run, Scene};

/// Holds `ref.mp4`, with a lossless test pattern, and `dis.mp4`, a poor encode of that.
fn encodes(frames: usize) -> Scene {
    let scene = Scene::new(0);
    let source = format!("-f lavfi -i testsrc2=s=640x360:r=30 -frames:v {frames} -pix_fmt yuv420p");
    scene
        .ffmpeg(&format!(
            "{source} -c:v libx264 -preset ultrafast -qp 0 ref.mp4"
        ))
        .succeeds();
    scene
        .ffmpeg("-i ref.mp4 -c:v libx264 -threads 1 -crf 36 dis.mp4")
        .succeeds();
    scene
}

/// What `read` finds after a run of the client with our FFmpeg, and after one with the stock one.
fn with_each(
    scene: &Scene,
    client: &str,
    arguments: &str,
    read: impl Fn(&Run) -> Value,
) -> [Value; 2] {
    let client = Tree::Original.path(&format!("clients/{client}"));
    [Tree::Ours, Tree::Original].map(|tree| {
        let path = format!(
            "{}:{}",
            tree.path("bin").display(),
            env::var("PATH").unwrap()
        );
        // Only the stock ffmpeg loads the library.
        let mut command = scene.on(Tree::Original, &client);
        command.env("PATH", path).env("AB_AV1_CACHE", "false");
        read(Run::of(command.args(arguments.split(' '))).succeeds())
    })
}

fn agreed(scene: &Scene, client: &str, arguments: &str, read: impl Fn(&Run) -> Value) -> Value {
    let [ours, theirs] = with_each(scene, client, arguments, read);
    assert_eq!(ours, theirs);
    ours
}

#[track_caller]
fn is_a_score(value: &Value) {
    assert!(
        value
            .as_f64()
            .is_some_and(|score| (20.0..99.9).contains(&score)),
        "{value}"
    );
}

fn printed_json(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

pub fn ffmpeg_quality_metrics() {
    let arguments = "dis.mp4 ref.mp4 -m vmaf psnr ssim vif msad --vmaf-features psnr";
    let all = agreed(
        &encodes(6),
        "ffmpeg-quality-metrics",
        arguments,
        printed_json,
    );
    is_a_score(&all["vmaf"][5]["vmaf"]);
}

pub fn ab_av1_vmaf() {
    let arguments = "vmaf --reference ref.mp4 --distorted dis.mp4";
    is_a_score(&agreed(&encodes(10), "ab-av1", arguments, printed_json));
}

pub fn ab_av1_crf_search() {
    let scene = encodes(10);
    for encoder in ["--encoder libx264", "--preset 10 --crf-increment 1"] {
        let arguments = format!("crf-search -i ref.mp4 --min-vmaf 85 {encoder}");
        let result = agreed(&scene, "ab-av1", &arguments, |run| {
            // What follows is a guess at the time that an encode would take.
            run.stdout.split_once(" taking").unwrap().0.into()
        });
        assert!(result.as_str().unwrap().contains(" VMAF 8"), "{result}");
    }
}

pub fn easyvmaf() {
    let scene = encodes(6);
    let arguments = "-d dis.mp4 -r ref.mp4 --vmaf-version 1 0.6 --sync-window 0.1";
    let [ours, theirs] = with_each(&scene, "easyvmaf", arguments, |_| {
        scene.json("dis_vmaf.json")["pooled_metrics"].take()
    });
    for key in ["vmaf_hd", "vmaf_hd_neg", "vmaf_hd_phone"] {
        is_a_score(&ours[key]["mean"]);
        assert_eq!(ours[key], theirs[key], "{key}");
    }
    for key in ["vmaf_v1_hd", "vmaf_v1_phone"] {
        let [ours, theirs] = [&ours, &theirs].map(|pooled| pooled[key]["mean"].as_f64().unwrap());
        assert!(
            (ours - theirs).abs() < V1_BOUND,
            "{key}: {ours} and {theirs}"
        );
    }
}

/// Runs a client's command line, whose program is not packaged, on each FFmpeg. The reference is on
/// the standard input too. Returns the frames of the logs that it writes.
fn replayed(arguments: &str, logs: &[&str]) -> Vec<Value> {
    let scene = encodes(4);
    let [ours, theirs] = [Tree::Ours, Tree::Original].map(|tree| {
        let ffmpeg = tree.path("bin/ffmpeg");
        let script = format!(
            "{ffmpeg:?} -v error -i ref.mp4 -f yuv4mpegpipe - 2>/dev/null | {ffmpeg:?} {arguments}"
        );
        let run = Run::of(scene.on(Tree::Original, "bash").args(["-c", &script]));
        assert_eq!(run.succeeds().warnings(), [""; 0]);
        Vec::from_iter(logs.iter().map(|log| scene.json(log)["frames"].take()))
    });
    let scores = |frames: &Value| {
        Vec::from_iter(
            frames
                .as_array()
                .unwrap()
                .iter()
                .map(|frame| frame["metrics"]["vmaf"].clone()),
        )
    };
    assert!(
        ours.iter().map(scores).eq(theirs.iter().map(scores)),
        "{ours:?} {theirs:?}"
    );
    ours
}

const AV1AN_INPUTS: &str =
    "-hide_banner -nostdin -y -thread_queue_size 1024 -r 30 -i dis.mp4 -r 30 -i -";
const AV1AN_MODEL: &str = r"model='version=vmaf_v0.6.1\:motion.motion_force_zero=true'";

pub fn av1an() {
    let fit = "scale=480x270:flags=bicubic:force_original_aspect_ratio=decrease,setpts=PTS-STARTPTS,setsar=1";
    let filter = format!(
        "libvmaf=log_fmt='json':eof_action=endall:log_path=a.json:{AV1AN_MODEL}:n_threads=2"
    );
    let graph = format!("[0:v]{fit}[distorted];[1:v]{fit}[ref];[distorted][ref]{filter}");
    let logs = replayed(
        &format!("{AV1AN_INPUTS} -filter_complex \"{graph}\" -f null -"),
        &["a.json"],
    );
    is_a_score(&logs[0][3]["metrics"]["vmaf"]);
}

pub fn av1an_weighted() {
    let (mut graph, mut outputs) = (Vec::new(), String::new());
    for (input, name) in ["dis", "ref"].iter().enumerate() {
        graph.push(format!(
            "[{input}:v]format=yuv420p,extractplanes=y+u+v[{name}_y][{name}_u][{name}_v]"
        ));
    }
    for plane in ["y", "u", "v"] {
        let options = format!(
            "log_path={plane}.json:log_fmt=json:n_threads=2:n_subsample=1:{AV1AN_MODEL}:eof_action=endall"
        );
        graph.push(format!(
            "[dis_{plane}][ref_{plane}]libvmaf={options}[{plane}]"
        ));
        outputs += &format!("-map [{plane}] ");
    }
    let arguments = format!(
        "{AV1AN_INPUTS} -filter_complex \"{}\" {outputs} -an -sn -dn -f null -",
        graph.join(";")
    );
    for frames in replayed(&arguments, &["y.json", "u.json", "v.json"]) {
        is_a_score(&frames[3]["metrics"]["vmaf"]);
    }
}

pub fn ffmetrics() {
    let start = "settb=AVTB,setpts=PTS-STARTPTS,format=yuv420p";
    let filter = "libvmaf=eof_action=endall:log_fmt=json:log_path='a.log':n_threads=2:pool=Mean:model=version=vmaf_v0.6.1";
    let graph = format!("[0:v]{start}[main];[1:v]{start}[ref];[main][ref]{filter}");
    let logs = replayed(
        &format!(
            "-hide_banner -nostdin -r 25 -i dis.mp4 -r 25 -i ref.mp4 -lavfi \"{graph}\" -f null -"
        ),
        &["a.log"],
    );
    is_a_score(&logs[0][3]["metrics"]["vmaf"]);
}
