//! The default model on the pictures at which libvmaf crashes or scores wrongly.

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Clip, Content, clip};

use crate::case::Case;
use crate::path::{PATHS, Path};

const MODEL: &str = "version=vmaf_v0.6.1";

fn against_itself(size: (u32, u32)) -> Case {
    Case::new(clip(size, Yuv420, 8, Content::Identical)).models(&[MODEL])
}

/// Where libvmaf's command loses its place in the file, and where its AVX2 differs from its scalar code.
pub fn cases() -> Vec<Case> {
    let odd = Clip {
        frames: 60,
        ..against_itself((321, 241)).clip
    };
    let stripes = clip((576, 324), Yuv420, 8, Content::Stripes);
    let others = [odd, stripes].map(|clip| Case::new(clip).models(&[MODEL]));
    [[(66, 66), (130, 130)].map(against_itself), others].concat()
}

pub fn trials() -> impl Iterator<Item = Trial> {
    (PATHS.iter()).map(|path| path.trial("models::tiny", move || tiny(path)))
}

/// A still picture against itself has the same score at any size. libvmaf gives 78 at 32x32.
fn tiny(path: &Path) -> Result<(), Failed> {
    let usual = against_itself((256, 144)).libvmaf()?.series("vmaf")[0];
    for size in [(17, 17), (24, 18), (32, 32), (64, 17), (17, 64), (66, 66)] {
        let score = against_itself(size).run(path)?.0.series("vmaf")[0];
        assert!(
            (score - usual).abs() < 0.01,
            "{score} at {size:?}, not {usual}"
        );
    }
    let v1 = against_itself((16, 16)).models(&["version=vmaf_v1.0.16_3d0h:name=v1"]);
    for (case, expected) in [
        (against_itself((1, 1)), "adm needs at least 17x17"),
        (against_itself((16, 16)), "adm needs at least 17x17"),
        (against_itself((64, 16)), "adm needs at least 17x17"),
        (v1, "speed_chroma needs at least 160x160"),
    ] {
        let message = case.run(path).err().unwrap_or_default();
        assert!(message.contains(expected), "{case}: '{message}'");
    }
    Ok(())
}
