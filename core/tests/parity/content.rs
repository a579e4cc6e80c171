//! The clips on which siti and artifacts are held against their oracles.

use vmaf_twin::Chroma::{Yuv400, Yuv420};
use vmaf_twin_testkit::libtest_mimic::Trial;
use vmaf_twin_testkit::{Clip, Content, clip};

use crate::recorded::{self, HLG, PQ, Sample, Source};

pub fn trials() -> Vec<Trial> {
    let mut colours = Sample::of_every_colour((192, 108), 3);
    colours.retain(|sample| !sample.tags.contains("gbr"));
    let seeded = |clip, tags, options| Sample {
        options,
        ..Sample::new(Source::Seeded(Clip { frames: 3, ..clip }), tags)
    };
    let natural = |depth| clip((130, 78), Yuv420, depth, Content::Natural);
    // It has several of the CPU's tiles and strips.
    let large = seeded(clip((1027, 259), Yuv400, 8, Content::Natural), "", "");
    let siti = [
        large.clone(),
        seeded(natural(12), "full bt709 iec61966-2-1", ""),
        seeded(natural(8), "limited bt709 bt470m", ""),
        seeded(natural(8), "", "legacy=true"),
        seeded(natural(10), "", "l_max=100:l_min=0.5"),
        seeded(natural(12), HLG, "l_max=2000"),
        seeded(clip((130, 78), Yuv420, 12, Content::Banded), "", ""),
    ];
    let mut artifacts = vec![
        large,
        seeded(natural(8), "", "debug=true:black_level=0.4"),
        seeded(natural(10), PQ, "debug=true:black_level=0.5"),
        seeded(natural(16), "full", "black_level=0.5:freeze_noise=0.2"),
        seeded(clip((130, 78), Yuv420, 8, Content::Black), "", ""),
    ];
    artifacts.extend(colours.clone());
    colours.extend(siti);
    let mut trials = recorded::trials("siti", colours);
    trials.extend(recorded::trials("artifacts", artifacts));
    trials
}
