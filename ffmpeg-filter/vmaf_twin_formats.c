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
static AVFilterFormats *readable_formats(int with_hardware)
{
    AVFilterFormats *formats = NULL;

    for (enum AVPixelFormat format = 0; av_pix_fmt_desc_get(format); format++) {
        const int is_hardware = format == AV_PIX_FMT_CUDA || format == AV_PIX_FMT_VULKAN;
        if ((is_hardware ? with_hardware : vmaf_twin_reads_format(format)) && ff_add_format(&formats, format) < 0)
            return NULL;
    }
    return formats;
}

int ff_vmaf_twin_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **inputs, AVFilterFormatsConfig **outputs)
{
    const AVFilterFormats *distorted = offered_formats(ctx->inputs[VMAF_TWIN_DISTORTED]);
    const AVFilterFormats *reference = offered_formats(ctx->inputs[VMAF_TWIN_REFERENCE]);
    AVFilterFormatsConfig *apart = inputs[VMAF_TWIN_REFERENCE];
    int has_hardware, ret;

    if (!distorted || !reference)
        return AVERROR(EAGAIN);
    has_hardware = are_all_hardware(distorted) || are_all_hardware(reference);

    /* Shared lists make FFmpeg convert one input to match the other, which it cannot do on a device. */
    if (has_hardware && ((ret = ff_formats_ref(readable_formats(1),   &apart->formats))      < 0 ||
                         (ret = ff_formats_ref(ff_all_color_spaces(), &apart->color_spaces)) < 0 ||
                         (ret = ff_formats_ref(ff_all_color_ranges(), &apart->color_ranges)) < 0))
        return ret;
    return ff_set_common_formats2(ctx, inputs, outputs, readable_formats(has_hardware));
}

/* The scaler takes these three for the same. */
static enum AVColorSpace matrix(const AVFilterLink *link)
{
    const enum AVColorSpace stated = link->colorspace;
    return stated == AVCOL_SPC_UNSPECIFIED || stated == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : stated;
}

/* The nearest scaler upstream that changes the matrix without having been told to, or NULL. */
static const AVFilterContext *unasked_converter(const AVFilterLink *link)
{
    /* Counted, because a graph may have a loop. */
    for (unsigned left = link->src->graph->nb_filters; left && link->src->nb_inputs == 1; left--) {
        const AVFilterLink *after = link;
        int64_t asked;

        link = after->src->inputs[0];
        if (!strcmp(after->src->filter->name, "scale") && vmaf_twin_reads_format(link->format) &&
            matrix(link) != matrix(after) &&
            av_opt_get_int(after->src->priv, "out_color_matrix", 0, &asked) >= 0 && asked == AVCOL_SPC_UNSPECIFIED)
            return after->src;
    }
    return NULL;
}

/* FFmpeg converts an input whose tag is merely missing, which lowers the score by several points. */
void ff_vmaf_twin_note_conversions(const AVFilterContext *ctx, VmafTwin *twin)
{
    for (int input = 0; input < 2; input++) {
        const AVFilterContext *scaler = unasked_converter(ctx->inputs[input]);

        if (scaler)
            vmaf_twin_note_conversion(twin, input, scaler->inputs[0]->colorspace, scaler->outputs[0]->colorspace);
    }
}
