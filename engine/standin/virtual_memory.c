// The driver's virtual memory: reserved addresses, physical memory, and mappings between the two.
// Neighbouring mappings that a device may reach are one buffer, as kernels and copies see them.
#include <cuda.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/device.h"
#include "standin/handles.h"
#include "standin/ipc.h"

#define GRANULE (2 * TS_MIB)

typedef struct reservation {
    uint64_t base;          // the session's
    uint64_t address, size; // the program's
    uint64_t usable;        // the part of it that can be mapped
} reservation;

typedef struct physical {
    CUmemAllocationProp properties;
    size_t size;
    int descriptor; // -1 on a GPU, where its bytes are those of its one mapping
    unsigned holders, mappings;
    bool was_mapped, is_fresh; // the latter until a buffer has stood for it
    uint8_t *written;          // as the session gave them; NULL for all
} physical;

typedef struct mapping {
    uint64_t address, size;
    physical *memory;
    unsigned open_to; // a bit for each device
} mapping;

static TS_VECTOR(reservation) reservations;
static TS_VECTOR(mapping) mappings; // by address
static handle_set live_memory = {"physical memory", cudaErrorInvalidValue};

#define MEMORY_CALL(handle, work)                                                                  \
    DRIVER_CALL(THEN(check_handle(&live_memory, as_pointer(handle)), work))

static cudaError_t check_granules(uint64_t address, size_t size)
{
    if (size && !((address | size) % GRANULE))
        return cudaSuccess;
    return refuse(cudaErrorInvalidValue,
                  "its address and its size of %zu must be multiples of the granularity, %llu",
                  size, GRANULE);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    (void)option;
    return DRIVER_CALL(THEN(check_given(properties), ANSWER(granularity, GRANULE)));
}

// Programs reserve far more than they map, so a range may be longer than the memory behind it.
static cudaError_t reserve(CUdeviceptr *address, size_t size, size_t alignment)
{
    alignment = TS_MAX(alignment, GRANULE);
    if (!size || alignment & (alignment - 1) || alignment >= TS_MAX_ALLOCATION_BYTES)
        return refuse(cudaErrorInvalidValue, "it cannot reserve %zu bytes aligned to %zu", size,
                      alignment);
    reservation made = {.size = size, .usable = TS_MIN(size, TS_MAX_ALLOCATION_BYTES - alignment)};
    ts_error error = {0};
    if (!ts_session_reserve(runtime.live.session, made.usable + alignment, &made.base, &error)) {
        refuse(cudaErrorMemoryAllocation, "%s", error.message);
        ts_error_clear(&error);
        return cudaErrorMemoryAllocation;
    }
    map_memory_file(made.base, made.usable + alignment, -1);
    *address = made.address = ts_round_up(made.base, alignment);
    TS_PUSH(reservations, made);
    return cudaSuccess;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    (void)hint, (void)flags;
    return DRIVER_CALL(THEN(check_given(address), reserve(address, size, alignment)));
}

static size_t first_ending_after(uint64_t address)
{
    size_t index = 0;
    while (index < mappings.count &&
           mappings.items[index].address + mappings.items[index].size <= address)
        index++;
    return index;
}

static bool has_mapping_in(uint64_t address, uint64_t size)
{
    size_t index = first_ending_after(address);
    return index < mappings.count && mappings.items[index].address < address + size;
}

static cudaError_t free_range(CUdeviceptr address, size_t size)
{
    for (reservation *each = reservations.items; each < reservations.items + reservations.count;
         each++) {
        if (each->address != address || each->size != size)
            continue;
        if (has_mapping_in(address, each->usable))
            return refuse(cudaErrorInvalidValue, "part of the range is still mapped");
        ts_session_unreserve(runtime.live.session, each->base);
        *each = reservations.items[--reservations.count];
        return cudaSuccess;
    }
    return refuse(cudaErrorInvalidValue, "no range with that address and size is reserved");
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    return DRIVER_CALL(free_range(address, size));
}

static cudaError_t give_handle(CUmemGenericAllocationHandle *handle, physical made)
{
    made.holders = 1;
    *handle = (uintptr_t)create_handle(&live_memory, &made, sizeof made);
    return cudaSuccess;
}

static cudaError_t create(CUmemGenericAllocationHandle *handle, size_t size,
                          const CUmemAllocationProp *properties)
{
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        stop_at_uncovered("creates physical memory on the host");
    if (size > TS_MAX_ALLOCATION_BYTES)
        return refuse(cudaErrorMemoryAllocation, "%zu bytes are past tilestep's limit of %llu MiB",
                      size, TS_MAX_ALLOCATION_BYTES / TS_MIB);
    int descriptor = is_on_gpu() ? -1 : new_memory_file(size);
    return descriptor < 0 && !is_on_gpu()
               ? cudaErrorMemoryAllocation
               : give_handle(handle, (physical){*properties, size, descriptor, .is_fresh = true});
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    (void)flags;
    return DRIVER_CALL(
        THEN(THEN(check_given(handle && properties), check_granules(0, size)),
             THEN(check_device(properties->location.id), create(handle, size, properties))));
}

static void free_if_unused(physical *memory)
{
    if (memory->holders || memory->mappings)
        return;
    if (memory->descriptor >= 0)
        close(memory->descriptor);
    free(memory->written);
    destroy_handle(&live_memory, memory);
}

static cudaError_t release(physical *memory)
{
    if (!memory->holders)
        return refuse(cudaErrorInvalidValue, "the handle was released already");
    memory->holders--;
    free_if_unused(memory);
    return cudaSuccess;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    return MEMORY_CALL(handle, release(as_pointer(handle)));
}

static cudaError_t check_room(uint64_t address, size_t size)
{
    for (size_t i = reservations.count; i--;) {
        const reservation *each = &reservations.items[i];
        uint64_t offset = address - each->address;
        if (offset > each->size || size > each->size - offset)
            continue;
        if (offset + size > each->usable)
            stop_at_uncovered(ts_format("maps memory past the first %llu MiB of a reserved range",
                                        each->usable / TS_MIB));
        return has_mapping_in(address, size)
                   ? refuse(cudaErrorInvalidValue, "part of the range is mapped already")
                   : cudaSuccess;
    }
    return refuse(cudaErrorInvalidValue, "the range is not within one that is reserved");
}

static cudaError_t map(uint64_t address, size_t size, size_t offset, physical *memory)
{
    if (offset || size > memory->size)
        return refuse(cudaErrorInvalidValue,
                      "it maps from offset 0, and no more than the handle's %zu bytes",
                      memory->size);
    if (memory->was_mapped)
        stop_unless_simulated("maps physical memory a second time");
    if (memory->mappings && runtime.spec.detail != TS_DETAIL_OUTPUT)
        runtime_unchecked(
            "The program maps one memory at two addresses, which are checked as two.");
    if (memory->mappings) { // either may write for the other
        memory->is_fresh = false;
        free(memory->written);
        memory->written = NULL;
    }
    memory->was_mapped = true;
    memory->mappings++;
    map_memory_file(address, size, memory->descriptor);
    size_t index = first_ending_after(address);
    TS_PUSH(mappings, (mapping){0});
    memmove(&mappings.items[index + 1], &mappings.items[index],
            (mappings.count - 1 - index) * sizeof(mapping));
    mappings.items[index] = (mapping){address, size, memory};
    return cudaSuccess;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    (void)flags;
    return MEMORY_CALL(handle, THEN(THEN(check_granules(address, size), check_room(address, size)),
                                    map(address, size, offset, as_pointer(handle))));
}

// The mappings that make up a range, with no gap and no part left over.
static cudaError_t find_mappings(uint64_t address, size_t size, size_t *first, size_t *end)
{
    uint64_t reached = address;
    for (*end = *first = first_ending_after(address);
         *end < mappings.count && mappings.items[*end].address == reached &&
         reached - address < size;
         ++*end)
        reached += mappings.items[*end].size;
    return size && reached - address == size
               ? cudaSuccess
               : refuse(cudaErrorInvalidValue, "the range is not made of whole mappings");
}

// Takes away the buffer that holds an address, and keeps what is known of its bytes.
static void dissolve_buffer_at(uint64_t address)
{
    allocation *buffer = allocation_at(as_pointer(address));
    if (!buffer || !buffer->open_to)
        return;
    uint64_t start = (uintptr_t)buffer->start;
    for (size_t i = first_ending_after(start);
         i < mappings.count && mappings.items[i].address < start + buffer->size; i++) {
        const mapping *each = &mappings.items[i];
        bool is_sole = each->memory->mappings == 1 && each->size == each->memory->size;
        free(each->memory->written);
        each->memory->written =
            is_sole ? ts_session_written_bits(runtime.live.session, each->address, each->size)
                    : NULL;
        each->memory->is_fresh = false;
    }
    remove_allocation(buffer);
}

static void form_buffer(const mapping *first, const mapping *end)
{
    ts_session *session = runtime.live.session;
    uint64_t size = end[-1].address + end[-1].size - first->address;
    ts_session_occupy(session, first->address, size);
    allocation *buffer = add_allocation(as_pointer(first->address), size, MEMORY_DEVICE, 0);
    buffer->device = first->memory->properties.location.id;
    for (const mapping *each = first; each < end; each++) {
        buffer->open_to |= each->open_to;
        if (!each->memory->is_fresh)
            ts_session_note_written_bits(session, each->address, each->size, each->memory->written);
    }
}

static void form_buffers(void)
{
    const mapping *last = mappings.items + mappings.count;
    for (const mapping *first = mappings.items, *end; first < last; first = end) {
        for (end = first + 1; first->open_to && end < last && end->open_to &&
                              end->address == end[-1].address + end[-1].size;)
            end++;
        if (first->open_to && !allocation_at(as_pointer(first->address)))
            form_buffer(first, end);
    }
}

static cudaError_t check_grants(const CUmemAccessDesc *grants, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (THEN(check_given(grants), check_device(grants[i].location.id)))
            return cudaErrorInvalidValue;
        if (grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READ &&
            runtime.spec.detail != TS_DETAIL_OUTPUT)
            runtime_unchecked(
                "The program maps memory for reading only, and writes to it are not found.");
    }
    return cudaSuccess;
}

static cudaError_t set_access(uint64_t address, size_t size, const CUmemAccessDesc *grants,
                              size_t count)
{
    size_t first, end;
    if (THEN(check_grants(grants, count), find_mappings(address, size, &first, &end)))
        return cudaErrorInvalidValue;
    for (mapping *each = mappings.items + first; each < mappings.items + end; each++) {
        unsigned open_to = each->open_to;
        for (size_t i = 0; i < count; i++) {
            unsigned device = 1U << grants[i].location.id;
            open_to = grants[i].flags ? open_to | device : open_to & ~device;
        }
        if (open_to == each->open_to)
            continue;
        dissolve_buffer_at(each->address - 1);
        dissolve_buffer_at(each->address);
        dissolve_buffer_at(each->address + each->size);
        each->open_to = open_to;
    }
    form_buffers();
    return cudaSuccess;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *grants,
                        size_t count)
{
    return DRIVER_CALL(set_access(address, size, grants, count));
}

static cudaError_t unmap(uint64_t address, size_t size)
{
    size_t first, end;
    for (int device = 0; device < device_count(); device++)
        finish_device(device);
    if (find_mappings(address, size, &first, &end))
        return cudaErrorInvalidValue;
    for (size_t i = first; i < end; i++)
        dissolve_buffer_at(mappings.items[i].address);
    for (size_t i = first; i < end; i++) {
        mappings.items[i].memory->mappings--;
        free_if_unused(mappings.items[i].memory);
    }
    map_memory_file(address, size, -1);
    memmove(&mappings.items[first], &mappings.items[end], (mappings.count - end) * sizeof(mapping));
    mappings.count -= end - first;
    form_buffers();
    return cudaSuccess;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    return DRIVER_CALL(unmap(address, size));
}

static cudaError_t find_mapping(uint64_t address, const mapping **found)
{
    if (!has_mapping_in(address, 1))
        return cudaErrorInvalidValue; // programs ask this of any pointer, so it is no finding
    *found = &mappings.items[first_ending_after(address)];
    return cudaSuccess;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *place, CUdeviceptr address)
{
    const mapping *found;
    return DRIVER_CALL(
        THEN(THEN(check_given(place), check_device(place->id)),
             THEN(find_mapping(address, &found),
                  ANSWER(flags, found->open_to >> place->id & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                                : CU_MEM_ACCESS_FLAGS_PROT_NONE))));
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    const mapping *found;
    return DRIVER_CALL(THEN(find_mapping((uintptr_t)address, &found),
                            ANSWER(handle, (found->memory->holders++, (uintptr_t)found->memory))));
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle)
{
    return MEMORY_CALL(handle, ANSWER(properties, ((physical *)as_pointer(handle))->properties));
}

static void begin_sharing_by(CUmemAllocationHandleType type)
{
    stop_unless_simulated("shares physical memory between processes");
    begin_sharing();
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        stop_at_uncovered("shares memory by another handle than a file descriptor");
}

// Another process may write any of it, so it counts as written.
static cudaError_t export_memory(int *descriptor, physical *memory, CUmemAllocationHandleType type)
{
    begin_sharing_by(type);
    if (!(memory->properties.requestedHandleTypes & type))
        return refuse(cudaErrorInvalidValue, "cuMemCreate was not asked for that type of handle");
    memory->is_fresh = false;
    free(memory->written);
    memory->written = NULL;
    for (const mapping *each = mappings.items; each < mappings.items + mappings.count; each++)
        if (each->memory == memory && allocation_at(as_pointer(each->address)))
            ts_session_note_write(runtime.live.session, each->address, each->size);
    return ANSWER(descriptor, dup(memory->descriptor));
}

CUresult cuMemExportToShareableHandle(void *shareable, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    (void)flags;
    return MEMORY_CALL(handle, export_memory(shareable, as_pointer(handle), type));
}

static cudaError_t import_memory(CUmemGenericAllocationHandle *handle, int descriptor,
                                 CUmemAllocationHandleType type)
{
    begin_sharing_by(type);
    struct stat status;
    if (fcntl(descriptor, F_GET_SEALS) < 0 || fstat(descriptor, &status))
        return refuse(cudaErrorInvalidValue, "the descriptor is not of exported memory");
    CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE, current_device}};
    return give_handle(handle, (physical){properties, (size_t)status.st_size,
                                          fcntl(descriptor, F_DUPFD_CLOEXEC, 0)});
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shareable,
                                        CUmemAllocationHandleType type)
{
    return DRIVER_CALL(
        THEN(check_given(handle), import_memory(handle, (int)(intptr_t)shareable, type)));
}
