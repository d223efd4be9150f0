#include "standin/allocations.h"

#include <string.h>
#include <sys/mman.h>

#include "standin/call.h"
#include "standin/device.h"
#include "standin/host_accesses.h"
#include "standin/ipc.h"
#include "standin/pools.h"
#include "standin/process.h"

static TS_VECTOR(allocation) allocations; // by address

static size_t count_starting_up_to(const char *pointer)
{
    return TS_LOWER_BOUND(i, allocations.count, allocations.items[i].start <= pointer);
}

allocation *allocation_before(const void *pointer)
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
    const allocation *after = next < allocations.count ? &allocations.items[next] : NULL;
    *low = !before ? 0 : (uintptr_t)before->start + (memory ? 0 : before->size);
    uintptr_t guard = !memory && has_guard(before) ? TS_GUARD_BYTES : 0;
    if (memory || address - *low < guard) {
        *size = memory ? memory->size : guard;
    } else {
        *low += guard;
        *size = (after ? (uintptr_t)after->start : UINTPTR_MAX) - *low;
    }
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
    return memory && memory->kind <= MEMORY_VARIABLE;
}

bool has_guard(const allocation *memory)
{
    return memory && (memory->kind == MEMORY_MANAGED || memory->kind == MEMORY_PINNED);
}

allocation *add_allocation(void *start, size_t size, memory_kind kind, unsigned flags)
{
    allocation added = {
        .start = start, .size = size, .kind = kind, .flags = flags, .device = current_device};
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
    return place;
}

void remove_allocation(allocation *memory)
{
    ts_error error = {0};
    if (memory->kind <= MEMORY_ARRAY || is_reached_in_place(memory->kind))
        require(ts_session_free(runtime.live.session, (uintptr_t)memory->start, &error), &error);
    withdraw_export(memory->start);
    if (memory->pool)
        return_to_pool(memory);
    if (has_guard(memory))
        munmap(memory->start, memory->size + TS_GUARD_BYTES);
    allocations.count--;
    memmove(memory, memory + 1,
            (size_t)(allocations.items + allocations.count - memory) * sizeof *memory);
}

void free_all_memory(void)
{
    for (size_t i = allocations.count; i-- > 0;)
        if (allocations.items[i].kind != MEMORY_MANAGED_VARIABLE &&
            allocations.items[i].device == current_device)
            remove_allocation(&allocations.items[i]);
}

cudaError_t allocate(void **pointer, size_t size, memory_kind kind, unsigned flags)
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
    if (kind <= MEMORY_ARRAY) {
        ts_error error = {0};
        uint64_t address;
        if (!ts_session_allocate(runtime.live.session, size,
                                 kind == MEMORY_ARRAY ? "cudaArray" : NULL, 0, &address, &error)) {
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

cudaError_t check_release(const void *pointer, memory_kind kind, memory_kind other_kind)
{
    const allocation *memory = allocation_at(pointer);
    if (!memory)
        return refuse(cudaErrorInvalidValue,
                      "the pointer was not allocated by CUDA, or was freed already");
    if ((memory->kind != kind && memory->kind != other_kind) || memory->open_to)
        return refuse(cudaErrorInvalidValue, "the pointer is to %s", memory_name(memory));
    if (memory->start != pointer)
        return refuse(cudaErrorInvalidValue, "the pointer is %td bytes into its allocation",
                      (const char *)pointer - memory->start);
    return cudaSuccess;
}

const char *memory_name(const allocation *memory)
{
    static const char *const names[] = {[MEMORY_DEVICE] = "device memory",
                                        [MEMORY_ARRAY] = "a CUDA array",
                                        [MEMORY_VARIABLE] = "a device variable",
                                        [MEMORY_MANAGED] = "managed memory",
                                        [MEMORY_MANAGED_VARIABLE] = "a managed variable",
                                        [MEMORY_PINNED] = "pinned host memory",
                                        [MEMORY_REGISTERED] = "registered host memory"};
    if (memory && memory->open_to)
        return "mapped device memory";
    return memory ? names[memory->kind] : "host memory";
}

size_t allocated_device_bytes(void)
{
    size_t total = 0;
    for (size_t i = 0; i < allocations.count; i++)
        if (is_on_device(&allocations.items[i]) && allocations.items[i].device == current_device)
            total += allocations.items[i].size;
    return total;
}
