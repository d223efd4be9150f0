// Reads a program chunk.
#include <stdlib.h>

#include "trace/index.h"

enum { COPIES_WHILE_READING = 3 };

// A copy with a NUL after it.
static const char *take_bytes(ts_scanner *fields, ts_arena *arena, uint64_t largest, size_t *size)
{
    *size = ts_take_up_to(fields, largest);
    const uint8_t *bytes = ts_take_raw(fields, *size);
    *size = bytes ? *size : 0;
    return ts_arena_copy(arena, bytes, *size);
}

static void take_sources(ts_scanner *fields, ts_arena *arena, ts_module_input *input)
{
    size_t path_size;
    input->source_count = (uint32_t)ts_take_up_to(fields, TS_MAX_SOURCE_FILES);
    ts_source *sources = ts_arena_alloc(arena, input->source_count, sizeof *sources);
    for (uint32_t i = 0; i < input->source_count; i++) {
        sources[i].path = take_bytes(fields, arena, PATH_MAX, &path_size);
        sources[i].text = take_bytes(fields, arena, TS_MAX_SOURCE_BYTES, &sources[i].size);
    }
    input->sources = sources;
}

static void take_site_keys(ts_scanner *fields, ts_arena *arena, ts_module_input *input)
{
    input->site_key_count = (uint32_t)ts_take_up_to(fields, TS_MAX_MODULE_COST / sizeof(ts_site));
    ts_site_key *keys = ts_arena_alloc(arena, input->site_key_count, sizeof *keys);
    for (uint32_t i = 0; i < input->site_key_count && !fields->failed; i++) {
        keys[i].kind = ts_take_word(fields);
        keys[i].instruction = ts_take_word(fields);
        keys[i].variable_key = ts_take_word(fields);
        keys[i].variable_offset = ts_take_word(fields);
        keys[i].source_register = ts_take_word(fields);
    }
    input->site_keys = keys;
}

static ts_module *read_module(ts_recording *recording, ts_scanner fields)
{
    ts_arena arena = {0};
    ts_module_input input = {0};
    size_t toolkit_size;
    input.toolkit = take_bytes(&fields, &arena, NAME_MAX, &toolkit_size);
    input.ptx = take_bytes(&fields, &arena, TS_MAX_PTX_BYTES, &input.ptx_size);
    input.debug_ptx = take_bytes(&fields, &arena, TS_MAX_PTX_BYTES, &input.debug_ptx_size);
    if (!input.debug_ptx_size)
        input.debug_ptx = NULL;
    take_sources(&fields, &arena, &input);
    take_site_keys(&fields, &arena, &input);

    ts_error error = {0};
    ts_module *module = fields.failed ? NULL : ts_module_read(&input, &error);
    if (error.message)
        ts_report_damage(recording, "the recording's program cannot be read: %s", error.message);
    ts_error_clear(&error);
    ts_arena_free(&arena);
    return module;
}

static ts_module *find_or_read_module(ts_chunk_reader *reader)
{
    ts_recording *recording = reader->recording;
    for (size_t i = 0; i < recording->modules.count; i++)
        if (recording->modules.items[i].checksum == reader->checksum)
            return recording->modules.items[i].module;
    ts_frame frame = ts_take_frame(reader, UINT32_MAX);
    if (reader->fields.failed || !ts_charge(recording, (uint64_t)frame.size * COPIES_WHILE_READING))
        return NULL;
    uint8_t *bytes = ts_alloc(frame.size, 1);
    ts_module *module = NULL;
    if (ts_unpack_into(recording, &frame, bytes))
        module = read_module(recording, ts_scanner_over(bytes, frame.size));
    free(bytes);
    if (!module)
        return NULL;
    TS_PUSH(recording->modules, (ts_stored_module){reader->checksum, module});
    return ts_charge(recording, module->cost) ? module : NULL;
}

bool ts_index_module(ts_chunk_reader *reader)
{
    ts_stored_run *run = reader->run;
    ts_module *module = find_or_read_module(reader);
    if (!module || !ts_charge(reader->recording, 2 * (sizeof(ts_run_item) + sizeof module)))
        return false;
    TS_PUSH(run->modules, module);
    TS_PUSH(run->items, (ts_run_item){TS_CHUNK_MODULE, module});
    run->public.modules = run->modules.items;
    run->public.module_count++;
    return true;
}
