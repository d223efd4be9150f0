// What a program may ask of a pointer, and its hints about where managed memory should live.
#include <string.h>

#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/streams.h"

static enum cudaMemoryType memory_type(const void *pointer)
{
    const allocation *memory = allocation_at(pointer);
    if (!memory)
        return cudaMemoryTypeUnregistered;
    if (is_on_device(memory))
        return cudaMemoryTypeDevice;
    bool is_managed = memory->kind == MEMORY_MANAGED || memory->kind == MEMORY_MANAGED_VARIABLE;
    return is_managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
}

static struct cudaPointerAttributes pointer_attributes(const void *pointer)
{
    enum cudaMemoryType type = memory_type(pointer);
    bool is_known = type != cudaMemoryTypeUnregistered;
    return (struct cudaPointerAttributes){
        .type = type,
        .device = is_known ? allocation_at(pointer)->device : cudaInvalidDeviceId,
        .devicePointer = is_known ? (void *)pointer : NULL,
        .hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)pointer};
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    return CUDA_CALL(ANSWER(attributes, pointer_attributes(pointer)));
}

static cudaError_t check_type(const void *pointer, enum cudaMemoryType type)
{
    if (memory_type(pointer) == type)
        return cudaSuccess;
    return refuse(cudaErrorInvalidValue, "it needs %s memory, and the pointer is to %s",
                  type == cudaMemoryTypeHost ? "pinned" : "managed",
                  memory_name(allocation_at(pointer)));
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags)
{
    (void)flags;
    return CUDA_CALL(check_type(host, cudaMemoryTypeHost) ? cudaErrorInvalidValue
                                                          : ANSWER(device, host));
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host)
{
    return CUDA_CALL(check_type(host, cudaMemoryTypeHost)
                         ? cudaErrorInvalidValue
                         : ANSWER(flags, allocation_at(host)->flags));
}

// Managed memory stays on the host, whatever the next three ask.
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, struct cudaMemLocation place,
                                 unsigned flags, cudaStream_t stream)
{
    (void)size, (void)place, (void)flags;
    return STREAM_CALL(stream, check_type(pointer, cudaMemoryTypeManaged));
}
typedef struct cudaMemLocation advised_place;
#else
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int place, cudaStream_t stream)
{
    (void)size, (void)place;
    return STREAM_CALL(stream, check_type(pointer, cudaMemoryTypeManaged));
}
typedef int advised_place;
#endif

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          advised_place place)
{
    (void)size, (void)advice, (void)place;
    return CUDA_CALL(check_type(pointer, cudaMemoryTypeManaged));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size,
                                     unsigned flags)
{
    (void)size, (void)flags;
    return STREAM_CALL(stream, check_type(pointer, cudaMemoryTypeManaged));
}
