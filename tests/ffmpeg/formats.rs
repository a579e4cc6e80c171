//! Every pixel format is read as it is, and gives the core's numbers.

use std::fs;

use vmaf_twin::{Chroma, FeatureSpec, Layout, Request};

use crate::scene::{PRINT, Scene, format};

/// PSNR brings the chroma planes into the comparison.
fn with_psnr() -> Request {
    let mut request = Request::default();
    request.features = vec![FeatureSpec::new("psnr")];
    request
}

fn check(name: &str, chroma: Chroma, depth: u32, layout: Layout) {
    let scene = Scene::of(format(67, 45, chroma, depth), 3);
    let (reference, distorted): (Vec<_>, Vec<_>) = scene
        .clip
        .pairs()
        .map(|(reference, distorted)| (reference.bytes(layout), distorted.bytes(layout)))
        .unzip();
    fs::write(scene.path("ref.yuv"), reference.concat()).unwrap();
    fs::write(scene.path("dis.yuv"), distorted.concat()).unwrap();

    println!("{name}");
    let raw = format!("-f rawvideo -pixel_format {name} -video_size 67x45");
    let graph = format!("libvmaf=feature=name=psnr,{PRINT}");
    let run = scene.ffmpeg(&format!(
        "-noauto_conversion_filters {raw} -i dis.yuv {raw} -i ref.yuv -lavfi {graph} -f null -"
    ));
    run.gives(&scene.expected_for(&with_psnr(), 3));
}

#[test]
fn planar_formats_at_an_odd_size() {
    let families = [
        ("yuv420p", Chroma::Yuv420),
        ("yuv422p", Chroma::Yuv422),
        ("yuv444p", Chroma::Yuv444),
    ];
    for (name, chroma) in families {
        check(name, chroma, 8, Layout::Planar);
        for depth in [9, 10, 12, 14, 16] {
            check(&format!("{name}{depth}le"), chroma, depth, Layout::Planar);
        }
    }
}

#[test]
fn semi_planar_formats_at_an_odd_size() {
    for (name, digit, chroma) in [
        ("nv12", 0, Chroma::Yuv420),
        ("nv16", 2, Chroma::Yuv422),
        ("nv24", 4, Chroma::Yuv444),
    ] {
        check(name, chroma, 8, Layout::SemiPlanar);
        for depth in [10, 12, 16] {
            check(
                &format!("p{digit}{depth}le"),
                chroma,
                depth,
                Layout::SemiPlanar,
            );
        }
    }
}

#[test]
fn other_ways_to_hold_the_same_picture() {
    let scene = Scene::new(3);
    let expected = scene.expected_for(&with_psnr(), 3);
    // The copy stores the picture upside down, so the second flip leaves negative line sizes.
    for way in [
        "vflip,copy,vflip",
        "pad=iw+20:ih+12:6:4,crop=96:72:6:4",
        "format=yuva420p",
        "format=nv21",
    ] {
        println!("{way}");
        scene
            .graph(&format!(
                "[0]{way}[d];[1]{way}[r];[d][r]libvmaf=feature=name=psnr,{PRINT}"
            ))
            .gives(&expected);
    }
}

#[test]
fn the_receipt_shows_the_copy_of_rows_that_run_backwards() {
    let scene = Scene::new(3);
    for (way, import) in [("null", "direct"), ("vflip", "host-copy")] {
        let run = scene.graph(&format!("[1]{way}[r];[0][r]libvmaf,{PRINT}"));
        assert_eq!(run.receipt()["frame_import"], import);
        assert_eq!(run.frames()[0]["lavfi.vmaf.frame_import"], import);
    }
}

#[test]
fn a_full_range_encode_is_converted_to_its_references_range_as_for_the_stock_filter() {
    let scene = Scene::new(3);
    scene
        .ffmpeg("-i dis.y4m -pix_fmt yuvj420p -c:v libx264 -qp 0 full.mp4")
        .succeeds();
    let run = |graph| scene.ffmpeg(&format!("-i full.mp4 -i ref.y4m -lavfi {graph} -f null -"));
    let by_hand = run("[0]scale=out_range=tv,format=yuv420p[d];[d][1]libvmaf");
    assert_eq!(run("libvmaf").scores(), [by_hand.scores()[0]]);
}
