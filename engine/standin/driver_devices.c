// The driver's calls for devices, contexts and errors. A device has one context.
#include <ctype.h>
#include <cuda.h>
#include <stdio.h>
#include <string.h>

#include "standin/call.h"
#include "standin/device.h"
#include "standin/observer.h"
#include "standin/streams.h"

struct CUctx_st {
    int users;
};

static struct CUctx_st contexts[MAX_DEVICES];
static _Thread_local TS_VECTOR(CUcontext) stack;

static CUcontext top(void)
{
    return stack.count ? stack.items[stack.count - 1] : NULL;
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    return DRIVER_CALL(cudaSuccess);
}

CUresult cuDriverGetVersion(int *version)
{
    return AS_DRIVER(cudaDriverGetVersion(version));
}

CUresult cuDeviceGetCount(int *count)
{
    return AS_DRIVER(cudaGetDeviceCount(count));
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    return AS_DRIVER(DEVICE_QUERY(ordinal, ANSWER(device, ordinal)));
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    return AS_DRIVER(cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)attribute, device));
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    return AS_DRIVER(
        THEN(cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device),
             cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device)));
}

#define WITH_PROPERTIES(device, pointer, use)                                                      \
    struct cudaDeviceProp known;                                                                   \
    return AS_DRIVER(THEN(cudaGetDeviceProperties(&known, device),                                 \
                          (pointer) ? ((void)(use), cudaSuccess) : cudaErrorInvalidValue))

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    WITH_PROPERTIES(device, name, snprintf(name, (size_t)size, "%s", known.name));
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    WITH_PROPERTIES(device, uuid, *uuid = known.uuid);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    WITH_PROPERTIES(device, bytes, *bytes = known.totalGlobalMem);
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device)
{
    return AS_DRIVER(cudaDeviceGetPCIBusId(text, size, device));
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    return AS_DRIVER(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    return AS_DRIVER(
        DEVICE_QUERY(device, (contexts[device].users++, ANSWER(context, &contexts[device]))));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    return AS_DRIVER(DEVICE_QUERY(device, (contexts[device].users--, cudaSuccess)));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    return AS_DRIVER(
        DEVICE_QUERY(device, (OFFER(flags, 0), ANSWER(is_active, contexts[device].users > 0))));
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    (void)device;
    return AS_DRIVER(cudaSetDeviceFlags(flags));
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    int chosen = current_device;
    CUresult result = AS_DRIVER(THEN(cudaSetDevice(device), cudaDeviceReset()));
    current_device = chosen;
    return result;
}

static cudaError_t check_context(CUcontext context)
{
    if ((size_t)(context - contexts) < (size_t)device_count())
        return cudaSuccess;
    return refuse(cudaErrorDeviceUninitialized, "the context was never created");
}

static cudaError_t change_stack(bool pops, CUcontext pushed)
{
    if (pushed && check_context(pushed))
        return cudaErrorDeviceUninitialized;
    stack.count -= pops && stack.count;
    if (pushed)
        TS_PUSH(stack, pushed);
    if (top())
        current_device = (int)(top() - contexts);
    return cudaSuccess;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    return AS_DRIVER(CUDA_QUERY(change_stack(false, context)));
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    OFFER(context, top());
    return AS_DRIVER(CUDA_QUERY(change_stack(true, NULL)));
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return AS_DRIVER(CUDA_QUERY(change_stack(true, context)));
}

// The runtime's calls make a context current too.
CUresult cuCtxGetCurrent(CUcontext *context)
{
    return AS_DRIVER(CUDA_QUERY(
        ANSWER(context, top() || thread_uses_runtime ? &contexts[current_device] : NULL)));
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    (void)flags;
    return cuDevicePrimaryCtxRetain(context, device) ?: cuCtxPushCurrent(*context);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *more, unsigned flags,
                        CUdevice device)
{
    (void)more;
    return cuCtxCreate_v2(context, flags, device);
}
#endif

static cudaError_t release_context(CUcontext context)
{
    if (!--context->users) {
        host_waits_for_device((int)(context - contexts));
        reveal_device_results();
    }
    return change_stack(top() == context, NULL);
}

CUresult cuCtxDestroy(CUcontext context)
{
    return AS_DRIVER(CUDA_QUERY(THEN(check_context(context), release_context(context))));
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return AS_DRIVER(cudaGetDevice(device));
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned *version)
{
    enum { CONTEXT_INTERFACE = 3020 };
    (void)context;
    return DRIVER_CALL(ANSWER(version, CONTEXT_INTERFACE));
}

CUresult cuCtxSynchronize(void)
{
    return AS_DRIVER(cudaDeviceSynchronize());
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    return AS_DRIVER(cudaDeviceSetLimit((enum cudaLimit)limit, value));
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    return AS_DRIVER(cudaDeviceGetLimit(value, (enum cudaLimit)limit));
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference)
{
    return AS_DRIVER(cudaDeviceSetCacheConfig((enum cudaFuncCache)preference));
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    return AS_DRIVER(cudaDeviceGetStreamPriorityRange(least, greatest));
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    return AS_DRIVER(cudaDeviceEnablePeerAccess((int)(peer - contexts), flags));
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    return AS_DRIVER(cudaDeviceDisablePeerAccess((int)(peer - contexts)));
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    return AS_DRIVER(
        STREAM_CALL(stream, ANSWER(context, &contexts[resolve_stream(stream)->agent->device])));
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = cudaGetErrorString((cudaError_t)error);
    return CUDA_SUCCESS;
}

// Most are the runtime's names in other letters.
CUresult cuGetErrorName(CUresult error, const char **name)
{
#define NAMED(code)                                                                                \
    {                                                                                              \
        code, #code                                                                                \
    }
    static const struct {
        CUresult code;
        const char *name;
    } others[] = {NAMED(CUDA_SUCCESS),
                  NAMED(CUDA_ERROR_OUT_OF_MEMORY),
                  NAMED(CUDA_ERROR_NOT_INITIALIZED),
                  NAMED(CUDA_ERROR_DEINITIALIZED),
                  NAMED(CUDA_ERROR_INVALID_IMAGE),
                  NAMED(CUDA_ERROR_INVALID_CONTEXT),
                  NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU),
                  NAMED(CUDA_ERROR_INVALID_HANDLE),
                  NAMED(CUDA_ERROR_NOT_FOUND),
                  NAMED(CUDA_ERROR_LAUNCH_FAILED)};
    for (size_t i = 0; i < TS_COUNT(others); i++)
        if (others[i].code == error)
            return *name = others[i].name, CUDA_SUCCESS;
    const char *known = cudaGetErrorName((cudaError_t)error);
    if (strstr(known, "cuda") != known)
        return *name = NULL, CUDA_ERROR_INVALID_VALUE;
    ts_buffer text = {0};
    for (const char *at = known; *at; at++)
        ts_buffer_printf(&text, "%s%c", isupper((unsigned char)*at) ? "_" : "",
                         toupper((unsigned char)*at));
    *name = text.data;
    return CUDA_SUCCESS;
}
