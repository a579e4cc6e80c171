//! Decoding on a card. Run it there with `--ignored nvdec`.

use tempfile::TempDir;

use crate::program::{lines, read_log, run};
use crate::video::Pipeline;

#[test]
#[ignore = "needs NVDEC"]
fn frames_are_paired_scaled_and_scored_on_the_card_with_the_cpus_bits() {
    let folder = TempDir::new().unwrap();
    let [source, same, small] = [(360, 15), (360, 35), (180, 30)].map(|(height, quantizer)| {
        let path = folder.path().join(format!("{quantizer}.mkv"));
        Pipeline::play(&format!(
            "videotestsrc num-buffers=60 horizontal-speed=3 ! video/x-raw,format=I420,width=640,height=360 \
             ! videoscale ! video/x-raw,width={},height={height} \
             ! x264enc pass=quant quantizer={quantizer} speed-preset=veryfast ! matroskamux ! filesink location={path:?}",
            height * 16 / 9
        ))
        .finish();
        path
    });
    let [on_the_card, on_the_cpu] = ["--decoder=cuda", "--decoder=software"].map(|flag| {
        let mut process = run(&[
            &source,
            &same,
            &small,
            &flag,
            &"--no-fallback",
            &"--log=log",
        ]);
        process.succeed();
        assert!(
            !process.output().contains("warning"),
            "{}",
            process.output()
        );
        read_log(&process.folder.path().join("log"))
    });
    for name in ["35.mkv", "30.mkv"] {
        let [found, expected] = [&on_the_card, &on_the_cpu].map(|log| {
            Vec::from_iter(
                lines(log, "rendition", name)
                    .filter(|line| line["type"] == "frame")
                    .map(|line| &line["metrics"]),
            )
        });
        assert!(found == expected && found.len() == 60, "{name}");
        let pooled = lines(&on_the_card, "rendition", name).last().unwrap();
        assert_eq!(pooled["backend_used"], "cuda");
        assert!(
            !pooled["frame_import"].as_str().unwrap().contains("host"),
            "{pooled}"
        );
    }
}
