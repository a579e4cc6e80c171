/*
 * Access to FFmpeg's CUDA and Vulkan contexts for vmaf-twin's libvmaf filter. It is in C because
 * their layouts change with FFmpeg's version and depend on the vendors' headers.
 * SPDX-License-Identifier: BSD-2-Clause-Patent
 */

#include "config.h"
#include "libavutil/internal.h"
#include "vmaf_twin.h"

#if CONFIG_CUDA
#include "libavutil/hwcontext_cuda_internal.h"

static VmafTwinCudaDevice describe_cuda(const AVHWDeviceContext *device)
{
    const AVCUDADeviceContext *cuda = device->hwctx;
    return (VmafTwinCudaDevice){ cuda->cuda_ctx, cuda->stream };
}

static const VmafTwinCuda cuda_access = { describe_cuda };
#endif

#if CONFIG_VULKAN
#include "libavutil/hwcontext_vulkan.h"

/* Of the family's queues, we use this one. */
enum { QUEUE_INDEX = 0 };

static VmafTwinVulkanDevice describe_vulkan(const AVHWDeviceContext *device)
{
    const AVVulkanDeviceContext *vulkan = device->hwctx;
    const PFN_vkGetDeviceQueue2 get_queue = (PFN_vkGetDeviceQueue2)vulkan->get_proc_addr(vulkan->inst, "vkGetDeviceQueue2");
    VkDeviceQueueInfo2 wanted = { .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, .queueIndex = QUEUE_INDEX };
    VkQueue queue = VK_NULL_HANDLE;

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 32, 100)
    wanted.flags = vulkan->queue_flags;
#endif
    /* The families are in the host's order of preference. */
    for (int i = 0; i < vulkan->nb_qf && !queue; i++) {
        if (vulkan->qf[i].flags & VK_QUEUE_COMPUTE_BIT) {
            wanted.queueFamilyIndex = vulkan->qf[i].idx;
            get_queue(vulkan->act_dev, &wanted, &queue);
        }
    }
    return (VmafTwinVulkanDevice){
        .get_instance_proc_addr = (const void *)vulkan->get_proc_addr,
        .instance               = vulkan->inst,
        .physical_device        = vulkan->phys_dev,
        .device                 = vulkan->act_dev,
        .queue                  = queue,
        .queue_family           = wanted.queueFamilyIndex,
        .shader_int64           = vulkan->device_features.features.shaderInt64,
        .shader_float64         = vulkan->device_features.features.shaderFloat64,
    };
}

/* The callbacks are deprecated in favour of queues that lock themselves, which not every driver has. */
FF_DISABLE_DEPRECATION_WARNINGS
static void lock_queue(AVHWDeviceContext *device, uint32_t family)
{
    ((AVVulkanDeviceContext *)device->hwctx)->lock_queue(device, family, QUEUE_INDEX);
}

static void unlock_queue(AVHWDeviceContext *device, uint32_t family)
{
    ((AVVulkanDeviceContext *)device->hwctx)->unlock_queue(device, family, QUEUE_INDEX);
}
FF_ENABLE_DEPRECATION_WARNINGS

static int lock_frame(const AVFrame *frame, VmafTwinVulkanImage images[VMAF_TWIN_MAX_IMAGES])
{
    AVHWFramesContext *frames = (AVHWFramesContext *)frame->hw_frames_ctx->data;
    const AVVulkanFramesContext *pool = frames->hwctx;
    AVVkFrame *picture = (AVVkFrame *)frame->data[0];
    int i;

    pool->lock_frame(frames, picture);
    for (i = 0; i < VMAF_TWIN_MAX_IMAGES && picture->img[i]; i++) {
        images[i] = (VmafTwinVulkanImage){
            .image        = (uint64_t)picture->img[i],
            .semaphore    = (uint64_t)picture->sem[i],
            .value        = picture->sem_value[i],
            .format       = pool->format[i],
            .layout       = picture->layout[i],
            .usage        = pool->usage,
            .flags        = pool->img_flags,
            .queue_family = picture->queue_family[i],
        };
    }
    return i;
}

/* Our work leaves each image in the layout that it found, so only the semaphores' values change. */
static void unlock_frame(const AVFrame *frame, int submitted)
{
    AVHWFramesContext *frames = (AVHWFramesContext *)frame->hw_frames_ctx->data;
    const AVVulkanFramesContext *pool = frames->hwctx;
    AVVkFrame *picture = (AVVkFrame *)frame->data[0];

    for (int i = 0; submitted && i < VMAF_TWIN_MAX_IMAGES && picture->img[i]; i++)
        picture->sem_value[i]++;
    pool->unlock_frame(frames, picture);
}

static const VmafTwinVulkan vulkan_access = { describe_vulkan, lock_queue, unlock_queue, lock_frame, unlock_frame };
#endif

VmafTwinHardware ff_vmaf_twin_hardware(void)
{
    VmafTwinHardware hardware = { NULL, NULL };

#if CONFIG_CUDA
    hardware.cuda = &cuda_access;
#endif
#if CONFIG_VULKAN
    hardware.vulkan = &vulkan_access;
#endif
    return hardware;
}
