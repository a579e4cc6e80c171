//! Several encodes in one element or one filter, held against a run of its own for each.

use serde_json::Value;
use vmaf_twin::Backend;

use crate::scene::{PRINT, Run};
use crate::studio::{Studio, assert_says};

/// Another size, an early end, half the rate, twice the rate, and a late start with rounded times.
const LADDER: [&str; 6] = [
    "short.mp4",
    "small.mp4",
    "dis.mp4",
    "half.mp4",
    "double.mp4",
    "late.mkv",
];

fn ladder() -> Studio {
    let studio = Studio::of_size(160, 96, 30);
    studio.make(
        "encode ref.mp4 small.mp4 -vf scale=120:72; encode ref.mp4 short.mp4 -frames:v 17
         encode ref.mp4 half.mp4 -vf framestep=2; encode ref.mp4 double.mp4 -vf fps=50
         encode ref.mp4 late.mkv -vf trim=start_frame=5,setpts=PTS-STARTPTS,fps=30
         master cut.mp4 -frames:v 22",
    );
    studio
}

fn element(reference: &str, files: &[&str], properties: &str) -> String {
    let mut line = format!(
        "gst-launch-1.0 -m filesrc location={reference} ! decodebin ! vmaf name=v {properties} ! fakesink"
    );
    for (position, file) in files.iter().enumerate() {
        let number = Some(format!("_{position}")).filter(|_| position > 0);
        let number = number.unwrap_or_default();
        line += &format!(" filesrc location={file} ! decodebin ! v.dist_sink{number}");
    }
    line
}

/// `before` is a filter for every input.
fn filter(reference: &str, files: &[&str], before: &str, options: &str) -> String {
    let inputs = [&files[..1], &[reference], &files[1..]].concat();
    let each = |text: &dyn Fn(usize) -> String| String::from_iter((0..inputs.len()).map(text));
    format!(
        "{} -lavfi {}{}libvmaf=renditions={}:{options} -fps_mode passthrough -f null -",
        each(&|input| format!(" -i {}", inputs[input])),
        each(&|input| format!("[{input}]{before}[p{input}];")),
        each(&|input| format!("[p{input}]")),
        files.len()
    )
}

/// What a log says of a rendition, with every digit, apart from what differs from run to run.
fn logged(studio: &Studio, rendition: Option<usize>) -> Vec<Value> {
    let kinds = ["frame", "window", "event", "pooled"].into_iter();
    let lines = kinds.flat_map(|kind| studio.lines("log", kind));
    let own = lines.filter(|line| line["rendition"].as_u64() == rendition.map(|own| own as u64));
    own.map(|mut line| {
        for member in ["rendition", "unix_time", "fps"] {
            line.as_object_mut().unwrap().remove(member);
        }
        // Their names differ, and so may their bit rates and the tags that FFmpeg fills in.
        for input in ["/inputs/reference", "/inputs/distorted"] {
            if let Some(input) = line.pointer_mut(input) {
                *input = input["frames"].clone();
            }
        }
        if let Some(Value::Array(warnings)) = line.get_mut("warnings") {
            warnings
                .iter_mut()
                .for_each(|warning| *warning = warning["kind"].take());
        }
        line
    })
    .collect()
}

/// `run` scores some files, and writes the file `log`.
#[track_caller]
fn assert_each_as_alone(studio: &Studio, files: &[&str], case: &str, run: impl Fn(&[&str]) -> Run) {
    run(files).succeeds();
    let together = Vec::from_iter((0..files.len()).map(|own| logged(studio, Some(own))));
    for (file, together) in files.iter().zip(together) {
        run(&[file]).succeeds();
        let alone = logged(studio, None);
        assert!(alone[0]["type"] == "frame", "{file} has no score: {case}");
        for (together, alone) in together.iter().zip(&alone) {
            assert_eq!(together, alone, "{file}: {case}");
        }
        assert_eq!(together.len(), alone.len(), "{file}: {case}");
    }
}

pub fn the_element_scores_each_as_alone() {
    let studio = ladder();
    for (reference, case) in [
        ("ref.mp4", "pairing=timestamp threads=2"),
        ("ref.mp4", "pairing=order output=distorted threads=1"),
        ("ref.mp4", "pairing=content"),
        ("cut.mp4", "pairing=timestamp output=distorted subsample=2"),
        ("cut.mp4", "pairing=content output=distorted max-offset=0.3"),
    ] {
        let properties = format!(
            "{case} prepare=true psnr=true window=0.4 results-format=jsonl results-filename=log"
        );
        assert_each_as_alone(&studio, &LADDER, case, |files| {
            studio.shell(&element(reference, files, &properties))
        });
    }
}

pub fn the_filter_scores_each_as_alone() {
    let studio = ladder();
    for (reference, case) in [
        ("ref.mp4", "pairing=timestamp:n_threads=2"),
        ("ref.mp4", "pairing=order:n_threads=1"),
        ("ref.mp4", "pairing=content"),
        ("ref.mp4", "shortest=1"),
        ("ref.mp4", "repeatlast=0:ts_sync_mode=nearest"),
        ("cut.mp4", "ts_sync_mode=nearest:n_subsample=2"),
        ("cut.mp4", "eof_action=endall"),
        ("cut.mp4", "eof_action=pass"),
        ("cut.mp4", "pairing=content:max_offset=0.3"),
        ("late.mkv", "pairing=timestamp"),
    ] {
        let options =
            format!("{case}:prepare=1:feature=name=psnr:window=0.4:log_fmt=jsonl:log_path=log");
        assert_each_as_alone(&studio, &LADDER, case, |files| {
            studio.ffmpeg(&filter(reference, files, "null", &options))
        });
    }
}

pub fn device_frames_are_scored_each_as_alone(device: Backend) {
    let studio = ladder();
    let planes = Some(",disable_multiplane=1").filter(|_| device == Backend::Vulkan);
    let flags = format!(
        "-init_hw_device {device}=card{} -filter_hw_device card",
        planes.unwrap_or_default()
    );
    assert_each_as_alone(&studio, &LADDER[..4], "on a device", |files| {
        let options = "prepare=1:shortest=1:log_fmt=jsonl:log_path=log";
        let graph = filter("ref.mp4", files, "format=nv12,hwupload", options);
        studio.ffmpeg(&format!("{flags} {graph}"))
    });
    assert_eq!(logged(&studio, None)[0]["frame_import"], "direct");
}

pub fn the_elements_messages_name_them() {
    let studio = ladder();
    let properties = "prepare=true window=1 threshold=99.9 results-filename=out.json \
                      'dist_sink_1::rendition-name=<b>%s=1'";
    let run = studio.shell(&element("ref.mp4", &LADDER[..3], properties));
    let messages = Vec::from_iter(
        run.succeeds()
            .stdout
            .lines()
            .map(|line| line.replace('\\', "")),
    );
    for (position, name) in ["short.mp4", "\"<b>%s=1\"", "dis.mp4"].iter().enumerate() {
        let fields = format!("rendition=(string){name}, rendition-index=(uint){position}");
        for kind in ["frame", "window", "event", "pooled"] {
            let kind = format!("type=(string){kind}");
            let mut own = messages.iter().filter(|line| line.contains(&fields));
            assert!(own.any(|line| line.contains(&kind)), "{kind} {fields}");
        }
    }
    assert_says(&run, 0, &["short.mp4: the frame counts differ"]);
    let name = &studio.json("out.json")["renditions"][1]["inputs"]["distorted"]["name"];
    assert_eq!(name, "<b>%s=1");
}

pub fn the_filters_lines_and_metadata_name_them() {
    let studio = ladder();
    let (files, names) = (
        ["dis.mp4", "half.mp4", "short.mp4"],
        ["top", "<b>%s\"", "a.b"],
    );
    let run = |files: &[&str], names: &[&str]| {
        let names = names.join("|");
        let options = format!("pairing=content:window=0.4:names={names},{PRINT}");
        studio.ffmpeg(&filter("ref.mp4", files, "null", &options))
    };
    let together = run(&files, &names);
    let frames = together.frames();
    assert_eq!(frames.len(), 30);
    for (file, name) in files.into_iter().zip(names) {
        let alone = run(&[file], &[name]);
        let scores = |run: &Run, key: &str| {
            let scored = run.frames().into_iter();
            Vec::from_iter(
                scored
                    .filter_map(|frame| Some((frame["pts_time"].clone(), frame.get(key)?.clone()))),
            )
        };
        let expected = scores(&alone, "lavfi.vmaf.vmaf");
        assert!(expected.len() > 10);
        assert_eq!(
            scores(&together, &format!("lavfi.vmaf.{name}.vmaf")),
            expected
        );
        let score = format!("] {name}: VMAF score: {}\n", alone.scores()[0]);
        let window = format!(
            "] {name}: VMAF window: {{\"rendition\":{}",
            Value::from(name)
        );
        assert_says(&together, 0, &[&score, &window]);
    }
    assert!(
        frames
            .iter()
            .all(|frame| !frame.contains_key("lavfi.vmaf.vmaf"))
    );
}

/// The clip is shorter than the frames that may wait, so the scorer's speed does not matter.
pub fn the_filters_side_data_names_them() {
    let studio = Studio::new(2);
    for overload in ["block", "skip"] {
        let run = studio.ffmpeg(&format!(
            "-i dis.mp4 -i ref.mp4 -i ref.mp4 -lavfi libvmaf=names=a|b:side_data=1:overload={overload} \
             -c:v libx264 -udu_sei 1 out.h264"
        ));
        run.succeeds();
        let side_data = studio.side_data("out.h264");
        let names = Vec::from_iter(side_data.iter().map(|data| &data["rendition"]));
        assert_eq!(names, ["a", "b", "a", "b"], "{overload}");
    }
}

pub fn what_cannot_work_names_its_cause() {
    let (studio, files) = (ladder(), ["dis.mp4", "small.mp4"]);
    for (options, causes) in [
        ("names=a|b", &["b: ", "120x72", "set prepare=1"][..]),
        ("names=a|b|c", &["2 renditions, but 3 names"]),
        ("names=a|A", &["two renditions are named"]),
        ("names=a|", &["name must be"]),
        ("prepare=1:log_path=out.xml", &["must be JSON"]),
    ] {
        let run = studio.ffmpeg(&filter("ref.mp4", &files, "null", options));
        run.fails_naming(causes);
    }
    for (properties, causes) in [
        ("", &["small.mp4: ", "120x72", "set prepare=true"][..]),
        ("results-filename=a results-format=xml", &["must be JSON"]),
    ] {
        let line = element("ref.mp4", &files, properties);
        assert_says(&studio.shell(&format!("{line} || exit 1")), 1, causes);
    }
}

pub fn the_element_inspects_several_videos() {
    let studio = ladder();
    assert_each_as_alone(&studio, &LADDER[..2], "without a reference", |files| {
        let properties =
            "no-reference=true features=siti results-format=jsonl results-filename=log";
        let line = element("none", files, properties);
        studio.shell(&line.replace("filesrc location=none ! decodebin !", ""))
    });
}
