/* Scores ref.y4m and dis.y4m, which are 4:2:0 at 8 bits, and prints the mean. Its arguments are settings:
 *
 *   model= path= feature= log=   a built-in model or a file, one more feature, and a JSON report
 *   threads= subsample= cpumask= gpumask=
 *   order=01423                  the frames to give
 *   behind=1                     ask for each score as soon as the next picture is in
 *   runs=                        how many contexts to open, one after another
 *   cuda=device|luma|host|pinned pictures from libvmaf_cuda.h; luma is device, with no chroma filled in */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <locale.h>

#include "check.h"

static char **settings;

static const char *setting(const char *name, const char *otherwise)
{
    size_t length = strlen(name);
    for (char **given = settings; *given; given++)
        if (!strncmp(*given, name, length) && (*given)[length] == '=')
            return *given + length + 1;
    return otherwise;
}

#define NUMBER(name, otherwise) strtoull(setting(name, otherwise), NULL, 0)
#define IS_CUDA(kind) !strcmp(setting("cuda", ""), kind)
#define CUDA(name, types, ...) OK(((int(*) types)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))(__VA_ARGS__))

typedef struct {
    unsigned width, height, frames;
    size_t frame_bytes;
    unsigned char *bytes;
} Clip;

static Clip load(const char *path)
{
    Clip clip;
    FILE *file = fopen(path, "rb");
    TRUE(file && fscanf(file, "YUV4MPEG2 W%u H%u%*[^\n]%*c", &clip.width, &clip.height) == 2);
    clip.frame_bytes = strlen("FRAME\n") + clip.width * clip.height + 2 * ((clip.width + 1) / 2) * ((clip.height + 1) / 2);
    clip.bytes = malloc(60 * clip.frame_bytes);
    clip.frames = fread(clip.bytes, clip.frame_bytes, 60, file);
    fclose(file);
    return clip;
}

static void fill(VmafContext *vmaf, VmafPicture *picture, const Clip *clip, unsigned index)
{
    if (setting("cuda", NULL))
        OK(vmaf_cuda_fetch_preallocated_picture(vmaf, picture));
    else
        OK(vmaf_picture_alloc(picture, VMAF_PIX_FMT_YUV420P, 8, clip->width, clip->height));
    void *context;
    int on_device = IS_CUDA("device") || IS_CUDA("luma");
    if (on_device) {
        CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
        CUDA(cuCtxPushCurrent_v2, (void *), context);
    }
    const unsigned char *from = clip->bytes + index * clip->frame_bytes + strlen("FRAME\n");
    for (unsigned plane = 0; plane < (IS_CUDA("luma") ? 1 : 3); plane++) {
        unsigned width = plane ? (clip->width + 1) / 2 : clip->width, rows = plane ? (clip->height + 1) / 2 : clip->height;
        for (unsigned y = 0; y < picture->h[plane]; y++) {
            char *to = (char *)picture->data[plane] + y * picture->stride[plane];
            if (on_device)
                CUDA(cuMemcpyHtoD_v2, (void *, const void *, size_t), to, from + y * width, picture->w[plane]);
            else
                memcpy(to, from + y * width, picture->w[plane]);
        }
        from += width * rows;
    }
    if (on_device) {
        CUDA(cuCtxPopCurrent_v2, (void **), &context);
        CUDA(cuDevicePrimaryCtxRelease_v2, (int), 0);
    }
}

static void start_cuda(VmafContext *vmaf, const Clip *clip)
{
    VmafCudaState *state;
    OK(vmaf_cuda_state_init(&state, (VmafCudaConfiguration){NULL}));
    OK(vmaf_cuda_import_state(vmaf, state));
    free(state);
    enum VmafCudaPicturePreallocationMethod method = IS_CUDA("host")     ? VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST
                                                     : IS_CUDA("pinned") ? VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED
                                                                         : VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE;
    OK(vmaf_cuda_preallocate_pictures(vmaf, (VmafCudaPictureConfiguration){{clip->width, clip->height, 8, VMAF_PIX_FMT_YUV420P}, method}));
}

static double run(VmafModel *model, const Clip clips[2])
{
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, (VmafConfiguration){VMAF_LOG_LEVEL_INFO, NUMBER("threads", "0"), NUMBER("subsample", "0"),
                                            NUMBER("cpumask", "0"), NUMBER("gpumask", "0")}));
    if (setting("cuda", NULL))
        start_cuda(vmaf, clips);
    OK(vmaf_use_features_from_model(vmaf, model));
    if (setting("feature", NULL))
        OK(vmaf_use_feature(vmaf, setting("feature", NULL), NULL));

    double score;
    const char *order = setting("order", NULL);
    unsigned frames = order ? strlen(order) : clips->frames;
    for (unsigned i = 0; i < frames; i++) {
        unsigned index = order ? (unsigned)(order[i] - '0') : i;
        VmafPicture pair[2];
        fill(vmaf, &pair[0], &clips[0], index);
        fill(vmaf, &pair[1], &clips[1], index);
        if (setting("announce", NULL))
            printf("reading %u\n", index);
        OK(vmaf_read_pictures(vmaf, &pair[0], &pair[1], index));
        if (i && setting("behind", NULL)) {
            OK(vmaf_score_at_index(vmaf, model, &score, i - 1));
            printf("%f\n", score);
        }
    }
    OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    OK(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, &score, 0, frames - 1));
    if (setting("log", NULL))
        OK(vmaf_write_output(vmaf, setting("log", NULL), VMAF_OUTPUT_FORMAT_JSON));
    OK(vmaf_close(vmaf));
    return score;
}

int main(int argc, char **argv)
{
    (void)argc;
    settings = argv + 1;
    setlocale(LC_ALL, "");
    VmafModel *model;
    if (setting("path", NULL))
        OK(vmaf_model_load_from_path(&model, &(VmafModelConfig){0}, setting("path", NULL)));
    else
        OK(vmaf_model_load(&model, &(VmafModelConfig){0}, setting("model", "vmaf_v0.6.1")));
    Clip clips[] = {load("ref.y4m"), load("dis.y4m")};
    double score = run(model, clips);
    for (unsigned i = 1; i < NUMBER("runs", "1"); i++)
        TRUE(run(model, clips) == score);
    printf("%f\n", score);
    vmaf_model_destroy(model);
    free(clips[0].bytes);
    free(clips[1].bytes);
}
