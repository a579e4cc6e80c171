//! The common test conditions, against libvmaf with the models and features that its tool gives.

use vmaf_twin::{Chroma, Format};
use vmaf_twin_testkit::{Clip, Oracle, Picture, write_y4m};

use crate::common::{Folder, PAIR, assert_near, clip};

fn folder(depth: u32) -> Folder {
    let clip = clip(224, 176, Chroma::Yuv420, depth);
    Folder::with(Clip { frames: 2, ..clip })
}

/// The keys of the first frame, in the report's order.
fn keys(folder: &Folder, flags: &str) -> String {
    let outcome = folder.vmaf(&format!("{PAIR} {flags} -q --csv -o /dev/stdout"));
    outcome.succeeds().stdout.lines().next().unwrap().to_owned()
}

#[test]
fn each_preset_gives_libvmafs_keys_and_scores() {
    let folder = folder(10);
    let check = |flag: &str, model: &str, features: &[&str]| {
        let (plain, neg) = (
            format!("version={model}"),
            format!("version={model}neg:name=vmaf_neg"),
        );
        let oracle = Oracle::new(&[&plain, &neg], features);
        let expected = oracle.score(folder.clip.pairs()).unwrap();
        let report = folder.report(&format!("{PAIR} {flag}"));
        assert_near(&report, &expected, |_| 5e-4);
        for (key, value) in &expected.aggregates {
            assert_eq!(report["aggregate_metrics"][key], *value, "{flag}");
        }
        let names = expected.frames[0]
            .1
            .iter()
            .map(|(key, _)| format!("{key},"));
        assert_eq!(
            keys(&folder, flag),
            format!("Frame,{}", String::from_iter(names))
        );
    };
    let mut aom = [
        "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
        "ciede",
        "float_ssim=enable_db=true:clip_db=true",
        "float_ms_ssim=enable_db=true:clip_db=true",
        "psnr_hvs",
        "cambi",
    ];
    let netflix = ["psnr=enable_chroma=true:enable_apsnr=true", aom[2], "cambi"];
    check("--nflx_ctc v1.0", "vmaf_4k_v0.6.1", &netflix);
    for (version, count) in [(1, 5), (2, 5), (3, 6), (4, 6), (5, 6), (6, 6)] {
        check(
            &format!("--aom_ctc v{version}.0"),
            "vmaf_v0.6.1",
            &aom[..count],
        );
    }
    aom[2] = "float_ssim=scale=1:enable_db=true:clip_db=true";
    check("--aom_ctc v7.0", "vmaf_v0.6.1", &aom);
}

/// float_ssim shrinks pictures from 384 lines on, unless it is told not to.
#[test]
fn the_seventh_version_keeps_ssim_at_full_size() {
    let clip = clip(384, 384, Chroma::Yuv420, 8);
    let folder = Folder::with(Clip { frames: 1, ..clip });
    let ssim =
        |flags| folder.report(&format!("{PAIR} {flags}"))["pooled_metrics"]["float_ssim"].take();
    let full_size = ssim("-n --feature float_ssim=scale=1:enable_db=true");
    assert_eq!(ssim("--aom_ctc v7.0"), full_size);
    assert_ne!(ssim("--aom_ctc v6.0"), full_size);
}

#[test]
fn a_preset_keeps_its_place_among_the_flags() {
    let keys = keys(
        &folder(8),
        "--feature ssim --nflx_ctc v1.0 --feature ciede -m name=last",
    );
    let places = [",ssim,", ",psnr_y,", ",ciede2000,", ",vmaf_neg,", ",last,"];
    assert!(
        places.map(|key| keys.find(key).expect(key)).is_sorted(),
        "{keys}"
    );
}

#[test]
fn later_versions_raise_the_shallower_input() {
    let folder = folder(10);
    let at = |depth| Format::new(224, 176, Chroma::Yuv420, depth).unwrap();
    let sources = Vec::from_iter(
        Clip {
            format: at(8),
            ..folder.clip
        }
        .pairs()
        .map(|pair| pair.0),
    );
    let raise = |picture: &Picture| Picture::from_fn(at(10), |c, x, y| picture.at(c, x, y) << 2);
    let raised = Vec::from_iter(sources.iter().map(raise));
    write_y4m(&folder.path("8.y4m"), at(8), &sources).unwrap();
    write_y4m(&folder.path("10.y4m"), at(10), &raised).unwrap();

    let frames = |inputs| folder.report(&format!("{inputs} --aom_ctc v6.0"))["frames"].take();
    assert_eq!(
        frames("-r 8.y4m -d dis.y4m"),
        frames("-r 10.y4m -d dis.y4m")
    );
    assert_eq!(
        frames("-r dis.y4m -d 8.y4m"),
        frames("-r dis.y4m -d 10.y4m")
    );
    folder
        .vmaf("-r 8.y4m -d dis.y4m --aom_ctc v5.0")
        .exits(1, &["8-bit", "10-bit"]);
}
