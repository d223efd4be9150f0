// Takes a program through the stages in module.h.
#include <stdlib.h>
#include <string.h>

#include "ptx/address_base.h"
#include "ptx/stages.h"

static void copy_input(ts_module *module, const ts_module_input *input)
{
    ts_arena *arena = &module->arena;
    ts_module_input *copy = &module->input;
    *copy = *input;
    copy->ptx = ts_arena_copy(arena, input->ptx, input->ptx_size);
    module->code = copy->ptx;
    module->code_size = copy->ptx_size;
    if (input->debug_ptx)
        copy->debug_ptx = ts_arena_copy(arena, input->debug_ptx, input->debug_ptx_size);
    if (input->site_keys)
        copy->site_keys =
            ts_arena_copy(arena, input->site_keys, input->site_key_count * sizeof(ts_site_key));
    copy->toolkit = ts_arena_format(arena, "%s", input->toolkit ? input->toolkit : "");

    module->source_count = TS_MAX(input->source_count, 1);
    ts_source *sources = ts_arena_alloc(arena, module->source_count, sizeof *sources);
    sources[0] = (ts_source){"kernel.ptx", copy->ptx, copy->ptx_size};
    for (uint32_t i = 0; i < input->source_count; i++) {
        const ts_source *source = &input->sources[i];
        sources[i] = (ts_source){ts_arena_format(arena, "%s", source->path),
                                 ts_arena_copy(arena, source->text, source->size), source->size};
    }
    copy->sources = module->sources = sources;
}

// Its types stay in use, so its arena joins the program's.
static bool borrow_from_debug_build(ts_ptx_reading *reading, ts_error *error)
{
    ts_module *module = reading->module;
    if (!module->input.debug_ptx_size)
        return true;
    static const ts_site_key no_sites[1];
    ts_module_input input = {.ptx = module->input.debug_ptx,
                             .ptx_size = module->input.debug_ptx_size,
                             .sources = module->input.sources,
                             .source_count = module->input.source_count,
                             .site_keys = no_sites};
    ts_module *debug_build = ts_module_read(&input, error);
    if (!debug_build)
        return false;
    ts_borrow_debug_information(reading, debug_build);
    module->cost += debug_build->cost - debug_build->arena.bytes;
    ts_arena_adopt(&module->arena, &debug_build->arena);
    ts_module_free(debug_build);
    return true;
}

static void keep_variables(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    module->variable_count = (uint32_t)reading->variables.count;
    module->variables = ts_arena_copy(&module->arena, reading->variables.items,
                                      reading->variables.count * sizeof(ts_variable));
    for (uint32_t i = 0; i < module->variable_count; i++) {
        ts_function *function = &module->functions[module->variables[i].function];
        if (!function->variable_count++)
            function->first_variable = i;
    }
}

static bool run_stages(ts_ptx_reading *reading, ts_error *error)
{
    if (!ts_parse_module(reading, error))
        return false;
    ts_survey_calls(reading->module);
    ts_resolve_locations(reading);
    ts_read_annotations(reading->module, false);
    if (!ts_read_debug_information(reading, error) || !ts_spend(reading->module, 0) ||
        !borrow_from_debug_build(reading, error))
        return false;
    ts_read_annotations(reading->module, true);
    ts_guess_missing_information(reading);
    keep_variables(reading);
    ts_index_frames(reading->module);
    for (uint32_t i = 0; i < reading->module->function_count; i++)
        ts_keep_register_bases(reading->module, &reading->module->functions[i]);
    if (!ts_add_frame_gaps(reading, error))
        return false;
    const ts_module_input *input = &reading->module->input;
    if (!input->site_keys || input->site_key_count)
        ts_find_watches(reading);
    if (!input->site_keys)
        ts_place_sites(reading);
    if (!ts_describe_sites(reading, error))
        return false;
    ts_find_merged_accesses(reading->module);
    return true;
}

ts_module *ts_module_read(const ts_module_input *input, ts_error *error)
{
    if (input->ptx_size > TS_MAX_PTX_BYTES) {
        ts_error_set(error, "the PTX is larger than the limit of %llu MiB",
                     TS_MAX_PTX_BYTES / TS_MIB);
        return NULL;
    }
    ts_ptx_reading reading = {.module = ts_alloc(1, sizeof(ts_module))};
    copy_input(reading.module, input);
    bool was_read = run_stages(&reading, error);
    if (!ts_spend(reading.module, 0))
        was_read = ts_fail(error, "the PTX takes more than the limit of %llu MiB to read",
                           TS_MAX_MODULE_COST / TS_MIB);
    reading.module->cost += reading.module->arena.bytes;
    free(reading.marks.items);
    free(reading.files.items);
    free(reading.variables.items);
    free(reading.holdings.items);
    free(reading.watches.items);
    for (int i = 0; i < TS_SECTION_COUNT; i++)
        free(reading.sections[i].data);
    if (was_read)
        return reading.module;
    ts_module_free(reading.module);
    return NULL;
}

void ts_module_free(ts_module *module)
{
    if (!module)
        return;
    ts_arena_free(&module->arena);
    free(module);
}
