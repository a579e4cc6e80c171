//! Several encodes in one run: the table, the worst frames, and the same from stored reports.

use std::fs;

use image::RgbImage;
use serde_json::{Value, json};

use crate::studio::{Studio, assert_says};

/// Four encodes each of two codecs, in `enc`.
fn ladder() -> Studio {
    let studio = Studio::new(20);
    studio.make(
        "mkdir enc; for q in 26 31 36 41; do x264 $q ref.mp4 enc/a$q.mp4; done
         for q in 06 10 16 28; do ff -i ref.mp4 -c:v mpeg2video -q:v $q enc/b$q.mp4; done",
    );
    studio
}

pub fn one_table_has_every_encode_and_the_bd_rate() {
    let studio = ladder();
    let run = studio.shell("vmaf ref.mp4 enc/* --feature psnr --backend cpu --precision max -o all.json -o all.csv --plot all.png");
    let all = studio.json("all.json");
    let (comparison, percent) = (
        &all["comparison"],
        all["comparison"]["bd_rates"][0]["percent"]
            .as_f64()
            .unwrap(),
    );
    assert!(percent > 10.0, "{percent}");
    assert_says(
        &run,
        0,
        &[
            "kbit/s",
            "psnr_y",
            " p1 ",
            "hull",
            "256x144",
            &format!("mpeg2video needs {percent:.2}% more bits than h264 for the same vmaf"),
        ],
    );
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_path(studio.path("all.csv"))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect();
    assert_eq!(rows.len(), 8);
    for (position, row) in rows.iter().enumerate() {
        let (alone, encode) = (
            studio.report(&format!("ref.mp4 {} --feature psnr", row["name"])),
            &comparison["encodes"][position],
        );
        for member in ["frames", "pooled_metrics", "inputs"] {
            assert_eq!(all["renditions"][position][member], alone[member]);
        }
        let number = |column: &str| json!(row[column].parse::<f64>().unwrap());
        assert_eq!(
            [number("vmaf"), number("vmaf_p1")],
            ["mean", "p1"].map(|name| alone["pooled_metrics"]["vmaf"][name].clone())
        );
        assert_eq!(
            (number("vmaf"), &row["on_hull"]),
            (
                encode["scores"]["vmaf"]["value"].clone(),
                &encode["on_hull"].to_string()
            )
        );
        assert_eq!(
            row["vmaf_bd_rate"].parse().ok(),
            (position >= 4).then_some(percent)
        );
        assert_eq!(
            encode["bytes"],
            fs::metadata(studio.path(&row["name"])).unwrap().len()
        );
    }
    assert_eq!(picture(&studio, "all.png").width(), 1800);

    let stored = studio.shell("vmaf report all.json --precision max -o again.csv -o again.json");
    assert_eq!(
        (
            studio.read("again.csv"),
            &studio.json("again.json")["comparison"],
            &stored.log
        ),
        (studio.read("all.csv"), comparison, &run.log)
    );
    assert_says(
        &studio.shell("vmaf report all.json --group old=/b --group new=/a"),
        0,
        &["fewer bits than old"],
    );
    assert_says(
        &studio.shell("vmaf report all.json --group /a2 --group /b"),
        0,
        &["too few points"],
    );
    assert_says(
        &studio.shell("vmaf ref.mp4 enc/* --group hevc"),
        1,
        &["no encode's name contains 'hevc'"],
    );
}

pub fn a_bad_encode_fails_alone() {
    let studio = ladder();
    let good = studio.report("ref.mp4 enc/*");
    studio.make(
        "echo text >text.mp4; ff -f lavfi -i testsrc2=s=256x144:r=25,vflip -frames:v 20 -pix_fmt yuv420p other.mp4
         ff -i enc/a26.mp4 -c copy -movflags faststart whole.mp4; head -c $(($(stat -c %s whole.mp4) * 9 / 10)) whole.mp4 >cut.mp4",
    );
    for (bad, code, cause) in [
        ("text.mp4", 1, "cannot read"),
        ("absent.mp4", 1, "No such file"),
        ("other.mp4", 1, "cannot compare"),
        ("cut.mp4", 102, "cannot read"),
    ] {
        let run = studio.shell(&format!(
            "vmaf ref.mp4 {bad} enc/* --backend cpu --precision max -o some.json -o some.html"
        ));
        assert_says(
            &run,
            code,
            &[&format!("'{bad}'"), cause, "mpeg2video needs"],
        );
        let some = studio.json("some.json");
        assert_eq!(
            [
                &some["renditions"][0]["complete"],
                &some["comparison"]["encodes"][0]["on_hull"]
            ],
            [false; 2]
        );
        for position in 0..8 {
            for member in ["frames", "complete", "warnings"] {
                assert_eq!(
                    some["renditions"][position + 1][member],
                    good["renditions"][position][member],
                    "{member} beside {bad}"
                );
            }
        }
        assert_eq!(
            some["comparison"]["bd_rates"],
            good["comparison"]["bd_rates"]
        );
        assert!(
            studio
                .read("some.html")
                .contains("1 video not scored to the end")
        );
    }
    assert_says(
        &studio.shell("vmaf ref.mp4 text.mp4 absent.mp4"),
        1,
        &["'text.mp4'", "'absent.mp4'"],
    );
    studio.make(
        "master sdr.mp4 -vf setparams=color_trc=bt709; encode ref.mp4 pq.mp4 -vf setparams=color_trc=smpte2084",
    );
    for flags in ["", "--pairing order"] {
        assert_says(
            &studio.shell(&format!("vmaf sdr.mp4 pq.mp4 dis.mp4 {flags}")),
            1,
            &["'pq.mp4'", "transfers differ", "failed", "20 frames at"],
        );
    }
}

fn picture(studio: &Studio, name: &str) -> RgbImage {
    image::open(studio.path(name))
        .unwrap_or_else(|cause| panic!("{name}: {cause}"))
        .into_rgb8()
}

fn mean_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter()
        .zip(b.iter())
        .map(|(a, b)| f64::from(a.abs_diff(*b)))
        .sum::<f64>()
        / a.len() as f64
}

pub fn the_worst_frames_show_the_damage() {
    let studio = Studio::new(80);
    studio.make(
        "master barred.mp4 -vf pad=256:176:0:16
         x264 18 ref.mp4 late.mp4 -vf \"drawbox=160:24:64:48:gray:fill:enable='between(n,50,54)',trim=start_frame=7,setpts=PTS-STARTPTS\"",
    );
    studio
        .shell("vmaf barred.mp4 late.mp4 --worst-frames 'the worst/frames'")
        .succeeds();
    let names = Vec::from_iter(
        fs::read_dir(studio.path("the worst/frames"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    );
    let frame_of = |rank| -> usize {
        let number = names.iter().find_map(|name| {
            name.strip_prefix(&format!("late-worst{rank}-frame"))?
                .strip_suffix("-damage.png")
        });
        number.unwrap().parse().unwrap()
    };
    let frame = frame_of(1);
    assert!(
        names.len() == 15
            && (50..=54).contains(&frame)
            && (2..=5).all(|rank| frame_of(rank).abs_diff(frame) > 5),
        "{names:?}"
    );
    let [reference, distorted, damage] = ["reference", "distorted", "damage"].map(|kind| {
        picture(
            &studio,
            &format!("the worst/frames/late-worst1-frame{frame}-{kind}.png"),
        )
    });
    studio.make(&format!(
        "view() {{ ff -i $1 -vf select=eq\\(n\\\\,$2\\),scale=in_color_matrix=bt709:flags=bilinear+full_chroma_int+accurate_rnd -frames:v 1 $3; }}
         view ref.mp4 {frame} reference.png; view late.mp4 {} distorted.png", frame - 7
    ));
    for (found, name) in [(reference, "reference.png"), (distorted, "distorted.png")] {
        let difference = mean_difference(&found, &picture(&studio, name));
        assert!(difference < 3.0, "{difference} from {name}");
    }
    assert!(
        damage[(192, 48)][0] > 150 && damage[(40, 110)][0] < 90,
        "{:?}",
        [damage[(192, 48)], damage[(40, 110)]]
    );
    assert_says(
        &studio.shell("cat late.mp4 | vmaf ref.mp4 - --worst_frames x"),
        1,
        &["needs files"],
    );
}

/// The codes are those of 20, 203, 1,000 and 4,000 cd/m².
pub fn hdr_is_mapped_for_viewing() {
    let studio = Studio::new(1);
    studio.make(
        "ff -f lavfi -i \"color=s=256x64,format=yuv420p10le,geq='if(lt(X,64),377,if(lt(X,128),573,if(lt(X,192),723,855)))':512:512,\
         setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc\" -frames:v 1 -c:v ffv1 pq.mkv",
    );
    studio
        .shell("vmaf pq.mkv pq.mkv -n --feature pu21 --worst_frames .")
        .succeeds();
    let view = picture(&studio, "pq-worst1-frame0-reference.png");
    let greys = [32, 96, 160, 224].map(|x| view[(x, 32)][1]);
    assert!(
        greys[0].abs_diff(88) <= 1
            && greys[1].abs_diff(225) <= 1
            && greys[2] < greys[3]
            && greys[2] > 245,
        "{greys:?}"
    );
}

pub fn any_stored_report_can_be_shown() {
    let studio = Studio::new(12);
    let score = studio.report("ref.mp4 dis.mp4 -o a.xml -o a.csv -o a.sub")["pooled_metrics"]["vmaf"]["mean"].as_f64().unwrap();
    studio.shell(
        "set -e; vmaf-monitor ref.mp4 dis.mp4 --log monitor.log
         ffmpeg -nostdin -i dis.mp4 -i ref.mp4 -lavfi libvmaf=log_fmt=json:log_path=filter.json -f null -
         jq '{version, fps, frames: [.frames[] | {frameNum, metrics}], pooled_metrics, aggregate_metrics}' report.json >first.json
         rm ref.mp4 dis.mp4
         vmaf report report.json a.xml a.csv a.sub monitor.log filter.json first.json -o table.json -o page.html --plot plot.svg",
    ).succeeds();
    let comparison = &studio.json("table.json")["comparison"];
    assert_eq!(
        Vec::from_iter(
            comparison["metrics"]
                .as_array()
                .unwrap()
                .iter()
                .map(|metric| &metric["key"])
        ),
        ["vmaf"]
    );
    let scores = Vec::from_iter(
        comparison["encodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|encode| &encode["scores"]["vmaf"]["value"])
            .filter_map(Value::as_f64),
    );
    assert!(
        scores.len() == 7 && scores.iter().all(|own| (own - score).abs() < 1e-5),
        "{scores:?}"
    );
    vmaf_twin_testkit::Browser::open(&studio.path("page.html")).assert_quiet();
    assert_says(
        &studio.shell("vmaf report monitor.log"),
        0,
        &[&format!("{score:.3}"), "worst"],
    );
    assert_says(
        &studio.shell("vmaf report a.xml --worst_frames x"),
        1,
        &["need the videos"],
    );
    assert_says(
        &studio.shell("vmaf report report.json -o report.json"),
        1,
        &["would replace"],
    );
    assert_says(
        &studio.shell("vmaf report page.html"),
        1,
        &["cannot read the report 'page.html'"],
    );
}
