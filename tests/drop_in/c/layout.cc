// Prints all that a compiled program takes from the headers. The test lists the functions and constants in names.h.

#include <cstddef>
#include <cstdio>
#include <typeinfo>

#include <libvmaf.h>
#include <libvmaf/version.h>
#include <libvmaf_cuda.h>

#define FUNCTION(function) printf(#function " %s\n", typeid(function).name());
#define CONSTANT(name) printf(#name " %d\n", (int)name);
#define TYPE(type) printf(#type " %zu %zu\n", sizeof(type), alignof(type));
#define FIELD(type, field) printf(#type "." #field " %zu %s\n", offsetof(type, field), typeid(((type *)0)->field).name());
#define PARAMETERS(type) \
    TYPE(type) FIELD(type, pic_params.w) FIELD(type, pic_params.h) FIELD(type, pic_params.bpc) FIELD(type, pic_params.pix_fmt)

int main()
{
#include "names.h"
    TYPE(VmafConfiguration)
    FIELD(VmafConfiguration, log_level)
    FIELD(VmafConfiguration, n_threads)
    FIELD(VmafConfiguration, n_subsample)
    FIELD(VmafConfiguration, cpumask)
    FIELD(VmafConfiguration, gpumask)
    TYPE(VmafPicture)
    FIELD(VmafPicture, pix_fmt)
    FIELD(VmafPicture, bpc)
    FIELD(VmafPicture, w)
    FIELD(VmafPicture, h)
    FIELD(VmafPicture, stride)
    FIELD(VmafPicture, data)
    FIELD(VmafPicture, ref)
    FIELD(VmafPicture, priv)
    PARAMETERS(VmafPictureConfiguration)
    FIELD(VmafPictureConfiguration, pic_cnt)
    PARAMETERS(VmafCudaPictureConfiguration)
    FIELD(VmafCudaPictureConfiguration, pic_prealloc_method)
    TYPE(VmafCudaConfiguration)
    FIELD(VmafCudaConfiguration, cu_ctx)
    TYPE(VmafModelConfig)
    FIELD(VmafModelConfig, name)
    FIELD(VmafModelConfig, flags)
    TYPE(VmafModelCollectionScore)
    FIELD(VmafModelCollectionScore, type)
    FIELD(VmafModelCollectionScore, bootstrap.bagging_score)
    FIELD(VmafModelCollectionScore, bootstrap.stddev)
    FIELD(VmafModelCollectionScore, bootstrap.ci.p95.lo)
    FIELD(VmafModelCollectionScore, bootstrap.ci.p95.hi)
}
