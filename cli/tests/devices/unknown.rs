//! Devices that give wrong answers, or none, and report no error.

use std::process::Command;

use vmaf_twin::{Backend, Chroma};
use vmaf_twin_testkit::{CallKind, Fault, Watch};

use crate::common::{Folder, Outcome, PAIR, clip};

const REPORT: &str = "-q --precision max --json -o out.json";

/// With the first-use check on, and the folder as the user's cache.
fn watched(folder: &Folder, watch: &Watch, arguments: &str) -> Outcome {
    let mut bash = Command::new("bash");
    watch
        .apply(&mut bash)
        .env_remove("VMAF_DEVICE_CHECK")
        .env("XDG_CACHE_HOME", folder.path("cache"));
    folder.run(bash, &format!("vmaf {arguments} {REPORT}"))
}

pub fn a_wrong_answer_costs_speed_and_no_score(backend: Backend) {
    let (folder, watch) = (Folder::new(), Watch::new());
    let expected = folder.report(&format!("{PAIR} --feature ciede"));
    let arguments = format!("{PAIR} --feature ciede --backend {backend}");
    for fault in [Fault::Corrupt, Fault::Idle] {
        watch.fail(fault, "");
        let cause = format!("vif_{backend} failed its first-use check on ");
        watched(&folder, &watch, &arguments).exits(0, &[&cause, "computing it on the CPU"]);
        let report = folder.json("out.json");
        assert_eq!(
            (&report["frames"], &report["backend_used"]),
            (&expected["frames"], &"cpu".into())
        );
        watched(&folder, &watch, &format!("{arguments} --no_fallback"))
            .exits(100, &["first-use check"]);
    }
}

pub fn a_wrong_preparation_is_caught_too(backend: Backend) {
    let (folder, watch) = (Folder::new(), Watch::new());
    let smaller = Folder::with(clip(48, 36, Chroma::Yuv420, 8));
    let files = format!(
        "ref.y4m {:?} -n --feature psnr --pairing order",
        smaller.path("dis.y4m")
    );
    watched(
        &folder,
        &watch,
        &format!("{PAIR} -n --feature psnr --backend {backend}"),
    )
    .succeeds();
    watch.fail(Fault::Idle, "");
    watched(
        &folder,
        &watch,
        &format!("{files} --backend {backend} --no_fallback"),
    )
    .exits(100, &["the preparation failed its first-use check"]);
}

pub fn every_twin_passes_once_for_all_runs(backend: Backend) {
    let (folder, watch) = (
        Folder::with(clip(224, 224, Chroma::Yuv444, 10)),
        Watch::new(),
    );
    let twins = vmaf_twin::extractors()
        .filter(|info| info.twin(backend).is_some() && info.name != "motion_v2");
    let features = String::from_iter(twins.map(|info| format!(" --feature {}", info.name)));
    let arguments = format!("{PAIR} --frame_cnt 1 -n {features} --backend {backend} --no_fallback");
    let [first, second] = [(); 2].map(|()| {
        watched(&folder, &watch, &arguments).succeeds();
        watch.take_trace().count(CallKind::Submit)
    });
    let mut bash = Command::new("bash");
    watch.apply(&mut bash);
    folder.run(bash, &format!("vmaf {arguments}")).succeeds();
    assert!(first > second);
    assert_eq!(second, watch.take_trace().count(CallKind::Submit));
}

pub fn a_device_that_hangs_is_an_error(backend: Backend) {
    let (folder, watch) = (Folder::new(), Watch::new());
    watch.fail(Fault::Hang, "");
    let mut bash = Command::new("bash");
    watch.apply(&mut bash).env("VMAF_DEVICE_TIMEOUT", "0.2");
    let script = format!("vmaf {PAIR} -n --feature psnr --backend {backend}");
    folder
        .run(bash, &script)
        .exits(1, &["has not finished its work in 0.2 s"]);
}
