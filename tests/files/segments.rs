//! A file that several decoders share gives the frames and the messages of one decoder.

use std::thread;
use std::time::Duration;

use vmaf_twin::{Backend, Frame, Request, Scorer};
use vmaf_twin_media::{Decoder, Nvdec, Options, Parallelism, Spare};

use crate::studio::Studio;

const FRAMES: usize = 120;

const SCRIPT: &str = r#"
    gop() { encode ref.mp4 "$1" -g 15 "${@:2}"; }
    gst() { ff -i ref.mp4 -f yuv4mpegpipe - | gst-launch-1.0 -q fdsrc ! y4mdec ! "${@:2}" ! matroskamux ! filesink location=$1; }
    gop closed.mp4; gop closed.ts; gop closed.h264; gop intra.mkv -g 1
    gop open.mp4 -x264-params open-gop=1
    gop refresh.mp4 -x264-params intra-refresh=1
    gop one_key.mp4 -g 999 -sc_threshold 0
    ff -ss 0.3 -i closed.mp4 -t 4 -c copy edited.mp4
    gop small.ts -vf scale=192:144 -output_ts_offset 4.8; cat closed.ts small.ts >two_sizes.ts
    cat closed.ts closed.ts >joined.ts
    gop first.ts -bf 0 -frames:v 70; gop second.ts -bf 0 -output_ts_offset 2.6; cat first.ts second.ts >overlap.ts
    gop lossless.mp4 -crf 0
    gop short.mp4 -movflags faststart; truncate -s -9000 short.mp4
    cp closed.mp4 damaged.mp4
    head -c 900 /dev/zero | dd of=damaged.mp4 bs=1 seek=$(($(stat -c %s closed.mp4) * 2 / 3)) conv=notrunc status=none
    gst open_hevc.mkv x265enc speed-preset=ultrafast key-int-max=14 option-string=open-gop=1:bframes=3 ! h265parse
    gst vp9.mkv vp9enc deadline=1 cpu-used=8 keyframe-max-dist=15
    ff -i ref.mp4 -c:v libsvtav1 -preset 12 -g 17 av1.mkv 2>/dev/null
"#;

/// Each file, and whether it can be cut.
const FILES: [(&str, bool); 17] = [
    ("closed.mp4", true),
    ("closed.ts", true),
    ("intra.mkv", true),
    ("edited.mp4", true),
    ("two_sizes.ts", true),
    ("joined.ts", true),
    ("overlap.ts", true),
    ("lossless.mp4", false),
    ("short.mp4", true),
    ("damaged.mp4", true),
    ("open_hevc.mkv", true),
    ("vp9.mkv", true),
    ("av1.mkv", true),
    ("closed.h264", false),
    ("open.mp4", false),
    ("refresh.mp4", false),
    ("one_key.mp4", false),
];

fn are_equal(first: Frame, second: Frame) -> bool {
    let mut request = Request::default();
    (request.models, request.threads) = (Vec::new(), 1);
    request
        .features
        .push("psnr=enable_mse=true".parse().unwrap());
    let has_one_description = first.description() == second.description();
    let mut scorer = Scorer::new(&request, first.format()).unwrap();
    scorer.push(first, second).unwrap();
    scorer.finish().unwrap();
    let scores = scorer.pull().unwrap().unwrap();
    has_one_description
        && ["mse_y", "mse_cb", "mse_cr"]
            .iter()
            .all(|key| scores.get(key) == Some(0.0))
}

/// Reads the file in both ways, and returns the second decoder at its end.
fn compare(studio: &Studio, name: &str, plain: Options, parallel: Options) -> Decoder {
    compare_after(Duration::from_millis(100), studio, name, plain, parallel)
}

fn compare_after(
    head_start: Duration,
    studio: &Studio,
    name: &str,
    plain: Options,
    parallel: Options,
) -> Decoder {
    let [mut alone, mut together] =
        [plain, parallel].map(|options| Decoder::open(&studio.path(name), &options).unwrap());
    // So short a file might be over before the others have started.
    thread::sleep(head_start);
    // How libav hides bit errors depends on the timing of its threads.
    let is_racy = name.ends_with("damaged.mp4");
    while let Some((expected, timing)) = alone.next_frame().unwrap() {
        let (frame, own_timing) = together.next_frame().unwrap().expect(name);
        assert_eq!(own_timing, timing, "{name}");
        assert!(
            is_racy || are_equal(frame, expected) || alone.damage().is_some(),
            "{name}: {timing:?}"
        );
    }
    assert!(together.next_frame().unwrap().is_none(), "{name}");
    assert!(
        together.damage().is_some() == alone.damage().is_some(),
        "{name}"
    );
    let mut info = together.info();
    info.software_frames = info.software_frames.map(|_| 0);
    assert_eq!(info, alone.info(), "{name}");
    together
}

pub fn give_the_frames_of_one_decoder(backend: Backend) {
    let studio = Studio::new(FRAMES);
    studio.make(SCRIPT);
    let nvdec = (backend == Backend::Cuda).then(|| Nvdec::open(0).unwrap());
    // With room for all the frames, and for only one.
    for ((name, can_be_cut), (bytes, first_frame)) in FILES
        .into_iter()
        .flat_map(|file| [(file, (1 << 30, 0)), (file, (1, 33))])
    {
        let plain = Options {
            nvdec: nvdec.clone(),
            first_frame,
            ..Options::default()
        };
        let parallel = Options {
            parallel: [Some(Parallelism {
                decoders: 3,
                frames_each: 1,
                bytes,
                spares_lead: None,
            }); 2],
            ..plain.clone()
        };
        let together = compare(&studio, name, plain, parallel);
        let is_regular = !["joined.ts", "overlap.ts", "short.mp4", "damaged.mp4"].contains(&name);
        let least = if is_regular {
            40
        } else {
            u64::from(first_frame == 0)
        };
        let shared = together.frames_in_parallel();
        assert!(
            if can_be_cut {
                shared >= least
            } else {
                shared == 0
            },
            "{name}: {shared}"
        );
    }
    let [one, three] = [1, 3].map(|count| {
        let mut report = studio.report(&format!(
            "closed.mp4 open_hevc.mkv --backend {backend} --decoders {count}"
        ));
        ["frames", "pooled_metrics", "inputs"].map(|member| report[member].take())
    });
    assert_eq!(one, three);
}

const LONGER_FILES: &str = r#"
    gst() { ff -i ref.mp4 -f yuv4mpegpipe - | gst-launch-1.0 -q fdsrc ! y4mdec ! "${@:2}" ! matroskamux ! filesink location=once.mkv; thrice once.mkv $1; }
    thrice() { ff -stream_loop 2 -i $1 -c copy $2; }
    x265="x265enc speed-preset=ultrafast key-int-max=14 option-string=open-gop=1:bframes=3 ! h265parse"
    encode ref.mp4 once.mp4 -g 15; thrice once.mp4 closed.mp4; thrice once.mp4 closed.ts
    encode ref.mp4 small.ts -g 15 -vf scale=192:144 -output_ts_offset 14.4; cat closed.ts small.ts >two_sizes.ts
    cp closed.mp4 damaged.mp4
    head -c 900 /dev/zero | dd of=damaged.mp4 bs=1 seek=$(($(stat -c %s closed.mp4) * 4 / 5)) conv=notrunc status=none
    gst open_hevc.mkv $x265
    gst deep_hevc.mkv videoconvert ! video/x-raw,format=I420_10LE ! $x265
    gst vp9.mkv vp9enc deadline=1 cpu-used=8 keyframe-max-dist=15
"#;

pub fn take_frames_from_spare_decoders(backend: Backend) {
    let studio = Studio::new(FRAMES);
    studio.make(LONGER_FILES);
    let nvdec = (backend == Backend::Cuda).then(|| Nvdec::open(0).unwrap());
    // Beside software decoders, a spare card must stay out of the way.
    let kinds = [Spare::Cores(3), Spare::Card(0)];
    let names = [
        "closed.mp4",
        "two_sizes.ts",
        "damaged.mp4",
        "open_hevc.mkv",
        "deep_hevc.mkv",
        "vp9.mkv",
    ];
    for (name, spare) in names
        .into_iter()
        .flat_map(|name| kinds.map(|spare| (name, spare)))
    {
        let plain = Options {
            nvdec: nvdec.clone(),
            ..Options::default()
        };
        let helped = |bytes| Options {
            parallel: [Some(Parallelism {
                decoders: 2,
                frames_each: 1,
                bytes,
                spares_lead: Some(120),
            }); 2],
            spares: vec![spare; 2],
            ..plain.clone()
        };
        let is_software = matches!(spare, Spare::Cores(_));
        let can_help = is_software || nvdec.is_some();
        let run = |seconds, bytes| {
            compare_after(
                Duration::from_secs(seconds),
                &studio,
                name,
                plain.clone(),
                helped(bytes),
            )
        };
        // Spare workers get only the time that nothing else wants, and other tests run beside this one.
        let mut roomy = run(1, 1 << 30);
        for seconds in [5, 25] {
            if can_help && roomy.frames_from_spares() == 0 {
                roomy = run(seconds, 1 << 30);
            }
        }
        let frames = roomy.frames_from_spares();
        assert_eq!(frames > 0, can_help, "{name}");
        let uploaded = nvdec.as_ref().map(|_| if is_software { frames } else { 0 });
        assert_eq!(roomy.info().software_frames, uploaded, "{name}");
        if name == "closed.mp4" {
            // There is no room for their lead.
            assert_eq!(run(1, 1).frames_from_spares(), 0);
        }
    }
}

pub fn leave_a_short_clip_to_the_cpu() {
    let studio = Studio::new(10);
    let [unasked, asked] = ["auto", "cuda"]
        .map(|backend| studio.report(&format!("ref.mp4 dis.mp4 --backend {backend}")));
    assert_eq!(
        [&unasked["backend_used"], &asked["backend_used"]],
        ["cpu", "cuda"]
    );
    assert_eq!(unasked["inputs"]["reference"]["decoder"], "software");
}
