/* Feeds the filter from a thread that treats its frames as FFmpeg's Vulkan decoder does where they are also its
 * references: it locks its output, then each reference in the bitstream's order, submits work that waits for each
 * one's semaphore and signals the next value, and only then unlocks them. It prints each frame's scores.
 *
 *   decoder-stand-in BACKEND DISABLE_MULTIPLANE */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/hwcontext_vulkan.h"
#include "libavutil/threadmessage.h"

#define CHECK(call) ((call) < 0 ? fprintf(stderr, "%s failed\n", #call), exit(1) : (void)0)

enum { WIDTH = 128, HEIGHT = 96, FRAMES = 150, REFERENCES = 6, MOST_IMAGES = 2 * (1 + REFERENCES) };

static AVBufferRef *device, *pool;
static AVThreadMessageQueue *decoded[2];

static AVFrame *new_picture(int input, int index)
{
    AVFrame *plain = av_frame_alloc(), *frame = av_frame_alloc();
    plain->format = AV_PIX_FMT_NV12, plain->width = WIDTH, plain->height = HEIGHT;
    CHECK(av_frame_get_buffer(plain, 0));
    for (int plane = 0; plane < 2; plane++)
        for (int y = 0; y < HEIGHT >> plane; y++)
            for (int x = 0; x < WIDTH; x++)
                plain->data[plane][y * plain->linesize[plane] + x] = 40 + (x * y + index * index + input * (x % 3)) % 160;
    CHECK(av_hwframe_get_buffer(pool, frame, 0));
    CHECK(av_hwframe_transfer_data(frame, plain, 0));
    av_frame_free(&plain);
    frame->pts = index;
    return frame;
}

static void submit_on(AVFrame **frames, int count)
{
    AVHWFramesContext *context = (AVHWFramesContext *)pool->data;
    AVVulkanFramesContext *locks = context->hwctx;
    AVVulkanDeviceContext *vulkan = context->device_ctx->hwctx;
    VkSemaphoreSubmitInfo waits[MOST_IMAGES], signals[MOST_IMAGES];
    VkSubmitInfo2 work = { VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .pWaitSemaphoreInfos = waits, .pSignalSemaphoreInfos = signals };
    uint64_t *values[MOST_IMAGES];
    unsigned images = 0;

    for (int i = 0; i < count; i++) {
        AVVkFrame *frame = (AVVkFrame *)frames[i]->data[0];
        locks->lock_frame(context, frame);
        for (int j = 0; frame->img[j]; j++, images++) {
            values[images] = &frame->sem_value[j];
            waits[images] = signals[images] = (VkSemaphoreSubmitInfo){ VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                .semaphore = frame->sem[j], .value = frame->sem_value[j], .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT };
            signals[images].value++;
        }
        /* As if the thread were interrupted here. */
        usleep(200);
    }
    work.waitSemaphoreInfoCount = work.signalSemaphoreInfoCount = images;

    VkQueue queue;
    VkDeviceQueueInfo2 wanted = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, .queueFamilyIndex = vulkan->qf[0].idx };
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 32, 100)
    wanted.flags = vulkan->queue_flags;
#endif
    ((PFN_vkGetDeviceQueue2)vulkan->get_proc_addr(vulkan->inst, "vkGetDeviceQueue2"))(vulkan->act_dev, &wanted, &queue);
    vulkan->lock_queue(context->device_ctx, wanted.queueFamilyIndex, 0);
    CHECK(((PFN_vkQueueSubmit2)vulkan->get_proc_addr(vulkan->inst, "vkQueueSubmit2"))(queue, 1, &work, VK_NULL_HANDLE));
    vulkan->unlock_queue(context->device_ctx, wanted.queueFamilyIndex, 0);

    while (images)
        ++*values[--images];
    for (int i = 0; i < count; i++)
        locks->unlock_frame(context, (AVVkFrame *)frames[i]->data[0]);
}

static void *decode(void *queue)
{
    int input = queue == decoded[1], count = 0;
    AVFrame *frames[1 + REFERENCES];
    for (int index = 0; index < FRAMES; index++) {
        if (count == 1 + REFERENCES)
            av_frame_free(&frames[--count]);
        memmove(frames + 1, frames, count++ * sizeof *frames);
        frames[0] = new_picture(input, index);
        AVFrame *output = av_frame_clone(frames[0]), *list[1 + REFERENCES] = { frames[0] };
        /* It stays busy while the filter works, with the newest reference first and last by turns. */
        for (int turn = 0; turn < 2 || av_thread_message_queue_send(queue, &output, AV_THREAD_MESSAGE_NONBLOCK) < 0; turn++) {
            for (int i = 1; i < count; i++)
                list[i] = frames[turn % 2 ? i : count - i];
            submit_on(list, count);
        }
    }
    while (count)
        av_frame_free(&frames[--count]);
    av_thread_message_queue_set_err_recv(queue, AVERROR_EOF);
    return NULL;
}

static void print_scores(AVFilterContext *sink)
{
    AVFrame *frame = av_frame_alloc();
    for (; av_buffersink_get_frame(sink, frame) >= 0; av_frame_unref(frame))
        printf("%s %s\n", av_dict_get(frame->metadata, "lavfi.vmaf.psnr_cb", NULL, 0)->value,
               av_dict_get(frame->metadata, "lavfi.vmaf.integer_motion2", NULL, 0)->value);
    av_frame_free(&frame);
}

int main(int argc, char **argv)
{
    AVDictionary *options = NULL;
    CHECK(argc - 3);
    av_dict_set(&options, "disable_multiplane", argv[2], 0);
    CHECK(av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_VULKAN, NULL, options, 0));
    pool = av_hwframe_ctx_alloc(device);
    AVHWFramesContext *context = (AVHWFramesContext *)pool->data;
    context->format = AV_PIX_FMT_VULKAN, context->sw_format = AV_PIX_FMT_NV12, context->width = WIDTH, context->height = HEIGHT;
    CHECK(av_hwframe_ctx_init(pool));

    AVFilterGraph *graph = avfilter_graph_alloc();
    AVFilterContext *sources[2], *filter, *sink;
    char text[200];
    snprintf(text, sizeof text, "model=:feature=name=psnr|name=motion:backend=%s", argv[1]);
    CHECK(avfilter_graph_create_filter(&filter, avfilter_get_by_name("libvmaf"), "Parsed_libvmaf_0", text, NULL, graph));
    CHECK(avfilter_graph_create_filter(&sink, avfilter_get_by_name("buffersink"), NULL, NULL, NULL, graph));
    CHECK(avfilter_link(filter, 0, sink, 0));
    pthread_t threads[2];
    for (int input = 0; input < 2; input++) {
        AVBufferSrcParameters *link = av_buffersrc_parameters_alloc();
        link->format = AV_PIX_FMT_VULKAN, link->width = WIDTH, link->height = HEIGHT;
        link->time_base = (AVRational){ 1, 25 }, link->hw_frames_ctx = pool;
        sources[input] = avfilter_graph_alloc_filter(graph, avfilter_get_by_name("buffer"), NULL);
        CHECK(av_buffersrc_parameters_set(sources[input], link));
        CHECK(avfilter_init_str(sources[input], NULL));
        CHECK(avfilter_link(sources[input], 0, filter, input));
        CHECK(av_thread_message_queue_alloc(&decoded[input], 1, sizeof(AVFrame *)));
    }
    CHECK(avfilter_graph_config(graph, NULL));
    for (int input = 0; input < 2; input++)
        pthread_create(&threads[input], NULL, decode, decoded[input]);

    for (int index = 0; index <= FRAMES; index++) {
        for (int input = 0; input < 2; input++) {
            AVFrame *frame = NULL;
            av_thread_message_queue_recv(decoded[input], &frame, 0);
            /* Let the decoder get ahead, so that the filter meets it at any point of its work. */
            usleep(8000 + index * 317 % 2000);
            CHECK(av_buffersrc_add_frame(sources[input], frame));
            av_frame_free(&frame);
        }
        print_scores(sink);
    }
    for (int input = 0; input < 2; input++)
        pthread_join(threads[input], NULL);
    avfilter_graph_free(&graph);
    av_buffer_unref(&pool);
    av_buffer_unref(&device);
}
