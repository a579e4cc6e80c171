//! What cambi needs beyond the common cases: banded pictures, wide windows, and its heat maps.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin::{Backend, Format, Layout};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Content, Oracle, Picture, Scores, at_least, banded, clip, score};

use crate::case::{Case, parse};
use crate::figures;
use crate::path::{PATHS, Path, SCALAR};

pub const MIN_LONGER_SIDE: u32 = 216;

/// A common case, made large enough. Bands take the place of the texture, which has none.
pub fn fitted(mut case: Case) -> Case {
    let (old, grown) = (
        case.clip.format,
        at_least(MIN_LONGER_SIDE, case.clip).format,
    );
    if old.width().max(old.height()) < MIN_LONGER_SIDE {
        let (size, content) = ((grown.width(), old.height()), case.clip.content);
        case.clip.format = clip(size, old.chroma(), old.depth(), content).format;
    }
    if case.clip.content == Content::Natural {
        case.clip.content = Content::Banded;
    }
    case
}

/// libvmaf reads outside its coarsest scale if that is narrower than half of the window.
pub fn oracle(case: &Case) -> Option<Result<Scores, String>> {
    let (width, height) = (case.clip.format.width(), case.clip.format.height());
    let radius = 65 * (width + height) / 6000 / 2;
    (width.min(height).div_ceil(16) >= radius).then(|| case.oracle())?
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let maps = PATHS.iter().map(|path| {
        path.trial("cambi::heatmaps", move || match path.backend {
            Backend::Cpu => heatmaps_match(path),
            _ => heatmaps_need_the_cpu(path),
        })
    });
    let figures = PATHS.iter().map(|path| {
        let trial = path.trial("figures::blue_sky_640x360", move || blue_sky(path));
        let is_skipped = trial.has_ignored_flag() || figures::folder().is_none();
        trial.with_ignored_flag(is_skipped)
    });
    (maps.chain(figures)).chain([Trial::test("cambi::refusals", refusals)])
}

fn blue_sky(path: &Path) -> Result<(), Failed> {
    let folder = figures::folder().ok_or("VMAF_TEST_CLIPS is not set")?;
    let bytes = fs::read(folder.join("blue_sky_640x360_420p8.yuv"))?;
    let format = Format::new(640, 360, Yuv420, 8)?;
    let frames = bytes.chunks(format.packed_size(Layout::Planar));
    let frames = frames.map(|bytes| Picture::from_bytes(format, bytes).frame());
    let mut request = path.request();
    (request.models, request.features) = (Vec::new(), parse(&["cambi"])?);
    let (scores, summary) = score(&request, format, frames.map(|frame| (frame.clone(), frame)))?;
    path.check_receipt(&request, &summary.receipt)?;
    let mean = scores.mean("cambi").ok_or("cambi gave no score")?;
    assert!((mean - 0.000251294).abs() < 5e-10, "the mean is {mean}");
    Ok(())
}

fn with_heatmaps(folder: &std::path::Path) -> Case {
    let feature = format!("cambi=heatmaps_path={}", folder.display());
    Case::new(banded((321, 203), 8, 3)).feature(&feature)
}

fn files(folder: &std::path::Path) -> Result<BTreeMap<OsString, Vec<u8>>, Failed> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder)?.flatten() {
        files.insert(entry.file_name(), fs::read(entry.path())?);
    }
    Ok(files)
}

fn heatmaps_match(path: &Path) -> Result<(), Failed> {
    let root = tempfile::tempdir()?;
    let [ours, theirs] = ["ours/maps", "theirs"].map(|name| root.path().join(name));
    let case = with_heatmaps(&ours);
    let plain = Case::new(case.clip).feature("cambi");
    assert_eq!(case.run(path)?.0, plain.run(&SCALAR)?.0);
    Oracle::new(&[], &[&with_heatmaps(&theirs).features[0]]).score(case.clip.pairs())?;
    let (ours, theirs) = (files(&ours)?, files(&theirs)?);
    assert_eq!(ours.len(), 5);
    assert!(ours.values().all(|map| map.iter().any(|&byte| byte != 0)));
    assert!(ours == theirs, "the maps differ from libvmaf's");
    Ok(())
}

fn heatmaps_need_the_cpu(path: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let refusal = with_heatmaps(folder.path()).run(path).err();
    assert!(refusal.is_some_and(|text| text.contains("cannot honour option 'heatmaps_path'")));
    Ok(())
}

fn refusals() -> Result<(), Failed> {
    let file = tempfile::NamedTempFile::new()?;
    let ask = |size, options| Case::new(banded(size, 8, 1)).feature(&format!("cambi={options}"));
    for (case, expected) in [
        (ask((215, 215), "topk=1"), "215x215 picture is too small"),
        (ask((3100, 80), "ws=127"), "window would be 67 pixels wide"),
        (ask((400, 225), "srcw=320:srch=300"), "one is wider"),
        (with_heatmaps(file.path()), "cannot write cambi's heat maps"),
        (
            ask((216, 40), "full_ref=true").feature("cambi=full_ref=true:ws=99"),
            "both give the key cambi_source",
        ),
    ] {
        let message = case.run(&SCALAR).err().unwrap_or_default();
        assert!(message.contains(expected), "{case}: '{message}'");
    }
    Ok(())
}
