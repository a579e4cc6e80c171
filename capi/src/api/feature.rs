use std::ffi::c_int;

use vmaf_twin::FeatureSpec;

use crate::boundary::{Result, Text, given, guard};

/// Options for an extractor.
#[derive(Default)]
pub struct VmafFeatureDictionary {
    pub(super) options: Vec<(String, String)>,
}

pub(super) fn feature_spec(
    name: Text,
    options: Option<&VmafFeatureDictionary>,
) -> Result<FeatureSpec> {
    let mut spec = FeatureSpec::new(name.get("feature_name")?);
    for (key, value) in options.iter().flat_map(|dictionary| &dictionary.options) {
        spec.set(key, value);
    }
    Ok(spec)
}

/// Sets an option. If `*dict` is NULL, this makes the dictionary.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_feature_dictionary_set(
    dict: Option<&mut Option<Box<VmafFeatureDictionary>>>,
    key: Text,
    val: Text,
) -> c_int {
    guard(|| {
        let (key, value) = (key.get("key")?, val.get("val")?);
        let options = &mut given(dict, "dict")?.get_or_insert_default().options;
        options.retain(|(known, _)| known != key);
        options.push((key.to_owned(), value.to_owned()));
        Ok(())
    })
}

/// Frees a dictionary that no other call has taken, and sets `*dict` to NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_feature_dictionary_free(
    dict: Option<&mut Option<Box<VmafFeatureDictionary>>>,
) -> c_int {
    guard(|| given(dict, "dict").map(|dict| *dict = None))
}
