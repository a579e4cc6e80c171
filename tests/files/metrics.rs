//! Metrics that follow the colour tags, and those that need no reference, in each front end.

use serde_json::Value;

use crate::studio::{Studio, assert_says};

const HDR10: &str = "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc";

fn mean(report: &Value, key: &str) -> f64 {
    report["pooled_metrics"][key]["mean"]
        .as_f64()
        .unwrap_or_else(|| panic!("no {key} in {report}"))
}

/// The reports of the command, the element and the filter, for these features.
fn in_each_front_end(
    studio: &Studio,
    [reference, distorted]: [&str; 2],
    features: &[&str],
) -> [Value; 3] {
    let flags = Vec::from_iter(features.iter().map(|name| format!("--feature {name}"))).join(" ");
    let names = features.join("|");
    let list = Vec::from_iter(features.iter().map(|name| format!("name={name}"))).join("|");
    studio.shell(&format!(
        "set -e; vmaf {reference} {distorted} --backend cpu {flags} -o command.json
         gst-launch-1.0 -q filesrc location={reference} ! decodebin ! vmaf name=v features='{names}' results-filename=element.json \
           ! fakesink filesrc location={distorted} ! decodebin ! v.dist_sink
         ffmpeg -nostdin -i {distorted} -i {reference} -lavfi \"libvmaf=feature='{list}':log_fmt=json:log_path=filter.json\" -f null -"
    )).succeeds();
    ["command.json", "element.json", "filter.json"].map(|name| studio.json(name))
}

pub fn light_follows_the_tags_in_every_front_end() {
    let studio = Studio::new(4);
    studio.make(&format!(
        "both() {{ master $1-ref.mp4 -vf $2; encode $1-ref.mp4 $1.mp4; }}
         both full setparams=range=pc; both pq {HDR10},format=yuv420p10le"
    ));
    let features = [
        "ssimulacra2",
        "butteraugli",
        "cvvdp",
        "delta_e_itp",
        "pu21",
        "xpsnr",
    ];
    let keys = [
        "ssimulacra2",
        "butteraugli_max",
        "cvvdp",
        "delta_e_itp",
        "pu21_psnr",
        "xpsnr_y",
    ];
    for name in ["full", "pq"] {
        let files = [format!("{name}-ref.mp4"), format!("{name}.mp4")];
        let [command, element, filter] =
            in_each_front_end(&studio, [&files[0], &files[1]], &features);
        for key in keys {
            assert_eq!(
                [mean(&element, key), mean(&filter, key)],
                [mean(&command, key); 2],
                "{key} of {name}"
            );
        }
    }
    let score = |files, feature: &str, key| {
        mean(
            &studio.report(&format!("{files} -n --feature {feature}")),
            key,
        )
    };
    let full = |feature| score("full-ref.mp4 full.mp4", feature, "ssimulacra2");
    assert_eq!(full("ssimulacra2"), full("ssimulacra2=yuv_matrix=2"));
    assert_ne!(full("ssimulacra2"), full("ssimulacra2=yuv_matrix=0"));
    let pq = |feature| score("pq-ref.mp4 pq.mp4", feature, "delta_e_itp");
    assert_eq!(
        pq("delta_e_itp"),
        pq("delta_e_itp=transfer=pq:primaries=bt2020")
    );
    assert_ne!(pq("delta_e_itp"), pq("delta_e_itp=transfer=hlg"));
}

pub fn hdr_has_one_warning_for_metrics_of_sdr() {
    let studio = Studio::of_size(384, 216, 2);
    studio.make(&format!(
        "master a.mp4 -vf {HDR10},format=yuv420p10le; encode a.mp4 b.mp4"
    ));
    let warnings = |flags: &str| {
        studio.report(&format!("a.mp4 b.mp4 {flags}"))["warnings"]
            .as_array()
            .unwrap()
            .clone()
    };
    let [warning] = &warnings("--feature ciede --feature pu21")[..] else {
        panic!("not one warning")
    };
    assert!(
        warning["message"]
            .as_str()
            .unwrap()
            .contains("the VMAF models and ciede are made for SDR"),
        "{warning}"
    );
    assert_eq!(
        warnings("-n --feature pu21 --feature cambi"),
        [] as [Value; 0]
    );
    studio.make(&format!(
        "ff -f lavfi -i \"color=s=384x216,format=yuv420p10le,geq='400+2*floor(X/12)':512:512,{HDR10}\" -frames:v 1 -c:v ffv1 bands.mkv"
    ));
    let cambi = |feature: &str| {
        let report = studio.report(&format!("bands.mkv bands.mkv -n --feature {feature}"));
        report["frames"][0]["metrics"]
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .clone()
    };
    assert_eq!(cambi("cambi"), cambi("cambi=eotf=pq"));
    assert_ne!(cambi("cambi"), cambi("cambi=eotf=bt1886"));
}

/// A step of one code in blue is lost in 8-bit YUV.
pub fn rgb_is_not_taken_through_yuv() {
    let studio = Studio::new(1);
    studio.make("flat() { ff -f lavfi -i color=$1:64x64,format=rgb24 -frames:v 1 $2; }; flat 0x808080 a.png; flat 0x808081 b.png");
    let report = studio.report("a.png b.png -n --feature delta_e_itp");
    assert!(
        (0.1..2.0).contains(&mean(&report, "delta_e_itp")),
        "{report}"
    );
    assert!(
        !report["preparation"]["steps"].to_string().contains("YUV"),
        "{report}"
    );
}

pub fn one_video_is_measured_in_every_front_end() {
    let studio = Studio::of_size(384, 216, 6);
    studio.shell(
        "set -e; vmaf inspect dis.mp4 --backend cpu -o command.json
         gst-launch-1.0 -q filesrc location=dis.mp4 ! decodebin ! vmaf no-reference=true results-filename=element.json ! fakesink
         ffmpeg -nostdin -i dis.mp4 -vf vmaf_inspect=log_fmt=json:log_path=filter.json -f null -",
    ).succeeds();
    let paired =
        studio.report("ref.mp4 dis.mp4 -n --feature cambi --feature siti --feature artifacts");
    for name in ["command.json", "element.json", "filter.json"] {
        let report = studio.json(name);
        assert_eq!(
            (
                report["frames"].as_array().unwrap().len(),
                &report["inputs"]["reference"]
            ),
            (6, &Value::Null)
        );
        for key in ["cambi", "si", "ti", "black", "freeze", "blockiness", "blur"] {
            assert!(
                (mean(&report, key) - mean(&paired, key)).abs() < 1e-6,
                "{key} of {name}"
            );
        }
    }
    assert_says(
        &studio.shell("vmaf inspect dis.mp4 --feature psnr"),
        1,
        &["psnr", "needs a reference"],
    );
    assert_says(
        &studio.shell("vmaf inspect ref.mp4 dis.mp4"),
        0,
        &["ref.mp4", "dis.mp4", "blockiness"],
    );
    assert_says(
        &studio.shell("ffmpeg -nostdin -i dis.mp4 -vf vmaf_inspect=feature=name=niqe -f null -"),
        0,
        &["niqe: "],
    );
    studio.make("encode ref.mp4 tiny.mp4 -vf scale=64:36");
    assert_says(
        &studio.shell("vmaf inspect tiny.mp4"),
        0,
        &["cambi", "left out", "blur"],
    );
    assert_says(
        &studio.shell("vmaf inspect tiny.mp4 --feature niqe"),
        1,
        &["niqe", "64x36"],
    );
}

pub fn a_metric_without_a_twin_goes_on() {
    let run = Studio::new(2).shell("vmaf inspect dis.mp4 --backend vulkan --feature brisque");
    assert_says(&run, 0, &["warning", "brisque", "twin", "2 frames"]);
}

pub fn options_and_own_pooling_survive_a_report() {
    let studio = Studio::new(12);
    studio.shell(
        "set -e; score() { vmaf ref.mp4 dis.mp4 -qn \"$@\"; }
         score --feature cvvdp --frames :6 -o a.json -o a.csv; score --feature cvvdp=display=standard_fhd --frames 6: -o b.json
         vmaf ref.mp4 ref.mp4 -qn --feature xpsnr -o same.json",
    ).succeeds();
    assert_says(
        &studio.shell("vmaf merge a.json b.json -o all.json"),
        1,
        &["other options"],
    );
    assert_says(
        &studio.shell("vmaf report a.json b.json"),
        0,
        &["with different options"],
    );
    assert_says(
        &studio.shell("vmaf report a.csv"),
        0,
        &["for cvvdp you see their mean"],
    );
    assert_says(
        &studio.shell("vmaf report same.json"),
        0,
        &["xpsnr_y", "inf  (min inf"],
    );
}

pub fn light_alone_keeps_the_rules_of_colour() {
    let studio = Studio::new(3);
    studio.make(
        "ff -i ref.mp4 -pix_fmt gbrp -c:v ffv1 rgb.mkv; ff -i rgb.mkv -pix_fmt yuv420p untagged.y4m
         master full.mp4 -vf scale=out_range=pc -color_range pc",
    );
    let [beside, alone] = ["", "-n"].map(|flag| {
        studio.report(&format!(
            "rgb.mkv untagged.y4m --feature ssimulacra2 {flag}"
        ))
    });
    assert_eq!(
        (mean(&alone, "ssimulacra2"), &alone["warnings"]),
        (mean(&beside, "ssimulacra2"), &beside["warnings"])
    );
    assert_eq!(
        studio.report("full.mp4 dis.mp4 -n --feature ssimulacra2")["warnings"],
        serde_json::json!([])
    );
    assert_says(
        &studio.shell("vmaf full.mp4 dis.mp4 --feature pu21=range=full"),
        0,
        &["after their colours have been converted"],
    );
}

pub fn cvvdps_worst_frame_is_the_damaged_one() {
    let studio = Studio::new(30);
    studio.make("master box.mp4 -vf \"drawbox=40:40:90:70:white:fill:enable='eq(n,17)'\"");
    assert_says(
        &studio.shell("vmaf ref.mp4 box.mp4 -n --feature cvvdp"),
        0,
        &["0:00:00.680"],
    );
}
