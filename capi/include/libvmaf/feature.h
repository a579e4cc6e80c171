/* libvmaf 3.2.0's API on vmaf-twin. Made by scripts/headers from capi/src/api/feature.rs: edit that file. */

#ifndef VMAF_TWIN_FEATURE_H
#define VMAF_TWIN_FEATURE_H

// Options for an extractor.
typedef struct VmafFeatureDictionary VmafFeatureDictionary;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sets an option. If `*dict` is NULL, this makes the dictionary.
int vmaf_feature_dictionary_set(struct VmafFeatureDictionary **dict, const char *key, const char *val);

// Frees a dictionary that no other call has taken, and sets `*dict` to NULL.
int vmaf_feature_dictionary_free(struct VmafFeatureDictionary **dict);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif
