/*
 * The part of vmaf-twin's libvmaf filter that needs libavfilter's private headers:
 * registration, options and framesync. It is compiled inside FFmpeg's tree.
 * SPDX-License-Identifier: BSD-2-Clause-Patent
 */

#include <float.h>
#include <stdatomic.h>

#include "libavutil/avstring.h"
#include "libavutil/internal.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"
#include "avfilter.h"
#include "filters.h"
#include "framesync.h"
#include "version_major.h"
#include "vmaf_twin.h"

enum { DISTORTED = VMAF_TWIN_DISTORTED, REFERENCE = VMAF_TWIN_REFERENCE };

typedef struct TwinContext {
    const AVClass *class;
    FFFrameSync sync;
    VmafTwinOptions options;
    VmafTwin *twin;
    int64_t rounding;            /* timestamps this close are the same; in sync.time_base */
    int64_t references_rescaled; /* how many reference frames have been put into sync.time_base */
    int64_t end_pts;             /* where the distorted input ended, when framesync is not in use */
    int surplus;                 /* the VmafTwinPairing of an input that ended before the other */
    int has_new_input;           /* whether a frame has come since we last found none to pass on */
    int has_just_sent;           /* whether the latest activation passed a frame on */
} TwinContext;

#define OPTION(name, help, kind, ...) \
    { #name, help, offsetof(TwinContext, options.name), AV_OPT_TYPE_##kind, __VA_ARGS__, .flags = FLAGS }
#define CHOICE(name, help, value, group) \
    { #name, help, 0, AV_OPT_TYPE_CONST, { .i64 = value }, .flags = FLAGS, .unit = #group }
#define FLAGS (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

#define REPORT_OPTIONS \
    OPTION(log_path,    "file to write the report to",                              STRING, { .str = NULL }), \
    OPTION(log_fmt,     "format of the report: xml, json, jsonl, csv or sub",       STRING, { .str = "xml" }), \
    OPTION(pool,        "pooling of the printed score: mean, harmonic_mean, min or max", STRING, { .str = "mean" }), \
    OPTION(n_threads,   "threads to score with; 0 takes the graph's count",         INT,    { .i64 = 0 }, 0, INT_MAX), \
    OPTION(n_subsample, "score every n-th frame",                                   INT,    { .i64 = 1 }, 1, INT_MAX)

#define FEATURE_OPTIONS \
    OPTION(feature,     "further features, joined by |",                            STRING, { .str = NULL }), \
    OPTION(backend,     "where to compute: auto, or a back end such as cuda; the default is VMAF_BACKEND, or auto", STRING, { .str = NULL }), \
    OPTION(device,      "the device's index, or part of its name",                  STRING, { .str = NULL }), \
    OPTION(fallback,    "compute on the CPU what the device cannot",                BOOL,   { .i64 = 1 }, 0, 1), \
    OPTION(side_data,   "attach the scores to each frame as unregistered SEI too",  BOOL,   { .i64 = 0 }, 0, 1)

#define WINDOW_OPTION \
    OPTION(window,      "log the scores and counts of each stretch of this many seconds", DOUBLE, { .dbl = 0 }, 0, 3600)

#define THRESHOLD_OPTIONS \
    OPTION(thresholds,  "log when a window crosses these limits, joined by |, such as cambi.max=5", STRING, { .str = NULL }), \
    OPTION(fail_on_threshold, "end with an error if any window has failed a threshold", BOOL, { .i64 = 0 }, 0, 1)

/* Options may be given without names, so the first seven keep the stock filter's order. */
static const AVOption libvmaf_options[] = {
    REPORT_OPTIONS,
    OPTION(model,       "models, joined by |; empty for features alone",            STRING, { .str = "version=vmaf_v0.6.1" }),
    FEATURE_OPTIONS,
    OPTION(pairing,     "how a distorted frame finds its reference",                INT,    { .i64 = VMAF_TWIN_BY_TIMESTAMP }, 0, VMAF_TWIN_BY_CONTENT, .unit = "pairing"),
    CHOICE(timestamp,   "by presentation time",                                     VMAF_TWIN_BY_TIMESTAMP, pairing),
    CHOICE(order,       "the n-th with the n-th",                                   VMAF_TWIN_BY_ORDER,     pairing),
    CHOICE(content,     "by the pictures, whatever their delay",                    VMAF_TWIN_BY_CONTENT,   pairing),
    OPTION(max_offset,  "largest delay that pairing by content searches, in seconds", DOUBLE, { .dbl = 2 }, 0, 60),
    WINDOW_OPTION,
    OPTION(threshold,   "log when a window's mean falls below this, and when it recovers", DOUBLE, { .dbl = 0 }, -DBL_MAX, DBL_MAX),
    OPTION(overload,    "what happens when scoring cannot keep up",                 INT,    { .i64 = 0 }, 0, 1, .unit = "overload"),
    CHOICE(auto,        "block, since a filter cannot tell that its inputs are live", 0, overload),
    CHOICE(block,       "make the inputs wait",                                     0, overload),
    CHOICE(skip,        "pass frames on unscored, and count them",                  1, overload),
    OPTION(prepare,     "take inputs of other sizes, formats and colours, and make them comparable", BOOL, { .i64 = 0 }, 0, 1),
    OPTION(crop,        "with prepare: auto, none, or the part of the reference to keep, as W:H:X:Y", STRING, { .str = "auto" }),
    OPTION(color,       "with prepare: auto converts by the colour tags, and ignore does not", STRING, { .str = "auto" }),
    OPTION(renditions,  "number of distorted inputs; 0 takes one for each name, or just one", INT, { .i64 = 0 }, 0, INT_MAX),
    OPTION(names,       "names of the distorted inputs, joined by |",               STRING, { .str = NULL }),
    THRESHOLD_OPTIONS,
    { NULL }
};

FRAMESYNC_DEFINE_CLASS(libvmaf, TwinContext, sync);

static const AVOption vmaf_inspect_options[] = { REPORT_OPTIONS, FEATURE_OPTIONS, WINDOW_OPTION, THRESHOLD_OPTIONS, { NULL } };

AVFILTER_DEFINE_CLASS(vmaf_inspect);

static atomic_int is_interrupted;

/* The patched ffmpeg calls this when it gives up early, also from its signal handler. */
void avfilter_vmaf_twin_interrupt(void)
{
    atomic_store(&is_interrupted, 1);
}

static int has_several_renditions(const AVFilterContext *ctx)
{
    return ctx->nb_inputs > 2;
}

static int uses_framesync(const AVFilterContext *ctx)
{
    const TwinContext *s = ctx->priv;
    return ctx->nb_inputs == 2 && s->options.pairing != VMAF_TWIN_BY_CONTENT;
}

static int end_output(TwinContext *s)
{
    return vmaf_twin_end_output(s->twin, atomic_load(&is_interrupted));
}

/* The number of the frame that framesync has now. */
static int64_t current_frame(const FFFrameSync *sync, int input)
{
    return ff_filter_link(sync->parent->inputs[input])->frame_count_out - !!sync->in[input].frame_next - 1;
}

static int has_ended(const FFFrameSyncIn *in)
{
    return in->have_next ? !in->frame_next : !in->frame;
}

static int on_pair(FFFrameSync *sync)
{
    TwinContext *s = sync->parent->priv;
    const FFFrameSyncIn *in = sync->in;
    enum VmafTwinPairing pairing =
        in[DISTORTED].pts == in[REFERENCE].pts && in[REFERENCE].frame ? VMAF_TWIN_SAME_TIME :
        has_ended(&in[DISTORTED])                                     ? VMAF_TWIN_DISTORTED_ENDED :
        has_ended(&in[REFERENCE])                                     ? VMAF_TWIN_REFERENCE_ENDED :
                                                                        VMAF_TWIN_DIFFERENT_TIMES;
    AVFrame *distorted, *reference;
    int ret = ff_framesync_dualinput_get(sync, &distorted, &reference);

    if (ret < 0)
        return ret;
    /* No frame goes out now, so nothing else would wake us for the next pair. */
    ff_filter_set_ready(sync->parent, 100);
    s->has_new_input = 1;
    return vmaf_twin_send(s->twin, distorted, reference, pairing,
                          current_frame(sync, DISTORTED), current_frame(sync, REFERENCE));
}

/* Sets a reference's *pts to `wanted` if it is the partner of the distorted frame at that time.
 * Returns whether the search can stop: this reference is the partner, or is already later. */
static int try_as_partner(const TwinContext *s, int64_t *pts, int64_t wanted)
{
    if (s->options.pairing == VMAF_TWIN_BY_ORDER ||
        (*pts >= av_sat_sub64(wanted, s->rounding) && *pts <= av_sat_add64(wanted, s->rounding)))
        *pts = wanted;
    return *pts >= wanted;
}

/* framesync pairs exact timestamps only, so the next distorted frame's partner is given its timestamp. */
static void align_reference(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    FFFrameSyncIn *in = s->sync.in;
    AVFilterLink *distorted = ctx->inputs[DISTORTED], *reference = ctx->inputs[REFERENCE];
    const int64_t arrived = ff_filter_link(reference)->frame_count_in;
    const size_t queued = ff_inlink_queued_frames(reference);
    const int mode = AV_ROUND_NEAR_INF | AV_ROUND_PASS_MINMAX;
    int64_t wanted;

    for (; s->references_rescaled < arrived; s->references_rescaled++) {
        AVFrame *frame = ff_inlink_peek_frame(reference, queued - (arrived - s->references_rescaled));
        frame->pts = av_rescale_q_rnd(frame->pts, reference->time_base, s->sync.time_base, mode);
    }

    if (in[DISTORTED].frame_next)
        wanted = in[DISTORTED].pts_next;
    else if (ff_inlink_queued_frames(distorted))
        wanted = av_rescale_q_rnd(ff_inlink_peek_frame(distorted, 0)->pts, distorted->time_base, s->sync.time_base, mode);
    else
        return;

    if (in[REFERENCE].frame_next && try_as_partner(s, &in[REFERENCE].pts_next, wanted)) {
        /* Or its time in the log would depend on how early framesync had taken it. */
        in[REFERENCE].frame_next->pts = in[REFERENCE].pts_next;
        return;
    }
    for (size_t i = 0; i < queued; i++)
        if (try_as_partner(s, &ff_inlink_peek_frame(reference, i)->pts, wanted))
            return;
}

/* Returns 1 if a frame had its scores and went out, 0 if none had, or an error. */
static int pass_on_frame(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    AVFrame *frame = NULL;
    int ret = vmaf_twin_receive(s->twin, &frame);

    if (ret < 0 || !frame)
        return ret;
    /* The first input may be repeated beyond its end, or not be read up to it. */
    if (has_several_renditions(ctx))
        s->end_pts = FFMAX(s->end_pts, av_sat_add64(frame->pts, frame->duration));
    ret = ff_filter_frame(ctx->outputs[0], frame);
    return ret < 0 ? ret : 1;
}

static int drain(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    int ret = vmaf_twin_end_input(s->twin, s->surplus);

    while (ret >= 0 && (ret = pass_on_frame(ctx)) > 0)
        ;
    return ret < 0 ? ret : end_output(s);
}

static int has_more(const AVFilterContext *ctx, int input)
{
    const TwinContext *s = ctx->priv;
    return s->sync.in[input].frame_next || ff_inlink_queued_frames(ctx->inputs[input]);
}

static int is_spent(const AVFilterContext *ctx, int input)
{
    return !has_more(ctx, input) && ff_outlink_get_status(ctx->inputs[input]);
}

static void note_surplus(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;

    for (int input = 0; input < 2; input++)
        if (is_spent(ctx, input) && has_more(ctx, !input))
            s->surplus = input == DISTORTED ? VMAF_TWIN_DISTORTED_ENDED : VMAF_TWIN_REFERENCE_ENDED;
}

static int read_with_framesync(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    int ret;

    /* framesync may stop at one input's end without checking the other. Check it here,
     * so that we can warn about its leftover frames. */
    for (int input = 0; input < 2; input++) {
        if (is_spent(ctx, input) && !has_more(ctx, !input) && !is_spent(ctx, !input)) {
            FF_FILTER_FORWARD_WANTED(ctx->outputs[0], ctx->inputs[!input]);
            return FFERROR_NOT_READY;
        }
    }
    note_surplus(ctx);

    align_reference(ctx);
    ret = ff_framesync_activate(&s->sync);
    if (ret < 0 || !s->sync.eof)
        return ret;
    /* It may have dropped an input's last frames and met its end, all in this call. */
    note_surplus(ctx);
    /* At EOF framesync has already marked the output as ended. A link delivers its frames before its
     * status, so the frames that we still hold can go out, but only during this call. */
    return drain(ctx);
}

static void close_inputs(AVFilterContext *ctx)
{
    for (unsigned input = 0; input < ctx->nb_inputs; input++)
        ff_inlink_set_status(ctx->inputs[input], AVERROR_EOF);
}

/* Reads the input that the meter asks for. */
static int read_wanted(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    const int wanted = vmaf_twin_wanted_input(s->twin);
    AVFrame *frame = NULL;
    int64_t pts;
    int ret, status;

    if (wanted < 0) {
        ret = drain(ctx);
        ff_outlink_set_status(ctx->outputs[0], AVERROR_EOF, s->end_pts);
        close_inputs(ctx);
        return ret;
    }
    if ((ret = ff_inlink_consume_frame(ctx->inputs[wanted], &frame)) < 0)
        return ret;
    if (!frame && !ff_inlink_acknowledge_status(ctx->inputs[wanted], &status, &pts)) {
        FF_FILTER_FORWARD_WANTED(ctx->outputs[0], ctx->inputs[wanted]);
        return FFERROR_NOT_READY;
    }
    if (!frame && wanted == DISTORTED)
        s->end_pts = has_several_renditions(ctx) ? FFMAX(s->end_pts, pts) : pts;
    ff_filter_set_ready(ctx, 100);
    s->has_new_input = 1;
    return vmaf_twin_send_one(s->twin, wanted, frame);
}

static int activate(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    int ret;

    s->has_just_sent = 0;
    if (ff_outlink_get_status(ctx->outputs[0])) {
        close_inputs(ctx);
        return end_output(s);
    }

    /* Send one frame at a time, so that a trim filter downstream can stop us at its last frame. Send none
     * on a request without new input: ffmpeg makes such a request just before it rebuilds a graph, and
     * uninit() would then mistake the rebuild for a stop from downstream. */
    if (s->has_new_input && (ret = pass_on_frame(ctx))) {
        s->has_just_sent = 1;
        ff_filter_set_ready(ctx, 100);
        return FFMIN(ret, 0);
    }
    s->has_new_input = 0;
    return uses_framesync(ctx) ? read_with_framesync(ctx) : read_wanted(ctx);
}

static VmafTwinLink describe(AVFilterLink *link)
{
    return (VmafTwinLink){ { link->w, link->h, link->format }, link->time_base, ff_filter_link(link)->frame_rate };
}

/* How framesync, which has settled its options by now, pairs this distorted input if it is the only one. */
static VmafTwinRules rules_for(const AVFilterContext *ctx, AVFilterLink *distorted)
{
    const TwinContext *s = ctx->priv;
    const AVRational rate = ff_filter_link(distorted)->frame_rate;
    /* Matroska and FLV count milliseconds. At very high rates that would reach the next frame. */
    const AVRational rounding = av_cmp_q(rate, av_make_q(250, 1)) == 1 ? av_div_q(av_make_q(1, 4), rate) : av_make_q(1, 1000);
    AVRational time_base = distorted->time_base;

    /* The reference's times count only if they can make a pair, against a repeated frame. */
    if (s->sync.opt_repeatlast)
        time_base = av_gcd_q(time_base, ctx->inputs[REFERENCE]->time_base, AV_TIME_BASE / 2, AV_TIME_BASE_Q);
    return (VmafTwinRules){
        .time_base         = time_base,
        .rounding          = av_rescale_q_rnd(1, rounding, time_base, AV_ROUND_DOWN),
        .by_order          = s->options.pairing == VMAF_TWIN_BY_ORDER,
        .repeats_last      = s->sync.opt_repeatlast,
        .stops_at_shortest = s->sync.opt_shortest,
        .takes_nearest     = s->sync.opt_ts_sync_mode == TS_NEAREST,
    };
}

static int config_output(AVFilterLink *output)
{
    AVFilterContext *ctx = output->src;
    TwinContext *s = ctx->priv;
    VmafTwinLink *links;
    int ret;

    /* Size, aspect ratio, time base and hardware context come from the first input by default. */
    ff_filter_link(output)->frame_rate = ff_filter_link(ctx->inputs[DISTORTED])->frame_rate;

    if ((ret = ff_framesync_init_dualinput(&s->sync, ctx)) < 0)
        return ret;
    s->sync.on_event = on_pair;
    if (s->options.pairing == VMAF_TWIN_BY_ORDER)
        s->sync.opt_repeatlast = 0;
    if ((ret = ff_framesync_configure(&s->sync)) < 0)
        return ret;
    s->sync.in[REFERENCE].time_base = s->sync.time_base; /* align_reference() rescales */

    if (!(links = av_calloc(ctx->nb_inputs, sizeof(*links))))
        return AVERROR(ENOMEM);
    for (unsigned input = 0; input < ctx->nb_inputs; input++) {
        links[input] = describe(ctx->inputs[input]);
        links[input].rules = rules_for(ctx, ctx->inputs[input]);
    }
    s->rounding = links[DISTORTED].rules.rounding;
    if (uses_framesync(ctx))
        links[REFERENCE].time_base = s->sync.time_base;
    ret = vmaf_twin_configure(s->twin, links, ff_vmaf_twin_hardware());
    av_free(links);
    if (ret >= 0)
        ff_vmaf_twin_note_conversions(ctx, s->twin);
    return ret;
}

static int config_only_output(AVFilterLink *output)
{
    TwinContext *s = output->src->priv;
    AVFilterLink *input = output->src->inputs[DISTORTED];
    const VmafTwinLink links[] = { describe(input), describe(input) };

    return vmaf_twin_configure(s->twin, links, ff_vmaf_twin_hardware());
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **inputs, AVFilterFormatsConfig **outputs)
{
    const TwinContext *s = ctx->priv;
    return ff_vmaf_twin_query_formats(ctx, inputs, outputs, s->options.prepare);
}

static av_cold int init(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;
    int ret = vmaf_twin_open(&s->twin, ctx, &s->options, ff_filter_get_nb_threads(ctx));

    for (int position = 1; ret >= 0 && position < vmaf_twin_renditions(s->twin); position++) {
        AVFilterPad pad = { .name = av_asprintf("rendition%d", position), .type = AVMEDIA_TYPE_VIDEO };
        ret = pad.name ? ff_append_inpad_free_name(ctx, &pad) : AVERROR(ENOMEM);
    }
    return ret;
}

static av_cold int init_without_reference(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;

    /* Preparation lets it take any format, so that no scaler is put before it. */
    s->options.no_reference = s->options.prepare = 1;
    return init(ctx);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    TwinContext *s = ctx->priv;

    /* If our last frame ended the stream downstream, the graph may be freed before activate() sees that. */
    if (s->has_just_sent)
        end_output(s);
    vmaf_twin_close(s->twin);
    ff_framesync_uninit(&s->sync);
}

static const AVFilterPad input_pads[] = {
    [DISTORTED] = { .name = "main",      .type = AVMEDIA_TYPE_VIDEO },
    [REFERENCE] = { .name = "reference", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad output_pads[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

/* FFmpeg 8 moved a filter's public fields into a member of a private struct. */
#if LIBAVFILTER_VERSION_MAJOR >= 11
#define PUBLIC(field) .p.field
typedef FFFilter Filter;
#else
#define PUBLIC(field) .field
typedef AVFilter Filter;
#endif

#define DEFINE_FILTER(filter_name, help)                       \
    const Filter ff_vf_##filter_name = {                       \
        PUBLIC(name)        = #filter_name,                    \
        PUBLIC(description) = NULL_IF_CONFIG_SMALL(help),      \
        PUBLIC(priv_class)  = &libvmaf_class,                  \
        PUBLIC(flags)       = AVFILTER_FLAG_DYNAMIC_INPUTS,    \
        .priv_size          = sizeof(TwinContext),             \
        .preinit            = libvmaf_framesync_preinit,       \
        .init               = init,                            \
        .uninit             = uninit,                          \
        .activate           = activate,                        \
        FILTER_INPUTS(input_pads),                             \
        FILTER_OUTPUTS(output_pads),                           \
        FILTER_QUERY_FUNC2(query_formats),                     \
    }

DEFINE_FILTER(libvmaf, "Score a video against its reference with VMAF (vmaf-twin).");
DEFINE_FILTER(libvmaf_cuda, "The same as libvmaf, which takes CUDA frames too (vmaf-twin).");

static const AVFilterPad only_input_pad[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad only_output_pad[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_only_output },
};

const Filter ff_vf_vmaf_inspect = {
    PUBLIC(name)        = "vmaf_inspect",
    PUBLIC(description) = NULL_IF_CONFIG_SMALL("Measure a video with metrics that need no reference (vmaf-twin)."),
    PUBLIC(priv_class)  = &vmaf_inspect_class,
    .priv_size          = sizeof(TwinContext),
    .init               = init_without_reference,
    .uninit             = uninit,
    .activate           = activate,
    FILTER_INPUTS(only_input_pad),
    FILTER_OUTPUTS(only_output_pad),
    FILTER_QUERY_FUNC2(query_formats),
};
