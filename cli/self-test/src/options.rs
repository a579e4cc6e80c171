//! The clips on which each option's example is tried.

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin::{ExtractorInfo, OptionInfo, OptionKind};

use crate::Content::{Banded, Identical, Natural, Noise, Sharpened, Stripes};
use crate::{Clip, at_least, banded, clip, grown_for_speed};

/// An option that writes files changes no score, so it has a test of its own.
pub fn scoring_options(
    extractor: &ExtractorInfo,
) -> impl Iterator<Item = &'static OptionInfo> + use<> {
    (extractor.options.iter()).filter(|option| option.kind != OptionKind::Path)
}

/// An option must bite on one of these, and every path has to match on all of them. Any name that
/// is no option's gives the clips for the defaults.
pub fn option_clips(extractor: &ExtractorInfo, option: &str) -> Vec<Clip> {
    let made = |size, depth, content, frames| Clip {
        frames,
        ..clip(size, Yuv420, depth, content)
    };
    let for_speed = |first, second| {
        let clips = [
            made((576, 324), 8, first, 3),
            made((131, 77), 10, second, 3),
        ];
        Vec::from(clips.map(|clip| grown_for_speed(extractor.name, clip)))
    };
    let clips = match (extractor.name, option) {
        ("cambi", "cambi_high_res_speedup") => vec![banded((1921, 1081), 8, 3)],
        ("cambi", _) => vec![banded((321, 203), 8, 3), banded((400, 225), 10, 3)],
        // Windows are costly.
        ("float_vif", _) => vec![
            made((144, 96), 8, Natural, 3),
            made((131, 77), 10, Sharpened, 3),
            made((66, 50), 8, Stripes, 3),
        ],
        // Only faint details lie below the floor.
        (_, "speed_nn_floor") => for_speed(Banded, Noise),
        ("speed_chroma" | "speed_temporal", _) => for_speed(Natural, Sharpened),
        // Small errors cost about the same at any rate, and with any primaries.
        ("cvvdp", _) => vec![
            made((131, 77), 10, Natural, 11),
            made((66, 50), 8, Noise, 7),
        ],
        ("ssimulacra2", _) => vec![made((131, 117), 10, Natural, 3)],
        _ => vec![
            made((256, 144), 8, Natural, 7),
            made((131, 77), 10, Sharpened, 3),
            made((66, 50), 8, Stripes, 3),
            made((66, 50), 12, Identical, 3),
        ],
    };
    let grown = |clip| at_least(extractor.min_size, clip);
    clips.into_iter().map(grown).collect()
}
