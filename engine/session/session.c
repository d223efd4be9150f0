// A session's life and its modules.
#include <stdlib.h>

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
                            .heap_bytes = TS_DEVICE_HEAP_BYTES,
                            .workspace = TS_NONE,
                            .status = {TS_END_FINISHED, ""}};
    session->options.keeps_contents |= options->detail == TS_DETAIL_FULL;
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
    while (session->waiting.count)
        ts_session_resume(session, session->waiting.items[0], TS_ABANDON);
    ts_ending ending = session->status.ending;
    if (ending == TS_END_FINISHED)
        ts_session_report_stale(session, TS_TRANSFER_READBACK);
    if (session->sink.run_end)
        session->sink.run_end(session->sink.context, &session->status);
    for (size_t i = 0; i < session->allocations.count; i++) {
        free(session->allocations.items[i].written.bits);
        free(session->allocations.items[i].host.reported);
    }
    free(session->implicit.items);
    free(session->stale.items);
    free(session->waiting.items);
    free(session->allocations.items);
    free(session->live.items);
    free(session->modules.items);
    ts_error_clear(&session->message);
    ts_arena_free(&session->arena);
    free(session);
    return ending;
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
    ts_mark_written(&session->allocations.items[index].written, 0, symbol->size);
    ts_session_report_contents(session, TS_TRANSFER_WRITE, index);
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

bool ts_session_size_heap(ts_session *session, uint64_t size)
{
    if (session->heap == TS_NONE)
        session->heap_bytes = size;
    return session->heap == TS_NONE;
}

void ts_session_report_work(const ts_session *session, const ts_work *work)
{
    if (session->sink.work)
        session->sink.work(session->sink.context, work);
}
