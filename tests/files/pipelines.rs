//! The element and the filter, with `prepare` and without it.

use vmaf_twin::Backend;

use crate::studio::{Studio, assert_says, mean};

fn element(properties: &str, [reference, distorted]: [&str; 2]) -> String {
    format!(
        "gst-launch-1.0 -q {reference} ! vmaf name=v pairing=order log-level=warning results-filename=out.json {properties} \
         ! fakesink {distorted} ! v.dist_sink"
    )
}

pub fn mismatches_are_named_without_prepare() {
    let studio = Studio::new(8);
    studio.make(
        "tags() { echo setparams=color_trc=$1:color_primaries=$2:colorspace=$3; }
         master sdr.mp4 -vf $(tags bt709 bt709 bt709); master 601.mp4 -vf $(tags bt709 bt709 smpte170m)
         master pq.mp4 -vf $(tags smpte2084 bt2020 bt2020nc)
         master full.mp4 -vf scale=out_range=pc -color_range pc; master wide.mp4 -vf setsar=4/3
         master fields.mp4 -vf setfield=tff -flags +ildct+ilme; master small.mp4 -vf scale=128:72
         ff -display_rotation 180 -i dis.mp4 -c copy turned.mp4",
    );
    for (reference, distorted, code, word) in [
        ("ref.mp4", "wide.mp4", 0, "shapes differ"),
        ("ref.mp4", "turned.mp4", 0, "rotation"),
        ("fields.mp4", "dis.mp4", 0, "interlaced"),
        ("601.mp4", "sdr.mp4", 0, "matrices differ"),
        ("full.mp4", "dis.mp4", 0, "ranges differ"),
        ("pq.mp4", "sdr.mp4", 0, "transfers differ"),
        ("pq.mp4", "pq.mp4", 0, "HDR"),
        ("ref.mp4", "small.mp4", 1, "set prepare="),
    ] {
        let sources =
            [reference, distorted].map(|file| format!("filesrc location={file} ! decodebin"));
        assert_says(
            &studio.shell(&element("", sources.each_ref().map(String::as_str))),
            code,
            &[word],
        );
        let filter = format!(
            "ffmpeg -nostdin -noautorotate -i {distorted} -i {reference} -lavfi libvmaf -f null - || exit 1"
        );
        assert_says(&studio.shell(&filter), code, &[word]);
    }
}

/// GStreamer converts between these with no loss.
pub fn the_element_takes_packed_formats() {
    let studio = Studio::new(1);
    let source = |first: &str, format: &str| {
        format!(
            "videotestsrc num-buffers=2 pattern=smpte75 ! video/x-raw,format={first},width=198,height=120 \
             ! videoconvert dither=none chroma-mode=none ! video/x-raw,format={format}"
        )
    };
    for (planar, packed, identical) in [
        ("GBR", "BGRx", 60.0),
        ("GBR", "RGB", 60.0),
        ("Y42B", "UYVY", 60.0),
        ("I420", "NV21", 60.0),
        ("I422_10LE", "v210", 72.0),
    ] {
        let sources = [source(planar, planar), source(planar, packed)];
        let sources = sources.each_ref().map(String::as_str);
        studio
            .shell(&element("prepare=true features=psnr", sources))
            .succeeds();
        for key in ["psnr_y", "psnr_cb", "psnr_cr"] {
            assert_eq!(
                studio.json("out.json")["pooled_metrics"][key]["min"],
                identical,
                "{key} of {packed}"
            );
        }
        assert!(
            studio.shell(&element("", sources)).has_failed(),
            "{packed} is taken without prepare"
        );
    }
}

pub fn device_frames_are_prepared_in_place(device: Backend) {
    let studio = Studio::new(8);
    studio.make(
        "master a.mp4 -vf setparams=colorspace=smpte170m
         encode a.mp4 b.mp4 -vf scale=160:90:out_color_matrix=bt709:out_range=pc -pix_fmt yuv420p10le",
    );
    let score = |flags: &str, upload: &str| {
        let graph = format!(
            "[0:v]format=p010le{upload}[d];[1:v]format=nv12{upload}[r];[d][r]libvmaf=prepare=1:feature=name=psnr:log_fmt=json:log_path=out.json"
        );
        studio
            .ffmpeg(&format!(
                "{flags} -i b.mp4 -i a.mp4 -lavfi {graph} -f null -"
            ))
            .succeeds();
        studio.json("out.json")
    };
    let planes = if device == Backend::Vulkan {
        ",disable_multiplane=1"
    } else {
        ""
    };
    let (on_cpu, on_device) = (
        score("", ""),
        score(
            &format!("-init_hw_device {device}=card{planes} -filter_hw_device card"),
            ",hwupload",
        ),
    );
    assert_eq!(on_device["frames"], on_cpu["frames"]);
    assert_eq!(on_device["preparation"], on_cpu["preparation"]);
    assert_eq!(
        [
            &on_device["inputs"]["distorted"]["prepared_on"],
            &on_device["frame_import"]
        ],
        [device.name(), "direct"]
    );
    assert!(mean(&on_cpu) > 50.0);
}
