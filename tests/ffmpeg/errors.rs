//! What cannot be scored gives its cause and a non-zero exit.

use std::fs;

use vmaf_twin::Chroma;

use crate::scene::{Scene, format};

#[test]
fn bad_options() {
    let scene = Scene::new(2);
    let cases: &[(&str, &[&str])] = &[
        ("model=version=vmaf_v9", &["vmaf_v9"]),
        ("model=path=absent.json", &["absent.json"]),
        ("model=path=ref.y4m", &["ref.y4m"]),
        ("model=vmaf_v0.6.1", &["key=value"]),
        ("feature=name=sharpness", &["sharpness"]),
        ("feature=enable_mse=true", &["needs a name"]),
        (
            r"feature='name=vif\:vif_enhn_gain_limit=0.5'",
            &["vif_enhn_gain_limit", "0.5"],
        ),
        ("n_subsample=0", &["n_subsample", "out of range"]),
        ("backend=abacus", &["abacus"]),
        ("backend=metal", &["metal", "vulkan"]),
        ("backend=cuda:device=99", &["cuda"]),
        ("backend=vulkan:device=99", &["vulkan"]),
        ("log_path=missing/out.json", &["missing/out.json"]),
    ];
    for (options, causes) in cases {
        println!("{options}");
        scene
            .graph(&format!("libvmaf={options}"))
            .fails_naming(causes);
    }
}

#[test]
fn different_sizes() {
    Scene::new(2)
        .graph("[0]scale=64:48[d];[d][1]libvmaf")
        .fails_naming(&["64x48", "96x72"]);
}

#[test]
fn different_formats_are_ffmpegs_to_convert_or_refuse() {
    let scene = Scene::new(2);
    scene
        .ffmpeg("-i dis.y4m -pix_fmt yuv420p10le -strict -1 deep.y4m")
        .succeeds();
    let arguments = "-i deep.y4m -i ref.y4m -lavfi libvmaf -f null -";
    assert_eq!(scene.ffmpeg(arguments).scores().len(), 1);
    let refused = scene.ffmpeg(&format!("-noauto_conversion_filters {arguments}"));
    refused.fails_naming(&[]);
    assert!(
        refused.log.contains("do not have a common"),
        "{}",
        refused.log
    );
}

#[test]
fn a_picture_too_small() {
    Scene::of(format(16, 16, Chroma::Yuv420, 8), 2)
        .graph("libvmaf")
        .fails_naming(&["16x16"]);
}

#[test]
fn a_size_that_changes_inside_the_graph_leaves_the_earlier_report() {
    let scene = Scene::new(8);
    fs::write(scene.path("out.xml"), "earlier").unwrap();
    let shrink = "scale=w='if(gt(n,3),64,96)':h=72:eval=frame";
    scene
        .graph(&format!("[0]{shrink}[d];[d][1]libvmaf=log_path=out.xml"))
        .fails_naming(&["96x72", "64x72"]);
    assert_eq!(scene.read("out.xml"), "earlier");
}

/// The stock filter has none either: motion would be measured across the gaps.
#[test]
fn timeline_editing_is_refused() {
    Scene::new(2)
        .graph("libvmaf=enable=0")
        .fails_naming(&["Timeline"]);
}
