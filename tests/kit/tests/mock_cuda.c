/* With DRIVER, a few functions of a pretend libcuda. Without, a program that uses them both as
 * linked symbols and through dlsym, and prints what they return. */

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>

#ifdef DRIVER

int cuInit(unsigned flags) { return 40 + flags; }
int cuMemAlloc_v2(size_t *address, size_t bytes) { *address = bytes; return 0; }
int cuMemcpyDtoH_v2(void *to, size_t from, size_t bytes) { return from + bytes; }
int cuMemcpy2DAsync_v2(const size_t *copy, size_t stream) { return stream; }
int cuEventSynchronize(void *event) { return 0; }
int cuLaunchKernel(long a, int b, int c, int d, int e, int f, int g, int h, long i, long j, long k) { return a + g + k; }
int cuLaunchKernelEx(long a, long b, long c, long d) { return a + d; }

#else

int cuInit(unsigned flags);
int cuMemcpyDtoH_v2(void *to, size_t from, size_t bytes);

#define CALL(name, ...) printf("%d ", ((int (*)())dlsym(driver, #name))(__VA_ARGS__))

int main(void)
{
    void *driver = dlopen("libcuda.so", RTLD_NOW);
    /* CUDA_MEMCPY2D: 30 rows of 100 bytes, from host memory to the device's. */
    size_t address, copy[16] = {[2] = 1, [9] = 2, [14] = 100, [15] = 30};
    printf("%d %d ", cuInit(1), cuMemcpyDtoH_v2(NULL, 1, 500));
    CALL(cuInit, 2);
    CALL(cuMemcpy2DAsync_v2, copy, 7L);
    for (int i = 0; i < 3; i++)
        CALL(cuMemAlloc_v2, &address, 64L);
    CALL(cuLaunchKernel, 100L, 0, 0, 0, 0, 0, 20, 0, 0L, 0L, 3L);
    CALL(cuLaunchKernelEx, 120L, 0L, 0L, 3L);
    CALL(cuEventSynchronize, NULL);
}

#endif
