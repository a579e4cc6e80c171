/* libvmaf 3.2.0's API on vmaf-twin. Made by scripts/headers from capi/src/api/picture.rs: edit that file. */

#ifndef VMAF_TWIN_PICTURE_H
#define VMAF_TWIN_PICTURE_H

#include <stddef.h>

// Planar layouts. Above 8 bits, a sample is the low bits of a 16-bit word.
typedef enum VmafPixelFormat {
    VMAF_PIX_FMT_UNKNOWN,
    VMAF_PIX_FMT_YUV420P,
    VMAF_PIX_FMT_YUV422P,
    VMAF_PIX_FMT_YUV444P,
    VMAF_PIX_FMT_YUV400P,
} VmafPixelFormat;

// The library's hold on a picture's memory.
typedef struct VmafRef VmafRef;

// A picture that the library made. Write its samples, and leave its fields as they are.
typedef struct VmafPicture {
    enum VmafPixelFormat pix_fmt;
    // Bits in a sample.
    unsigned int bpc;
    // Of Y, U and V. Odd chroma sizes are rounded down.
    unsigned int w[3];
    unsigned int h[3];
    // Bytes from one row to the next.
    ptrdiff_t stride[3];
    void *data[3];
    struct VmafRef *ref;
    void *priv;
} VmafPicture;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes a picture of 8 to 16 bits, all zeros.
int vmaf_picture_alloc(struct VmafPicture *pic,
                       enum VmafPixelFormat pix_fmt,
                       unsigned int bpc,
                       unsigned int w,
                       unsigned int h);

// Lets go of a picture that vmaf_read_pictures() has not taken, and zeroes the struct.
int vmaf_picture_unref(struct VmafPicture *pic);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif
