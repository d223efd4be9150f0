// A session's life, its programs and its memory.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "session/session_state.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

ts_session *ts_session_open(ts_backend *backend, const ts_session_options *options,
                            const ts_sink *sink)
{
    ts_session *session = ts_alloc(1, sizeof *session);
    *session = (ts_session){.backend = backend,
                            .options = *options,
                            .sink = *sink,
                            .heap = TS_NONE,
                            .workspace = TS_NONE,
                            .status = {TS_END_FINISHED, ""}};
    ts_run_info info = backend->info;
    info.device = or_empty(info.device);
    info.driver = or_empty(info.driver);
    info.order = or_empty(info.order);
    info.title = or_empty(options->title);
    info.scenario = or_empty(options->scenario);
    info.variant = or_empty(options->variant);
    if (sink->run_begin)
        sink->run_begin(sink->context, &info);
    return session;
}

ts_ending ts_session_close(ts_session *session)
{
    ts_ending ending = session->status.ending;
    if (ending == TS_END_FINISHED)
        ts_session_report_stale(session, TS_TRANSFER_READBACK);
    if (session->sink.run_end)
        session->sink.run_end(session->sink.context, &session->status);
    for (size_t i = 0; i < session->allocations.count; i++)
        free(session->allocations.items[i].written);
    free(session->allocations.items);
    free(session->live.items);
    free(session->modules.items);
    ts_error_clear(&session->message);
    ts_arena_free(&session->arena);
    free(session);
    return ending;
}

static void report(const ts_session *session, ts_transfer transfer)
{
    if (session->options.detail != TS_DETAIL_FULL)
        transfer.bytes = NULL;
    if (session->sink.transfer)
        session->sink.transfer(session->sink.context, &transfer);
}

static size_t bitmap_bytes(uint64_t size)
{
    return (size + 7) / 8;
}

static bool bit_at(const uint8_t *bitmap, uint64_t index)
{
    return bitmap[index / 8] >> (index % 8) & 1;
}

static void set_bit(uint8_t *bitmap, uint64_t index, bool value)
{
    bitmap[index / 8] = (uint8_t)((bitmap[index / 8] & ~(1U << index % 8)) | value << index % 8);
}

void ts_mark_written(ts_allocation *allocation, uint64_t offset, uint64_t size)
{
    if (size == allocation->region.size) {
        free(allocation->written);
        allocation->written = NULL;
    }
    if (!allocation->written)
        return;
    uint64_t end = offset + size;
    for (; offset < end && offset % 8; offset++)
        set_bit(allocation->written, offset, true);
    for (; offset < end && end % 8; end--)
        set_bit(allocation->written, end - 1, true);
    if (offset < end)
        memset(allocation->written + offset / 8, 0xff, (end - offset) / 8);
}

// A region that comes with no address gets one here.
uint32_t ts_session_add_allocation(ts_session *session, ts_region region, ts_error *error)
{
    if (region.size > TS_MAX_ALLOCATION_BYTES) {
        ts_error_set(error, "%" PRIu64 " bytes are more than the limit of %llu MiB per buffer",
                     region.size, TS_MAX_ALLOCATION_BYTES / TS_MIB);
        return TS_NONE;
    }
    if (!region.address &&
        !session->backend->allocate(session->backend, region.size, &region.address, error))
        return TS_NONE;
    region.allocation = (uint32_t)session->allocations.count;
    TS_PUSH(session->live, region.allocation);
    TS_PUSH(session->allocations,
            (ts_allocation){.region = region,
                            .module = TS_NONE,
                            .written = ts_alloc(bitmap_bytes(region.size), 1)});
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

// Reports what a whole allocation holds now.
static void report_contents(ts_session *session, ts_transfer_kind kind, uint32_t index)
{
    ts_allocation *allocation = &session->allocations.items[index];
    const ts_region *region = &allocation->region;
    allocation->is_stale = false;
    uint8_t *bytes = session->options.detail == TS_DETAIL_FULL ? ts_alloc(region->size, 1) : NULL;
    ts_error error = {0};
    if (!bytes || read_bytes(session, allocation, region->address, bytes, region->size, &error))
        report(session, (ts_transfer){.kind = kind,
                                      .allocation = index,
                                      .size = region->size,
                                      .bytes = bytes,
                                      .written = allocation->written});
    ts_error_clear(&error);
    free(bytes);
}

void ts_session_read_back(ts_session *session, uint32_t allocation)
{
    report_contents(session, TS_TRANSFER_READBACK, allocation);
}

void ts_session_report_stale(ts_session *session, ts_transfer_kind kind)
{
    for (size_t i = 0; i < session->live.count; i++)
        if (session->allocations.items[session->live.items[i]].is_stale)
            report_contents(session, kind, session->live.items[i]);
}

static void add_variable(ts_session *session, uint32_t module, uint32_t symbol_index)
{
    const ts_loaded_module *loaded = &session->modules.items[module];
    const ts_symbol *symbol = &loaded->module->symbols[symbol_index];
    ts_region region = {.space = symbol->space,
                        .role = TS_ROLE_VARIABLE,
                        .symbol = symbol_index,
                        .address = loaded->addresses[symbol_index],
                        .size = symbol->size,
                        .name = symbol->source_name,
                        .is_internal = symbol->is_internal};
    ts_error unused = {0}; // the parser has held its size to the limit
    uint32_t index = ts_session_add_allocation(session, region, &unused);
    session->allocations.items[index].module = module;
    ts_mark_written(&session->allocations.items[index], 0, symbol->size);
    report_contents(session, TS_TRANSFER_WRITE, index);
}

uint32_t ts_session_load(ts_session *session, const ts_module *module, ts_error *error)
{
    uint64_t *addresses = ts_arena_alloc(&session->arena, module->symbol_count, sizeof *addresses);
    if (!session->backend->load(session->backend, module, session->options.detail, addresses,
                                error))
        return TS_NONE;
    uint32_t index = (uint32_t)session->modules.count;
    TS_PUSH(session->modules, (ts_loaded_module){module, addresses});
    if (session->sink.module)
        session->sink.module(session->sink.context, module);
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if ((symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST) && symbol->size &&
            addresses[i])
            add_variable(session, index, i);
    }
    return index;
}

uint64_t ts_session_symbol_address(const ts_session *session, uint32_t module, uint32_t symbol)
{
    return session->modules.items[module].addresses[symbol];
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

bool ts_session_share(ts_session *session, void *host, uint64_t size, ts_error *error)
{
    ts_region region = {.space = TS_SPACE_GLOBAL,
                        .role = TS_ROLE_BUFFER,
                        .symbol = TS_NONE,
                        .address = (uintptr_t)host,
                        .size = size};
    if (!session->backend->share(session->backend, host, size, error))
        return false;
    uint32_t index = ts_session_add_allocation(session, region, error);
    if (index == TS_NONE)
        session->backend->release(session->backend, region.address);
    else
        session->allocations.items[index].is_shared = true;
    return index != TS_NONE;
}

static ts_allocation *allocation_holding(ts_session *session, uint64_t address, uint64_t size,
                                         ts_error *error)
{
    for (size_t i = session->live.count; i--;) {
        ts_allocation *allocation = &session->allocations.items[session->live.items[i]];
        uint64_t offset = address - allocation->region.address, room = allocation->region.size;
        if (offset > room || (offset == room && room))
            continue;
        if (size <= room - offset)
            return allocation;
        ts_error_set(error,
                     "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in an allocation of "
                     "%" PRIu64 " bytes",
                     size, offset, room);
        return NULL;
    }
    ts_error_set(error, "0x%" PRIx64 " is not in any allocation on the device", address);
    return NULL;
}

bool ts_session_free(ts_session *session, uint64_t address, ts_error *error)
{
    ts_allocation *allocation = allocation_holding(session, address, 0, error);
    if (!allocation)
        return false;
    if (allocation->region.address != address || allocation->region.role != TS_ROLE_BUFFER)
        return ts_fail(error, "0x%" PRIx64 " is not the start of a buffer", address);
    session->backend->release(session->backend, address);
    size_t kept = 0;
    for (size_t i = 0; i < session->live.count; i++)
        if (session->live.items[i] != allocation->region.allocation)
            session->live.items[kept++] = session->live.items[i];
    session->live.count = kept;
    ts_mark_written(allocation, 0, allocation->region.size);
    report(session,
           (ts_transfer){.kind = TS_TRANSFER_FREE, .allocation = allocation->region.allocation});
    return true;
}

static bool write_bytes(ts_session *session, uint64_t address, const void *bytes,
                        const uint8_t *written, uint64_t size, ts_error *error)
{
    ts_allocation *allocation = allocation_holding(session, address, size, error);
    if (!allocation)
        return false;
    if (allocation->is_shared)
        memmove((void *)(uintptr_t)address, bytes, size);
    else if (!session->backend->write(session->backend, address, bytes, size, error))
        return false;
    uint64_t offset = address - allocation->region.address;
    if (written && !allocation->written) {
        size_t length = bitmap_bytes(allocation->region.size);
        allocation->written = memset(ts_alloc(length, 1), 0xff, length);
    }
    for (uint64_t i = 0; written && i < size; i++)
        set_bit(allocation->written, offset + i, bit_at(written, i));
    if (!written)
        ts_mark_written(allocation, offset, size);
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
    const ts_allocation *allocation = allocation_holding(session, address, size, error);
    return allocation && read_bytes(session, allocation, address, bytes, size, error);
}

bool ts_session_copy(ts_session *session, uint64_t to, uint64_t from, uint64_t size,
                     ts_error *error)
{
    const ts_allocation *source = allocation_holding(session, from, size, error);
    if (!source)
        return false;
    uint8_t *bytes = ts_alloc(size, 1);
    uint8_t *written = source->written ? ts_alloc(bitmap_bytes(size), 1) : NULL;
    for (uint64_t i = 0; written && i < size; i++)
        set_bit(written, i, bit_at(source->written, from - source->region.address + i));
    bool copied = read_bytes(session, source, from, bytes, size, error) &&
                  write_bytes(session, to, bytes, written, size, error);
    free(bytes);
    free(written);
    return copied;
}
