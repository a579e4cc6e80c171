/* libvmaf 3.2.0's API on vmaf-twin. Made by scripts/headers from capi/src/api/model.rs: edit that file. */

#ifndef VMAF_TWIN_MODEL_H
#define VMAF_TWIN_MODEL_H

#include <stdint.h>
#include "feature.h"

typedef enum VmafModelCollectionScoreType {
    VMAF_MODEL_COLLECTION_SCORE_UNKNOWN,
    VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
} VmafModelCollectionScoreType;

typedef enum VmafModelFlags {
    VMAF_MODEL_FLAGS_DEFAULT = 0,
    // Let the score leave its range.
    VMAF_MODEL_FLAG_DISABLE_CLIP = (1 << 0),
    // Apply the model's score transform, as for phones.
    VMAF_MODEL_FLAG_ENABLE_TRANSFORM = (1 << 1),
    // Has no effect on loading, here or in libvmaf.
    VMAF_MODEL_FLAG_DISABLE_TRANSFORM = (1 << 2),
} VmafModelFlags;

// Turns features into a score. Any number of contexts may use one.
typedef struct VmafModel VmafModel;

// Models that were trained on resampled data, and give a confidence interval.
typedef struct VmafModelCollection VmafModelCollection;

typedef struct VmafModelConfig {
    // The score's key in reports; NULL means "vmaf".
    const char *name;
    // Bits of enum VmafModelFlags.
    uint64_t flags;
} VmafModelConfig;

typedef struct VmafInterval {
    double lo;
    double hi;
} VmafInterval;

typedef struct VmafConfidenceIntervals {
    struct VmafInterval p95;
} VmafConfidenceIntervals;

typedef struct VmafBootstrapScore {
    // The mean of the members' scores.
    double bagging_score;
    double stddev;
    struct VmafConfidenceIntervals ci;
} VmafBootstrapScore;

typedef struct VmafModelCollectionScore {
    enum VmafModelCollectionScoreType type;
    struct VmafBootstrapScore bootstrap;
} VmafModelCollectionScore;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Loads a built-in model, such as "vmaf_v0.6.1". A collection is refused.
int vmaf_model_load(struct VmafModel **model, struct VmafModelConfig *cfg, const char *version);

// Loads a model from a JSON file. A collection is refused.
int vmaf_model_load_from_path(struct VmafModel **model, struct VmafModelConfig *cfg, const char *path);

// Sets options of one of the model's extractors, and frees `opts_dict` unless an argument is NULL.
// The options are checked when the model is used.
int vmaf_model_feature_overload(struct VmafModel *model, const char *feature_name, VmafFeatureDictionary *opts_dict);

// Frees a model, or does nothing with NULL.
void vmaf_model_destroy(struct VmafModel *model);

// Loads a built-in collection, such as "vmaf_b_v0.6.3", and the model that gives its own score.
int vmaf_model_collection_load(struct VmafModel **model,
                               struct VmafModelCollection **model_collection,
                               struct VmafModelConfig *cfg,
                               const char *version);

// As vmaf_model_collection_load(), from a JSON file.
int vmaf_model_collection_load_from_path(struct VmafModel **model,
                                         struct VmafModelCollection **model_collection,
                                         struct VmafModelConfig *cfg,
                                         const char *path);

// As vmaf_model_feature_overload(), for a collection and its model.
int vmaf_model_collection_feature_overload(struct VmafModel *model,
                                           struct VmafModelCollection **model_collection,
                                           const char *feature_name,
                                           VmafFeatureDictionary *opts_dict);

// Frees a collection but not its model, or does nothing with NULL.
void vmaf_model_collection_destroy(struct VmafModelCollection *model_collection);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif
