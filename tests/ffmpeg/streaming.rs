//! Frames wait for their scores, and neither is lost, however the stream ends.

use serde_json::Value;
use vmaf_twin::Request;

use crate::scene::{PRINT, Scene, six_decimals};

#[test]
fn the_distorted_frames_pass_through_unchanged() {
    let scene = Scene::new(15);
    let through = scene.ffmpeg("-i dis.y4m -i ref.y4m -lavfi libvmaf=n_subsample=3 -f framemd5 -");
    assert_eq!(
        through.succeeds().stdout,
        scene.ffmpeg("-i dis.y4m -f framemd5 -").succeeds().stdout
    );
}

#[test]
fn a_single_frame() {
    let scene = Scene::new(1);
    scene
        .graph(&format!("libvmaf,{PRINT}"))
        .gives(&scene.expected());
}

#[test]
fn no_frame_gives_no_score_and_no_report() {
    let scene = Scene::new(2);
    let run = scene.graph("[1]trim=start_frame=5[r];[0][r]libvmaf=log_path=out.xml");
    assert!(
        run.scores().is_empty() && run.log.contains("no score"),
        "{}",
        run.log
    );
    assert!(!scene.path("out.xml").exists());
}

#[test]
fn one_source_for_both_inputs_and_two_filters_in_a_row() {
    let scene = Scene::new(30);
    let run = scene.graph("[1]split[a][b];[0][a]libvmaf[d];[d][b]libvmaf");
    assert_eq!(
        run.scores(),
        [&six_decimals(scene.expected().mean("vmaf").unwrap()); 2]
    );
}

#[test]
fn an_end_downstream_pools_the_frames_that_went_out() {
    let scene = Scene::new(60);
    scene
        .graph("libvmaf=log_fmt=json:log_path=out.json,trim=end_frame=5")
        .succeeds();
    // trim has to see the sixth frame to know that it is done.
    assert_eq!(
        scene.json("out.json")["frames"].as_array().unwrap().len(),
        6
    );
}

#[test]
fn a_graph_rebuilt_in_mid_stream_scores_each_part() {
    let scene = Scene::new(6);
    scene.write_stream_that_changes_size("both.h264");
    let scores = |input| -> Vec<String> {
        let run = scene.ffmpeg(&format!(
            "-i {input} -lavfi split[a][r];[a]gblur[d];[d][r]libvmaf -f null -"
        ));
        run.scores().into_iter().map(str::to_owned).collect()
    };
    assert_eq!(
        scores("both.h264"),
        [scores("first.h264"), scores("second.h264")].concat()
    );
}

#[test]
fn side_data_reaches_an_encoder_only_when_asked_for() {
    let scene = Scene::new(4);
    let records = |side_data| -> Vec<Value> {
        let graph = format!("libvmaf=side_data={side_data}");
        scene
            .ffmpeg(&format!(
                "-i dis.y4m -i ref.y4m -lavfi {graph} -c:v libx264 -bf 0 -udu_sei 1 out.h264"
            ))
            .succeeds();
        scene.side_data("out.h264")
    };
    assert!(records(0).is_empty());

    let records = records(1);
    let expected = scene.expected_for(&Request::default(), 4).series("vmaf");
    assert_eq!(records.len(), expected.len());
    for (index, (record, score)) in records.iter().zip(expected).enumerate() {
        assert_eq!(
            (&record["frameNum"], &record["backend_used"]),
            (&index.into(), &"cpu".into())
        );
        assert!((record["metrics"]["vmaf"].as_f64().unwrap() - score).abs() < 1e-12);
    }
}
