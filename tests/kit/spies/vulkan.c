/* A Vulkan layer that traces copies and allocations, and fails the call that a test names. */

#include "spy.h"

#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

/* An instance or a device. Its children have the same dispatch table, which is the key. */
typedef struct Link {
    struct Link *older;
    void *key, *handle;
    PFN_vkGetInstanceProcAddr instance_function;
    PFN_vkGetDeviceProcAddr device_function;
} Link;

static _Atomic(Link *) newest;

/* Links are never removed: a newer one hides the one whose key it has taken over. */
static void remember(Link link)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Link *kept = malloc(sizeof link);
    pthread_mutex_lock(&lock);
    link.key = *(void **)link.handle;
    link.older = newest;
    *kept = link;
    newest = kept;
    pthread_mutex_unlock(&lock);
}

static Link *link_of(void *handle)
{
    Link *link = newest;
    while (link->key != *(void **)handle)
        link = link->older;
    return link;
}

static PFN_vkVoidFunction below(void *handle, const char *name)
{
    Link *link = link_of(handle);
    return link->device_function(link->handle, name);
}

#define NEXT(name, handle, ...) ((PFN_vk##name)below(handle, "vk" #name))(handle, __VA_ARGS__)

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *made)
{
    VkLayerInstanceCreateInfo *chain = (void *)info->pNext;
    while (chain->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || chain->function != VK_LAYER_LINK_INFO)
        chain = (void *)chain->pNext;
    PFN_vkGetInstanceProcAddr find = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(info, allocator, made);
    if (result == VK_SUCCESS)
        remember((Link){.handle = *made, .instance_function = find});
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *made)
{
    VkLayerDeviceCreateInfo *chain = (void *)info->pNext;
    while (chain->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || chain->function != VK_LAYER_LINK_INFO)
        chain = (void *)chain->pNext;
    VkLayerDeviceLink next = *chain->u.pLayerInfo;
    chain->u.pLayerInfo = next.pNext;
    PFN_vkVoidFunction create = next.pfnNextGetInstanceProcAddr(link_of(physical)->handle, "vkCreateDevice");
    VkResult result = ((PFN_vkCreateDevice)create)(physical, info, allocator, made);
    if (result == VK_SUCCESS)
        remember((Link){.handle = *made, .device_function = next.pfnNextGetDeviceProcAddr});
    return result;
}

#define TEXELS(extent) ((uint64_t)extent.width * extent.height * extent.depth)
#define SPAN(axis) ((uint64_t)abs(regions[i].srcOffsets[1].axis - regions[i].srcOffsets[0].axis))

#define TRACE_REGIONS(kind, name, size) \
    uint64_t total = 0; \
    for (uint32_t i = 0; i < count; i++) \
        total += size; \
    trace(kind, "vk" #name, total)

#define SECOND_FORM(kind, name, suffix, Region, size) \
    static void Cmd##name##suffix(VkCommandBuffer commands, const Vk##name##Info2 *info) \
    { \
        uint32_t count = info->regionCount; \
        const Region##2 *regions = info->pRegions; \
        TRACE_REGIONS(kind, Cmd##name##suffix, size); \
        NEXT(Cmd##name##suffix, commands, info); \
    }

#define LIST(...) __VA_ARGS__

/* A command in its three forms. The first form's parameters name `count` and `regions`. */
#define COPY(kind, name, Region, size, parameters, arguments) \
    static void Cmd##name(VkCommandBuffer commands, LIST parameters) \
    { \
        TRACE_REGIONS(kind, Cmd##name, size); \
        NEXT(Cmd##name, commands, LIST arguments); \
    } \
    SECOND_FORM(kind, name, 2, Region, size) \
    SECOND_FORM(kind, name, 2KHR, Region, size)

COPY("copy", CopyBuffer, VkBufferCopy, regions[i].size,
     (VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy *regions),
     (from, to, count, regions))
COPY("copy", CopyImage, VkImageCopy, TEXELS(regions[i].extent),
     (VkImage from, VkImageLayout a, VkImage to, VkImageLayout b, uint32_t count, const VkImageCopy *regions),
     (from, a, to, b, count, regions))
COPY("copy", BlitImage, VkImageBlit, SPAN(x) * SPAN(y) * SPAN(z),
     (VkImage from, VkImageLayout a, VkImage to, VkImageLayout b, uint32_t count, const VkImageBlit *regions, VkFilter filter),
     (from, a, to, b, count, regions, filter))
COPY("upload", CopyBufferToImage, VkBufferImageCopy, TEXELS(regions[i].imageExtent),
     (VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count, const VkBufferImageCopy *regions),
     (from, to, layout, count, regions))
COPY("download", CopyImageToBuffer, VkBufferImageCopy, TEXELS(regions[i].imageExtent),
     (VkImage from, VkImageLayout layout, VkBuffer to, uint32_t count, const VkBufferImageCopy *regions),
     (from, layout, to, count, regions))

/* Sums that do not start at zero come out wrong. */
static void CmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word)
{
    NEXT(CmdFillBuffer, commands, buffer, offset, size, word + (size != VK_WHOLE_SIZE && has_fault("corrupt")));
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t across, uint32_t down, uint32_t deep)
{
    if (!has_fault("idle"))
        NEXT(CmdDispatch, commands, across, down, deep);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator, VkDeviceMemory *made)
{
    if (must_fail("allocation", "vkAllocateMemory"))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkResult result = NEXT(AllocateMemory, device, info, allocator, made);
    if (result == VK_SUCCESS)
        trace("allocation", "vkAllocateMemory", info->allocationSize);
    return result;
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
    if (memory)
        trace("free", "vkFreeMemory", 0);
    NEXT(FreeMemory, device, memory, allocator);
}

/* A caller that hears of a lost device may destroy all that was in flight. The real device is
 * still running, so each of these lets it finish first. */

#define SUBMIT(name, Info) \
    static VkResult name(VkQueue queue, uint32_t count, const Info *work, VkFence fence) \
    { \
        trace("submit", "vk" #name, count); \
        if (!must_fail("submit", "vk" #name)) \
            return NEXT(name, queue, count, work, fence); \
        NEXT(name, queue, 0, NULL, fence); \
        ((PFN_vkQueueWaitIdle)below(queue, "vkQueueWaitIdle"))(queue); \
        return VK_ERROR_DEVICE_LOST; \
    }

SUBMIT(QueueSubmit, VkSubmitInfo)
SUBMIT(QueueSubmit2, VkSubmitInfo2)
SUBMIT(QueueSubmit2KHR, VkSubmitInfo2)

#define SECOND 1000000000ull

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout)
{
    if (has_fault("hang")) {
        nanosleep(&(struct timespec){timeout / SECOND, timeout % SECOND}, NULL);
        return VK_TIMEOUT;
    }
    bool is_lost = must_fail("wait", "vkWaitForFences");
    VkResult result = NEXT(WaitForFences, device, count, fences, all, is_lost ? 30 * SECOND : timeout);
    return is_lost ? VK_ERROR_DEVICE_LOST : result;
}

/* The value may be one that a failed submission would have signalled, so this wait is short. */
#define WAIT_SEMAPHORES(name) \
    static VkResult name(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) \
    { \
        bool is_lost = must_fail("semaphore", "vk" #name); \
        VkResult result = NEXT(name, device, info, is_lost ? SECOND / 4 : timeout); \
        return is_lost ? VK_ERROR_DEVICE_LOST : result; \
    }

WAIT_SEMAPHORES(WaitSemaphores)
WAIT_SEMAPHORES(WaitSemaphoresKHR)

#define OFFER(function) \
    if (!strcmp(name, "vk" #function)) \
        return (PFN_vkVoidFunction)function;
#define OFFER_FORMS(function) OFFER(function) OFFER(function##2) OFFER(function##2KHR)

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction ours_or(PFN_vkVoidFunction theirs, const char *name)
{
    if (!theirs)
        return NULL;
    OFFER(GetDeviceProcAddr)
    OFFER(CmdFillBuffer)
    OFFER(CmdDispatch)
    OFFER(AllocateMemory)
    OFFER(FreeMemory)
    OFFER(WaitForFences)
    OFFER(WaitSemaphores)
    OFFER(WaitSemaphoresKHR)
    OFFER_FORMS(QueueSubmit)
    OFFER_FORMS(CmdCopyBuffer)
    OFFER_FORMS(CmdCopyImage)
    OFFER_FORMS(CmdBlitImage)
    OFFER_FORMS(CmdCopyBufferToImage)
    OFFER_FORMS(CmdCopyImageToBuffer)
    return theirs;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
    return ours_or(below(device, name), name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name)
{
    OFFER(GetInstanceProcAddr)
    OFFER(CreateInstance)
    OFFER(CreateDevice)
    return instance ? ours_or(link_of(instance)->instance_function(instance, name), name) : NULL;
}

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
