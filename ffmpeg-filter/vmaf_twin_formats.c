/*
 * Format negotiation of vmaf-twin's libvmaf filter.
 * SPDX-License-Identifier: BSD-2-Clause-Patent
 */

#include <string.h>

#include "libavutil/opt.h"
#include "libavutil/pixdesc.h"
#include "avfilter.h"
#include "formats.h"
#include "vmaf_twin.h"

/* What can arrive on a link, or NULL until that has come through the filters that keep their input's format. */
static const AVFilterFormats *offered_formats(const AVFilterLink *link)
{
    const AVFilterFormats *formats = link->incfg.formats;

    /* Counted, because a graph may have a loop. */
    for (unsigned left = link->src->graph->nb_filters; formats && left && link->src->nb_inputs; left--) {
        link = link->src->inputs[0];
        if (link->outcfg.formats != formats)
            break;
        if (link->incfg.formats != formats)
            return NULL;
    }
    return formats;
}

static int are_all_hardware(const AVFilterFormats *formats)
{
    for (unsigned i = 0; i < formats->nb_formats; i++)
        if (!(av_pix_fmt_desc_get(formats->formats[i])->flags & AV_PIX_FMT_FLAG_HWACCEL))
            return 0;
    return 1;
}

/* Returns NULL if memory runs out. */
static AVFilterFormats *readable_formats(int with_hardware, int prepare)
{
    AVFilterFormats *formats = NULL;

    for (enum AVPixelFormat format = 0; av_pix_fmt_desc_get(format); format++) {
        const int is_hardware = format == AV_PIX_FMT_CUDA || format == AV_PIX_FMT_VULKAN;
        if ((is_hardware ? with_hardware : vmaf_twin_reads_format(format, prepare)) && ff_add_format(&formats, format) < 0)
            return NULL;
    }
    return formats;
}

int ff_vmaf_twin_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **inputs, AVFilterFormatsConfig **outputs, int prepare)
{
    int has_hardware = 0, ret;

    for (unsigned input = 0; input < ctx->nb_inputs; input++) {
        const AVFilterFormats *offered = offered_formats(ctx->inputs[input]);

        if (!offered)
            return AVERROR(EAGAIN);
        has_hardware |= are_all_hardware(offered);
    }

    /* Shared lists make FFmpeg convert one input to match the other, which it cannot do on a device,
     * and need not do if we prepare them. With several renditions, one would change another's score. */
    for (unsigned input = 1; input < ctx->nb_inputs && (has_hardware || prepare || ctx->nb_inputs > 2); input++) {
        AVFilterFormatsConfig *apart = inputs[input];

        if ((ret = ff_formats_ref(readable_formats(has_hardware, prepare), &apart->formats))      < 0 ||
            (ret = ff_formats_ref(ff_all_color_spaces(),                   &apart->color_spaces)) < 0 ||
            (ret = ff_formats_ref(ff_all_color_ranges(),                   &apart->color_ranges)) < 0)
            return ret;
    }
    return ff_set_common_formats2(ctx, inputs, outputs, readable_formats(has_hardware, prepare));
}

/* The scaler takes these three for the same. */
static int matrix(const AVFilterLink *link)
{
    const enum AVColorSpace stated = link->colorspace;
    return stated == AVCOL_SPC_UNSPECIFIED || stated == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : stated;
}

static int is_full_range(const AVFilterLink *link)
{
    return link->color_range == AVCOL_RANGE_JPEG;
}

/* The nearest scaler upstream that changes a property of YUV while its option for that is `unset`, or NULL. */
static const AVFilterContext *unasked_converter(const AVFilterLink *link, int (*property)(const AVFilterLink *),
                                                const char *option, int unset)
{
    /* Counted, because a graph may have a loop. */
    for (unsigned left = link->src->graph->nb_filters; left && link->src->nb_inputs == 1; left--) {
        const AVFilterLink *after = link;
        const AVPixFmtDescriptor *before;
        int64_t asked;

        link = after->src->inputs[0];
        if (strcmp(after->src->filter->name, "scale"))
            continue;
        before = av_pix_fmt_desc_get(link->format);
        if (before->nb_components >= 3 && !(before->flags & AV_PIX_FMT_FLAG_RGB) && property(link) != property(after) &&
            av_opt_get_int(after->src->priv, option, 0, &asked) >= 0 && asked == unset)
            return after->src;
    }
    return NULL;
}

/* FFmpeg converts an input whose tag is merely missing, which lowers the score by several points. */
void ff_vmaf_twin_note_conversions(const AVFilterContext *ctx, VmafTwin *twin)
{
    for (unsigned input = 0; input < ctx->nb_inputs; input++) {
        const AVFilterContext *scaler = unasked_converter(ctx->inputs[input], matrix, "out_color_matrix", AVCOL_SPC_UNSPECIFIED);

        if (scaler)
            vmaf_twin_note_conversion(twin, input, scaler->inputs[0]->colorspace, scaler->outputs[0]->colorspace);
        if ((scaler = unasked_converter(ctx->inputs[input], is_full_range, "out_range", AVCOL_RANGE_UNSPECIFIED)))
            vmaf_twin_note_range_conversion(twin, input, is_full_range(scaler->outputs[0]));
    }
}
