//! Each flag means what it means to libvmaf.

use serde_json::{Value, json};
use vmaf_twin_testkit::{Oracle, Scores, model_file};

use crate::common::{Folder, PAIR, assert_near, series};

const MODEL: &str = "version=vmaf_v0.6.1";

#[track_caller]
fn assert_matches(report: &Value, expected: &Scores) {
    assert_near(report, expected, |key| {
        if key.starts_with("vmaf") { 1e-9 } else { 0.0 }
    });
}

#[test]
fn prints_the_mean_and_the_receipt() {
    let folder = Folder::new();
    let expected = Oracle::new(&[MODEL], &[])
        .score(folder.clip.pairs())
        .unwrap();
    let line = format!("vmaf_v0.6.1: {:.6}\n", expected.mean("vmaf").unwrap());
    let outcome = folder.vmaf(PAIR).succeeds();
    assert!(outcome.stdout.starts_with(&line), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("backend_used: cpu\n") && outcome.stdout.contains("adm (cpu)"));
    assert_eq!(outcome.stderr, "");
    assert_eq!(
        folder
            .vmaf(&format!("{PAIR} -o out.xml"))
            .exits(0, &[&line])
            .stdout,
        ""
    );
    assert_eq!(
        folder
            .vmaf(&format!("{PAIR} -o out.xml -q"))
            .succeeds()
            .stderr,
        ""
    );
}

#[test]
fn a_collection_gives_a_confidence_interval() {
    let folder = Folder::new();
    let model = format!("path={}", model_file("vmaf_b_v0.6.3").display());
    let expected = Oracle::new(&[&model], &[])
        .score(folder.clip.pairs())
        .unwrap();
    assert_matches(&folder.report(&format!("{PAIR} -m '{model}'")), &expected);

    let [bagging, low, high, deviation] = ["bagging", "ci_p95_lo", "ci_p95_hi", "stddev"]
        .map(|ending| expected.mean(&format!("vmaf_{ending}")).unwrap());
    let line = format!(
        "vmaf_b_v0.6.3: {bagging:.6}, ci.p95: [{low:.6}, {high:.6}], stddev: {deviation:.6}"
    );
    let outcome = folder
        .vmaf(&format!("{PAIR} -m vmaf_b_v0.6.3:conf_interval"))
        .succeeds();
    assert_eq!(outcome.stdout.lines().nth(1), Some(&*line));
}

#[test]
fn models_that_are_not_built_in_load_by_their_path() {
    let folder = Folder::new();
    for name in [
        "other_models/nflxtrain_norm_type_none",
        "other_models/vmaf_v0.6.1mfz",
        "vmaf_4k_rb_v0.6.2/vmaf_4k_rb_v0.6.2",
    ] {
        let model = format!("path={}:disable_clip", model_file(name).display());
        let expected = Oracle::new(&[&model], &[])
            .score(folder.clip.pairs())
            .unwrap();
        let report = folder.report(&format!("{PAIR} -m '{model}'"));
        let pooled = report["pooled_metrics"].as_object().unwrap();
        assert_eq!(pooled.len(), expected.pooled.len(), "{name}");
        for (key, [_, _, mean, _]) in &expected.pooled {
            let ours = pooled[key]["mean"].as_f64().unwrap();
            assert!(
                (ours - mean).abs() <= 0.01,
                "{name}, {key}: {ours}, not {mean}"
            );
        }
    }
}

#[test]
fn scores_several_models_and_features() {
    let folder = Folder::new();
    let models = [
        MODEL,
        "version=vmaf_v0.6.1neg:name=vmaf_neg:enable_transform",
    ];
    let feature = "psnr=enable_mse=true";
    let report = folder.report(&format!(
        "{PAIR} -m {} --feature {feature}",
        models.join(" -m ")
    ));
    assert_matches(
        &report,
        &Oracle::new(&models, &[feature])
            .score(folder.clip.pairs())
            .unwrap(),
    );
}

#[test]
fn loads_a_model_from_an_awkward_path() {
    let folder = Folder::new();
    folder.write(
        "m:x é.json",
        std::fs::read(model_file("vmaf_v0.6.1")).unwrap(),
    );
    let report = folder.report(&format!(r"{PAIR} --model 'path=m\:x é.json'"));
    assert_eq!(report["frames"], folder.report(PAIR)["frames"]);
}

#[test]
fn no_prediction_leaves_features_only() {
    let folder = Folder::new();
    let expected = Oracle::new(&[], &["psnr"])
        .score(folder.clip.pairs())
        .unwrap();
    assert_matches(
        &folder.report(&format!("{PAIR} -n --feature psnr")),
        &expected,
    );
    let expected = Oracle::new(&[], &["adm", "motion", "vif"])
        .score(folder.clip.pairs())
        .unwrap();
    assert_matches(&folder.report(&format!("{PAIR} -n -m {MODEL}")), &expected);
}

#[test]
fn subsamples_and_warns_of_an_even_step() {
    let folder = Folder::new();
    let oracle = Oracle {
        subsample: 3,
        ..Oracle::new(&[MODEL], &[])
    };
    let report = folder.report(&format!("{PAIR} --subsample 3"));
    assert_matches(&report, &oracle.score(folder.clip.pairs()).unwrap());
    let warnings = |step| {
        let outcome = folder
            .vmaf(&format!("{PAIR} --subsample {step}"))
            .succeeds();
        outcome.stderr.matches("even").count()
    };
    assert_eq!([0, 1, 2, 3].map(warnings), [0, 0, 1, 0]);
}

#[test]
fn skips_and_counts_frames() {
    let folder = Folder::new();
    let pairs = (0..2).map(|index| (folder.clip.pair(index + 1).0, folder.clip.pair(index + 2).1));
    let report = folder.report(&format!(
        "{PAIR} --frame_skip_ref 1 --frame_skip_dist 2 --frame_cnt 2"
    ));
    assert_matches(&report, &Oracle::new(&[MODEL], &[]).score(pairs).unwrap());
    assert_eq!(
        series(&folder.report(&format!("{PAIR} --frame_cnt 0")), "vmaf").len(),
        5
    );
}

#[test]
fn masks_and_threads_change_no_value() {
    let folder = Folder::new();
    let expected = folder.report(PAIR);
    for flags in [
        "--cpumask -1",
        "--cpumask 4294967295",
        "--cpumask=0x18",
        "--cpumask 020 --gpumask 0xFFFFFFFF",
        "-c 8",
        "--threads 0",
        "--threads 1 --thread 3",
        "--backend cpu --no_fallback",
        "--backend auto",
    ] {
        let report = folder.report(&format!("{PAIR} {flags}"));
        assert_eq!(report["frames"], expected["frames"], "{flags}");
    }
}

#[test]
fn the_receipt_is_at_the_top_level() {
    let report = Folder::new().report(&format!("{PAIR} -n --feature psnr"));
    assert_eq!(report["backend_used"], "cpu");
    assert_eq!(report["frame_import"], "direct");
    assert!(report["device"].is_string());
    assert_eq!(
        report["feature_backends"],
        json!([{"extractor": "psnr", "backend": "cpu"}])
    );
}

#[test]
fn prints_version_and_help() {
    let folder = Folder::new();
    assert!(
        folder
            .vmaf("-v")
            .succeeds()
            .stdout
            .contains(env!("CARGO_PKG_VERSION"))
    );
    assert!(
        folder
            .vmaf("--help")
            .succeeds()
            .stdout
            .contains("-h, --height")
    );
}
