use std::ffi::c_int;
use std::mem::MaybeUninit;

use vmaf_twin::ModelSpec;

use super::feature::VmafFeatureDictionary;
use crate::boundary::{Result, Text, given, guard};
use crate::model::Model;

/// Turns features into a score. Any number of contexts may use one.
pub struct VmafModel(pub(super) Model);

/// Models that were trained on resampled data, and give a confidence interval.
pub struct VmafModelCollection(pub(super) Model);

#[repr(C)]
#[allow(dead_code, reason = "programs name them all")]
pub enum VmafModelFlags {
    VMAF_MODEL_FLAGS_DEFAULT = 0,
    /// Let the score leave its range.
    VMAF_MODEL_FLAG_DISABLE_CLIP = 1 << 0,
    /// Apply the model's score transform, as for phones.
    VMAF_MODEL_FLAG_ENABLE_TRANSFORM = 1 << 1,
    /// Has no effect on loading, here or in libvmaf.
    VMAF_MODEL_FLAG_DISABLE_TRANSFORM = 1 << 2,
}

#[repr(C)]
pub struct VmafModelConfig {
    /// The score's key in reports; NULL means "vmaf".
    name: Text,
    /// Bits of enum VmafModelFlags.
    flags: u64,
}

#[repr(C)]
#[allow(dead_code, reason = "programs name them all")]
pub enum VmafModelCollectionScoreType {
    VMAF_MODEL_COLLECTION_SCORE_UNKNOWN,
    VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
}

#[repr(C)]
pub struct VmafInterval {
    lo: f64,
    hi: f64,
}

#[repr(C)]
pub struct VmafConfidenceIntervals {
    p95: VmafInterval,
}

#[repr(C)]
pub struct VmafBootstrapScore {
    /// The mean of the members' scores.
    bagging_score: f64,
    stddev: f64,
    ci: VmafConfidenceIntervals,
}

#[repr(C)]
pub struct VmafModelCollectionScore {
    r#type: VmafModelCollectionScoreType,
    bootstrap: VmafBootstrapScore,
}

impl From<[f64; 4]> for VmafModelCollectionScore {
    fn from([bagging_score, stddev, lo, hi]: [f64; 4]) -> Self {
        let p95 = VmafInterval { lo, hi };
        Self {
            r#type: VmafModelCollectionScoreType::VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
            bootstrap: VmafBootstrapScore {
                bagging_score,
                stddev,
                ci: VmafConfidenceIntervals { p95 },
            },
        }
    }
}

fn built_in(version: Text) -> Result<ModelSpec> {
    let mut spec = ModelSpec::default();
    spec.set("version", version.get("version")?)?;
    Ok(spec)
}

fn from_file(path: Text) -> Result<ModelSpec> {
    Ok(ModelSpec::read(path.path("path")?)?)
}

fn configured(mut spec: ModelSpec, cfg: Option<&VmafModelConfig>) -> Result<ModelSpec> {
    let cfg = given(cfg, "cfg")?;
    if !cfg.name.is_null() {
        spec.set("name", cfg.name.get("cfg->name")?)?;
    }
    for (flag, key) in [
        (VmafModelFlags::VMAF_MODEL_FLAG_DISABLE_CLIP, "disable_clip"),
        (
            VmafModelFlags::VMAF_MODEL_FLAG_ENABLE_TRANSFORM,
            "enable_transform",
        ),
    ] {
        spec.set(key, &(cfg.flags & flag as u64 != 0).to_string())?;
    }
    Ok(spec)
}

fn load(model: Option<&mut MaybeUninit<Box<VmafModel>>>, spec: ModelSpec) -> Result {
    given(model, "model")?.write(Box::new(VmafModel(Model::new(spec, false)?)));
    Ok(())
}

fn load_collection(
    model: Option<&mut MaybeUninit<Box<VmafModel>>>,
    collection: Option<&mut MaybeUninit<Box<VmafModelCollection>>>,
    spec: ModelSpec,
) -> Result {
    let (model, collection) = (
        given(model, "model")?,
        given(collection, "model_collection")?,
    );
    let loaded = Model::new(spec, true)?;
    model.write(Box::new(VmafModel(loaded.first_member())));
    collection.write(Box::new(VmafModelCollection(loaded)));
    Ok(())
}

/// Loads a built-in model, such as "vmaf_v0.6.1". A collection is refused.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_load(
    model: Option<&mut MaybeUninit<Box<VmafModel>>>,
    cfg: Option<&VmafModelConfig>,
    version: Text,
) -> c_int {
    guard(|| load(model, configured(built_in(version)?, cfg)?))
}

/// Loads a model from a JSON file. A collection is refused.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_load_from_path(
    model: Option<&mut MaybeUninit<Box<VmafModel>>>,
    cfg: Option<&VmafModelConfig>,
    path: Text,
) -> c_int {
    guard(|| load(model, configured(from_file(path)?, cfg)?))
}

/// Sets options of one of the model's extractors, and frees `opts_dict` unless an argument is NULL.
/// The options are checked when the model is used.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_feature_overload(
    model: Option<&mut VmafModel>,
    feature_name: Text,
    opts_dict: *mut VmafFeatureDictionary,
) -> c_int {
    guard(|| overload([&mut given(model, "model")?.0], feature_name, opts_dict))
}

fn overload<const N: usize>(
    models: [&mut Model; N],
    extractor: Text,
    options: *mut VmafFeatureDictionary,
) -> Result {
    let extractor = extractor.get("feature_name")?;
    let options = given((!options.is_null()).then_some(options), "opts_dict")?;
    // SAFETY: dictionaries are boxes, and the program gives this one up.
    let dictionary = unsafe { Box::from_raw(options) };
    (models.into_iter()).try_for_each(|model| model.overload(extractor, &dictionary.options))
}

/// Frees a model, or does nothing with NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_destroy(model: Option<Box<VmafModel>>) {
    drop(model);
}

/// Loads a built-in collection, such as "vmaf_b_v0.6.3", and the model that gives its own score.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_collection_load(
    model: Option<&mut MaybeUninit<Box<VmafModel>>>,
    model_collection: Option<&mut MaybeUninit<Box<VmafModelCollection>>>,
    cfg: Option<&VmafModelConfig>,
    version: Text,
) -> c_int {
    guard(|| {
        load_collection(
            model,
            model_collection,
            configured(built_in(version)?, cfg)?,
        )
    })
}

/// As vmaf_model_collection_load(), from a JSON file.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_collection_load_from_path(
    model: Option<&mut MaybeUninit<Box<VmafModel>>>,
    model_collection: Option<&mut MaybeUninit<Box<VmafModelCollection>>>,
    cfg: Option<&VmafModelConfig>,
    path: Text,
) -> c_int {
    guard(|| load_collection(model, model_collection, configured(from_file(path)?, cfg)?))
}

/// As vmaf_model_feature_overload(), for a collection and its model.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_collection_feature_overload(
    model: Option<&mut VmafModel>,
    model_collection: Option<&mut Option<&mut VmafModelCollection>>,
    feature_name: Text,
    opts_dict: *mut VmafFeatureDictionary,
) -> c_int {
    guard(|| {
        let collection = given(
            model_collection.and_then(Option::as_mut),
            "model_collection",
        )?;
        overload(
            [&mut given(model, "model")?.0, &mut collection.0],
            feature_name,
            opts_dict,
        )
    })
}

/// Frees a collection but not its model, or does nothing with NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_collection_destroy(
    model_collection: Option<Box<VmafModelCollection>>,
) {
    drop(model_collection);
}
