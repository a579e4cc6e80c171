/* Stands in for libcuda.so.1, traces copies and allocations, and fails the call that a test names.
 *
 * It depends on the real driver under another name. Both dlsym and the linker search a library's
 * dependencies, so every function that is not here is found there. Calls through the driver's
 * private tables or through cuGetProcAddress are not seen. */

#include "spy.h"

enum { OUT_OF_MEMORY = 2, NOT_READY = 600, LAUNCH_FAILED = 719, HOST_MEMORY = 1 };

/* Every argument here is an integer or a pointer, and takes one register or stack slot. */
typedef uintptr_t Word;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f
#define ARGUMENTS a, b, c, d, e, f

static void *real(const char *name)
{
    return dlsym(dlopen("libcuda-real.so", RTLD_LAZY), name);
}

#define FORWARD() ((int (*)(PARAMETERS))real(__func__))(ARGUMENTS)

/* CUDA_MEMCPY2D and CUDA_MEMCPY3D. */
typedef struct {
    struct { size_t x, y; int memory; Word host, device, array, pitch; } from, to;
    size_t row_bytes, rows;
} Copy2D;

typedef struct {
    struct { size_t x, y, z, level; int memory; Word host, device, array, reserved, pitch, rows; } from, to;
    size_t row_bytes, rows, depth;
} Copy3D;

#define COPY(name, kind, bytes) \
    EXPORT int name(PARAMETERS) \
    { \
        trace(kind, #name, bytes); \
        return FORWARD(); \
    }
#define BOTH(name, version, kind, bytes) COPY(name##version, kind, bytes) COPY(name##Async##version, kind, bytes)

#define FLAT ((Copy2D *)a)
#define DEEP ((Copy3D *)a)
#define KIND(copy) (copy->from.memory == HOST_MEMORY ? "upload" : copy->to.memory == HOST_MEMORY ? "download" : "copy")

BOTH(cuMemcpy, , "copy", c)
BOTH(cuMemcpyPeer, , "copy", e)
BOTH(cuMemcpyHtoD, _v2, "upload", c)
BOTH(cuMemcpyDtoH, _v2, "download", c)
BOTH(cuMemcpyDtoD, _v2, "copy", c)
BOTH(cuMemcpyHtoA, _v2, "upload", d)
BOTH(cuMemcpyAtoH, _v2, "download", d)
COPY(cuMemcpyDtoA_v2, "copy", d)
COPY(cuMemcpyAtoD_v2, "copy", d)
COPY(cuMemcpyAtoA_v2, "copy", e)
BOTH(cuMemcpy2D, _v2, KIND(FLAT), FLAT->row_bytes * FLAT->rows)
COPY(cuMemcpy2DUnaligned_v2, KIND(FLAT), FLAT->row_bytes * FLAT->rows)
BOTH(cuMemcpy3D, _v2, KIND(DEEP), DEEP->row_bytes * DEEP->rows * DEEP->depth)

#define ALLOCATE(name, bytes) \
    EXPORT int name(PARAMETERS) \
    { \
        int result = must_fail("allocation", #name) ? OUT_OF_MEMORY : FORWARD(); \
        if (!result) \
            trace("allocation", #name, bytes); \
        return result; \
    }

ALLOCATE(cuMemAlloc_v2, b)
ALLOCATE(cuMemAllocPitch_v2, c * d)
ALLOCATE(cuMemAllocHost_v2, b)
ALLOCATE(cuMemHostAlloc, b)
COPY(cuMemFree_v2, "free", 0)
COPY(cuMemFreeHost, "free", 0)

/* A caller that hears of a lost device may free all that was in flight, so the real one finishes
 * first. */
#define WAIT(name, blocking) \
    EXPORT int name(PARAMETERS) \
    { \
        if (has_fault("hang")) \
            return NOT_READY; \
        if (!must_fail("wait", #name)) \
            return FORWARD(); \
        ((int (*)(Word))real(#blocking))(a); \
        return LAUNCH_FAILED; \
    }

WAIT(cuEventQuery, cuEventSynchronize)
WAIT(cuEventSynchronize, cuEventSynchronize)
WAIT(cuStreamSynchronize, cuStreamSynchronize)

/* Sums that do not start at zero come out wrong. */
EXPORT int cuMemsetD32Async(PARAMETERS)
{
    b += has_fault("corrupt");
    return FORWARD();
}

#define LAUNCH(name, parameters, arguments) \
    EXPORT int name parameters \
    { \
        trace("submit", #name, 1); \
        if (has_fault("idle")) \
            return 0; \
        if (must_fail("submit", #name)) \
            return LAUNCH_FAILED; \
        return ((int (*) parameters)real(#name)) arguments; \
    }

LAUNCH(cuLaunchKernel, (PARAMETERS, Word g, Word h, Word i, Word j, Word k), (ARGUMENTS, g, h, i, j, k))
LAUNCH(cuLaunchKernelEx, (PARAMETERS), (ARGUMENTS))
