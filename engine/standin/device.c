#include "standin/device.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/modules.h"
#include "standin/observer.h"
#include "standin/process.h"

enum {
    KIB = 1024,
    MAX_STACK_BYTES = 512 * KIB,
    STACK_UNIT = 16,
    HEAP_UNIT = 64 * KIB,
    SMALLEST_HEAP = 4096 * KIB
};

_Thread_local int current_device;
static bool peers[MAX_DEVICES][MAX_DEVICES];
static unsigned chosen_flags;
static enum cudaFuncCache cache_preference;
static size_t limits[] = {[cudaLimitStackSize] = KIB,
                          [cudaLimitPrintfFifoSize] = TS_MIB,
                          [cudaLimitMallocHeapSize] = TS_DEVICE_HEAP_BYTES,
                          [cudaLimitDevRuntimePendingLaunchCount] = 2 * KIB,
                          [cudaLimitMaxL2FetchGranularity] = 64,
                          [cudaLimitPersistingL2CacheSize] = 0};

int device_count(void)
{
    static int count;
    if (count)
        return count;
    const char *asked = getenv("TILESTEP_DEVICES");
    int (*count_gpus)(int *) = driver_function("cuDeviceGetCount");
    char *end;
    if (asked && *asked) {
        long number = strtol(asked, &end, 10);
        if (*end || number < 1 || number > MAX_DEVICES)
            runtime_stop(TS_END_FAULT, "TILESTEP_DEVICES must be a number from 1 to %d",
                         MAX_DEVICES);
        count = (int)number;
    } else if (!count_gpus || count_gpus(&count)) {
        count = 1;
    }
    count = TS_MIN(count, MAX_DEVICES);
    return count;
}

cudaError_t check_device(int device)
{
    if (device >= 0 && device < device_count())
        return cudaSuccess;
    return refuse(cudaErrorInvalidDevice,
                  "there is no device %d among %d; TILESTEP_DEVICES sets how many there are",
                  device, device_count());
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return CUDA_QUERY(ANSWER(count, device_count()));
}

cudaError_t cudaGetDevice(int *device)
{
    return CUDA_QUERY(ANSWER(device, current_device));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    return CUDA_QUERY(wanted ? ANSWER(device, 0) : refuse_null());
}

cudaError_t cudaSetDevice(int device)
{
    return DEVICE_QUERY(device, (current_device = device, cudaSuccess));
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    (void)device_flags, (void)flags;
    return DEVICE_QUERY(device, cudaSuccess);
}

bool has_peer_access(int device, int peer)
{
    return device == peer || peers[device][peer];
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return DEVICE_QUERY(device, THEN(check_device(peer), ANSWER(can, device != peer)));
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int device,
                                      int peer)
{
    return DEVICE_QUERY(device, THEN(check_device(peer),
                                     ANSWER(value, attribute != cudaDevP2PAttrPerformanceRank)));
}

static cudaError_t set_peer_access(int peer, bool is_enabled)
{
    if (peer == current_device)
        return refuse(is_enabled ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice,
                      "device %d is not its own peer", peer);
    // Programs ask without knowing, and expect these two answers.
    if (peers[current_device][peer] == is_enabled)
        return is_enabled ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
    peers[current_device][peer] = is_enabled;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    (void)flags;
    return DEVICE_QUERY(peer, set_peer_access(peer, true));
}

cudaError_t cudaDeviceDisablePeerAccess(int peer)
{
    return DEVICE_QUERY(peer, set_peer_access(peer, false));
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return CUDA_CALL((chosen_flags = flags, cudaSuccess));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return CUDA_CALL(ANSWER(flags, chosen_flags | cudaDeviceMapHost));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    return CUDA_CALL((cache_preference = preference, cudaSuccess));
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    return CUDA_CALL(ANSWER(preference, cache_preference));
}

// Banks are four bytes wide on every GPU that current toolkits serve, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig width)
{
    (void)width;
    return CUDA_CALL(cudaSuccess);
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *width)
{
    return CUDA_CALL(ANSWER(width, cudaSharedMemBankSizeFourByte));
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return CUDA_CALL(cudaSuccess);
}

static cudaError_t refuse_limit(void)
{
    return refuse(cudaErrorUnsupportedLimit, "there is no such limit");
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value)
{
    if (limit >= TS_COUNT(limits))
        return refuse_limit();
    if (limit == cudaLimitStackSize) {
        if (value > MAX_STACK_BYTES)
            return refuse(cudaErrorInvalidValue, "a thread's stack has %d bytes at most",
                          MAX_STACK_BYTES);
        value = ts_round_up(value, STACK_UNIT);
    } else if (limit == cudaLimitMallocHeapSize) {
        if (value > TS_MAX_ALLOCATION_BYTES)
            return refuse(cudaErrorMemoryAllocation,
                          "%zu bytes are past tilestep's limit of %llu MiB", value,
                          TS_MAX_ALLOCATION_BYTES / TS_MIB);
        value = TS_MAX(ts_round_up(value, HEAP_UNIT), (size_t)SMALLEST_HEAP);
        if (!ts_session_size_heap(runtime.live.session, value))
            return refuse(
                cudaErrorInvalidValue,
                "the heap's size is fixed once a kernel that calls malloc has been launched");
    }
    limits[limit] = value;
    return cudaSuccess;
}

uint32_t pending_launch_limit(void)
{
    return (uint32_t)TS_MIN(limits[cudaLimitDevRuntimePendingLaunchCount], TS_MAX_AGENTS);
}

uint32_t stack_limit(void)
{
    return (uint32_t)limits[cudaLimitStackSize];
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return CUDA_CALL(set_limit(limit, value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return CUDA_CALL(limit < TS_COUNT(limits) ? ANSWER(value, limits[limit]) : refuse_limit());
}

cudaError_t cudaDeviceSynchronize(void)
{
    return CUDA_CALL(THEN(check_device_wait(),
                          (host_waits_for_device(current_device), reveal_device_results())));
}

static cudaError_t reset_device(void)
{
    host_waits_for_device(current_device);
    if (!reveal_device_results()) {
        free_all_memory();
        unload_modules();
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    return CUDA_QUERY(reset_device());
}

// Their names before CUDA 4, which old teaching programs still use.
cudaError_t cudaThreadSynchronize(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit(void)
{
    return cudaDeviceReset();
}
