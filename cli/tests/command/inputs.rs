//! Y4M and raw video, from files and pipes, whole and damaged.

use vmaf_twin::{Chroma, Layout};
use vmaf_twin_testkit::Clip;

use crate::common::{Folder, PAIR, clip, series};

const RAW: &str = "-w 64 -h 48 -p 420 -b 8";

/// The distorted clip, with this text at the start and before each frame.
fn distorted(folder: &Folder, header: &str, frame_line: &str) -> Vec<u8> {
    let mut bytes = header.as_bytes().to_vec();
    for (_, picture) in folder.clip.pairs() {
        bytes.extend(frame_line.bytes().chain(picture.bytes(Layout::Planar)));
    }
    bytes
}

/// The mean squared error of the last frame's plane, over the area that psnr covers.
fn last_mse(clip: Clip, plane: usize, width: usize, height: usize) -> f64 {
    let (reference, distorted) = clip.pair(clip.frames - 1);
    let error = |x, y| f64::from(reference.at(plane, x, y)) - f64::from(distorted.at(plane, x, y));
    let squares = (0..width * height).map(|at| error(at % width, at / width).powi(2));
    squares.sum::<f64>() / (width * height) as f64
}

#[test]
fn reads_every_format_as_y4m_and_raw() {
    // The last plane of each format, and its size rounded down.
    for (chroma, name, key, plane, width, height) in [
        (Chroma::Yuv400, 400, "mse_y", 0, 35, 33),
        (Chroma::Yuv420, 420, "mse_cr", 2, 17, 16),
        (Chroma::Yuv422, 422, "mse_cr", 2, 17, 33),
        (Chroma::Yuv444, 444, "mse_cr", 2, 35, 33),
    ] {
        for depth in [8, 9, 10, 12, 14, 16] {
            let folder = Folder::with(clip(35, 33, chroma, depth));
            let expected = last_mse(folder.clip, plane, width, height);
            folder.write("dis.yuv", distorted(&folder, "", ""));
            let raw = format!("-r ref.y4m -d dis.yuv -w 35 -h 33 -p {name} -b {depth}");
            for inputs in [PAIR, &raw] {
                let report = folder.report(&format!("{inputs} -n --feature psnr=enable_mse=true"));
                assert_eq!(
                    series(&report, key).last(),
                    Some(&expected),
                    "{}",
                    folder.clip
                );
            }
        }
    }
}

#[test]
fn reads_y4m_as_other_programs_write_it() {
    let folder = Folder::new();
    let expected = folder.report(PAIR);
    let long = format!("W64 H48 XNOTE={} Zé", "0".repeat(9000));
    for (tags, frame_line) in [
        ("W64 H48", "FRAME\n"),
        (
            "C420mpeg2 A0:0 H48 It F30000:1001 W64 XYSCSS=420MPEG2",
            "FRAME\n",
        ),
        // GStreamer's, then VapourSynth's.
        ("C420 W64 H48 Ip F30:1 A1:1", "FRAME\n"),
        ("C420 W64 H48 F0:0 Ip A0:0 XLENGTH=5", "FRAME\n"),
        ("W64  H48 C420paldv ", "FRAME Ip XTIME=1\n"),
        ("W64 H48 C420\r", "FRAME\r\n"),
        (&long, "FRAME\n"),
    ] {
        folder.write(
            "other",
            distorted(&folder, &format!("YUV4MPEG2 {tags}\n"), frame_line),
        );
        assert_eq!(
            folder.report("-r ref.y4m -d other")["frames"],
            expected["frames"],
            "{tags}"
        );
    }
}

#[test]
fn reads_semi_planar_raw_video() {
    for (name, depth) in [("nv12", 8), ("P010", 10), ("p016le", 16)] {
        let folder = Folder::with(clip(35, 33, Chroma::Yuv420, depth));
        let frames = folder
            .clip
            .pairs()
            .map(|pair| pair.1.bytes(Layout::SemiPlanar));
        folder.write("dis", Vec::from_iter(frames).concat());
        let raw = format!("-r ref.y4m -d dis -w 35 -h 33 -p {name}");
        let frames = |inputs| folder.report(&format!("{inputs} --feature psnr"))["frames"].take();
        assert_eq!(frames(&*raw), frames(PAIR));
        folder
            .vmaf("-r dis -d dis -w 35 -h 33 -b 12 -p nv12")
            .exits(1, &["--bitdepth contradicts"]);
    }
}

#[test]
fn reads_files_of_any_name() {
    let folder = Folder::new();
    let expected = folder.report(PAIR);
    for name in ["-x", "'a:b é好.mp4'", r"$'\xff\n.yuv'"] {
        folder.shell(&format!("cp -- dis.y4m {name}")).succeeds();
        let report = folder.report(&format!("-r ref.y4m -d {name} --plot out.svg"));
        assert_eq!(report["frames"], expected["frames"], "{name}");
    }
}

#[test]
fn a_raw_length_that_does_not_fit_is_named_even_if_the_run_ends_first() {
    let folder = Folder::new();
    folder.write("dis.yuv", distorted(&folder, "", ""));
    let run = |width| {
        folder.vmaf(&format!(
            "-r /dev/zero -d dis.yuv {RAW} -w {width} --frame_cnt 2"
        ))
    };
    run(66).exits(0, &["'dis.yuv' has 23040 bytes", "66x48", "4752 bytes"]);
    assert_eq!(run(64).succeeds().stderr, "");
}

#[test]
fn a_picture_is_not_taken_for_a_transport_stream() {
    let folder = Folder::new();
    let ramp: fn(usize) -> u8 = |at| (0x47 + at % 188) as u8;
    for sample in [|_| 0x47, ramp] {
        folder.write("grey", Vec::from_iter((0..188 * 48).map(sample)));
        folder
            .vmaf("-r grey -d grey -w 188 -h 48 -p 400 -b 8")
            .succeeds();
    }
}

#[test]
fn names_the_half_samples_of_older_ffmpeg() {
    let folder = Folder::new();
    let frame = ["FRAME\n", &"\0".repeat(2 * 35 * 34 + 2 * 35 * 17)].concat();
    folder.write("old", format!("YUV4MPEG2 W35 H34 C420p10\n{frame}{frame}"));
    folder
        .vmaf("-r old -d old")
        .exits(102, &["lacks a byte in each chroma row", "-f rawvideo"]);
}

#[test]
fn refuses_bad_y4m_headers() {
    let folder = Folder::new();
    let endless = "X".repeat(70_000);
    for (tags, cause) in [
        ("H48\n", "no width"),
        ("W64 H-48\n", "height as '-48'"),
        ("W0 H48\n", "0x48"),
        ("W64 H4000000000\n", "16384"),
        ("W64 H48 C411\n", "'411'"),
        ("W64 H48 C444alpha\n", "'444alpha'"),
        ("W64 H48 C420p32\n", "32"),
        ("W64 H48", "cut short"),
        (&endless, "65536"),
    ] {
        folder.write("bad.y4m", format!("YUV4MPEG2 {tags}"));
        folder
            .vmaf("-r ref.y4m -d bad.y4m")
            .exits(1, &["bad.y4m", cause]);
    }
    folder
        .vmaf(&format!("{PAIR} -w 66"))
        .exits(1, &["64x48", "--width"]);
}

#[test]
fn reads_pipes_and_the_standard_input() {
    let folder = Folder::new();
    let expected = folder.report(PAIR);
    folder.write("dis.yuv", distorted(&folder, "", ""));
    for script in [
        "cat dis.y4m | vmaf -r ref.y4m -d -",
        "vmaf -r - -d <(dd if=dis.y4m bs=7 status=none) < ref.y4m",
        &format!("cat dis.yuv | vmaf -r ref.y4m -d - {RAW}"),
        // One writer, which opens the second input first.
        "mkfifo a b; (exec 4>b 3>a; cat dis.y4m >&4; cat ref.y4m >&3) & vmaf -r a -d b",
    ] {
        folder
            .shell(&format!("{script} --json --precision max -o piped.json"))
            .succeeds();
        assert_eq!(
            folder.json("piped.json")["frames"],
            expected["frames"],
            "{script}"
        );
    }
    folder.vmaf("-r - -d -").exits(1, &["standard input"]);
}

#[test]
fn stops_at_the_frame_count_on_an_endless_input() {
    let report = Folder::new().report(&format!("-r /dev/zero -d /dev/zero {RAW} --frame_cnt 70"));
    assert_eq!(series(&report, "vmaf").len(), 70);
}

#[test]
fn warns_of_unequal_lengths() {
    let folder = Folder::new();
    folder.write("short.yuv", &distorted(&folder, "", "")[..3 * 4608]);
    for (inputs, role) in [
        ("-r ref.y4m -d short.yuv", "video"),
        ("-r short.yuv -d ref.y4m", "reference"),
    ] {
        let ended = format!("{role} 'short.yuv' ended before");
        let outcome = folder.vmaf(&format!("{inputs} {RAW} --json -o out.json"));
        outcome.exits(0, &["vmaf: warning:", &ended, "pairs scored: 3"]);
        assert_eq!(series(&folder.json("out.json"), "vmaf").len(), 3);
    }
}

#[test]
fn a_damaged_input_exits_102_and_keeps_the_frames_before() {
    let folder = Folder::new();
    let expected = folder.report(&format!("{PAIR} --frame_cnt 4"));
    let (y4m, raw) = (folder.bytes("dis.y4m"), distorted(&folder, "", ""));
    let last_frame = y4m.len() - 4608 - 6;
    for (bytes, cause) in [
        (&y4m[..y4m.len() - 1], "frame 4 is cut short"),
        (&y4m[..last_frame + 2], "frame 4 is cut short"),
        (&y4m[..last_frame + 6], "frame 4 is cut short"),
        (
            &[&y4m[..last_frame], &raw].concat(),
            "frame 4 does not start with FRAME",
        ),
        (
            &raw[..raw.len() - 1],
            "frame 4 is cut short, or the video is not 64x48",
        ),
    ] {
        folder.write("cut", bytes);
        folder.write("out.json", "");
        let outcome = folder.vmaf(&format!(
            "-r ref.y4m -d cut {RAW} --json --precision max -o out.json"
        ));
        outcome.exits(102, &["'cut'", cause, "pairs scored: 4"]);
        assert_eq!(folder.json("out.json")["frames"], expected["frames"]);
    }
}

#[test]
fn no_frames_exits_101() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("bare.y4m", "YUV4MPEG2 W64 H48\n");
    for inputs in [
        "-r ref.y4m -d empty",
        &format!("-r empty -d empty {RAW}"),
        "-r bare.y4m -d bare.y4m",
        "-r ref.y4m -d bare.y4m",
        &format!("{PAIR} --frame_skip_ref 9"),
    ] {
        folder
            .vmaf(&format!("{inputs} -o out.xml"))
            .exits(101, &["no frames"]);
        assert!(!folder.path("out.xml").exists());
    }
}

#[test]
fn refuses_what_is_not_raw_video() {
    let folder = Folder::new();
    let mut mp4 = b"\0\0\0\x20ftypisom".to_vec();
    mp4.resize(2 * 4608, 7);
    folder.write("movie", mp4);
    folder
        .vmaf(&format!("-r ref.y4m -d movie {RAW}"))
        .exits(1, &["MP4", "cut short or damaged"]);
    folder.vmaf("-r ref.y4m -d movie").exits(1, &["MP4"]);
    folder.write("dis.yuv", distorted(&folder, "", ""));
    folder
        .vmaf("-r ref.y4m -d dis.yuv -w 64 -h 48")
        .exits(1, &["not Y4M", "--pixel_format"]);
    folder
        .vmaf("-r dis.yuv -d dis.yuv -w 64 -h 48 -p 420 -b 10")
        .exits(102, &["above 1023"]);
}

#[test]
fn warns_of_different_ranges() {
    let folder = Folder::new();
    for range in ["FULL", "LIMITED"] {
        let header = format!("YUV4MPEG2 W64 H48 XCOLORRANGE={range}\n");
        folder.write(range, distorted(&folder, &header, "FRAME\n"));
    }
    folder
        .vmaf("-r LIMITED -d FULL")
        .exits(0, &["warning", "limited range", "full range"]);
    assert_eq!(folder.vmaf("-r FULL -d FULL").succeeds().stderr, "");
}
