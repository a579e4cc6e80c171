//! The CUDA spy, in front of a pretend driver, so that it is checked on machines with no card.

use std::fs;
use std::process::Command;

use vmaf_twin_testkit::{CallKind, Fault, Watch};

#[test]
fn it_forwards_traces_and_fails_calls() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("mock.c"), include_str!("mock_cuda.c")).unwrap();
    for arguments in [
        "mock.c -DDRIVER -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda.so.1",
        "mock.c -std=gnu11 libcuda.so.1 -ldl -o user",
    ] {
        let mut compiler = Command::new("cc");
        compiler.args(arguments.split(' ')).current_dir(&folder);
        assert!(compiler.status().unwrap().success());
    }
    let watch = Watch::with_cuda_driver(Some(&path("libcuda.so.1")));
    let run = || {
        let output = watch.apply(&mut Command::new(path("user"))).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };

    let healthy = "41 501 42 7 0 0 0 123 123 0 ";
    assert_eq!(run(), healthy);
    let trace = watch.take_trace();
    let copies: Vec<_> = (trace.copies(0).iter())
        .map(|call| (call.kind, call.size, call.library.as_str()))
        .collect();
    let expected = [
        (CallKind::Download, 500, "user"),
        (CallKind::Upload, 3000, "user"),
    ];
    assert_eq!(copies, expected);
    assert_eq!(trace.live_allocations(), 3);

    for (fault, library, results) in [
        (Fault::Allocation(2), "", "41 501 42 7 0 2 0 123 123 0 "),
        (Fault::Submit(2), "user", "41 501 42 7 0 0 0 123 719 719 "),
        (Fault::Wait(1), "", "41 501 42 7 0 0 0 123 123 719 "),
        (Fault::Submit(1), "another", healthy),
    ] {
        watch.fail(fault, library);
        assert_eq!(run(), results, "{fault:?}");
    }
}

#[test]
#[should_panic = "saw no Vulkan or CUDA call"]
fn a_trace_of_nothing_is_a_failure() {
    Watch::new().take_trace();
}
