// A session's allocations, and copies to, from and between them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "session/session_state.h"

static void report(const ts_session *session, ts_transfer transfer)
{
    if (!session->options.keeps_contents)
        transfer.bytes = NULL;
    if (session->sink.transfer)
        session->sink.transfer(session->sink.context, &transfer);
}

size_t ts_session_count_up_to(const ts_session *session, uint64_t address)
{
    return TS_LOWER_BOUND(i, session->live.count,
                          session->allocations.items[session->live.items[i]].region.address <=
                              address);
}

static bool check_size(uint64_t size, ts_error *error)
{
    return size <= TS_MAX_ALLOCATION_BYTES ||
           ts_fail(error, "%" PRIu64 " bytes are more than the limit of %llu MiB per buffer", size,
                   TS_MAX_ALLOCATION_BYTES / TS_MIB);
}

bool ts_session_reserve(ts_session *session, uint64_t size, uint64_t *address, ts_error *error)
{
    return check_size(size, error) &&
           session->backend->allocate(session->backend, size, address, error);
}

void ts_session_unreserve(ts_session *session, uint64_t address)
{
    if (!session->waiting.count)
        session->backend->release(session->backend, address);
}

// A region that comes with no address gets one here.
uint32_t ts_session_add_allocation(ts_session *session, ts_region region, ts_error *error)
{
    if (region.address ? !check_size(region.size, error)
                       : !ts_session_reserve(session, region.size, &region.address, error))
        return TS_NONE;
    region.allocation = (uint32_t)session->allocations.count;
    size_t at = ts_session_count_up_to(session, region.address);
    TS_PUSH(session->live, 0);
    uint32_t *place = &session->live.items[at];
    memmove(place + 1, place, (session->live.count - 1 - at) * sizeof *place);
    *place = region.allocation;
    if (region.role != TS_ROLE_BUFFER)
        TS_PUSH(session->implicit, region.allocation);
    TS_PUSH(session->allocations, (ts_allocation){.region = region,
                                                  .module = TS_NONE,
                                                  .written = ts_nothing_written(region.size)});
    report(session, (ts_transfer){.kind = TS_TRANSFER_ALLOCATE,
                                  .allocation = region.allocation,
                                  .address = region.address,
                                  .size = region.size});
    return region.allocation;
}

static bool read_bytes(ts_session *session, const ts_allocation *allocation, uint64_t address,
                       void *bytes, uint64_t size, ts_error *error)
{
    if (!allocation->is_shared)
        return session->backend->read(session->backend, address, bytes, size, error);
    memmove(bytes, (void *)(uintptr_t)address, size);
    return true;
}

void ts_session_report_bytes(ts_session *session, ts_transfer_kind kind, ts_allocation *allocation,
                             uint64_t offset, uint64_t size)
{
    const ts_region *region = &allocation->region;
    uint8_t *bytes = session->options.keeps_contents ? ts_alloc(size, 1) : NULL;
    ts_written *written = &allocation->written;
    ts_error error = {0};
    if (!bytes || read_bytes(session, allocation, region->address + offset, bytes, size, &error))
        report(session,
               (ts_transfer){.kind = kind,
                             .allocation = region->allocation,
                             .offset = offset,
                             .size = size,
                             .bytes = bytes,
                             .written =
                                 ts_is_all_written(written) ? NULL : written->bits + offset / 8});
    ts_error_clear(&error);
    free(bytes);
}

void ts_session_report_contents(ts_session *session, ts_transfer_kind kind, uint32_t allocation)
{
    ts_allocation *reported = &session->allocations.items[allocation];
    reported->is_stale = false;
    ts_session_report_bytes(session, kind, reported, 0, reported->region.size);
}

void ts_session_report_stale(ts_session *session, ts_transfer_kind kind)
{
    for (size_t i = 0; i < session->stale.count; i++)
        if (session->allocations.items[session->stale.items[i]].is_stale)
            ts_session_report_contents(session, kind, session->stale.items[i]);
    session->stale.count = 0;
}

bool ts_session_allocate(ts_session *session, uint64_t size, const char *name, uint32_t columns,
                         uint64_t *address, ts_error *error)
{
    ts_region region = {.space = TS_SPACE_GLOBAL,
                        .role = TS_ROLE_BUFFER,
                        .symbol = TS_NONE,
                        .size = size,
                        .columns = columns,
                        .name = name ? ts_arena_format(&session->arena, "%s", name) : NULL};
    uint32_t index = ts_session_add_allocation(session, region, error);
    if (index != TS_NONE)
        *address = session->allocations.items[index].region.address;
    return index != TS_NONE;
}

void ts_session_occupy(ts_session *session, uint64_t address, uint64_t size)
{
    ts_region region = {
        .space = TS_SPACE_GLOBAL, .symbol = TS_NONE, .address = address, .size = size};
    uint32_t index = ts_session_add_allocation(session, region, &session->message);
    session->allocations.items[index].is_reserved = true;
}

const ts_region *ts_session_region_at(const ts_session *session, uint64_t address)
{
    size_t count = ts_session_count_up_to(session, address);
    if (!count)
        return NULL;
    const ts_region *region = &session->allocations.items[session->live.items[count - 1]].region;
    return address - region->address < TS_MAX(region->size, 1) ? region : NULL;
}

ts_allocation *ts_session_holder(ts_session *session, uint64_t address, uint64_t size,
                                 ts_error *error)
{
    const ts_region *region = ts_session_region_at(session, address);
    if (!region) {
        ts_error_set(error, "0x%" PRIx64 " is not in any allocation on the device", address);
        return NULL;
    }
    uint64_t offset = address - region->address;
    if (size <= region->size - offset)
        return &session->allocations.items[region->allocation];
    ts_error_set(error,
                 "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in an allocation of "
                 "%" PRIu64 " bytes",
                 size, offset, region->size);
    return NULL;
}

bool ts_session_free(ts_session *session, uint64_t address, ts_error *error)
{
    ts_allocation *allocation = ts_session_holder(session, address, 0, error);
    if (!allocation)
        return false;
    if (allocation->region.address != address || allocation->region.role != TS_ROLE_BUFFER)
        return ts_fail(error, "0x%" PRIx64 " is not the start of a buffer", address);
    // A launch that is set aside may still touch device memory, which then stays until the end.
    if (allocation->is_shared ? allocation->host.is_mapped
                              : !allocation->is_reserved && !session->waiting.count)
        session->backend->release(session->backend, address);
    size_t next = ts_session_count_up_to(session, address);
    memmove(&session->live.items[next - 1], &session->live.items[next],
            (session->live.count-- - next) * sizeof *session->live.items);
    ts_mark_written(&allocation->written, 0, allocation->region.size);
    free(allocation->host.reported);
    allocation->host.reported = NULL;
    allocation->is_stale = false;
    allocation->is_freed = true;
    report(session,
           (ts_transfer){.kind = TS_TRANSFER_FREE, .allocation = allocation->region.allocation});
    return true;
}

static bool write_bytes(ts_session *session, uint64_t address, const void *bytes,
                        const uint8_t *written, uint64_t size, ts_error *error)
{
    ts_allocation *allocation = ts_session_holder(session, address, size, error);
    if (!allocation || !session->backend->write(session->backend, address, bytes, size, error))
        return false;
    uint64_t offset = address - allocation->region.address;
    if (written)
        ts_assign_written(&allocation->written, offset, size, written);
    else
        ts_mark_written(&allocation->written, offset, size);
    allocation->holds_no_pointers = false;
    report(session, (ts_transfer){.kind = TS_TRANSFER_WRITE,
                                  .allocation = allocation->region.allocation,
                                  .offset = offset,
                                  .size = size,
                                  .bytes = bytes,
                                  .written = written});
    return true;
}

bool ts_session_write(ts_session *session, uint64_t address, const void *bytes, uint64_t size,
                      ts_error *error)
{
    return write_bytes(session, address, bytes, NULL, size, error);
}

bool ts_session_read(ts_session *session, uint64_t address, void *bytes, uint64_t size,
                     ts_error *error)
{
    const ts_allocation *allocation = ts_session_holder(session, address, size, error);
    return allocation && read_bytes(session, allocation, address, bytes, size, error);
}

bool ts_session_copy(ts_session *session, uint64_t to, uint64_t from, uint64_t size,
                     ts_error *error)
{
    const ts_allocation *source = ts_session_holder(session, from, size, error);
    if (!source)
        return false;
    uint8_t *bytes = ts_alloc(size, 1);
    uint8_t *written = ts_copy_written(&source->written, from - source->region.address, size);
    bool copied = read_bytes(session, source, from, bytes, size, error) &&
                  write_bytes(session, to, bytes, written, size, error);
    free(bytes);
    free(written);
    return copied;
}
