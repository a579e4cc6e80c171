// The driver functions that libvmaf needs beyond those of ffnvcodec, for its table of them.

typedef void CUhostFn(void *data);

#define MORE_CUDA(EACH) \
    EACH(cuCtxGetStreamPriorityRange, int *, int *) \
    EACH(cuCtxSynchronize, void) \
    EACH(cuLaunchHostFunc, CUstream, CUhostFn *, void *) \
    EACH(cuMemFreeAsync, CUdeviceptr, CUstream) \
    EACH(cuMemFreeHost, void *) \
    EACH(cuMemHostAlloc, void **, size_t, unsigned) \
    EACH(cuStreamCreateWithPriority, CUstream *, unsigned, int)

#define TYPE_CUDA(name, ...) typedef CUresult t##name(__VA_ARGS__);
#define DECLARE_CUDA(name, ...) t##name *name;
#define LOAD_CUDA(name, ...) LOAD_SYMBOL(name, t##name, #name);

MORE_CUDA(TYPE_CUDA)
