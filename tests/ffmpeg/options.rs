//! The stock filter's options, with its order and its escaping.

use std::fs;

use vmaf_twin::{FeatureSpec, ModelSpec, Request};
use vmaf_twin_testkit::model_file;

use crate::scene::{PRINT, Scene, six_decimals};

#[test]
fn the_default_gives_the_cores_scores_at_any_thread_count() {
    let scene = Scene::new(20);
    let expected = scene.expected();
    for filter in [
        "libvmaf",
        "libvmaf=n_threads=1",
        "libvmaf=n_threads=5:backend=cpu",
    ] {
        let run = scene.graph(&format!("{filter},{PRINT}"));
        run.gives(&expected);
        assert_eq!(run.warnings(), [""; 0]);
    }
}

#[test]
fn options_without_names_keep_the_stock_order() {
    let scene = Scene::new(7);
    let mut request = Request::default();
    request.subsample = 3;
    request.models = vec![ModelSpec::from_name_or_path("vmaf_v0.6.1neg")];
    request.features = vec![FeatureSpec::new("psnr")];
    let options = r"out.json:json:mean:1:3:'version\=vmaf_v0.6.1neg':'name\=psnr'";
    scene
        .graph(&format!("libvmaf={options},{PRINT}"))
        .gives(&scene.expected_for(&request, 7));
    assert_eq!(scene.json("out.json")["frames"][2]["frameNum"], 6);
}

#[test]
fn several_models_and_features_with_options() {
    let scene = Scene::new(4);
    let mut request = Request::default();
    request.models =
        ModelSpec::parse_list("version=vmaf_4k_v0.6.1:name=big|version=vmaf_v0.6.1:enable_transform:vif.vif_enhn_gain_limit=1").unwrap();
    request.features = FeatureSpec::parse_list("psnr=enable_mse=true|ciede").unwrap();
    let expected = scene.expected_for(&request, 4);

    let models = r"'version=vmaf_4k_v0.6.1\:name=big|version=vmaf_v0.6.1\:enable_transform=true\:vif.vif_enhn_gain_limit=1'";
    let run = scene.graph(&format!(
        r"libvmaf=model={models}:feature=name=psnr\\:enable_mse=true|name=ciede,{PRINT}"
    ));
    assert_eq!(
        run.scores(),
        ["big", "vmaf"].map(|name| six_decimals(expected.mean(name).unwrap()))
    );
    for (key, value) in &expected.frames[3].1 {
        assert_eq!(
            run.frames()[3][&format!("lavfi.vmaf.{key}")],
            six_decimals(*value)
        );
    }
}

#[test]
fn an_empty_model_leaves_the_features_alone() {
    let run = Scene::new(2).graph(&format!("libvmaf=model='':feature=name=psnr,{PRINT}"));
    assert_eq!(run.scores(), [""; 0]);
    assert!(run.frames()[1].contains_key("lavfi.vmaf.psnr_y") && !run.stdout.contains("adm"));
}

#[test]
fn each_pooling_method() {
    let scene = Scene::new(5);
    let (_, pooled) = scene
        .expected()
        .pooled
        .into_iter()
        .find(|(key, _)| key == "vmaf")
        .unwrap();
    for (method, value) in ["min", "max", "mean", "harmonic_mean"]
        .into_iter()
        .zip(pooled)
    {
        assert_eq!(
            scene.graph(&format!("libvmaf=pool={method}")).scores(),
            [six_decimals(value)]
        );
    }
}

#[test]
fn each_report_format_has_every_frames_score() {
    let scene = Scene::new(3);
    let scores = scene.expected().series("vmaf");
    for (option, start) in [
        ("", "<VMAF"),
        (":log_fmt=json", "{"),
        (":log_fmt=csv", "Frame,"),
        (":log_fmt=sub", "{0}{1}"),
    ] {
        scene
            .graph(&format!("libvmaf=log_path=report{option}"))
            .succeeds();
        let report = scene.read("report");
        assert!(
            report.starts_with(start)
                && scores
                    .iter()
                    .all(|score| report.contains(&six_decimals(*score))),
            "{report}"
        );
    }
}

#[test]
fn the_receipt_is_the_same_in_the_log_the_report_and_the_metadata() {
    let scene = Scene::new(2);
    let run = scene.graph(&format!("libvmaf=log_fmt=json:log_path=out.json,{PRINT}"));
    let (receipt, report) = (run.receipt(), scene.json("out.json"));
    assert_eq!(
        (&receipt["backend_used"], &receipt["frame_import"]),
        (&"cpu".into(), &"direct".into())
    );
    for key in ["backend_used", "device", "frame_import", "feature_backends"] {
        assert_eq!(report[key], receipt[key]);
        for frame in run.frames() {
            let text = &frame[&format!("lavfi.vmaf.{key}")];
            assert_eq!(
                receipt[key],
                serde_json::from_str(text).unwrap_or(serde_json::json!(text))
            );
        }
    }
}

#[test]
fn no_key_stands_twice_in_the_metadata() {
    let scene = Scene::new(2);
    for (graph, key, value) in [
        // The second filter scores the distorted video against itself.
        (
            "libvmaf=feature=name=psnr,split,libvmaf=feature=name=psnr",
            "psnr_y",
            "60.000000",
        ),
        ("libvmaf=model=name=backend_used", "backend_used", "cpu"),
    ] {
        let run = scene.graph(&format!("{graph},{PRINT}"));
        let prefix = format!("lavfi.vmaf.{key}=");
        let lines = run.succeeds().stdout.lines();
        let values = Vec::from_iter(lines.filter_map(|line| line.strip_prefix(&prefix)));
        assert_eq!(values, [value; 2], "{graph}");
    }
}

#[test]
fn awkward_paths() {
    let scene = Scene::new(2);
    fs::create_dir(scene.path("m:x")).unwrap();
    fs::copy(model_file("vmaf_v0.6.1"), scene.path("m:x/model.json")).unwrap();
    for (typed, name) in [(r"'a\:b.json'", "a:b.json"), ("é好.json", "é好.json")] {
        let options = format!(r"log_fmt=json:log_path={typed}:model='path=m\\\:x/model.json'");
        scene
            .graph(&format!("libvmaf={options},{PRINT}"))
            .gives(&scene.expected());
        assert_eq!(scene.json(name)["frames"][1]["frameNum"], 1);
    }
}

#[test]
fn letter_case_does_not_matter() {
    let scene = Scene::new(3);
    let options = r"pool=MIN:log_fmt=JSON:log_path=out:backend=Auto:model=Version=VMAF_v0.6.1:feature='Name=PSNR\:Enable_MSE=True'";
    let run = scene.graph(&format!("libvmaf={options}"));
    assert_eq!(run.scores(), scene.graph("libvmaf=pool=min").scores());
    assert_eq!(run.warnings(), [""; 0]);
    assert!(scene.json("out")["pooled_metrics"]["mse_y"].is_object());
}

#[test]
fn what_the_stock_filter_ignores_gets_a_warning() {
    let scene = Scene::new(3);
    let plain = scene.graph("libvmaf");
    for (options, named) in [
        ("pool=median", "median"),
        ("log_fmt=yaml:log_path=out", "yaml"),
        (
            r"model='version=vmaf_v0.6.1\:phone_model=true'",
            "phone_model",
        ),
        (
            r"model='version=vmaf_v0.6.1\:enable_transform=1'",
            "true or false",
        ),
        (
            r"model='version=vmaf_v0.6.1\:vif.gain=1'",
            "vif has no such option",
        ),
        (
            r"model='version=vmaf_v0.6.1\:blur.gain=1'",
            "no extractor 'blur'",
        ),
        (r"model='version=vmaf_v0.6.1\:path=a.json'", "path=a.json"),
        (r"feature='name=psnr\:loud=true'", "loud"),
    ] {
        let run = scene.graph(&format!("libvmaf={options}"));
        assert_eq!(run.scores(), plain.scores());
        run.warns_once(named);
    }
    assert!(scene.read("out").starts_with("<VMAF"));
}

#[test]
fn a_report_never_replaces_a_video() {
    let scene = Scene::new(2);
    let video = fs::read(scene.path("dis.y4m")).unwrap();
    for format in ["json", "jsonl"] {
        scene
            .graph(&format!("libvmaf=log_fmt={format}:log_path=dis.y4m"))
            .fails_naming(&["may be a video"]);
    }
    assert!(fs::read(scene.path("dis.y4m")).unwrap() == video);
}
