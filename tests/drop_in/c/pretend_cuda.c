/* A libcuda whose memory is the host's and whose kernels do nothing. It shows the way of pictures, not the twins' sums.
 * A call outside a context fails, and so does any allocation when PRETEND_CUDA_IS_FULL is set.
 * With PRETEND_CUDA_IS_OLD it has no launch with a priority; without, it has no other. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801, HOST = 1 };

static _Thread_local int depth;
static char handle;
static unsigned primary_flags;

#define IS_OLD getenv("PRETEND_CUDA_IS_OLD")
#define IN_CONTEXT(name, parameters, body) \
    int name parameters { if (!depth) return INVALID_CONTEXT; body; return 0; }
#define ANYWHERE(name, parameters, body) \
    int name parameters { body; return 0; }

ANYWHERE(cuInit, (void), )
ANYWHERE(cuDriverGetVersion, (int *version), *version = IS_OLD ? 11040 : 12000)
ANYWHERE(cuGetErrorName, (int code, const char **text), *text = "CUDA_ERROR")
ANYWHERE(cuGetErrorString, (int code, const char **text), *text = code == OUT_OF_MEMORY ? "out of memory" : "pretend error")
ANYWHERE(cuDeviceGetCount, (int *count), *count = 1)
ANYWHERE(cuDeviceGet, (int *device), *device = 0)
ANYWHERE(cuDeviceGetName, (char *name), strcpy(name, "Pretend"))
ANYWHERE(cuDeviceGetAttribute, (int *value), *value = 256)
ANYWHERE(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active), *flags = primary_flags; *is_active = 0)
ANYWHERE(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags), primary_flags = flags)
ANYWHERE(cuDevicePrimaryCtxRetain, (void **context), *context = &handle)
ANYWHERE(cuDevicePrimaryCtxRelease_v2, (void), )
ANYWHERE(cuCtxCreate_v2, (void **context), *context = &handle; depth++)
ANYWHERE(cuCtxDestroy_v2, (void), )
ANYWHERE(cuCtxPushCurrent_v2, (void *context), if (context != &handle) return INVALID_CONTEXT; depth++)
IN_CONTEXT(cuCtxPopCurrent_v2, (void), depth--)
IN_CONTEXT(cuCtxGetDevice, (int *device), *device = 0)
IN_CONTEXT(cuCtxGetStreamPriorityRange, (int *lowest, int *highest), *lowest = 0; *highest = -1)

/* Objects are allocations, so that valgrind finds those that are left. */
IN_CONTEXT(cuStreamCreate, (void **stream), *stream = malloc(1))
IN_CONTEXT(cuStreamDestroy_v2, (void *stream), free(stream))
IN_CONTEXT(cuEventCreate, (void **event), *event = malloc(1))
IN_CONTEXT(cuEventDestroy_v2, (void *event), free(event))
IN_CONTEXT(cuMemAlloc_v2, (void **memory, size_t bytes), if (getenv("PRETEND_CUDA_IS_FULL")) return OUT_OF_MEMORY; *memory = malloc(bytes))
IN_CONTEXT(cuMemFree_v2, (void *memory), free(memory))
IN_CONTEXT(cuMemHostAlloc, (void **memory, size_t bytes), *memory = malloc(bytes))
IN_CONTEXT(cuMemFreeHost, (void *memory), free(memory))

IN_CONTEXT(cuModuleLoadData, (void **module), *module = &handle)
IN_CONTEXT(cuModuleUnload, (void), )
IN_CONTEXT(cuModuleGetFunction, (void **function), *function = &handle)
IN_CONTEXT(cuFuncGetAttribute, (int *value), *value = 128)
IN_CONTEXT(cuLaunchKernel, (void), if (!IS_OLD) return NOT_SUPPORTED)
IN_CONTEXT(cuLaunchKernelEx, (void), if (IS_OLD) return NOT_SUPPORTED)
IN_CONTEXT(cuEventRecord, (void), )
IN_CONTEXT(cuEventQuery, (void), )
IN_CONTEXT(cuStreamWaitEvent, (void), )
IN_CONTEXT(cuStreamSynchronize, (void), )

#define COPY(name) IN_CONTEXT(name, (void *to, const void *from, size_t bytes), memcpy(to, from, bytes))
COPY(cuMemcpyHtoD_v2)
COPY(cuMemcpyDtoH_v2)
COPY(cuMemcpyHtoDAsync_v2)
COPY(cuMemcpyDtoHAsync_v2)
IN_CONTEXT(cuMemsetD32Async, (uint32_t *to, uint32_t value, size_t count), while (count--) *to++ = value)

/* One side of a CUDA_MEMCPY2D. */
typedef struct {
    size_t x, y;
    int kind;
    char *host, *device, *array;
    size_t pitch;
} Side;
typedef struct {
    Side from, to;
    size_t row_bytes, rows;
} Copy;

static char *row(const Side *side, size_t y)
{
    return (side->kind == HOST ? side->host : side->device) + (side->y + y) * side->pitch + side->x;
}

#define COPY_ROWS(name) \
    IN_CONTEXT(name, (const Copy *copy), for (size_t y = 0; y < copy->rows; y++) memcpy(row(&copy->to, y), row(&copy->from, y), copy->row_bytes))
COPY_ROWS(cuMemcpy2D_v2)
COPY_ROWS(cuMemcpy2DAsync_v2)
