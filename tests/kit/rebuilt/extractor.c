// Builds one of libvmaf's extractors, SOURCE, as the function ENTRY, which adds a pair's scores to
// a context. With WIDE, its integers and floats have 64 bits, so that nothing overflows or drifts.

// These come first, so that the new types apply to SOURCE alone.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "feature_collector.h"
#include "feature_extractor.h"
#include "libvmaf/libvmaf.h"
#include "log.h"

#define vmaf_feature_collector_append(context, ...) vmaf_import_feature_score((VmafContext *)context, __VA_ARGS__)

#if WIDE
#define int int64_t
#define int32_t int64_t
#define signed int64_t
#define float double
#endif
#include SOURCE
#undef int

int ENTRY(VmafContext *context, VmafPicture *reference, VmafPicture *distorted, unsigned index) {
    return extract(&EXTRACTOR, reference, NULL, distorted, NULL, index, (VmafFeatureCollector *)context);
}
