/* libvmaf 3.2.0's API on vmaf-twin. Made by scripts/headers from capi/src/api/libvmaf_cuda.rs: edit that file. */

#ifndef VMAF_TWIN_LIBVMAF_CUDA_H
#define VMAF_TWIN_LIBVMAF_CUDA_H

#include "libvmaf.h"

typedef enum VmafCudaPicturePreallocationMethod {
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE,
    // `data` holds device addresses. Fill them on the default stream or one that it waits for.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE,
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST,
    // The same as HOST: uploads go through page-locked memory of the library's own.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
} VmafCudaPicturePreallocationMethod;

// Names a CUDA context, and holds nothing else. Once it is imported you may pass it to free().
typedef struct VmafCudaState VmafCudaState;

typedef struct VmafCudaConfiguration {
    // A CUcontext that outlives every VmafContext and picture in it, or NULL for the first
    // card's primary context.
    void *cu_ctx;
} VmafCudaConfiguration;

typedef struct VmafCudaPictureConfiguration {
    VmafPictureParameters pic_params;
    enum VmafCudaPicturePreallocationMethod pic_prealloc_method;
} VmafCudaPictureConfiguration;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Loads the driver, and checks that the CUDA context can be used.
int vmaf_cuda_state_init(struct VmafCudaState **cu_state, struct VmafCudaConfiguration cfg);

// Moves the features of the context's models to that card. Call it before the first picture.
int vmaf_cuda_import_state(VmafContext *vmaf, struct VmafCudaState *cu_state);

// Makes a pool of pictures, which grows as needed.
int vmaf_cuda_preallocate_pictures(VmafContext *vmaf, struct VmafCudaPictureConfiguration cfg);

// Takes a picture from that pool. If an extractor reads chroma, vmaf_read_pictures() refuses a
// device picture whose U or V has not been written since this call.
int vmaf_cuda_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif
