//! Frames from NVIDIA's decoder: 1080 rows in a surface of 1088. H.264 decodes to the same bits
//! everywhere, so the software decoder and the CPU give the expected scores.

use std::thread;

use serde_json::Value;
use vmaf_twin_testkit::Watch;

use crate::rig::{RECORD, Work, take_copies};
use crate::scene::{Run, Scene};

pub const TESTS: [(&str, fn()); 4] = [
    ("the_same_scores_in_20_runs", the_same_scores_in_20_runs),
    ("four_instances", four_instances),
    ("the_decoders_own_surfaces", the_decoders_own_surfaces),
    ("a_software_reference", a_software_reference),
];

const FRAMES: usize = 40;
const NVDEC: &str = "-hwaccel cuda -hwaccel_output_format cuda";

struct Encodes {
    scene: Scene,
    expected: Vec<Value>,
}

impl Encodes {
    fn new() -> Self {
        let scene = Scene::new(1);
        let encode = |quality| {
            format!(
                "-frames:v {FRAMES} -pix_fmt yuv420p -c:v libx264 -preset veryfast -crf {quality}"
            )
        };
        scene
            .ffmpeg(&format!(
                "-f lavfi -i testsrc2=s=1920x1080 {} ref.mp4 {} dis.mp4",
                encode(15),
                encode(38)
            ))
            .succeeds();
        let filter = Work::MODEL.filter();
        scene
            .ffmpeg(&format!(
                "-i dis.mp4 -i ref.mp4 -filter_complex {filter}[out] {RECORD}"
            ))
            .succeeds();
        let expected = scene.side_data("out.h264");
        assert_eq!(expected.len(), FRAMES);
        Self { scene, expected }
    }

    /// Scores in a graph for each name, with these options before the inputs.
    fn check(&self, [distorted, reference]: [&str; 2], names: &[&str], import: &str) {
        let filter = Work::MODEL.filter();
        let graphs = names.iter().map(|name| {
            let output = RECORD.replace("out", name);
            format!("-filter_complex [0][1]{filter},hwdownload,format=nv12[{name}] {output} ")
        });
        let graphs: String = graphs.collect();
        let run = self.scene.ffmpeg(&format!(
            "{distorted} -i dis.mp4 {reference} -i ref.mp4 {graphs}"
        ));
        assert_eq!(run.receipt()["backend_used"], "cuda", "{}", run.log);
        assert_eq!(run.receipt()["frame_import"], import, "{}", run.log);
        for name in names {
            let records = self.scene.side_data(&format!("{name}.h264"));
            assert_eq!(records.len(), FRAMES, "{}", run.log);
            for (index, (record, expected)) in records.iter().zip(&self.expected).enumerate() {
                assert_eq!(
                    record["metrics"], expected["metrics"],
                    "frame {index} of {name}"
                );
            }
        }
    }
}

fn the_same_scores_in_20_runs() {
    let encodes = &Encodes::new();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            scope.spawn(move || (0..5).for_each(|_| encodes.check([NVDEC; 2], &[name], "direct")));
        }
    });
}

fn four_instances() {
    Encodes::new().check([NVDEC; 2], &["a", "b", "c", "d"], "direct");
}

/// By default FFmpeg copies each picture out of the decoder. Without that copy there is none at all,
/// and the frames come from the smallest pool that the decoder can have.
fn the_decoders_own_surfaces() {
    let encodes = Encodes::new();
    let unsafe_output = format!("{NVDEC} -hwaccel_flags +unsafe_output -threads 1");
    encodes.check([&unsafe_output; 2], &["a"], "direct");

    let watch = Watch::new();
    let arguments = format!(
        "{unsafe_output} -i dis.mp4 {unsafe_output} -i ref.mp4 -lavfi libvmaf_cuda -f null -"
    );
    let run = Run::of(watch.apply(&mut encodes.scene.command(&arguments)));
    assert_eq!(run.receipt()["frame_import"], "direct");
    let mut copies = take_copies(&watch, 1920 * 1080 / 4);
    // The decoder's library moves the bitstream and its own pictures.
    copies.retain(|call| !call.library.contains("nvcuvid"));
    assert!(copies.is_empty(), "{copies:?}");
}

fn a_software_reference() {
    Encodes::new().check([NVDEC, ""], &["a"], "host-copy");
}
