// Allocations: device, pitched, managed, pinned and registered memory.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin/agents.h"

enum { PITCH_ALIGNMENT = 512 };

static TS_VECTOR(allocation) allocations; // by address

static size_t count_starting_up_to(const char *pointer)
{
    size_t low = 0, high = allocations.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (allocations.items[middle].start <= pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static allocation *allocation_before(const void *pointer)
{
    size_t count = count_starting_up_to(pointer);
    return count ? &allocations.items[count - 1] : NULL;
}

allocation *allocation_at(const void *pointer)
{
    allocation *memory = allocation_before(pointer);
    return memory && (size_t)((const char *)pointer - memory->start) < memory->size ? memory : NULL;
}

const allocation *stretch_at(uintptr_t address, uintptr_t *low, uintptr_t *size)
{
    const allocation *memory = allocation_at(as_pointer(address));
    size_t next = count_starting_up_to(as_pointer(address));
    const allocation *before = next ? &allocations.items[next - 1] : NULL;
    *low = !before ? 0 : (uintptr_t)before->start + (memory ? 0 : before->size);
    if (memory)
        *size = memory->size;
    else
        *size =
            (next < allocations.count ? (uintptr_t)allocations.items[next].start : UINTPTR_MAX) -
            *low;
    return memory;
}

bool locate_span(const void *start, ts_extent *span)
{
    const allocation *memory = allocation_at(start);
    if (memory && memory->on_device)
        start = memory->on_device + ((const char *)start - memory->start);
    const ts_region *region = ts_session_region_at(runtime.live.session, (uintptr_t)start);
    if (region) {
        span->allocation = region->allocation;
        span->offset = (uintptr_t)start - region->address;
    }
    return region;
}

static bool is_reached_in_place(memory_kind kind)
{
    return kind == MEMORY_MANAGED || kind == MEMORY_PINNED || kind == MEMORY_REGISTERED;
}

bool is_on_device(const allocation *memory)
{
    return memory && (memory->kind == MEMORY_DEVICE || memory->kind == MEMORY_VARIABLE);
}

void add_allocation(void *start, size_t size, memory_kind kind, unsigned flags)
{
    allocation added = {.start = start, .size = size, .kind = kind, .flags = flags};
    size_t index = count_starting_up_to(start);
    TS_PUSH(allocations, added);
    allocation *place = &allocations.items[index];
    memmove(place + 1, place, (allocations.count - 1 - index) * sizeof *place);
    *place = added;
    watch_host_memory(place);
    ts_error error = {0};
    if (is_reached_in_place(kind))
        require(ts_session_share(runtime.live.session, start, size, &error), &error);
    if (kind == MEMORY_REGISTERED)
        ts_session_note_store(runtime.live.session, start, size);
}

static void remove_allocation(allocation *memory)
{
    ts_error error = {0};
    if (memory->kind == MEMORY_DEVICE || is_reached_in_place(memory->kind))
        require(ts_session_free(runtime.live.session, (uintptr_t)memory->start, &error), &error);
    if (memory->kind == MEMORY_MANAGED || memory->kind == MEMORY_PINNED)
        munmap(memory->start, memory->size + TS_GUARD_BYTES);
    allocations.count--;
    memmove(memory, memory + 1,
            (size_t)(allocations.items + allocations.count - memory) * sizeof *memory);
}

void free_all_memory(void)
{
    for (size_t i = allocations.count; i-- > 0;)
        if (allocations.items[i].kind != MEMORY_MANAGED_VARIABLE)
            remove_allocation(&allocations.items[i]);
}

static cudaError_t allocate(void **pointer, size_t size, memory_kind kind, unsigned flags)
{
    if (!pointer)
        return refuse_null();
    *pointer = NULL;
    if (!size)
        return cudaSuccess;
    if (size > TS_MAX_ALLOCATION_BYTES)
        return refuse(cudaErrorMemoryAllocation, "%zu bytes are past tilestep's limit of %llu MiB",
                      size, TS_MAX_ALLOCATION_BYTES / TS_MIB);
    void *start;
    if (kind == MEMORY_DEVICE) {
        ts_error error = {0};
        uint64_t address;
        if (!ts_session_allocate(runtime.live.session, size, NULL, 0, &address, &error)) {
            refuse(cudaErrorMemoryAllocation, "%s", error.message);
            ts_error_clear(&error);
            return cudaErrorMemoryAllocation;
        }
        start = as_pointer(address);
    } else {
        start = mmap(NULL, size + TS_GUARD_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED)
            return refuse(cudaErrorMemoryAllocation, "the host has no room for %zu bytes", size);
    }
    add_allocation(start, size, kind, flags);
    *pointer = start;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return CUDA_CALL(allocate(pointer, size, MEMORY_DEVICE, 0));
}

static void queue_use_of_all(const allocation *memory, ts_work_kind kind, cudaStream_t stream)
{
    ts_extent all = {.writes = true, .size = memory->size, .pitch = memory->size, .rows = 1};
    locate_span(memory->start, &all);
    queue_work(stream_agent(stream), kind, &all, 1);
}

static cudaError_t allocate_in_stream(void **pointer, size_t size, cudaStream_t stream)
{
    cudaError_t status = allocate(pointer, size, MEMORY_DEVICE, 0);
    allocation *memory = status ? NULL : allocation_at(*pointer);
    if (memory) {
        memory->is_stream_ordered = true;
        queue_use_of_all(memory, TS_WORK_ALLOCATE, stream);
    }
    return status;
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    return STREAM_CALL(stream, allocate_in_stream(pointer, size, stream));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return CUDA_CALL(allocate(pointer, size, MEMORY_MANAGED, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return CUDA_CALL(allocate(pointer, size, MEMORY_PINNED, cudaHostAllocDefault));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return CUDA_CALL(allocate(pointer, size, MEMORY_PINNED, flags));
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
    return allocate(pointer, size, MEMORY_DEVICE, 0);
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

static cudaError_t check_release(const void *pointer, memory_kind kind, memory_kind other_kind)
{
    const allocation *memory = allocation_at(pointer);
    if (!memory)
        return refuse(cudaErrorInvalidValue,
                      "the pointer was not allocated by CUDA, or was freed already");
    if (memory->kind != kind && memory->kind != other_kind)
        return refuse(cudaErrorInvalidValue, "the pointer is to %s", memory_name(memory));
    if (memory->start != pointer)
        return refuse(cudaErrorInvalidValue, "the pointer is %td bytes into its allocation",
                      (const char *)pointer - memory->start);
    return cudaSuccess;
}

// Freeing waits for the whole device, unless the memory came from a stream's pool.
static cudaError_t release(void *pointer, memory_kind kind, memory_kind other_kind)
{
    if (!pointer)
        return cudaSuccess;
    cudaError_t status = reveal_device_results();
    if (!status)
        status = check_release(pointer, kind, other_kind);
    if (status)
        return status;
    allocation *memory = allocation_at(pointer);
    if (memory->is_stream_ordered)
        queue_use_of_all(memory, TS_WORK_FREE, cudaStreamLegacy);
    else
        host_waits_for_device();
    remove_allocation(memory);
    return cudaSuccess;
}

static cudaError_t release_in_stream(void *pointer, cudaStream_t stream)
{
    if (!pointer)
        return cudaSuccess;
    cudaError_t status = check_release(pointer, MEMORY_DEVICE, MEMORY_MANAGED);
    if (!status) {
        queue_use_of_all(allocation_at(pointer), TS_WORK_FREE, stream);
        remove_allocation(allocation_at(pointer));
    }
    return status;
}

cudaError_t cudaFree(void *pointer)
{
    return CUDA_CALL(release(pointer, MEMORY_DEVICE, MEMORY_MANAGED));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return STREAM_CALL(stream, release_in_stream(pointer, stream));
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

const char *memory_name(const allocation *memory)
{
    static const char *const names[] = {
        [MEMORY_DEVICE] = "device memory",      [MEMORY_VARIABLE] = "a device variable",
        [MEMORY_MANAGED] = "managed memory",    [MEMORY_MANAGED_VARIABLE] = "a managed variable",
        [MEMORY_PINNED] = "pinned host memory", [MEMORY_REGISTERED] = "registered host memory"};
    return memory ? names[memory->kind] : "host memory";
}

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
        .device = is_known ? 0 : cudaInvalidDeviceId,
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

// The next three are hints about where managed memory should live; here it stays on the host.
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

static size_t free_bytes(void)
{
    size_t left = device_memory_bytes();
    for (size_t i = 0; i < allocations.count; i++)
        if (is_on_device(&allocations.items[i]))
            left -= TS_MIN(left, allocations.items[i].size);
    return left;
}

static cudaError_t memory_totals(size_t *available, size_t *total)
{
    if (available)
        *available = free_bytes();
    if (total)
        *total = device_memory_bytes();
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return CUDA_CALL(memory_totals(available, total));
}
