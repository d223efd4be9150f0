#include "standin/pools.h"

#include <string.h>

#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/device.h"
#include "standin/handles.h"
#include "standin/operation.h"
#include "standin/process.h"
#include "standin/streams.h"

// Memory goes back to the back end as it is freed, so a pool reserves just what is in use.
struct CUmemPoolHandle_st {
    int device;
    uint64_t attributes[cudaMemPoolAttrUsedMemHigh + 1];
    bool is_open_to[MAX_DEVICES];
};

static handle_set live_pools = {"pool", cudaErrorInvalidValue};
static cudaMemPool_t default_pools[MAX_DEVICES], chosen_pools[MAX_DEVICES],
    graph_pools[MAX_DEVICES];
static TS_VECTOR(allocation) reserved; // for the nodes of graphs

#define POOL_CALL(pool, work) CUDA_CALL(THEN(check_pool(pool), work))

cudaError_t check_pool(cudaMemPool_t pool)
{
    return check_handle(&live_pools, pool);
}

cudaMemPool_t new_pool(int device)
{
    struct CUmemPoolHandle_st fresh = {device,
                                       {[cudaMemPoolReuseFollowEventDependencies] = 1,
                                        [cudaMemPoolReuseAllowOpportunistic] = 1,
                                        [cudaMemPoolReuseAllowInternalDependencies] = 1}};
    fresh.is_open_to[device] = true;
    return create_handle(&live_pools, &fresh, sizeof fresh);
}

static cudaMemPool_t pool_among(cudaMemPool_t *pools, int device)
{
    if (!pools[device])
        pools[device] = new_pool(device);
    return pools[device];
}

static cudaMemPool_t current_pool(int device)
{
    return chosen_pools[device] ? chosen_pools[device] : pool_among(default_pools, device);
}

static void count_use(cudaMemPool_t pool, uint64_t change)
{
    uint64_t *counts = pool->attributes, used = counts[cudaMemPoolAttrUsedMemCurrent] + change;
    counts[cudaMemPoolAttrUsedMemCurrent] = counts[cudaMemPoolAttrReservedMemCurrent] = used;
    counts[cudaMemPoolAttrUsedMemHigh] = counts[cudaMemPoolAttrReservedMemHigh] =
        TS_MAX(counts[cudaMemPoolAttrUsedMemHigh], used);
}

void return_to_pool(const allocation *memory)
{
    count_use(memory->pool, -memory->size);
}

bool pool_is_open_to(cudaMemPool_t pool, int device)
{
    return pool->is_open_to[device];
}

static void report_use_of_all(const operation *work, agent *doer, ts_work_kind kind,
                              const allocation *memory)
{
    ts_extent all = {.writes = true, .size = memory->size, .pitch = memory->size, .rows = 1};
    locate_span(memory->start, &all);
    report_operation(work, doer, kind, &all, 1);
}

static void take_from_pool(allocation *memory, cudaMemPool_t pool)
{
    memory->pool = pool;
    memory->device = pool->device;
    count_use(pool, memory->size);
}

static cudaError_t report_allocation(const operation *work, agent *doer)
{
    const allocation *memory = allocation_at(work->memory.dptr);
    if (memory)
        report_use_of_all(work, doer, TS_WORK_ALLOCATE, memory);
    return cudaSuccess;
}

static cudaError_t open_pool(cudaMemPool_t pool, const struct cudaMemAccessDesc *grants,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (THEN(check_given(grants), check_device(grants[i].location.id)))
            return cudaErrorInvalidValue;
        pool->is_open_to[grants[i].location.id] = grants[i].flags != cudaMemAccessFlagsProtNone;
    }
    return cudaSuccess;
}

cudaError_t describe_graph_allocation(operation *work, struct cudaMemAllocNodeParams *memory)
{
    if (THEN(check_given(memory && memory->bytesize),
             check_device(memory->poolProps.location.id)) ||
        open_pool(pool_among(graph_pools, memory->poolProps.location.id), memory->accessDescs,
                  memory->accessDescCount))
        return cudaErrorInvalidValue;
    ts_error error = {0};
    uint64_t address;
    if (!ts_session_reserve(runtime.live.session, memory->bytesize, &address, &error)) {
        refuse(cudaErrorMemoryAllocation, "%s", error.message);
        ts_error_clear(&error);
        return cudaErrorMemoryAllocation;
    }
    memory->dptr = as_pointer(address);
    TS_PUSH(reserved, (allocation){memory->dptr, memory->bytesize});
    *work = new_operation(cudaGraphNodeTypeMemAlloc);
    work->memory = *memory;
    return cudaSuccess;
}

cudaError_t perform_allocation(const operation *work, agent *doer)
{
    const struct cudaMemAllocNodeParams *wanted = &work->memory;
    if (allocation_at(wanted->dptr))
        return refuse(cudaErrorInvalidValue,
                      "what the graph allocated last time has not been freed");
    ts_session_occupy(runtime.live.session, (uintptr_t)wanted->dptr, wanted->bytesize);
    take_from_pool(add_allocation(wanted->dptr, wanted->bytesize, MEMORY_DEVICE, 0),
                   graph_pools[wanted->poolProps.location.id]);
    return report_allocation(work, doer);
}

cudaError_t describe_free(operation *work, void *pointer)
{
    *work = new_operation(cudaGraphNodeTypeMemFree);
    work->memory.dptr = pointer;
    return !allocation_at(pointer) && graph_memory_at(pointer)
               ? cudaSuccess
               : check_release(pointer, MEMORY_DEVICE, MEMORY_MANAGED);
}

const allocation *graph_memory_at(const void *pointer)
{
    for (size_t i = reserved.count; i--;)
        if ((uintptr_t)pointer - (uintptr_t)reserved.items[i].start < reserved.items[i].size)
            return &reserved.items[i];
    return NULL;
}

cudaError_t perform_free(const operation *work, agent *doer)
{
    cudaError_t status = check_release(work->memory.dptr, MEMORY_DEVICE, MEMORY_MANAGED);
    if (status)
        return status;
    report_use_of_all(work, doer, TS_WORK_FREE, allocation_at(work->memory.dptr));
    remove_allocation(allocation_at(work->memory.dptr));
    return cudaSuccess;
}

// With no pool, it takes that of the stream's device.
static cudaError_t allocate_in_stream(void **pointer, size_t size, cudaMemPool_t pool,
                                      cudaStream_t stream)
{
    pool = pool ? pool : current_pool(stream->agent->device);
    operation work = new_operation(cudaGraphNodeTypeMemAlloc);
    if (is_capturing(&stream->captured) && size) {
        struct cudaMemAllocNodeParams memory = {.poolProps.location.id = pool->device,
                                                .bytesize = size};
        return THEN(describe_graph_allocation(&work, &memory),
                    THEN(submit(stream, &work), ANSWER(pointer, memory.dptr)));
    }
    cudaError_t status = allocate(pointer, size, MEMORY_DEVICE, 0);
    if (status || !size)
        return status;
    take_from_pool(allocation_at(*pointer), pool);
    work.memory.dptr = *pointer;
    return perform_in_turn(&work, stream->agent, report_allocation);
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    return STREAM_CALL(stream, allocate_in_stream(pointer, size, NULL, resolve_stream(stream)));
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    return POOL_CALL(pool, THEN(check_stream(stream),
                                allocate_in_stream(pointer, size, pool, resolve_stream(stream))));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return pointer ? SUBMIT(stream, describe_free(&work, pointer)) : CUDA_CALL(cudaSuccess);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    return DEVICE_QUERY(device, ANSWER(pool, pool_among(default_pools, device)));
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return DEVICE_QUERY(device, ANSWER(pool, current_pool(device)));
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    return POOL_CALL(pool, THEN(check_device(device), (chosen_pools[device] = pool, cudaSuccess)));
}

static cudaError_t create_pool(cudaMemPool_t *pool, const struct cudaMemPoolProps *wanted)
{
    if (wanted->location.type != cudaMemLocationTypeDevice)
        stop_at_uncovered("creates a pool of host memory");
    return THEN(check_device(wanted->location.id), ANSWER(pool, new_pool(wanted->location.id)));
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *wanted)
{
    return CUDA_CALL(THEN(check_given(wanted), create_pool(pool, wanted)));
}

// It stays, since its allocations may outlive it.
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return POOL_CALL(pool,
                     (chosen_pools[pool->device] =
                          chosen_pools[pool->device] == pool ? NULL : chosen_pools[pool->device],
                      cudaSuccess));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept)
{
    (void)kept;
    return POOL_CALL(pool, cudaSuccess);
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *grants,
                                 size_t count)
{
    return POOL_CALL(pool, open_pool(pool, grants, count));
}

cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
                                 struct cudaMemLocation *place)
{
    return POOL_CALL(
        pool, THEN(THEN(check_given(place), check_device(place->id)),
                   ANSWER(flags, pool->is_open_to[place->id] ? cudaMemAccessFlagsProtReadWrite
                                                             : cudaMemAccessFlagsProtNone)));
}

static cudaError_t move_attribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value,
                                  bool sets)
{
    if (!value || !attribute || attribute >= TS_COUNT(pool->attributes))
        return refuse(cudaErrorInvalidValue,
                      "there is no such attribute, or no place for its value");
    uint64_t *kept = &pool->attributes[attribute];
    memcpy(sets ? kept : value, sets ? value : kept,
           attribute < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : sizeof *kept);
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return POOL_CALL(pool, move_attribute(pool, attribute, value, false));
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return POOL_CALL(pool, move_attribute(pool, attribute, value, true));
}

static cudaError_t move_graph_attribute(int device, enum cudaGraphMemAttributeType attribute,
                                        void *value, bool sets)
{
    return move_attribute(
        pool_among(graph_pools, device),
        attribute % 2 ? cudaMemPoolAttrUsedMemHigh : cudaMemPoolAttrUsedMemCurrent, value, sets);
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return DEVICE_QUERY(device, move_graph_attribute(device, attribute, value, false));
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return DEVICE_QUERY(device, move_graph_attribute(device, attribute, value, true));
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    return DEVICE_QUERY(device, cudaSuccess);
}
