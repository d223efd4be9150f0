// The calls that allocate and free device, pitched, managed, pinned and registered memory.

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/device.h"
#include "standin/observer.h"
#include "standin/operation.h"
#include "standin/pools.h"
#include "standin/properties.h"

enum { PITCH_ALIGNMENT = 512 };

static cudaError_t allocate_now(void **pointer, size_t size, memory_kind kind, unsigned flags)
{
    return THEN(check_unsafe_call(), allocate(pointer, size, kind, flags));
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return CUDA_CALL(allocate_now(pointer, size, MEMORY_DEVICE, 0));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return CUDA_CALL(allocate_now(pointer, size, MEMORY_MANAGED, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return CUDA_CALL(allocate_now(pointer, size, MEMORY_PINNED, cudaHostAllocDefault));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return CUDA_CALL(allocate_now(pointer, size, MEMORY_PINNED, flags));
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, struct cudaExtent extent)
{
    size_t size;
    if (!pitch)
        return refuse_null();
    *pitch = ts_round_up(extent.width, PITCH_ALIGNMENT);
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        size = SIZE_MAX;
    return allocate_now(pointer, size, MEMORY_DEVICE, 0);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return CUDA_CALL(allocate_rows(pointer, pitch, (struct cudaExtent){width, height, 1}));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    if (box)
        *box = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return CUDA_CALL(box ? allocate_rows(&box->ptr, &box->pitch, extent) : refuse_null());
}

// Freeing waits for the whole device, unless the memory came from a stream's pool.
static cudaError_t release(void *pointer, memory_kind kind, memory_kind other_kind)
{
    if (!pointer)
        return cudaSuccess;
    cudaError_t status = THEN(check_unsafe_call(), THEN(reveal_device_results(),
                                                        check_release(pointer, kind, other_kind)));
    if (status)
        return status;
    allocation *memory = allocation_at(pointer);
    operation work;
    if (memory->pool)
        return THEN(describe_free(&work, pointer),
                    perform_in_turn(&work, legacy_agent(memory->device), perform));
    const allocation freed = *memory; // the table may change during a wait
    for (int device = 0; device < device_count(); device++)
        if (!is_on_device(&freed) || has_peer_access(device, freed.device))
            host_waits_for_device(device);
    return THEN(check_release(pointer, kind, other_kind),
                (remove_allocation(allocation_at(pointer)), cudaSuccess));
}

cudaError_t cudaFree(void *pointer)
{
    return CUDA_CALL(release(pointer, MEMORY_DEVICE, MEMORY_MANAGED));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return CUDA_CALL(release(pointer, MEMORY_PINNED, MEMORY_PINNED));
}

static cudaError_t register_memory(char *start, size_t size, unsigned flags)
{
    if (!start || !size || size > TS_MAX_ALLOCATION_BYTES)
        return refuse(cudaErrorInvalidValue, "it cannot pin %zu bytes at that address", size);
    const allocation *last = allocation_before(start + size - 1);
    if (last && last->start + last->size > start)
        return refuse(cudaErrorHostMemoryAlreadyRegistered, "the range overlaps %s",
                      memory_name(last));
    add_allocation(start, size, MEMORY_REGISTERED, flags);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    return CUDA_CALL(register_memory(pointer, size, flags));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return CUDA_CALL(allocation_at(pointer)
                         ? release(pointer, MEMORY_REGISTERED, MEMORY_REGISTERED)
                         : refuse(cudaErrorHostMemoryNotRegistered, "the memory is not pinned"));
}

static cudaError_t memory_totals(size_t *available, size_t *total)
{
    size_t all = device_memory_bytes(), taken = allocated_device_bytes();
    OFFER(available, all - TS_MIN(all, taken));
    OFFER(total, all);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return CUDA_CALL(memory_totals(available, total));
}
