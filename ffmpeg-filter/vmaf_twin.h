/*
 * What the Rust half of the libvmaf filter offers to the C half; src/lib.rs describes each function.
 * SPDX-License-Identifier: BSD-2-Clause-Patent
 */

#ifndef AVFILTER_VMAF_TWIN_H
#define AVFILTER_VMAF_TWIN_H

#include "libavutil/frame.h"
#include "libavutil/pixfmt.h"

typedef struct VmafTwin VmafTwin;

/* Options in src/options.rs. */
typedef struct VmafTwinOptions {
    char *log_path;
    char *log_fmt;
    char *pool;
    char *model;
    char *feature;
    char *backend;
    char *device;
    int n_threads;
    int n_subsample;
    int fallback;
    int side_data;
} VmafTwinOptions;

/* Input in src/picture.rs. */
typedef struct VmafTwinInput {
    int width;
    int height;
    enum AVPixelFormat format;
} VmafTwinInput;

/* Pairing in src/caveats.rs. */
enum VmafTwinPairing {
    VMAF_TWIN_SAME_TIME,
    VMAF_TWIN_DIFFERENT_TIMES,
    VMAF_TWIN_DISTORTED_ENDED,
    VMAF_TWIN_REFERENCE_ENDED,
};

int vmaf_twin_reads_format(enum AVPixelFormat format);
int vmaf_twin_open(VmafTwin **twin, void *log_context, const VmafTwinOptions *options, int graph_threads);
int vmaf_twin_configure(VmafTwin *twin, VmafTwinInput distorted, VmafTwinInput reference);
int vmaf_twin_send(VmafTwin *twin, AVFrame *distorted, const AVFrame *reference, enum VmafTwinPairing pairing);
int vmaf_twin_receive(VmafTwin *twin, AVFrame **frame);
int vmaf_twin_end_input(VmafTwin *twin);
int vmaf_twin_end_output(VmafTwin *twin);
void vmaf_twin_close(VmafTwin *twin);

#endif /* AVFILTER_VMAF_TWIN_H */
