//! An unpatched FFmpeg, compiled against libvmaf's own headers, on our library.

use vmaf_twin::{Backend, Chroma};
use vmaf_twin_testkit::model_file;

use crate::field::mean;
use crate::rig::{Tree, extractors, model_twins};
use crate::scene::{Run, Scene, format, graph_arguments};

pub fn gives_libvmafs_scalar_scores() {
    let scene = Scene::of(format(320, 240, Chroma::Yuv420, 10), 6);
    std::fs::copy(model_file("vmaf_v0.6.1neg"), scene.path("neg.json")).unwrap();
    let models =
        r"model='version=vmaf_v0.6.1|path=neg.json\:name=neg\:motion.motion_force_zero=true'";
    let graph =
        format!("libvmaf={models}:feature=name=psnr:n_threads=2:log_fmt=json:log_path=out.json");
    let [ours, theirs] = [Tree::Ours, Tree::Original].map(|library| {
        let run = Run::of(&mut scene.stock_ffmpeg(library, &graph_arguments(&graph)));
        (run.scores().join(" "), scene.json("out.json"))
    });
    assert_eq!(ours.0, theirs.0);
    assert!(ours.0.starts_with(&format!("{} ", mean(&scene))));
    assert!(ours.1["backend_used"] == "cpu" && theirs.1["backend_used"].is_null());
    assert!(theirs.1["frames"][5]["metrics"]["neg"].is_number());
    for part in ["frames", "pooled_metrics"] {
        assert_eq!(ours.1[part], theirs.1[part]);
    }
}

pub fn moves_to_a_device(backend: Backend) {
    let scene = Scene::new(6);
    let graph = graph_arguments("libvmaf=feature=name=psnr:log_fmt=json:log_path=out.json");
    let mut ffmpeg = scene.stock_ffmpeg(Tree::Ours, &graph);
    let run = Run::of(ffmpeg.env("VMAF_BACKEND", backend.to_string()));
    assert_eq!(run.scores(), [mean(&scene)]);
    let twins = [model_twins(backend), vec![format!("psnr_{backend}")]].concat();
    assert_eq!(extractors(&scene.json("out.json")), twins);
}
