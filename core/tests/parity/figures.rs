//! Known scores of Netflix's public clips, checked if `VMAF_TEST_CLIPS` names their folder.

use std::path::PathBuf;
use std::{env, fs};

use vmaf_twin::{Chroma, FeatureSpec, Format, Layout, extractors};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Pair, Picture, score};

use crate::case::parse;
use crate::path::{PATHS, Path};

const MODELS: [&str; 3] = [
    "version=vmaf_v0.6.1",
    "version=vmaf_v0.6.1neg:name=neg",
    "version=vmaf_v0.6.1:disable_clip:name=unclipped",
];

/// Only asked of the clips that have a figure for it, since the others are too small.
const V1_MODEL: &str = "version=vmaf_v1.0.16_3d0h:name=v1";

/// Half of the last digit of libvmaf's reports.
const LIBVMAF: f64 = 5e-7;
/// The figures of Netflix's tests are matched to four places.
const PUBLISHED: f64 = 5e-5;
/// The v1 model takes speed_chroma, which is not exact.
const V1: f64 = 1e-4;
/// VMAFx publishes this figure, and finds that other roundings move it by some thousandths.
const SSIMULACRA2: f64 = 5e-3;

struct Known {
    name: &'static str,
    width: u32,
    height: u32,
    depth: u32,
    /// A key, its mean, and how closely that is known. A key may be an extractor's name.
    means: &'static [(&'static str, f64, f64)],
}

#[rustfmt::skip]
static CLIPS: [Known; 4] = [
    Known { name: "src01", width: 576, height: 324, depth: 10, means: &[
        ("vmaf", 82.564227, LIBVMAF), ("neg", 80.680458, LIBVMAF), ("v1", 88.913599, V1),
    ] },
    Known { name: "sparks", width: 480, height: 270, depth: 10, means: &[
        ("vmaf", 97.900628, LIBVMAF), ("neg", 96.969872, LIBVMAF), ("vmaf", 97.9006316, PUBLISHED),
        ("float_psnr", 48.81622, PUBLISHED),
        ("float_ssim", 0.99566, PUBLISHED), ("float_ms_ssim", 0.9993778, PUBLISHED),
        ("v1", 99.697547, V1),
    ] },
    Known { name: "akiyo", width: 352, height: 288, depth: 8, means: &[
        ("vmaf", 100.0, LIBVMAF), ("neg", 88.030464, LIBVMAF), ("v1", 87.031918, V1),
        ("neg", 88.030463, PUBLISHED),
        // Netflix publishes 132.732952, which libvmaf 3.2.0 itself misses by 2e-4.
        ("unclipped", 132.733164, LIBVMAF),
    ] },
    Known { name: "src01", width: 160, height: 90, depth: 8, means: &[
        ("vmaf", 92.520903, LIBVMAF), ("neg", 90.509594, LIBVMAF),
        ("ssimulacra2", 77.692804, SSIMULACRA2),
    ] },
];

pub fn trials() -> impl Iterator<Item = Trial> {
    CLIPS.iter().flat_map(|clip| {
        PATHS.iter().map(move |path| {
            let name = format!("figures::{}_{}x{}", clip.name, clip.width, clip.height);
            let trial = path.trial(&name, move || check(clip, path));
            if folder().is_some() {
                trial
            } else {
                trial.with_ignored_flag(true)
            }
        })
    })
}

pub fn folder() -> Option<PathBuf> {
    env::var_os("VMAF_TEST_CLIPS")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
}

pub fn pairs(name: &str, format: Format) -> Result<Vec<Pair>, String> {
    let folder = folder().ok_or("VMAF_TEST_CLIPS is not set")?;
    let (width, height, depth) = (format.width(), format.height(), format.depth());
    let read = |role| {
        let file = folder.join(format!("{name}_{role}_{width}x{height}_420p{depth}.yuv"));
        let bytes = fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
        let frames = bytes.chunks(format.packed_size(Layout::Planar));
        Ok::<Vec<_>, String>(
            frames
                .map(|bytes| Picture::from_bytes(format, bytes))
                .collect(),
        )
    };
    Ok(read("ref")?.into_iter().zip(read("dis")?).collect())
}

fn check(
    &Known {
        name,
        width,
        height,
        depth,
        means,
    }: &Known,
    path: &Path,
) -> Result<(), Failed> {
    let format = Format::new(width, height, Chroma::Yuv420, depth)?;
    let mut request = path.request();
    request.models = parse(&MODELS)?;
    let is_asked = |name: &&str| means.iter().any(|mean| mean.0 == *name);
    let features = extractors()
        .map(|extractor| extractor.name)
        .filter(is_asked);
    request.features = features.map(FeatureSpec::new).collect();
    if is_asked(&"v1") {
        request.models.push(V1_MODEL.parse()?);
    }
    let (scores, summary) = score(
        &request,
        format,
        pairs(name, format)?
            .iter()
            .map(|pair| (pair.0.frame(), pair.1.frame())),
    )?;
    path.check_receipt(&request, &summary.receipt)?;
    for &(key, expected, bound) in means {
        let mean = scores.mean(key).ok_or("a key has no score")?;
        assert!(
            (mean - expected).abs() <= bound,
            "the mean of {key} is {mean}, not {expected}"
        );
    }
    Ok(())
}
