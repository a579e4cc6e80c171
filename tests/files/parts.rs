//! Parts of a run, and their merging.

use fastrand::Rng;
use vmaf_twin::Backend;

use crate::studio::{Studio, assert_says};

pub fn merge_into_the_whole(backend: Backend) {
    let studio = Studio::of_size(192, 144, 150);
    studio.make(
        "open='-x264-params open-gop=1:keyint=24:min-keyint=24:scenecut=0:bframes=3:b-adapt=0'
         master variable.mkv $open -vf 'settb=1/1000,setpts=N*40+12*sin(N*1.7)' -fps_mode passthrough -enc_time_base 1/1000
         encode variable.mkv open.ts $open -vf setpts=N/25/TB -r 25
         encode ref.mp4 slipped.mp4 $open -vf \"select='gt(n,6)*not(between(n,70,74))',setpts=N/25/TB,scale=96:72\"
         ff -i ref.mp4 -c:v mpeg2video -g 12 -bf 2 -q:v 6 mpeg2.ts
         encode ref.mp4 raw.h264 -g 20",
    );
    let rng = &mut Rng::with_seed(1);
    for pair in [
        "variable.mkv open.ts",
        "ref.mp4 slipped.mp4",
        "mpeg2.ts raw.h264 --subsample 3",
        "variable.mkv open.ts --pairing order",
    ] {
        let arguments =
            format!("{pair} --feature psnr=enable_apsnr=true --feature xpsnr --backend {backend}");
        let whole = studio.report(&arguments);
        // One part starts just before a key frame, at a frame that is coded after it.
        let cuts = [0, 47, rng.usize(80..100), rng.usize(120..149)].map(|cut| cut.to_string());
        for (part, first) in cuts.iter().enumerate() {
            let end = cuts.get(part + 1).map_or("", String::as_str);
            studio
                .shell(&format!(
                    "vmaf {arguments} --frames {first}:{end} -o {part}.json"
                ))
                .succeeds();
        }
        studio
            .shell("vmaf merge 2.json 0.json 3.json 1.json --precision max -o all.json")
            .succeeds();
        let merged = studio.json("all.json");
        for member in [
            "frames",
            "pooled_metrics",
            "aggregate_metrics",
            "counts",
            "complete",
        ] {
            assert_eq!(merged[member], whole[member], "{member} of {pair}");
        }
    }
    assert_says(
        &studio.shell("vmaf merge 0.json 2.json -o all.json"),
        1,
        &["no report has the frames 47 to"],
    );
}

pub fn times_choose_frames() {
    let studio = Studio::new(36);
    let by_number = studio.report("ref.mp4 dis.mp4 --frames 10:20");
    assert_eq!(by_number["frames"][0]["time"], 0.4);
    assert_eq!(
        studio.report("ref.mp4 dis.mp4 --start 0:00.4 --duration 0.4")["frames"],
        by_number["frames"]
    );
    assert_says(
        &studio.shell("vmaf ref.mp4 dis.mp4 --frames 50:60"),
        101,
        &["no frames"],
    );
}
