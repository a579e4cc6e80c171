/* A CUDA driver that has memory and copies, but runs no kernel. It is enough for GStreamer's
 * uploader, and for scoring its frames on the CPU. The test adds the other functions, which fail.
 *
 * Device addresses cannot be dereferenced, and need a current context, as real ones do. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, HOST_MEMORY = 1, TEXTURE_ALIGNMENT = 14, PITCH = 512 };

static const uint64_t DEVICE_BIT = 1ull << 62;
static __thread int contexts;

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 12000; return 0; }
int cuGetErrorName(int code, const char **text) { *text = "pretended"; return 0; }
int cuGetErrorString(int code, const char **text) { *text = "pretended"; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int index) { *device = 0; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Pretend", size); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == TEXTURE_ALIGNMENT ? PITCH : 0; return 0; }
int cuDeviceCanAccessPeer(int *can, int device, int peer) { *can = 0; return 0; }

int cuCtxCreate_v2(void **context, unsigned flags, int device) { *context = malloc(1); contexts++; return 0; }
int cuCtxDestroy_v2(void *context) { free(context); return 0; }
int cuCtxPushCurrent_v2(void *context) { contexts++; return 0; }
int cuCtxPopCurrent_v2(void **context) { return contexts-- ? 0 : INVALID_CONTEXT; }
int cuCtxGetDevice(int *device) { *device = 0; return contexts ? 0 : INVALID_CONTEXT; }

int cuStreamCreate(void **stream, unsigned flags) { *stream = malloc(1); return 0; }
int cuStreamDestroy_v2(void *stream) { free(stream); return 0; }
int cuStreamSynchronize(void *stream) { return 0; }

int cuEventCreate(void **event, unsigned flags) { *event = malloc(1); return 0; }
int cuEventDestroy_v2(void *event) { free(event); return 0; }
int cuEventRecord(void *event, void *stream) { return 0; }
int cuEventQuery(void *event) { return 0; }

int cuMemAllocHost_v2(void **memory, size_t bytes) { *memory = malloc(bytes); return 0; }
int cuMemFreeHost(void *memory) { free(memory); return 0; }
int cuMemFree_v2(uint64_t address) { free((void *)(address ^ DEVICE_BIT)); return 0; }

int cuMemAllocPitch_v2(uint64_t *address, size_t *pitch, size_t row_bytes, size_t rows, unsigned element)
{
    *pitch = (row_bytes + PITCH - 1) / PITCH * PITCH;
    *address = (uint64_t)memset(malloc(*pitch * rows), 0xa5, *pitch * rows) ^ DEVICE_BIT;
    return 0;
}

/* Each half of CUDA_MEMCPY2D. */
typedef struct { size_t x, y; int memory; char *host; uint64_t device, array, pitch; } End;
typedef struct { End from, to; size_t row_bytes, rows; } Copy;

static char *row(const End *end, size_t y)
{
    char *start = end->memory == HOST_MEMORY ? end->host : (char *)(end->device ^ DEVICE_BIT);
    return start + (end->y + y) * end->pitch + end->x;
}

static int copy_rows(const Copy *copy)
{
    if (!contexts)
        return INVALID_CONTEXT;
    if (copy->row_bytes > copy->from.pitch || copy->row_bytes > copy->to.pitch)
        return INVALID_VALUE;
    for (size_t y = 0; y < copy->rows; y++)
        memcpy(row(&copy->to, y), row(&copy->from, y), copy->row_bytes);
    return 0;
}

int cuMemcpy2D_v2(const Copy *copy) { return copy_rows(copy); }
int cuMemcpy2DAsync_v2(const Copy *copy, void *stream) { return copy_rows(copy); }
