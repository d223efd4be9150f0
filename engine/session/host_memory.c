// Host memory that kernels reach in place. The host's stores are reported when a launch needs them.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "session/session_state.h"

enum {
    COMPARED_BYTES = 4096,
    // Larger memory is searched for untold stores in its first launches only.
    ALWAYS_SEARCHED_BYTES = 256 * 1024,
    SEARCHES = 16,
};

static uint8_t *bytes_of(const ts_allocation *allocation)
{
    return (uint8_t *)(uintptr_t)allocation->region.address;
}

bool ts_session_share(ts_session *session, void *host, uint64_t size, ts_error *error)
{
    ts_region region = {.space = TS_SPACE_GLOBAL,
                        .role = TS_ROLE_BUFFER,
                        .symbol = TS_NONE,
                        .address = (uintptr_t)host,
                        .size = size};
    uint32_t index = ts_session_add_allocation(session, region, error);
    if (index != TS_NONE)
        session->allocations.items[index].is_shared = true;
    return index != TS_NONE;
}

static void mark_stored(ts_allocation *allocation, uint64_t offset, uint64_t size)
{
    ts_host_memory *host = &allocation->host;
    host->has_stores = true;
    if (!allocation->written.bits)
        return;
    ts_mark_written(&allocation->written, offset, size);
    host->first_new = host->end_of_new ? TS_MIN(host->first_new, offset) : offset;
    host->end_of_new = TS_MAX(host->end_of_new, offset + size);
}

static ts_allocation *shared_at(ts_session *session, const void *host)
{
    const ts_region *region = ts_session_region_at(session, (uintptr_t)host);
    ts_allocation *allocation = region ? &session->allocations.items[region->allocation] : NULL;
    return allocation && allocation->is_shared ? allocation : NULL;
}

void ts_session_note_store(ts_session *session, const void *host, uint64_t size)
{
    ts_allocation *allocation = shared_at(session, host);
    if (allocation)
        mark_stored(allocation, (uintptr_t)host - allocation->region.address, size);
}

// Fresh pages take no memory until something touches them.
static bool has_resident_page(const ts_allocation *allocation)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t count = ts_round_up(allocation->region.size, page) / page;
    char *resident = ts_alloc(count, 1);
    bool found = mincore(bytes_of(allocation), allocation->region.size, (void *)resident);
    for (size_t i = 0; !found && i < count; i++)
        found = resident[i] & 1;
    free(resident);
    return found;
}

static bool has_unwritten_value(const ts_allocation *allocation)
{
    const ts_written *written = &allocation->written;
    const uint8_t *bytes = bytes_of(allocation);
    for (uint64_t at = written->settled * 8; at < written->size; at += 8) {
        uint64_t word = 0;
        if (written->bits[at / 8] != UINT8_MAX)
            memcpy(&word, bytes + at, TS_MIN(sizeof word, written->size - at));
        for (uint64_t i = at; word; i++, word >>= 8)
            if ((uint8_t)word && !ts_bit_at(written->bits, i))
                return true;
    }
    return false;
}

// A library that was built elsewhere, such as scanf's, stores without telling. Its zeros cannot be
// told from fresh memory, so once it shows itself all of the allocation counts as written.
static bool has_untold_stores(ts_allocation *allocation)
{
    ts_host_memory *host = &allocation->host;
    if (host->is_borrowed || ts_is_all_written(&allocation->written) ||
        (host->searches++ >= SEARCHES && allocation->region.size > ALWAYS_SEARCHED_BYTES))
        return false;
    return host->is_mapped || host->has_stores ? has_unwritten_value(allocation)
                                               : has_resident_page(allocation);
}

bool ts_session_may_lack_values(ts_session *session, const void *host)
{
    ts_allocation *allocation = shared_at(session, host);
    return allocation && allocation->host.is_mapped && !allocation->host.is_borrowed &&
           !ts_is_all_written(&allocation->written);
}

bool ts_session_lacks_value(ts_session *session, const void *host, uint64_t size)
{
    if (!ts_session_may_lack_values(session, host))
        return false;
    ts_allocation *allocation = shared_at(session, host);
    uint64_t offset = (uintptr_t)host - allocation->region.address;
    for (uint64_t at = offset; at < offset + size; at++)
        if (at >= allocation->region.size || ts_bit_at(allocation->written.bits, at))
            return false;
    if (!has_unwritten_value(allocation))
        return true;
    mark_stored(allocation, 0, allocation->region.size);
    return false;
}

uint8_t *ts_session_stored_bits(ts_session *session, const void *host, uint64_t size)
{
    ts_allocation *allocation = shared_at(session, host);
    if (!allocation || allocation->host.is_borrowed || !allocation->host.has_stores ||
        ts_session_is_written(session, (uintptr_t)host, size))
        return NULL;
    uint8_t *bits = ts_session_written_bits(session, (uintptr_t)host, size);
    bool is_untold = has_untold_stores(allocation);
    for (uint64_t at = 0; !is_untold && at < size; at++)
        is_untold = ((const uint8_t *)host)[at] && !ts_bit_at(bits, at);
    if (!is_untold)
        return bits;
    mark_stored(allocation, 0, allocation->region.size);
    free(bits);
    return NULL;
}

static void report_changes(ts_session *session, ts_allocation *allocation)
{
    const ts_host_memory *host = &allocation->host;
    for (uint64_t at = 0; at < allocation->region.size; at += COMPARED_BYTES) {
        uint64_t size = TS_MIN((uint64_t)COMPARED_BYTES, allocation->region.size - at);
        if ((at < host->end_of_new && at + size > host->first_new) ||
            memcmp(bytes_of(allocation) + at, host->reported + at, size) != 0)
            ts_session_report_bytes(session, TS_TRANSFER_WRITE, allocation, at, size);
    }
}

static bool take_stores(ts_session *session, ts_allocation *allocation, ts_error *error)
{
    ts_host_memory *host = &allocation->host;
    uint64_t size = allocation->region.size;
    if (session->options.detail != TS_DETAIL_OUTPUT && has_untold_stores(allocation))
        mark_stored(allocation, 0, size);
    uint64_t first = host->first_new / 8 * 8;
    if (host->reported)
        report_changes(session, allocation);
    else if (host->end_of_new)
        ts_session_report_bytes(session, TS_TRANSFER_WRITE, allocation, first,
                                host->end_of_new - first);
    host->first_new = host->end_of_new = 0;
    host->is_mapped = host->is_mapped ||
                      session->backend->share(session->backend, bytes_of(allocation), size, error);
    return host->is_mapped;
}

static ts_allocation *host_allocation(ts_session *session, const ts_region *region)
{
    if (region->allocation == TS_NONE)
        return NULL;
    ts_allocation *allocation = &session->allocations.items[region->allocation];
    return allocation->is_shared && !allocation->is_freed ? allocation : NULL;
}

bool ts_session_take_host_stores(ts_session *session, const ts_launch *launch, ts_error *error)
{
    for (uint32_t i = 0; i < launch->region_count; i++) {
        ts_allocation *allocation = host_allocation(session, &launch->regions[i]);
        if (allocation && !take_stores(session, allocation, error))
            return false;
    }
    return true;
}

void ts_session_remember_host_memory(ts_session *session, const ts_launch *launch)
{
    for (uint32_t i = 0; session->options.keeps_contents && i < launch->region_count; i++) {
        ts_allocation *allocation = host_allocation(session, &launch->regions[i]);
        if (!allocation)
            continue;
        if (!allocation->host.reported)
            allocation->host.reported = ts_alloc(allocation->region.size, 1);
        memcpy(allocation->host.reported, bytes_of(allocation), allocation->region.size);
    }
}
