/* Makes Vulkan frames as an application or a decoder would, with GStreamer's own headers. */

#include <gst/vulkan/vulkan.h>
#include <string.h>

GstVulkanDevice *new_device(void)
{
    GstVulkanInstance *instance = gst_vulkan_instance_new();
    g_assert_true(gst_vulkan_instance_open(instance, NULL));
    GstVulkanDevice *device = gst_vulkan_device_new_with_index(instance, 0);
    g_assert_true(gst_vulkan_device_open(device, NULL));
    gst_object_unref(instance);
    return device;
}

static void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static VkExtent3D plane_extent(const GstVideoInfo *info, unsigned plane)
{
    return (VkExtent3D){GST_VIDEO_INFO_COMP_WIDTH(info, plane), GST_VIDEO_INFO_COMP_HEIGHT(info, plane), 1};
}

/* One image for each of `formats`, filled with `bytes`, whose rows have no padding. */
GstBuffer *new_frame(GstVulkanDevice *device, const GstVideoInfo *info, const void *bytes, const VkFormat *formats,
                     unsigned images, VkImageCreateFlags flags, VkImageUsageFlags usage, VkImageLayout layout)
{
    GstBuffer *frame = gst_buffer_new();
    for (unsigned i = 0; i < images; i++) {
        VkImageCreateInfo wanted = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
            .flags = flags,
            .imageType = VK_IMAGE_TYPE_2D,
            .format = formats[i],
            .extent = plane_extent(info, i),
            .mipLevels = 1,
            .arrayLayers = 1,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .usage = usage | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        };
        GstMemory *image = gst_vulkan_image_memory_alloc_with_image_info(device, &wanted, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
        g_assert_nonnull(image);
        gst_buffer_append_memory(frame, image);
    }

    GstMapInfo map;
    GstMemory *staging = gst_vulkan_buffer_memory_alloc(device, info->size, VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
                                                        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    g_assert_true(gst_memory_map(staging, &map, GST_MAP_WRITE));
    memcpy(map.data, bytes, info->size);
    gst_memory_unmap(staging, &map);

    GstVulkanQueue *queue = gst_vulkan_device_select_queue(device, VK_QUEUE_COMPUTE_BIT);
    GstVulkanCommandPool *pool = gst_vulkan_queue_create_command_pool(queue, NULL);
    GstVulkanOperation *operation = gst_vulkan_operation_new(pool);
    guint64 all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    g_assert_true(gst_vulkan_operation_begin(operation, NULL));
    g_assert_true(gst_vulkan_operation_add_dependency_frame(operation, frame, all, all));
    VkCommandBuffer commands = operation->cmd_buf->cmd;
    unsigned planes = GST_VIDEO_INFO_N_PLANES(info);
    for (unsigned plane = 0; plane < planes; plane++) {
        VkImage image = ((GstVulkanImageMemory *)gst_buffer_peek_memory(frame, MIN(plane, images - 1)))->image;
        VkImageLayout target = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
        VkBufferImageCopy region = {
            .bufferOffset = info->offset[plane],
            .imageSubresource = {images == planes ? VK_IMAGE_ASPECT_COLOR_BIT : VK_IMAGE_ASPECT_PLANE_0_BIT << plane, 0, 0, 1},
            .imageExtent = plane_extent(info, plane),
        };
        change_layout(commands, image, plane < images ? VK_IMAGE_LAYOUT_UNDEFINED : layout, target);
        vkCmdCopyBufferToImage(commands, ((GstVulkanBufferMemory *)staging)->buffer, image, target, 1, &region);
        change_layout(commands, image, target, layout);
    }
    gst_vulkan_operation_update_frame(operation, frame, all, VK_ACCESS_MEMORY_WRITE_BIT, layout, NULL);
    g_assert_true(gst_vulkan_operation_end(operation, NULL));
    g_assert_true(gst_vulkan_operation_wait(operation));

    gst_object_unref(operation);
    gst_object_unref(pool);
    gst_object_unref(queue);
    gst_memory_unref(staging);
    return frame;
}

/* Works on frames as GStreamer's decoders do on their references: with no lock, it reads each semaphore's value, takes
 * its time to record, submits work that waits for that value and signals the next, and then raises the value. */
void work_on(GstVulkanQueue *queue, GstBuffer **frames, unsigned count)
{
    GstVulkanCommandPool *pool = gst_vulkan_queue_create_command_pool(queue, NULL);
    GstVulkanOperation *operation = gst_vulkan_operation_new(pool);
    guint64 all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    g_assert_true(gst_vulkan_operation_begin(operation, NULL));
    for (unsigned i = 0; i < count; i++)
        g_assert_true(gst_vulkan_operation_add_dependency_frame(operation, frames[i], all, all));
    g_usleep(10000);
    g_assert_true(gst_vulkan_operation_end(operation, NULL));
    g_assert_true(gst_vulkan_operation_wait(operation));
    gst_object_unref(operation);
    gst_object_unref(pool);
}
