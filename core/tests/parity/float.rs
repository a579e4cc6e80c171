//! What the float extractors and models need beyond the common cases.

use vmaf_twin::Chroma::{Yuv400, Yuv420, Yuv422};
use vmaf_twin::ExtractorInfo;
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Clip, Content, clip, entries};

use crate::case::Case;
use crate::path::{PATHS, Path, SCALAR};

const PLAIN: &str = "version=vmaf_float_v0.6.1";
const NEG: &str = "version=vmaf_float_v0.6.1neg";

/// One run scores all four.
pub const MODELS: [&str; 4] = [
    PLAIN,
    "version=vmaf_float_v0.6.1neg:name=vmaf_neg",
    "version=vmaf_float_4k_v0.6.1:name=vmaf_uhd",
    "version=vmaf_float_b_v0.6.3:name=vmaf_bootstrap",
];

const MODEL_BOUND: Bound = Bound::absolute(0.01);
const FEATURE_BOUND: Bound = Bound::absolute(1e-4);

/// For the sums that `debug` adds, against libvmaf.
pub const VIF_SUM_BOUND: Bound = of_sums(2e-6);
pub const ADM_SUM_BOUND: Bound = of_sums(1e-6);

/// Small sums keep the usual bound.
const fn of_sums(fraction: f64) -> Bound {
    Bound {
        limit: fraction,
        relative: true,
        least_unit: FEATURE_BOUND.limit / fraction,
    }
}

/// The bound of a key, in a case with float models.
pub fn bound(case: &Case, key: &str) -> Option<Bound> {
    let bound = if key.starts_with("vmaf") {
        MODEL_BOUND
    } else {
        FEATURE_BOUND
    };
    case.models
        .iter()
        .any(|spec| spec.contains("vmaf_float"))
        .then_some(bound)
}

/// Values of options that take other ways than their examples do, and requests that share a kernel.
pub fn combinations(extractor: &ExtractorInfo) -> Vec<Case> {
    let requests: &[&[&str]] = match extractor.name {
        "float_motion" => &[
            &["mau=true:mfs=3", "mdc=true"],
            &["mbf=0.5:mbo=1:mmxv=3:mfw=2"],
        ],
        "float_vif" => &[
            &["ps=0.6:pm=bilinear", "ps=1.3:pm=bilinear"],
            &["ps=0.5:pm=bicubic", "ps=1.1:pm=bicubic"],
            &["ps=2", "ps=1.2:pm=lanczos4:ssclz=true:debug=true"],
            &["ks=3.7113", "ks=0.5:snsq=0.1"],
            &["egl=1", "egl=1.2", "egl=1.1:ks=2"],
        ],
        "float_adm" => &[
            &["egl=1", "apn=1:nvd=1.5", "apn=20"],
            &["csf=1:debug=true", "csf=9:rdf=480"],
            &["apn=8:bcm=1", "nw=0:ssz=true:sasc=3", "f1s1=0:f2s2=0"],
        ],
        _ => &[],
    };
    let clips = [
        clip((277, 131), Yuv420, 8, Content::Natural),
        clip((130, 78), Yuv422, 10, Content::Sharpened),
    ];
    let case = |clip: Clip, request: &[&str]| {
        let ask = |case: Case, options: &&str| case.feature(&with_full_names(extractor, options));
        request.iter().fold(Case::new(clip), ask)
    };
    let cases = |request: &&[&str]| clips.map(|clip| case(clip, request));
    requests.iter().flat_map(cases).collect()
}

/// A request for libvmaf, which ignores an option that is given by its alias.
fn with_full_names(extractor: &ExtractorInfo, options: &str) -> String {
    let mut settings = format!(":{options}");
    for option in extractor.options {
        let alias = option.alias.unwrap_or(option.name);
        settings = settings.replace(&format!(":{alias}="), &format!(":{}=", option.name));
    }
    format!("{}={}", extractor.name, &settings[1..])
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let changes = PATHS.iter().map(|path| {
        path.trial("float_models::changes", move || {
            options_change_every_path_alike(path)
        })
    });
    let chroma = PATHS.iter().map(|path| {
        path.trial("float_motion::halved_chroma", move || {
            halved_chroma_is_like_luma(path)
        })
    });
    let powers = PATHS.iter().map(|path| {
        path.trial("float_adm::high_powers", move || {
            high_powers_stay_in_range(path)
        })
    });
    let refusals = Trial::test("float_models::refusals", refusals);
    changes.chain(chroma).chain(powers).chain([refusals])
}

/// A kernel that ignored an option would give the plain values under the option's keys.
fn options_change_every_path_alike(path: &Path) -> Result<(), Failed> {
    let base = Case::new(Clip {
        frames: 1,
        ..clip((256, 144), Yuv420, 8, Content::Sharpened)
    });
    let model = |spec: &str| base.clone().models(&[&format!("{spec}:disable_clip")]);
    let adm = |options: &str| base.clone().feature(&format!("float_adm={options}"));
    let mut changes = vec![];
    for key in ["vmaf", "adm2", "vif_scale0", "vif_scale3"] {
        let bound = if key == "vmaf" {
            MODEL_BOUND
        } else {
            FEATURE_BOUND
        };
        changes.push((model(PLAIN), model(NEG), key, bound));
    }
    for options in [
        "egl=1", "apn=2", "bcm=1", "ssz=true", "csf=2", "nw=1", "f1s0=0.1",
    ] {
        changes.push((adm("egl=100"), adm(options), "adm2", FEATURE_BOUND));
    }
    for (plain, changed, key, Bound { limit, .. }) in changes {
        let first = |case: &Case, path| {
            let scores = case.run(path)?.0;
            let found = entries(&scores)
                .into_iter()
                .find(|entry| entry.1.starts_with(key));
            found
                .map(|entry| entry.2)
                .ok_or(format!("{case} has no {key}"))
        };
        let change = |path| Ok::<_, String>(first(&changed, path)? - first(&plain, path)?);
        let (here, on_cpu) = (change(path)?, change(&SCALAR)?);
        assert!(
            on_cpu.abs() > 10.0 * limit,
            "{changed} moves {key} by only {on_cpu}"
        );
        assert!(
            (here - on_cpu).abs() <= limit,
            "{changed} moves {key} by {here}, not {on_cpu}"
        );
    }
    Ok(())
}

/// libvmaf halves subsampled chroma with the wrong stride, so it cannot be the oracle. In flashes
/// every sample moves by the whole range, and so does each of the six terms.
fn halved_chroma_is_like_luma(path: &Path) -> Result<(), Failed> {
    let case = Case::new(clip((131, 77), Yuv420, 8, Content::Flashes));
    let (scores, _) = case
        .feature("float_motion=mau=true:mdc=true:mfs=1")
        .run(path)?;
    let motion = scores.series("motion_mdc_mau_mfs_1")[1];
    assert!(
        (motion - 6.0 * 255.0).abs() < FEATURE_BOUND.limit,
        "{motion}"
    );
    Ok(())
}

/// libvmaf's powers overflow with large weights. Without noise, a factor in all weights cancels.
fn high_powers_stay_in_range(path: &Path) -> Result<(), Failed> {
    let scores = |factor: f32| {
        let feature = format!("float_adm=apn=20:nw=0:csf=1:scf={factor}:scfd={factor}");
        let case = Case::new(clip((131, 77), Yuv420, 8, Content::Natural));
        case.feature(&feature).run(path).map(|run| run.0)
    };
    let (small, large) = (scores(1e-5)?, scores(50.0)?);
    for (small, large) in entries(&small).iter().zip(entries(&large)) {
        let is_same = (small.2 - large.2).abs() < FEATURE_BOUND.limit;
        assert!(is_same && small.2 > 0.0, "{small:?} against {large:?}");
    }
    Ok(())
}

fn refusals() -> Result<(), Failed> {
    for (feature, expected) in [
        ("float_motion=mau=true", "needs chroma"),
        ("float_vif=ks=1.3", "vif_kernelscale cannot be 1.3"),
        (
            "float_vif=ps=0.2",
            "needs at least 78x78 with these options",
        ),
        ("float_vif=snsq=0", "vif_sigma_nsq must be at least 1e-10"),
    ] {
        let case = Case::new(clip((64, 48), Yuv400, 8, Content::Flat)).feature(feature);
        let message = case.run(&SCALAR).err().unwrap_or_default();
        assert!(message.contains(expected), "{case}: '{message}'");
    }
    Ok(())
}
