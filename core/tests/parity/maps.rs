//! Maps of the damage: they show it at its place, are the same on every path, and change no score.

use fastrand::Rng;
use vmaf_twin::Chroma::Yuv420;
use vmaf_twin::{Backend, DamageMap, Format, Scorer};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Content, Pair, Picture, banded, clip};

use crate::case::parse;
use crate::path::{PATHS, Path, SCALAR};

struct Mapped {
    /// Any second one shares the first one's kernel.
    features: &'static [&'static str],
    /// How far a twin's map may lie from the CPU's, as a share of its largest value.
    twin_bound: f32,
}

#[rustfmt::skip]
static MAPPED: [Mapped; 5] = [
    Mapped { features: &["ssimulacra2"], twin_bound: 1e-3 },
    Mapped { features: &["butteraugli"], twin_bound: 1e-3 },
    Mapped { features: &["vif", "vif=vif_enhn_gain_limit=1"], twin_bound: 0.0 },
    Mapped { features: &["adm", "adm=adm_enhn_gain_limit=1"], twin_bound: 0.0 },
    Mapped { features: &["cambi", "cambi=full_ref=true:enc_width=300:enc_height=170"], twin_bound: 0.0 },
];

/// The left, top, right and bottom of the damage. No mirror image of it overlaps it.
const PATCH: [usize; 4] = [440, 56, 536, 120];
/// No metric's filters carry the damage further than this.
const REACH: usize = 96;

pub fn trials() -> impl Iterator<Item = Trial> {
    MAPPED.iter().flat_map(|mapped| {
        PATHS.iter().flat_map(move |path| {
            let name = |test| format!("{}::maps::{test}", mapped.features[0]);
            [
                path.trial(&name("patch"), move || shows_the_patch(mapped, path)),
                path.trial(&name("whole"), move || {
                    agrees_on_whole_pictures(mapped, path)
                }),
            ]
        })
    })
}

/// Each frame's scores and maps.
type Outcome = Vec<(Vec<u64>, Vec<DamageMap>)>;

fn run(mapped: &Mapped, path: &Path, pairs: &[Pair], maps: bool) -> Result<Outcome, Failed> {
    let mut request = path.request();
    (request.models, request.features, request.maps) = (Vec::new(), parse(mapped.features)?, maps);
    let mut scorer = Scorer::new(&request, pairs[0].0.format())?;
    for (reference, distorted) in pairs {
        scorer.push(reference.frame(), distorted.frame())?;
    }
    scorer.finish()?;
    let mut frames = Vec::new();
    while let Some(frame) = scorer.pull()? {
        frames.push((
            frame.iter().map(|(_, value)| value.to_bits()).collect(),
            frame.maps().to_vec(),
        ));
    }
    path.check_receipt(&request, &scorer.summary().receipt)?;
    assert_eq!(frames.len(), pairs.len());
    Ok(frames)
}

/// All frames' maps, once they have been held against the scalar path's.
fn checked_maps(mapped: &Mapped, path: &Path, pairs: &[Pair]) -> Result<Vec<DamageMap>, Failed> {
    let (with, without) = (
        run(mapped, path, pairs, true)?,
        run(mapped, path, pairs, false)?,
    );
    let scalar = run(mapped, &SCALAR, pairs, true)?;
    let share = if path.backend == Backend::Cpu {
        0.0
    } else {
        mapped.twin_bound
    };
    for ((with, without), scalar) in with.iter().zip(without).zip(scalar) {
        assert_eq!(with.0, without.0, "a map changes the scores");
        assert_eq!([with.1.len(), without.1.len()], [mapped.features.len(), 0]);
        for (map, expected) in with.1.iter().zip(scalar.1) {
            let largest = expected.values.iter().copied().fold(0.0, f32::max);
            assert!(largest > 0.0, "the map of {} is empty", map.metric);
            assert_eq!(map.values.len(), expected.values.len());
            for (cell, (a, b)) in map.values.iter().zip(expected.values).enumerate() {
                assert!(
                    (a - b).abs() <= share * largest,
                    "cell {cell} of {} is {a}, not {b}",
                    map.metric
                );
            }
        }
    }
    Ok(with.into_iter().flat_map(|frame| frame.1).collect())
}

/// A grainy picture, and the same with a patch of flat bands: that loses detail, and adds banding.
fn shows_the_patch(mapped: &Mapped, path: &Path) -> Result<(), Failed> {
    let (format, mut rng) = (Format::new(701, 363, Yuv420, 8)?, Rng::with_seed(1));
    let [left, top, right, bottom] = PATCH;
    let is_near = |x, y, by| {
        (left - by..right + by).contains(&x) && (top.saturating_sub(by)..bottom + by).contains(&y)
    };
    let reference = Picture::from_fn(
        format,
        |plane, _, _| if plane == 0 { rng.u16(30..90) } else { 128 },
    );
    let distorted = Picture::from_fn(format, |plane, x, y| match plane == 0 && is_near(x, y, 0) {
        true => 54 + (x - left) as u16 / 8,
        false => reference.at(plane, x, y),
    });
    for map in checked_maps(mapped, path, &[(reference, distorted)])? {
        let (columns, side) = (map.columns as usize, map.cell_size as usize);
        let values_where = |is_wanted: &dyn Fn(usize, usize) -> bool| {
            let cells = map.values.iter().enumerate();
            let wanted =
                cells.filter(|(cell, _)| is_wanted(cell % columns * side, cell / columns * side));
            Vec::from_iter(wanted.map(|(_, &value)| value))
        };
        let largest = |values: Vec<f32>| values.into_iter().fold(0.0, f32::max);
        let inside = values_where(&|x, y| is_near(x, y, 0));
        let mean = inside.iter().sum::<f32>() / inside.len() as f32;
        let outside = largest(values_where(&|x, y| !is_near(x, y, 2 * side)));
        let far = largest(values_where(&|x, y| !is_near(x, y, REACH)));
        assert!(
            outside < 0.5 * mean && far < 0.01 * mean,
            "{} has a mean of {mean} in the patch, up to {outside} outside it, and up to {far} far from it",
            map.metric
        );
    }
    Ok(())
}

/// With cut-off cells, wide samples, gained contrast, and more frames than are in flight.
fn agrees_on_whole_pictures(mapped: &Mapped, path: &Path) -> Result<(), Failed> {
    let mut clips = match mapped.features[0] {
        "cambi" => [banded((321, 203), 8, 1), banded((400, 225), 10, 1)],
        _ => [
            clip((67, 45), Yuv420, 8, Content::Natural),
            clip((331, 157), Yuv420, 10, Content::Sharpened),
        ],
    };
    (clips[0].frames, clips[1].frames) = (6, 1);
    for clip in clips {
        checked_maps(mapped, path, &Vec::from_iter(clip.pairs()))?;
    }
    Ok(())
}
