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
