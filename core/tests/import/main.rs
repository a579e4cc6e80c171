//! A program that owns a CUDA context or a Vulkan device, and scores its own frames through the
//! public API. Each test runs in a process of its own, under the spies.

mod checks;
mod cuda;
mod vulkan;

use std::env;
use std::process::{Command, ExitCode};

use vmaf_twin::Backend;
use vmaf_twin_testkit::libtest_mimic::{self, Arguments, Trial};
use vmaf_twin_testkit::{
    CudaHost, Host, VulkanHost, Watch, device_trial, missing_device, missing_validation, unless,
};

/// Runs the test `name` of this program again, as a child under this watch.
fn rerun(name: &str, watch: &Watch) {
    let mut command = Command::new("timeout");
    command
        .args(["-s", "KILL", "200"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", name]);
    let output = watch.apply(&mut command).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    assert!(
        output.status.success() && said.contains("1 passed"),
        "{}\n{said}",
        output.status
    );
}

fn trial(backend: Backend, name: &str, lack: Option<String>, test: fn(&Watch)) -> Trial {
    let name = format!("{backend}::{name}");
    if let Some(watch) = Watch::inherited() {
        return Trial::test(name, move || {
            test(&watch);
            Ok(())
        });
    }
    let trial = device_trial(name.clone(), backend, move || {
        if name.contains(VALIDATED) {
            let watch = Watch::new().validated();
            rerun(&name, &watch);
            assert_eq!(watch.take_findings(), [""; 0]);
        } else {
            rerun(&name, &Watch::new());
        }
        Ok(())
    });
    unless(lack, trial)
}

/// In the names of the tests that run under Khronos's validation layer.
const VALIDATED: &str = "validated::";

type Test = (&'static str, fn(&Watch));

fn for_any_host<H: Host>() -> [Test; 7] {
    [
        ("are_read_in_place", checks::are_read_in_place::<H>),
        (
            "move_only_if_they_are_read",
            checks::move_only_if_they_are_read::<H>,
        ),
        (
            "are_downloaded_once_for_the_cpu",
            checks::are_downloaded_once_for_the_cpu::<H>,
        ),
        (
            "from_elsewhere_are_copied",
            checks::from_elsewhere_are_copied::<H>,
        ),
        (
            "may_be_shared_by_four_scorers",
            checks::may_be_shared_by_four_scorers::<H>,
        ),
        (
            "come_back_after_a_failure",
            checks::come_back_after_a_failure::<H>,
        ),
        (
            "leave_memory_flat_over_500_starts",
            checks::leave_memory_flat_over_500_starts::<H>,
        ),
    ]
}

fn vulkan_trials<const MULTI_PLANAR: bool>(kind: &str, lack: Option<String>) -> Vec<Trial> {
    let only_here: [Test; 2] = [
        (
            "unsampled_are_copied_on_the_device",
            vulkan::unsampled_are_copied_on_the_device::<MULTI_PLANAR>,
        ),
        (
            "unusable_are_refused",
            vulkan::unusable_are_refused::<MULTI_PLANAR>,
        ),
    ];
    let tests = for_any_host::<VulkanHost<MULTI_PLANAR>>()
        .into_iter()
        .chain(only_here);
    let lacks_family = lack.clone().or_else(|| {
        can_ask_vulkan()
            .then(vulkan::missing_second_family)
            .flatten()
    });
    let name = format!("{kind}::of_another_queue_family_are_handed_over");
    let mut trials = vec![trial(
        Backend::Vulkan,
        &name,
        lacks_family,
        vulkan::of_another_queue_family_are_handed_over::<MULTI_PLANAR>,
    )];
    for (name, test) in tests {
        trials.push(trial(
            Backend::Vulkan,
            &format!("{kind}::{name}"),
            lack.clone(),
            test,
        ));
        // The layer takes a pretended loss of the device for a misuse, and makes a long test longer.
        if !["failure", "500"].iter().any(|part| name.contains(part)) {
            let lack = lack.clone().or_else(missing_validation);
            trials.push(trial(
                Backend::Vulkan,
                &format!("{kind}::{VALIDATED}{name}"),
                lack,
                test,
            ));
        }
    }
    trials
}

fn can_ask_vulkan() -> bool {
    Watch::inherited().is_none() && missing_device(Backend::Vulkan).is_none()
}

fn main() -> ExitCode {
    let only_cuda: [Test; 3] = [
        (
            "leave_the_primary_context_fit_for_ffmpeg",
            cuda::leave_the_primary_context_fit_for_ffmpeg,
        ),
        ("wait_for_their_stream", cuda::wait_for_their_stream),
        ("unusable_are_refused", cuda::unusable_are_refused),
    ];
    let tests = for_any_host::<CudaHost>().into_iter().chain(only_cuda);
    let mut trials: Vec<_> = tests
        .map(|(name, test)| trial(Backend::Cuda, &format!("pitched::{name}"), None, test))
        .collect();

    trials.extend(vulkan_trials::<false>("image_per_plane", None));
    let lack = can_ask_vulkan()
        .then(vulkan::missing_multi_planar_images)
        .flatten();
    trials.extend(vulkan_trials::<true>("multi_planar", lack));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
