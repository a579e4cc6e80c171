//! Pairing by content, on real encodes.

use serde_json::Value;

use crate::scene::{PRINT, Scene};

const LOGGED: &str = "libvmaf=feature=name=psnr:log_fmt=jsonl:log_path=out.jsonl";

/// `ref.y4m` is this graph's output, and `dis.y4m` its encode.
fn encoded(source: &str, crf: u32) -> Scene {
    let scene = Scene::new(1);
    for step in [
        format!("-lavfi {source},format=yuv420p ref.y4m"),
        format!("-i ref.y4m -c:v libx264 -preset veryfast -threads 1 -crf {crf} dis.h264"),
        "-i dis.h264 dis.y4m".to_owned(),
    ] {
        scene.ffmpeg(&step).succeeds();
    }
    scene
}

/// Pairs the distorted clip, after these filters, with the reference. Returns the number of each
/// scored reference frame, having checked its PSNR against that of its true partner.
fn scored_frames(scene: &Scene, filters: &str, rate: f64) -> Vec<usize> {
    scene.graph(LOGGED).succeeds();
    let offline = scene.lines("out.jsonl", "frame");
    scene
        .graph(&format!("[0]{filters}[d];[d][1]{LOGGED}:pairing=content"))
        .succeeds();
    let number = |line: &Value| {
        let number = (line["reference_time"].as_f64().unwrap() * rate).round() as usize;
        assert_eq!(
            line["metrics"]["psnr_y"], offline[number]["metrics"]["psnr_y"],
            "frame {number}"
        );
        number
    };
    scene
        .lines("out.jsonl", "frame")
        .iter()
        .map(number)
        .collect()
}

fn events(scene: &Scene) -> Vec<Value> {
    let mut names = Vec::from_iter(
        scene
            .lines("out.jsonl", "event")
            .iter()
            .map(|line| line["event"].clone()),
    );
    names.dedup();
    names
}

#[test]
fn every_paired_frame_leaves_with_its_scores_and_the_first_with_the_lock() {
    let scene = Scene::new(30);
    let frames = scene
        .graph(&format!(
            "[0]trim=start_frame=5,setpts=PTS-STARTPTS[d];[d][1]libvmaf=pairing=content,{PRINT}"
        ))
        .frames();
    assert!(
        frames.len() == 25
            && frames
                .iter()
                .all(|frame| frame.contains_key("lavfi.vmaf.vmaf"))
    );
    assert!(frames[0]["lavfi.vmaf.notices"].contains("\"event\":\"locked\""));
}

#[test]
fn the_heaviest_compression_is_followed_through_a_delay_drops_and_a_splice() {
    let scene = encoded("testsrc2=s=320x240:r=30:d=7", 51);
    let cuts = "select='gte(n,40)*not(eq(n,70))*not(between(n,110,139))',setpts=(N+9000)/30/TB";
    let expected = (40..70).chain(71..110).chain(140..210);
    assert_eq!(scored_frames(&scene, cuts, 30.0), Vec::from_iter(expected));
    assert_eq!(events(&scene), ["locked", "lost", "locked"]);
}

#[test]
fn sixty_frames_a_second_pair_with_thirty() {
    let scene = encoded("testsrc2=s=160x120:r=60:d=2", 30);
    let halved = "trim=start_frame=7,setpts=PTS-STARTPTS,fps=30:round=up";
    assert_eq!(
        scored_frames(&scene, halved, 60.0),
        Vec::from_iter((7..120).step_by(2))
    );
}

#[test]
fn still_and_black_scenes_keep_the_lock_and_go_by_order_without_one() {
    let parts = "color=black:s=160x120:r=30:d=1.5[a];testsrc2=s=160x120:r=30:d=1[b];\
                 testsrc2=s=160x120:r=30,trim=start_frame=90:end_frame=91,loop=119:1,setpts=N/30/TB[c];\
                 color=black:s=160x120:r=30:d=3[d];testsrc2=s=160x120:r=30:d=2,trim=start=1,setpts=N/30/TB[e];\
                 [a][b][c][d][e]concat=n=5,setpts=N/30/TB";
    let scene = encoded(parts, 35);
    assert_eq!(
        scored_frames(&scene, "trim=start_frame=20,setpts=PTS-STARTPTS", 30.0),
        Vec::from_iter(20..315)
    );
    let events = scene.lines("out.jsonl", "event");
    assert!(
        events.len() == 1 && (events[0]["offset"].as_f64().unwrap() * 30.0).round() == -20.0,
        "{events:?}"
    );

    let still = "[0]trim=start_frame=80:end_frame=190[d];[1]trim=start_frame=90:end_frame=190[r];[d][r]libvmaf=pairing";
    let [by_content, by_order] =
        ["content", "order"].map(|pairing| scene.graph(&format!("{still}={pairing}")));
    assert_eq!(
        (by_content.scores(), by_content.scores().len()),
        (by_order.scores(), 1)
    );
}

#[test]
fn another_colour_range_does_not_hide_the_partner() {
    let scene = encoded("testsrc2=s=160x120:r=30:d=2", 30);
    let stretched =
        "trim=start_frame=9,setpts=N/30/TB,scale=in_range=tv:out_range=pc,setparams=range=unknown";
    scene
        .graph(&format!("[0]{stretched}[d];[d][1]{LOGGED}:pairing=content"))
        .succeeds();
    let lag = |line: &Value| {
        ((line["reference_time"].as_f64().unwrap() - line["distorted_time"].as_f64().unwrap())
            * 30.0)
            .round()
    };
    assert_eq!(
        Vec::from_iter(scene.lines("out.jsonl", "frame").iter().map(lag)),
        [9.0; 51]
    );
}
