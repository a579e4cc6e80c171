//! The cases that each extractor and model must pass.

use vmaf_twin::Chroma::{Yuv400, Yuv420, Yuv422, Yuv444};
use vmaf_twin::{ExtractorInfo, Layout, extractors};
use vmaf_twin_testkit::{Clip, Content, at_least, clip};

use crate::case::Case;
use crate::{exceptions, float, options, small, sweep, v1};

/// One run scores all four, as users score VMAF and NEG together.
const CLASSIC_MODELS: [&str; 4] = [
    "version=vmaf_v0.6.1",
    "version=vmaf_v0.6.1neg:name=neg",
    "version=vmaf_4k_v0.6.1:name=uhd",
    "version=vmaf_4k_v0.6.1neg:name=uhd_neg",
];

/// Either side of the edges of CPU tiles (224 and 640 wide) and device tiles (112x8 and 124x28), at the
/// first scales; then sizes at which libvmaf's own AVX2 goes wrong.
#[rustfmt::skip]
const SIZES: [(u32, u32); 29] = [
    (33, 33), (34, 47), (35, 451), (111, 39), (112, 40), (113, 41), (123, 55), (124, 56), (125, 57),
    (223, 63), (224, 64), (225, 65), (247, 111), (248, 112), (249, 113), (447, 36), (448, 37),
    (449, 38), (497, 34), (639, 33), (641, 34), (897, 35), (1281, 33), (1793, 33),
    (66, 66), (130, 130), (321, 241), (333, 219), (334, 220),
];

#[derive(Clone)]
pub struct Suite {
    /// None for the models.
    pub extractor: Option<&'static ExtractorInfo>,
    subject: &'static str,
    pub group: &'static str,
    pub cases: Vec<Case>,
}

impl Suite {
    pub fn subject(&self) -> &'static str {
        self.subject
    }

    pub fn name(&self) -> String {
        format!("{}::{}", self.subject(), self.group)
    }
}

pub fn all() -> Vec<Suite> {
    let mut suites = Vec::new();
    for extractor in extractors() {
        let ask = |case: Case| case.feature(extractor.name);
        let mut groups = pictures(
            extractor.name,
            extractor.min_size,
            extractor.needs_chroma,
            ask,
        );
        groups.push(("sweep", sweep::cases(extractor)));
        groups.push(("options", options::cases(extractor)));
        groups.push(("combinations", float::combinations(extractor)));
        let groups = groups.into_iter().filter(|(_, cases)| !cases.is_empty());
        suites.extend(groups.map(|(group, cases)| Suite {
            extractor: Some(extractor),
            subject: extractor.name,
            group,
            cases,
        }));
    }
    let used_by_models = extractors().filter(|info| ["adm", "vif", "motion"].contains(&info.name));
    let min_size = used_by_models
        .map(|extractor| extractor.min_size)
        .max()
        .unwrap();
    let mut groups = pictures("models", min_size, false, |case| {
        case.models(&CLASSIC_MODELS)
    });
    groups.push(("settings", model_settings()));
    groups.push(("hard_sizes", small::cases()));
    suites.extend(groups.into_iter().map(|(group, cases)| Suite {
        extractor: None,
        subject: "models",
        group,
        cases,
    }));
    // Their extractors' own suites cover the sizes and the formats.
    let subject = "float_models";
    let mut groups = pictures(subject, min_size, false, |case| case.models(&float::MODELS));
    groups.retain(|(group, _)| ["contents", "odd_values", "1080p", "2160p"].contains(group));
    groups[0].1.retain(|case| case.clip.format.depth() == 8);
    suites.extend(groups.into_iter().map(|(group, cases)| Suite {
        extractor: None,
        subject,
        group,
        cases,
    }));
    suites.extend(v1::groups().into_iter().map(|(group, cases)| Suite {
        extractor: None,
        subject: "v1_models",
        group,
        cases,
    }));
    suites
}

/// The groups of pictures that fit a subject, each with the subject's request.
fn pictures(
    subject: &str,
    min_size: u32,
    needs_chroma: bool,
    ask: impl Fn(Case) -> Case,
) -> Vec<(&'static str, Vec<Case>)> {
    let natural = |size, depth| Case::new(clip(size, Yuv420, depth, Content::Natural));
    let sizes = SIZES.iter().zip([8, 8, 10, 16].iter().cycle());
    let least = min_size;
    let smallest = [
        (least, least),
        (least + 1, least + 2),
        (least, 70),
        (230, least),
        (32, 32),
    ];
    let fits = |case: &Case| !(needs_chroma && case.clip.format.chroma() == Yuv400);
    let large = |size, depth, frames| {
        let clip = clip(size, Yuv420, depth, Content::Natural);
        vec![Case::new(Clip { frames, ..clip })]
    };
    let uhd_frames = exceptions::frames_at_2160p(subject);
    let groups = [
        ("contents", contents()),
        ("odd_values", odd_values()),
        ("formats", formats()),
        (
            "sizes",
            sizes.map(|(&size, &depth)| natural(size, depth)).collect(),
        ),
        ("smallest", smallest.map(|size| natural(size, 8)).into()),
        ("subsample", [2, 3].map(subsampled).into()),
        ("1080p", large((1920, 1080), 8, 3)),
        ("2160p", large((3840, 2160), 10, uhd_frames)),
    ];
    let grow = |case: Case| Case {
        clip: at_least(min_size, case.clip),
        ..case
    };
    let suit = |case| exceptions::fitted(subject, case);
    let prepare = |cases: Vec<Case>| {
        cases
            .into_iter()
            .filter(fits)
            .map(grow)
            .map(&ask)
            .map(suit)
            .collect()
    };
    groups.map(|(group, cases)| (group, prepare(cases))).into()
}

fn contents() -> Vec<Case> {
    let formats = [((256, 144), 8), ((131, 77), 10), ((130, 78), 16)];
    let cases =
        |content| formats.map(|(size, depth)| Case::new(clip(size, Yuv420, depth, content)));
    Content::ALL.into_iter().flat_map(cases).collect()
}

/// All black, all white, and words with bits that the depth does not allow.
pub fn odd_values() -> Vec<Case> {
    let case = |depth, content| Case::new(clip((67, 45), Yuv420, depth, content));
    let stray = |(depth, layout)| Case {
        layout,
        stray_bits: true,
        ..case(depth, Content::Stripes)
    };
    let plain = [8, 16].map(|depth| [Content::Black, Content::White].map(|all| case(depth, all)));
    let strays = [
        (10, Layout::Planar),
        (12, Layout::Planar),
        (10, Layout::SemiPlanar),
    ];
    [plain.as_flattened(), &strays.map(stray)].concat()
}

/// Every chroma format at every depth, planar and semi-planar, with and without padding.
fn formats() -> Vec<Case> {
    let mut cases = Vec::new();
    for (row, chroma) in [Yuv400, Yuv420, Yuv422, Yuv444].into_iter().enumerate() {
        for (column, depth) in [8, 10, 12, 16].into_iter().enumerate() {
            let size = [(130, 46), (67, 45)][(row + column) % 2];
            let planar = Case::new(clip(size, chroma, depth, Content::Natural));
            let paddings = [0, 1, 13, 64];
            cases.push(Case {
                padding: paddings[column],
                ..planar.clone()
            });
            if chroma != Yuv400 {
                let padding = paddings[(row + column) % 4];
                cases.push(Case {
                    layout: Layout::SemiPlanar,
                    padding,
                    ..planar
                });
            }
        }
    }
    cases
}

/// Longer than the frames in flight, so that buffers are used again.
fn subsampled(subsample: u32) -> Case {
    let clip = Clip {
        frames: 26,
        ..clip((64, 48), Yuv420, 8, Content::Natural)
    };
    Case {
        subsample,
        ..Case::new(clip)
    }
}

fn model_settings() -> Vec<Case> {
    let alone = CLASSIC_MODELS.map(|model| vec![model]);
    let settings = [
        vec!["version=vmaf_v0.6.1:disable_clip"],
        vec!["version=vmaf_v0.6.1:enable_transform"],
        vec!["version=vmaf_v0.6.1:enable_transform=true:disable_clip=true:name=phone"],
        vec!["version=vmaf_v0.6.1neg:enable_transform"],
        vec!["version=vmaf_v0.6.1:adm.adm_enhn_gain_limit=1.2:vif.vif_enhn_gain_limit=1.1"],
        vec!["version=vmaf_v0.6.1:motion.motion_force_zero=true"],
        vec!["version=vmaf_b_v0.6.3:vif.vif_enhn_gain_limit=1.1"],
        vec![
            "version=vmaf_b_v0.6.3",
            "version=vmaf_v0.6.1:name=single",
            "version=vmaf_b_v0.6.3:name=phone:enable_transform",
            "version=vmaf_b_v0.6.3:name=unclipped:disable_clip",
        ],
        vec![
            "version=vmaf_v0.6.1neg:name=vmaf_neg",
            "version=vmaf_v0.6.1",
        ],
    ];
    let case = |content| Case::new(clip((256, 144), Yuv420, 8, content));
    let mut cases = Vec::new();
    // The scores of these are in the middle, above 100 and below 0 before they are clipped.
    for content in [Content::Natural, Content::Sharpened, Content::Checkerboard] {
        cases.extend(
            alone
                .iter()
                .chain(&settings)
                .map(|models| case(content).models(models)),
        );
    }
    let default = |frames| {
        let clip = Clip {
            frames,
            ..clip((64, 48), Yuv420, 8, Content::Natural)
        };
        Case::new(clip).models(&CLASSIC_MODELS[..1])
    };
    cases.extend([default(1), default(2), default(40)]);
    cases.push(
        default(3)
            .feature("psnr")
            .feature("adm")
            .feature("vif=vif_enhn_gain_limit=1"),
    );
    cases
}
