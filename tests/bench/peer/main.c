// Times libvmaf as ../src/runner.rs times us, with the same arguments and the same output.
//
// It uses libvmaf's inner functions to give it the same pictures again and again with no copy.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "config.h"
#include "libvmaf/libvmaf.h"
#include "picture.h"
#ifdef HAVE_CUDA
#include "cuda/picture_cuda.h"
#endif

enum { PLACE = 1, THREADS, CPUMASK, SECONDS, REFERENCE, DISTORTED, WIDTH, HEIGHT, DEPTH, FRAMES, WORK };
enum { MAX_FRAMES = 64, MAX_MODELS = 4, UNAVAILABLE = 3 };

#define CHECK(call) \
    if (call) { \
        fprintf(stderr, "libvmaf: %s failed\n", #call); \
        exit(1); \
    }

static VmafPicture pictures[2][MAX_FRAMES];
static unsigned width, height, depth, frames;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static long peak_kib(void) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(!status);
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kib);
    fclose(status);
    return kib;
}

static void load(const char *path, VmafPicture *clip) {
    FILE *file = fopen(path, "rb");
    CHECK(!file);
    for (VmafPicture *picture = clip; picture < clip + frames; picture++) {
        CHECK(vmaf_picture_alloc(picture, VMAF_PIX_FMT_YUV420P, depth, width, height));
        for (int plane = 0; plane < 3; plane++) {
            for (unsigned y = 0; y < picture->h[plane]; y++) {
                char *row = (char *)picture->data[plane] + y * picture->stride[plane];
                CHECK(fread(row, picture->w[plane] << (depth > 8), 1, file) != 1);
            }
        }
    }
    fclose(file);
}

static void use_cuda(VmafContext *context, int frames_on_device) {
#ifdef HAVE_CUDA
    VmafCudaState *state;
    if (vmaf_cuda_state_init(&state, (VmafCudaConfiguration){0})) exit(UNAVAILABLE);
    CHECK(vmaf_cuda_import_state(context, state));
    CHECK(state->f->cuCtxPushCurrent(state->ctx));
    VmafCudaCookie format = {VMAF_PIX_FMT_YUV420P, depth, width, height, state};
    for (unsigned index = 0; frames_on_device && index < 2 * frames; index++) {
        VmafPicture *picture = &pictures[index % 2][index / 2], on_host = *picture;
        CHECK(vmaf_cuda_picture_alloc(picture, &format));
        CHECK(vmaf_cuda_picture_upload_async(picture, &on_host, 1));
    }
    CHECK(vmaf_cuda_sync(state));
#else
    fputs("libvmaf was built without CUDA, since nvcc was not on the path\n", stderr);
    exit(UNAVAILABLE);
#endif
}

// Pushes the whole clip, again and again for that long, and returns the next index.
static unsigned push_for(VmafContext *context, unsigned index, double seconds) {
    double end = now() + seconds;
    do {
        for (unsigned frame = 0; frame < frames; frame++) {
            VmafPicture reference, distorted;
            CHECK(vmaf_picture_ref(&reference, &pictures[0][frame]));
            CHECK(vmaf_picture_ref(&distorted, &pictures[1][frame]));
            CHECK(vmaf_read_pictures(context, &reference, &distorted, index++));
        }
    } while (now() < end);
    return index;
}

int main(int count, char **arguments) {
    CHECK(count <= WORK || count > WORK + MAX_MODELS);
    width = atoi(arguments[WIDTH]), height = atoi(arguments[HEIGHT]);
    depth = atoi(arguments[DEPTH]), frames = atoi(arguments[FRAMES]);
    CHECK(frames > MAX_FRAMES);
    load(arguments[REFERENCE], pictures[0]);
    load(arguments[DISTORTED], pictures[1]);
    long kib_before = peak_kib();

    // With no threads libvmaf computes on the caller's, and its CUDA path takes none.
    int on_cpu = !strcmp(arguments[PLACE], "cpu"), threads = atoi(arguments[THREADS]);
    VmafConfiguration configuration = {.log_level = VMAF_LOG_LEVEL_ERROR, .n_threads = on_cpu && threads > 1 ? threads : 0,
                                       .cpumask = atoi(arguments[CPUMASK])};
    VmafContext *context;
    CHECK(vmaf_init(&context, configuration));
    if (!on_cpu) use_cuda(context, !strcmp(arguments[PLACE], "cuda-device"));
    VmafModel *models[MAX_MODELS];
    int model_count = 0;
    for (char **name = arguments + WORK; *name; name++) {
        if (strncmp(*name, "vmaf", 4)) {
            CHECK(vmaf_use_feature(context, *name, NULL));
        } else {
            CHECK(vmaf_model_load(&models[model_count], &(VmafModelConfig){.name = *name}, *name));
            CHECK(vmaf_use_features_from_model(context, models[model_count++]));
        }
    }

    double seconds = atof(arguments[SECONDS]), score = 0;
    unsigned first = on_cpu ? 0 : push_for(context, push_for(context, 0, 0), seconds / 4);
    double start = now();
    unsigned end = push_for(context, first, seconds);
    CHECK(vmaf_read_pictures(context, NULL, NULL, 0));
    for (int index = 0; index < model_count; index++) {
        CHECK(vmaf_score_pooled(context, models[index], VMAF_POOL_METHOD_MEAN, &score, first, end - 1));
    }
    double rate = (end - first) / (now() - start);
    CHECK(model_count && vmaf_score_at_index(context, models[0], &score, 0));
    printf("%f %ld %.9f\n", rate, peak_kib() - kib_before, score);
    return 0;
}
