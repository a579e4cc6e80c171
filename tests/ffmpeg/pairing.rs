//! Which reference each distorted frame is scored against.

use vmaf_twin::Request;

use crate::scene::{Metadata, PRINT, Run, Scene};

#[test]
fn a_containers_rounding_does_not_change_the_pairs() {
    let scene = Scene::new(20);
    for name in ["dis.mp4", "dis.mkv", "dis.ts", "ref.mp4", "ref.mkv"] {
        scene
            .ffmpeg(&format!("-i {}.y4m -c:v libx264 -qp 0 {name}", &name[..3]))
            .succeeds();
    }
    let expected = scene.expected();
    for (distorted, reference) in [
        ("mkv", "mp4"),
        ("mp4", "mkv"),
        ("y4m", "mkv"),
        ("mkv", "y4m"),
        ("ts", "mkv"),
    ] {
        for options in ["", "=shortest=1", "=repeatlast=0"] {
            println!("{distorted} {reference} {options}");
            let run = scene.ffmpeg(&format!(
                "-i dis.{distorted} -i ref.{reference} -lavfi libvmaf{options},{PRINT} -f null -"
            ));
            run.gives(&expected);
            assert_eq!(run.warnings(), [""; 0]);
        }
    }
}

#[test]
fn rounding_is_forgiven_when_references_are_skipped() {
    let scene = Scene::new(12);
    let run = scene.graph(&format!(
        "[1]fps=60,settb=1/1000[r];[0][r]libvmaf=shortest=1,{PRINT}"
    ));
    run.gives(&scene.expected());
}

#[test]
fn order_ignores_timestamps_and_keeps_them() {
    let scene = Scene::new(12);
    let times = |run: &Run| {
        run.frames()
            .into_iter()
            .map(|frame| frame["pts_time"].clone())
            .collect::<Vec<_>>()
    };
    let original = times(&scene.ffmpeg(&format!("-i dis.y4m -vf {PRINT} -f null -")));
    for retime in ["setpts=PTS*3+7", "settb=1/1000,setpts=N"] {
        let graph = |pairing| format!("[1]{retime}[r];[0][r]libvmaf=pairing={pairing},{PRINT}");
        let run = scene.graph(&graph("order"));
        run.gives(&scene.expected());
        assert_eq!((times(&run), run.warnings()), (original.clone(), vec![]));
        assert!(scene.graph(&graph("timestamp")).warnings()[0].contains("pairing=order"));
    }
}

/// FFmpeg's psnr filter uses framesync as the stock libvmaf filter does.
#[test]
fn real_differences_pair_as_in_ffmpegs_own_filters() {
    let scene = Scene::new(12);
    let inputs = [
        ("trim=end_frame=6", "null"),
        ("null", "trim=end_frame=6"),
        ("settb=1/3000", "settb=1/3000,setpts=PTS+120"),
        ("setpts=PTS+3", "null"),
        ("null", "fps=20"),
    ];
    for (distorted, reference) in inputs {
        for options in [
            "shortest=0",
            "shortest=1",
            "repeatlast=0",
            "ts_sync_mode=nearest",
        ] {
            let frames = |filter| {
                scene
                    .graph(&format!(
                        "[0]{distorted}[d];[1]{reference}[r];[d][r]{filter}{options},{PRINT}"
                    ))
                    .frames()
            };
            let (ours, theirs) = (frames("libvmaf=feature=name=psnr:"), frames("psnr="));
            let case = format!("{distorted} {reference} {options}");
            assert_eq!(ours.len(), theirs.len(), "{case}");
            for (ours, theirs) in ours.iter().zip(&theirs) {
                let psnr = |frame: &Metadata, key| {
                    frame
                        .get(key)
                        .map_or(0.0, |value| value.parse::<f64>().unwrap())
                };
                assert_eq!(ours["pts_time"], theirs["pts_time"], "{case}");
                // Theirs passes through a float.
                assert!(
                    (psnr(ours, "lavfi.vmaf.psnr_y") - psnr(theirs, "lavfi.psnr.psnr.y")).abs()
                        < 1e-5,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn an_early_end_is_named() {
    let scene = Scene::new(10);
    let common = scene.expected_for(&Request::default(), 6);
    for (input, graph) in [
        ("distorted", "[0]trim=end_frame=6[d];[d][1]"),
        ("reference", "[1]trim=end_frame=6[r];[0][r]"),
    ] {
        let repeated = scene.graph(&format!("{graph}libvmaf,{PRINT}"));
        repeated.warns_once(&format!("the {input} video ended before"));
        repeated.warns_once("pairs scored: 6.");
        repeated.warns_once("last frame is repeated");
        assert!(repeated.frames()[9].contains_key("lavfi.vmaf.vmaf"));
        for options in ["shortest=1", "eof_action=pass", "pairing=order"] {
            let run = scene.graph(&format!("{graph}libvmaf={options},{PRINT}"));
            run.gives(&common);
            run.warns_once(&format!("the {input} video ended before"));
        }
    }
}
