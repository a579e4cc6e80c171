/*
 * What the Rust and C halves of the libvmaf filter share; the Rust files describe each item.
 * SPDX-License-Identifier: BSD-2-Clause-Patent
 */

#ifndef AVFILTER_VMAF_TWIN_H
#define AVFILTER_VMAF_TWIN_H

#include "libavutil/frame.h"
#include "libavutil/hwcontext.h"
#include "libavutil/pixfmt.h"
#include "avfilter.h"

/* The first two pads. Further renditions follow. */
enum { VMAF_TWIN_DISTORTED, VMAF_TWIN_REFERENCE };

enum { VMAF_TWIN_BY_TIMESTAMP, VMAF_TWIN_BY_ORDER, VMAF_TWIN_BY_CONTENT };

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
    int pairing;
    int overload;
    double max_offset;
    double window;
    double threshold;
    int prepare;
    char *crop;
    char *color;
    int no_reference;
    int renditions;
    char *names;
    char *thresholds;
    int fail_on_threshold;
} VmafTwinOptions;

/* Storage in media/src/shape.rs. */
typedef struct VmafTwinInput {
    int width;
    int height;
    enum AVPixelFormat format;
} VmafTwinInput;

/* Rules in src/timeline.rs. */
typedef struct VmafTwinRules {
    AVRational time_base;
    int64_t rounding;
    int by_order;
    int repeats_last;
    int stops_at_shortest;
    int takes_nearest;
} VmafTwinRules;

/* Link in src/intake.rs. */
typedef struct VmafTwinLink {
    VmafTwinInput input;
    AVRational time_base;
    AVRational frame_rate;
    VmafTwinRules rules;
} VmafTwinLink;

/* Pairing in src/framesync.rs. */
enum VmafTwinPairing {
    VMAF_TWIN_SAME_TIME,
    VMAF_TWIN_DIFFERENT_TIMES,
    VMAF_TWIN_DISTORTED_ENDED,
    VMAF_TWIN_REFERENCE_ENDED,
};

/* Access and Handles in src/hardware/cuda.rs. */
typedef struct VmafTwinCudaDevice {
    void *context;
    void *stream;
} VmafTwinCudaDevice;

typedef struct VmafTwinCuda {
    VmafTwinCudaDevice (*describe)(const AVHWDeviceContext *device);
} VmafTwinCuda;

/* Access, Handles and Image in src/hardware/vulkan.rs. */
typedef struct VmafTwinVulkanDevice {
    const void *get_instance_proc_addr;
    void *instance;
    void *physical_device;
    void *device;
    void *queue;
    uint32_t queue_family;
    uint32_t shader_int64;
    uint32_t shader_float64;
} VmafTwinVulkanDevice;

typedef struct VmafTwinVulkanImage {
    uint64_t image;
    uint64_t semaphore;
    uint64_t value;
    int32_t format;
    int32_t layout;
    uint32_t usage;
    uint32_t flags;
    uint32_t queue_family;
} VmafTwinVulkanImage;

enum { VMAF_TWIN_MAX_IMAGES = 3 }; /* a fourth would be alpha */

typedef struct VmafTwinVulkan {
    VmafTwinVulkanDevice (*describe)(const AVHWDeviceContext *device);
    void (*lock_queue)(AVHWDeviceContext *device, uint32_t family);
    void (*unlock_queue)(AVHWDeviceContext *device, uint32_t family);
    int (*lock_frame)(const AVFrame *frame, VmafTwinVulkanImage images[VMAF_TWIN_MAX_IMAGES]);
    void (*unlock_frame)(const AVFrame *frame, int submitted);
} VmafTwinVulkan;

/* Hardware in src/hardware/mod.rs. */
typedef struct VmafTwinHardware {
    const VmafTwinCuda *cuda;
    const VmafTwinVulkan *vulkan;
} VmafTwinHardware;

/* In C. */
VmafTwinHardware ff_vmaf_twin_hardware(void);
int ff_vmaf_twin_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **inputs, AVFilterFormatsConfig **outputs, int prepare);
void ff_vmaf_twin_note_conversions(const AVFilterContext *ctx, VmafTwin *twin);
void avfilter_vmaf_twin_interrupt(void);

/* In src/lib.rs. */
int vmaf_twin_reads_format(enum AVPixelFormat format, int prepare);
int vmaf_twin_open(VmafTwin **twin, void *log_context, const VmafTwinOptions *options, int graph_threads);
int vmaf_twin_renditions(const VmafTwin *twin);
int vmaf_twin_configure(VmafTwin *twin, const VmafTwinLink *links, VmafTwinHardware hardware);
int vmaf_twin_send(VmafTwin *twin, AVFrame *distorted, const AVFrame *reference, enum VmafTwinPairing pairing,
                   int64_t distorted_number, int64_t reference_number);
void vmaf_twin_note_conversion(VmafTwin *twin, int input, enum AVColorSpace from, enum AVColorSpace to);
void vmaf_twin_note_range_conversion(VmafTwin *twin, int input, int to_full);
int vmaf_twin_wanted_input(VmafTwin *twin);
int vmaf_twin_send_one(VmafTwin *twin, int input, AVFrame *frame);
int vmaf_twin_receive(VmafTwin *twin, AVFrame **frame);
int vmaf_twin_end_input(VmafTwin *twin, enum VmafTwinPairing surplus);
int vmaf_twin_end_output(VmafTwin *twin, int is_interrupted);
void vmaf_twin_close(VmafTwin *twin);

#endif /* AVFILTER_VMAF_TWIN_H */
