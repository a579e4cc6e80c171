//! Reuse, repetition, sharing and faults.

use std::{
    path::PathBuf,
    process::Command,
    sync::{LazyLock, mpsc},
};

use gst::{prelude::*, query::Allocation};
use gst_video::VideoFormat::{I420, Nv12};
use vmaf_twin_testkit::{CallKind, Fault, Watch};

use crate::{
    common::Metrics,
    native,
    run::Run,
    scenes::{PLUGIN, SINK, Setup},
    video::{Device, Feed, Images, Video},
};

/// Shows `see` each of the element's answers to an input's allocation queries.
fn on_allocation(run: &Run, pad: &str, see: impl Fn(&mut Allocation) + Send + Sync + 'static) {
    let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
    let source = run.pad("v", pad).peer().unwrap();
    source.add_probe(answered, move |_, probed| {
        if let gst::QueryViewMut::Allocation(query) = probed.query_mut().unwrap().view_mut() {
            see(query);
        }
        gst::PadProbeReturn::Ok
    });
}

/// Lets each input's pool have no more buffers than the element asks for.
pub fn limit_pools(run: &Run) {
    for pad in ["ref_sink", "dist_sink"] {
        on_allocation(run, pad, |query| {
            let (pool, size, min, _) = query.allocation_pools().next().unwrap();
            query.set_nth_allocation_pool(0, pool.as_ref(), size, min, min);
        });
    }
}

/// Whether each answer to the reference has a pool, and its least and most buffers.
fn answers(run: Run, feeds: &[Feed; 2]) -> Vec<(bool, u32, u32)> {
    let (sender, seen) = mpsc::channel();
    on_allocation(&run, "ref_sink", move |query| {
        let (pool, _, min, max) = query.allocation_pools().next().unwrap();
        sender.send((pool.is_some(), min, max)).unwrap();
    });
    assert_eq!(run.feed(feeds).errors, []);
    seen.try_iter().collect()
}

pub fn upstream_learns_how_many_buffers_are_held(setup: &Setup) {
    let (video, upload) = (Video::new(Nv12, 24), setup.upload());
    let properties = setup.work(false).0 + " threads=1";
    let uploading = || Run::around(&properties, [&upload, &upload], SINK);
    let feeds = video.in_system_memory();
    let (_, held, _) = answers(uploading(), &feeds)[0];

    let run = uploading();
    let asked = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PUSH;
    run.pad("v", "src").add_probe(asked, |_, probed| {
        let gst::QueryViewMut::Allocation(query) = probed.query_mut().unwrap().view_mut() else {
            return gst::PadProbeReturn::Ok;
        };
        query.add_allocation_pool(Some(&gst::BufferPool::new()), 1, 2, 3);
        gst::PadProbeReturn::Handled
    });
    assert_eq!(answers(run, &feeds)[0], (true, held + 2, held + 3));

    // An appsrc does not name its device, so the first answer is the CPU's, which holds fewer.
    let [_, on_device] = Device::new(setup.memory).frames(video, Images::NV12);
    let [planar, _] = Video::new(I420, 24).in_system_memory();
    let convert = "videoconvert ! video/x-raw,format=NV12 !";
    let told = answers(
        Run::around(&properties, [convert, ""], SINK),
        &[planar, on_device],
    );
    assert!(
        told[0].1 < held && told[told.len() - 1].1 == held,
        "{told:?}"
    );
}

pub fn a_pool_of_the_size_asked_for_is_enough(setup: &Setup) {
    const FRAMES: usize = 100;
    let (video, (properties, request)) = (Video::new(Nv12, FRAMES), setup.work(setup.is_card));
    let (expected, upload) = (video.cpu_scores(&request), setup.upload());
    for output in ["reference", "distorted"] {
        let run = Run::around(
            &format!("{properties} output={output}"),
            [&upload, &upload],
            SINK,
        );
        limit_pools(&run);
        let outcome = run.feed(&video.in_system_memory());
        outcome.assert_scored("v", &expected, setup.receipt("direct"));
        let trace = Watch::inherited().unwrap().take_trace();
        let allocations = trace.count(CallKind::Allocation);
        assert!(allocations < FRAMES, "{allocations} allocations");
    }
}

pub fn every_run_gives_the_same_scores(setup: &Setup) {
    let (video, (properties, request)) = (Video::new(Nv12, 24), setup.work(setup.is_card));
    let (expected, upload) = (video.cpu_scores(&request), setup.upload());
    let (feeds, device) = (video.in_system_memory(), Device::new(setup.memory));
    for _ in 0..if setup.is_card { 20 } else { 3 } {
        let run = Run::around(&properties, [&upload, &upload], SINK);
        run.0.set_context(&device.context());
        let outcome = run.feed(&feeds);
        outcome.assert_scored("v", &expected, setup.receipt("direct"));
    }
}

pub fn four_elements_share_the_frames(setup: &Setup) {
    let (video, (properties, request)) = (Video::new(Nv12, 24), setup.work(setup.is_card));
    let (expected, upload) = (video.cpu_scores(&request), setup.upload());
    let mut description = format!(
        "appsrc name=ref format=time ! {upload} tee name=r \
         appsrc name=dist format=time ! {upload} tee name=d"
    );
    for n in 0..4 {
        description += &format!(
            " twinvmaf name=v{n} {properties} ! {SINK} \
             r. ! queue ! v{n}.ref_sink d. ! queue ! v{n}.dist_sink"
        );
    }
    let outcome = Run::new(&description).feed(&video.in_system_memory());
    for n in 0..4 {
        outcome.assert_scored(&format!("v{n}"), &expected, setup.receipt("direct"));
    }
}

/// Everything that the element makes on a device holds a reference to it.
pub fn restarts_leave_nothing_on_the_device(setup: &Setup) {
    let (video, device) = (Video::new(Nv12, 3), Device::new(setup.memory));
    let (feeds, watch) = (
        device.frames(video, Images::NV12),
        Watch::inherited().unwrap(),
    );
    let references = device.0.ref_count();
    let works = [false, setup.is_card].map(|with_model| {
        let (properties, request) = setup.work(with_model);
        (properties, video.cpu_scores(&request))
    });
    watch.clear_trace();
    for start in 0..if setup.is_card { 500 } else { 10 } {
        let (properties, expected) = &works[usize::from(start % 50 == 0)];
        let outcome = Run::around(&format!("{properties} threads=1"), ["", ""], SINK).feed(&feeds);
        outcome.assert_scored("v", expected, setup.receipt_of_held());
        let left = (watch.take_trace().live_allocations(), device.0.ref_count());
        assert_eq!(left, (0, references), "after start {start}");
        eprintln!("start {start} left nothing");
    }
}

pub fn a_device_that_fails_is_a_pipeline_error(setup: &Setup) {
    use Fault::{Allocation, Submit, Wait};
    let (video, (properties, request)) = (Video::new(Nv12, 12), setup.work(false));
    let (watch, device) = (Watch::inherited().unwrap(), Device::new(setup.memory));
    let feeds = device.frames(video, Images::NV12);
    for fault in [
        Allocation(1),
        Allocation(6),
        Submit(1),
        Submit(9),
        Wait(1),
        Wait(9),
    ] {
        watch.fail(fault, PLUGIN);
        let errors = Run::around(&properties, ["", ""], SINK).feed(&feeds).errors;
        watch.heal();
        let backend = setup.memory.to_string();
        let is_ours = |(source, text): &(String, String)| {
            source == "v" && text.to_lowercase().starts_with(&backend)
        };
        assert!(errors.iter().any(is_ours), "{fault:?}: {errors:?}");
    }
    let outcome = Run::around(&properties, ["", ""], SINK).feed(&feeds);
    outcome.assert_scored("v", &video.cpu_scores(&request), setup.receipt_of_held());
}

/// The reference and its encode, with 1080 rows in pictures of 1088.
pub static ENCODES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    [20, 40].map(|quantizer| {
        let recipe = format!(
            "videotestsrc num-buffers=40 pattern=zone-plate kx2=20 ky2=20 kt=3 \
             foreground-color=0xffe04020 background-color=0xff2060c0 \
             ! video/x-raw,format=I420,width=1920,height=1080 \
             ! x264enc pass=quant quantizer={quantizer} speed-preset=veryfast \
             ! video/x-h264,stream-format=byte-stream,profile=high"
        );
        native::kept("h264", &recipe, |path| {
            let mut launch = Command::new("gst-launch-1.0");
            launch
                .env_remove("GST_REGISTRY_DISABLE")
                .args(recipe.split_whitespace());
            launch.args(["!", "filesink", &format!("location={}", path.display())]);
            assert!(
                launch.output().unwrap().status.success(),
                "x264enc is needed"
            );
        })
    })
});

/// `decoder` may end with properties and caps.
fn decode(decoder: &str) -> Run {
    let [reference, distorted] = ENCODES.each_ref().map(|file| file.display());
    Run::new(&format!(
        "filesrc location={reference} ! h264parse ! {decoder} \
         ! twinvmaf name=v pairing=order features=psnr ! {SINK} \
         filesrc location={distorted} ! h264parse ! {decoder} ! v.dist_sink"
    ))
}

fn decoded_cpu_scores() -> Vec<Metrics> {
    let scores = decode("nvh264dec ! video/x-raw").play().scores("v");
    assert_eq!(scores.len(), 40);
    scores
}

pub fn nvdec_gives_the_same_scores_in_every_run(setup: &Setup) {
    let expected = decoded_cpu_scores();
    let device = Device::new(setup.memory);
    for index in 0..20 {
        let run = decode("nvh264dec");
        if index > 0 {
            run.0.set_context(&device.context());
        }
        run.play().assert_scored("v", &expected, ["cuda", "direct"]);
        setup.assert_copies((1920, 1080), &[]);
    }
}

pub fn nvdec_surfaces_can_be_reused_at_once(_: &Setup) {
    let expected = decoded_cpu_scores();
    let mut decoders = vec!["nvh264dec"];
    if gst::version() >= (1, 24, 0, 0) {
        // It then hands out its own surfaces, and has two more than we ask for.
        decoders.push("nvh264dec num-output-surfaces=0");
    }
    for decoder in decoders {
        let run = decode(decoder);
        limit_pools(&run);
        run.play().assert_scored("v", &expected, ["cuda", "direct"]);
    }
}

pub fn nvdec_feeds_four_pipelines_at_once(_: &Setup) {
    let expected = decoded_cpu_scores();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let outcome = || decode("nvh264dec").play();
            let expected = &expected;
            scope.spawn(move || outcome().assert_scored("v", expected, ["cuda", "direct"]));
        }
    });
}
