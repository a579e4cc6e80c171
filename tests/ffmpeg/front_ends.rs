//! The command, the element, the filter and the monitor are one meter: they say the same of the same files.

use serde_json::{Value, json};

use crate::scene::Scene;

const FFMPEG: &str = "ffmpeg -nostdin -v warning -y";

/// `element` has the properties, and each of the others a source that gives raw video.
fn pipeline(reference: &str, element: &str, distorted: &str) -> String {
    format!(
        "gst-launch-1.0 -q {reference} ! vmaf name=v {element} ! fakesink {distorted} ! v.dist_sink"
    )
}

fn decoded(name: &str) -> String {
    format!("filesrc location={name} ! decodebin")
}

fn kinds(report: &Value) -> Vec<&str> {
    let warnings = report["warnings"].as_array().unwrap().iter();
    warnings
        .map(|warning| warning["kind"].as_str().unwrap())
        .collect()
}

#[test]
fn real_encodes_give_one_result_in_every_front_end() {
    let scene = Scene::new(30);
    let encode = "-c:v libx264 -bf 0 -pix_fmt yuv420p";
    let late = "-vf trim=start_frame=4,setpts=PTS-STARTPTS";
    scene.shell(&format!("set -e
        {FFMPEG} -i ref.y4m {encode} -crf 8 ref.mp4 {encode} -crf 30 dis.mp4 {late} {encode} -crf 30 late.mp4
        for name in ref dis late; do {FFMPEG} -i $name.mp4 $name.y4m; done")).succeeds();
    for (name, pairing, unmatched) in [("dis", "order", 0), ("late", "content", 4)] {
        let element =
            format!("pairing={pairing} features=psnr subsample=3 results-filename=element.json");
        let element = pipeline(
            &decoded("ref.mp4"),
            &element,
            &decoded(&format!("{name}.mp4")),
        );
        scene.shell(&format!("set -e; rm -f monitor.jsonl
            vmaf -r ref.y4m -d {name}.y4m --pairing {pairing} --feature psnr --subsample 3 --json -o command.json
            vmaf -r ref.y4m -d {name}.y4m --pairing {pairing} --feature psnr --subsample 3 -q --jsonl -o command.jsonl
            {element}
            {FFMPEG} -i {name}.mp4 -i ref.mp4 -f null - \
                -lavfi libvmaf=pairing={pairing}:feature=name=psnr:n_subsample=3:log_fmt=json:log_path=filter.json
            vmaf-monitor ref.mp4 {name}.mp4 --pairing {pairing} --feature psnr --subsample 3 --log monitor.jsonl")).succeeds();

        let command = scene.json("command.json");
        assert_eq!(command["counts"]["reference_unmatched"], unmatched);
        assert_eq!(command["frames"][1]["reference_frame"], 3 + unmatched);
        for other in ["element.json", "filter.json"].map(|name| scene.json(name)) {
            for member in [
                "complete",
                "pooled_metrics",
                "counts",
                "models",
                "warnings",
                "feature_backends",
            ] {
                assert_eq!(other[member], command[member], "{member}");
            }
            for (theirs, ours) in other["frames"]
                .as_array()
                .unwrap()
                .iter()
                .zip(command["frames"].as_array().unwrap())
            {
                for member in ["frameNum", "reference_frame", "distorted_frame", "metrics"] {
                    assert_eq!(theirs[member], ours[member], "{member}");
                }
                assert!(
                    (theirs["time"].as_f64().unwrap() - ours["time"].as_f64().unwrap()).abs()
                        < 1e-6
                );
            }
            for (side, member) in ["reference", "distorted"]
                .into_iter()
                .flat_map(|side| ["size", "format", "rate", "frames"].map(|member| (side, member)))
            {
                assert_eq!(
                    other["inputs"][side][member], command["inputs"][side][member],
                    "{side} {member}"
                );
            }
        }
        let [command, monitor] =
            ["command.jsonl", "monitor.jsonl"].map(|log| scene.lines(log, "pooled").remove(0));
        for member in ["complete", "pooled_metrics", "counts", "models"] {
            assert_eq!(monitor[member], command[member], "{member}");
        }
    }
    let input = &scene.json("element.json")["inputs"]["distorted"];
    assert!(input["name"].as_str().unwrap().ends_with("/late.mp4"));
    assert!(
        input["codec"].as_str().unwrap().contains("H.264")
            && input["bit_rate"].as_u64().unwrap() > 0
    );
}

#[test]
fn each_host_passes_on_the_tags_that_its_input_has() {
    let scene = Scene::new(3);
    let tags = "setparams=range=tv:colorspace=bt2020nc:color_trc=smpte2084:color_primaries=bt2020:field_mode=tff,setsar=4/3";
    let caps = "capssetter caps=video/x-raw,colorimetry=bt2100-pq,pixel-aspect-ratio=4/3,interlace-mode=interleaved,field-order=top-field-first";
    let tagged = format!("filesrc location=ref.y4m ! y4mdec ! {caps}");
    scene
        .shell(&format!(
            "set -e
        {FFMPEG} -i ref.y4m -lavfi {tags},split,libvmaf=log_fmt=json:log_path=filter.json -f null -
        {}
        {FFMPEG} -i ref.y4m -vf {tags} tagged.y4m
        vmaf -r tagged.y4m -d dis.y4m --json -o command.json",
            pipeline(&tagged, "results-filename=element.json", &tagged)
        ))
        .succeeds();
    for (name, matrix, transfer, primaries) in [
        (
            "filter.json",
            json!("bt2020nc"),
            json!("smpte2084"),
            json!("bt2020"),
        ),
        (
            "element.json",
            json!("bt2020nc"),
            json!("smpte2084"),
            json!("bt2020"),
        ),
        // Y4M has no tags for these.
        ("command.json", Value::Null, Value::Null, Value::Null),
    ] {
        let input = &scene.json(name)["inputs"]["reference"];
        assert_eq!(
            ["rate", "pixel_aspect", "field_order"].map(|member| &input[member]),
            ["30/1", "4/3", "top-first"],
            "{name}"
        );
        let color = ["range", "matrix", "transfer", "primaries"]
            .map(|member| input["color"][member].clone());
        assert_eq!(
            color,
            [json!("limited"), matrix, transfer, primaries],
            "{name}"
        );
    }
}

#[test]
fn an_interrupted_run_is_not_complete_in_any_front_end() {
    let scene = Scene::new(2);
    let endless = "videotestsrc ! video/x-raw,format=I420,width=96,height=72";
    // Each is interrupted once it says that it has scored.
    for command in [
        "vmaf -r /dev/zero -d /dev/zero -w 96 -h 72 -p 420 -b 8 --jsonl -o out".to_owned(),
        pipeline(endless, "results-format=jsonl results-filename=out", endless),
        format!("{FFMPEG} -f lavfi -i testsrc2=s=96x72 -lavfi split,libvmaf=log_fmt=jsonl:log_path=out -f null -"),
        "vmaf-monitor long.y4m long.y4m --pairing order --threads 1 --feature ssimulacra2 --log out".to_owned(),
    ] {
        scene.shell(&format!("set -m; rm -f out
            [ -f long.y4m ] || {FFMPEG} -f lavfi -i testsrc2=s=96x72:d=200 -pix_fmt yuv420p long.y4m
            {command} & until [ -s out ]; do sleep 0.02; done; kill -INT $!; wait $!; true")).succeeds();
        let ending = scene.lines("out", "pooled").remove(0);
        assert_eq!(ending["complete"], false, "{command}");
        assert_eq!(kinds(&ending).last(), Some(&"incomplete"), "{command}");
    }
}

#[test]
fn a_report_names_a_damaged_input_and_frames_that_were_left() {
    let scene = Scene::new(6);
    scene
        .shell(&format!(
            "head -c -100 dis.y4m >cut.y4m; {FFMPEG} -i dis.y4m -frames:v 4 short.y4m
        vmaf -r ref.y4m -d cut.y4m --json -o cut.json
        vmaf -r ref.y4m -d short.y4m --json -o short.json"
        ))
        .succeeds();
    let [cut, short] = ["cut.json", "short.json"].map(|name| scene.json(name));
    assert_eq!(
        (&cut["complete"], kinds(&cut)),
        (&json!(false), vec!["incomplete"])
    );
    assert!(
        cut["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("frame 5 is cut short")
    );
    assert_eq!(
        (&short["complete"], kinds(&short)),
        (&json!(true), vec!["frame-counts"])
    );
    assert_eq!(
        [
            &short["counts"]["reference_unmatched"],
            &short["inputs"]["reference"]["frames"]
        ],
        [2, 6]
    );

    scene
        .graph("[0:v]select=n-2[d];[d][1:v]libvmaf=log_fmt=json:log_path=hole.json")
        .succeeds();
    let hole = scene.json("hole.json");
    assert_eq!(
        [
            &hole["counts"]["reference_unmatched"],
            &hole["frames"][2]["reference_frame"],
            &hole["frames"][2]["distorted_frame"]
        ],
        [1, 3, 2]
    );
}

#[test]
fn a_failure_of_ffmpeg_or_a_rebuilt_graph_is_not_complete() {
    let scene = Scene::new(300);
    let filter = "libvmaf=log_fmt=json:log_path=out.json";
    assert!(
        scene
            .ffmpeg(&format!(
                "-i dis.y4m -i ref.y4m -lavfi {filter} -f rawvideo /dev/full"
            ))
            .has_failed()
    );
    assert_eq!(scene.json("out.json")["complete"], false);

    scene.write_stream_that_changes_size("sizes.h264");
    scene
        .ffmpeg(&format!("-i sizes.h264 -lavfi split,{filter} -f null -"))
        .succeeds();
    assert_eq!(scene.json("out.json")["complete"], false);
}

#[test]
fn a_report_has_what_changes_the_score() {
    let scene = Scene::new(3);
    let model = "version=vmaf_v0.6.1:enable_transform:vif.vif_enhn_gain_limit=1.1";
    scene
        .shell(&format!(
            "vmaf -r ref.y4m -d dis.y4m -m {model} --subsample 3 --json -o out.json"
        ))
        .succeeds();
    let report = scene.json("out.json");
    assert_eq!(
        report["models"]["vmaf"]["options"],
        json!(["enable_transform", "vif.vif_enhn_gain_limit=1.1"])
    );
    assert_eq!(report["preparation"]["subsample"], 3);
}

#[test]
fn the_debug_log_shows_each_frames_way() {
    let scene = Scene::new(3);
    let element = pipeline(&decoded("ref.y4m"), "", &decoded("dis.y4m"));
    let paired = "pair 2 is reference frame 2 and distorted frame 2";
    let log = scene.shell(&format!("GST_DEBUG=vmaf:6 {element}")).log;
    for line in [
        "taking the distorted frame at 0:00:00.066",
        paired,
        "pair 2 is scored",
        "sending the frame at 0:00:00.066",
    ] {
        assert!(log.contains(line), "no '{line}' in {log}");
    }
    let log = scene.shell(&format!("GST_DEBUG=vmaf:5 {element}")).log;
    assert!(
        log.contains("over after 3 pairs") && !log.contains(paired),
        "{log}"
    );
    assert!(
        scene
            .ffmpeg("-v trace -i dis.y4m -i ref.y4m -lavfi libvmaf -f null -")
            .log
            .contains(paired)
    );
}
