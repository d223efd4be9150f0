// What others do to a session's memory, such as a library's kernels, and memory that others own.
#include <stdlib.h>
#include <string.h>

#include "session/session_state.h"

static ts_allocation *allocation_at(ts_session *session, uint64_t address)
{
    return &session->allocations.items[ts_session_region_at(session, address)->allocation];
}

// A framework does not tell what it writes, so this goes by the marks that are left. One mark by
// itself may be chance, unless it is all that there is. NULL if there are none.
static uint8_t *unmarked_bits(const uint8_t *bytes, uint64_t size, uint64_t first_word,
                              uint32_t mark)
{
    const uint64_t word = sizeof mark;
    uint8_t *bits = NULL;
    for (uint64_t at = first_word; at + word <= size; at += word) {
        uint64_t first = at;
        while (at + word <= size && !memcmp(bytes + at, &mark, word))
            at += word;
        if (at - first < TS_MIN(2 * word, size))
            continue;
        if (!bits)
            bits = memset(ts_alloc(size / 8 + 1, 1), UINT8_MAX, size / 8 + 1);
        for (uint64_t byte = first; byte < at;) {
            unsigned count = (unsigned)TS_MIN(8 - byte % 8, at - byte);
            bits[byte / 8] &= (uint8_t) ~(((1U << count) - 1) << byte % 8);
            byte += count;
        }
    }
    return bits;
}

static bool note_marks(ts_session *session, uint64_t address, uint64_t size, uint32_t mark,
                       ts_error *error)
{
    ts_allocation *borrowed = allocation_at(session, address);
    uint8_t *copy = borrowed->is_shared ? NULL : ts_alloc(size, 1);
    bool has_bytes = !copy || ts_session_read(session, address, copy, size, error);
    if (has_bytes) {
        uint8_t *written = unmarked_bits(copy ? copy : (const uint8_t *)(uintptr_t)address, size,
                                         -address % sizeof mark, mark);
        borrowed->holds_no_pointers = false;
        ts_session_note_written_bits(session, address, size, written);
        free(written);
    }
    free(copy);
    return has_bytes;
}

bool ts_session_is_borrowed(ts_session *session, uint64_t address)
{
    return ts_session_region_at(session, address) &&
           allocation_at(session, address)->host.is_borrowed;
}

bool ts_session_borrow(ts_session *session, uint64_t address, uint64_t size,
                       uint32_t unwritten_mark, ts_error *error)
{
    ts_region region = {
        .space = TS_SPACE_GLOBAL, .symbol = TS_NONE, .address = address, .size = size};
    if (!ts_session_is_borrowed(session, address) &&
        ts_session_add_allocation(session, region, error) == TS_NONE)
        return false;
    ts_allocation *borrowed = allocation_at(session, address);
    borrowed->is_shared = session->backend->info.backend == TS_BACKEND_SIM;
    borrowed->is_reserved = !borrowed->is_shared;
    borrowed->host.is_borrowed = true;
    if (session->options.detail != TS_DETAIL_OUTPUT)
        return note_marks(session, address, size, unwritten_mark, error);
    ts_session_note_write(session, address, size);
    return true;
}

void ts_session_shape(ts_session *session, uint64_t address, uint32_t columns)
{
    allocation_at(session, address)->region.columns = columns;
}

// Asking the GPU anything makes its context this thread's.
void ts_session_enter_context(ts_session *session)
{
    int unused;
    session->backend->attribute(session->backend, 1, &unused);
}

bool ts_session_expose(ts_session *session, uint64_t address, ts_error *error)
{
    ts_launch reaching = {.regions = &allocation_at(session, address)->region, .region_count = 1};
    return ts_session_take_host_stores(session, &reaching, error);
}

static uint64_t live_address(const ts_session *session, size_t position)
{
    return session->allocations.items[session->live.items[position]].region.address;
}

bool ts_session_expose_all(ts_session *session, ts_error *error)
{
    for (size_t i = 0; i < session->live.count; i++)
        if (!ts_session_expose(session, live_address(session, i), error))
            return false;
    return true;
}

bool ts_session_is_written(ts_session *session, uint64_t address, uint64_t size)
{
    ts_allocation *allocation = allocation_at(session, address);
    if (ts_is_all_written(&allocation->written))
        return true;
    uint64_t at = address - allocation->region.address, end = at + size;
    while (at < end && ts_bit_at(allocation->written.bits, at))
        at += allocation->written.bits[at / 8] == UINT8_MAX ? 8 - at % 8 : 1;
    return at >= end;
}

void ts_session_note_write(ts_session *session, uint64_t address, uint64_t size)
{
    ts_allocation *allocation = allocation_at(session, address);
    uint64_t offset = address - allocation->region.address;
    ts_mark_written(&allocation->written, offset, size);
    allocation->holds_no_pointers = false;
    ts_session_report_bytes(session, TS_TRANSFER_WRITE, allocation, offset / 8 * 8,
                            size + offset % 8);
}

uint8_t *ts_session_written_bits(ts_session *session, uint64_t address, uint64_t size)
{
    ts_allocation *allocation = allocation_at(session, address);
    ts_is_all_written(&allocation->written);
    return ts_copy_written(&allocation->written, address - allocation->region.address, size);
}

void ts_session_note_written_bits(ts_session *session, uint64_t address, uint64_t size,
                                  const uint8_t *bits)
{
    if (!bits) {
        ts_session_note_write(session, address, size);
        return;
    }
    ts_allocation *allocation = allocation_at(session, address);
    uint64_t offset = address - allocation->region.address;
    ts_assign_written(&allocation->written, offset, size, bits);
    ts_session_report_bytes(session, TS_TRANSFER_WRITE, allocation, offset, size);
}

void ts_session_note_unknown_writes(ts_session *session)
{
    for (size_t i = 0; i < session->live.count; i++) {
        const ts_region *region = ts_session_region_at(session, live_address(session, i));
        if (region->role == TS_ROLE_BUFFER)
            ts_session_note_write(session, region->address, region->size);
    }
}
