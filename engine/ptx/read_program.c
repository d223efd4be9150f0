// Takes a program through the stages in module.h.
#include <stdlib.h>
#include <string.h>

#include "ptx/module.h"

static void copy_input(ts_program *program, const ts_program_input *input)
{
    ts_arena *arena = &program->arena;
    ts_program_input *copy = &program->input;
    *copy = *input;
    copy->ptx = ts_arena_copy(arena, input->ptx, input->ptx_size);
    if (input->debug_ptx)
        copy->debug_ptx = ts_arena_copy(arena, input->debug_ptx, input->debug_ptx_size);
    if (input->site_keys)
        copy->site_keys =
            ts_arena_copy(arena, input->site_keys, input->site_key_count * sizeof(ts_site_key));
    copy->toolkit = ts_arena_format(arena, "%s", input->toolkit ? input->toolkit : "");

    program->source_count = TS_MAX(input->source_count, 1);
    ts_source *sources = ts_arena_alloc(arena, program->source_count, sizeof *sources);
    sources[0] = (ts_source){"kernel.ptx", copy->ptx, copy->ptx_size};
    for (uint32_t i = 0; i < input->source_count; i++) {
        const ts_source *source = &input->sources[i];
        sources[i] = (ts_source){ts_arena_format(arena, "%s", source->path),
                                 ts_arena_copy(arena, source->text, source->size), source->size};
    }
    copy->sources = program->sources = sources;
}

// Its types stay in use, so its arena joins the program's.
static bool borrow_from_debug_build(ts_module *module, ts_error *error)
{
    ts_program *program = module->program;
    if (!program->input.debug_ptx_size)
        return true;
    static const ts_site_key no_sites[1];
    ts_program_input input = {.ptx = program->input.debug_ptx,
                              .ptx_size = program->input.debug_ptx_size,
                              .sources = program->input.sources,
                              .source_count = program->input.source_count,
                              .site_keys = no_sites};
    ts_program *debug_build = ts_program_read(&input, error);
    if (!debug_build)
        return false;
    ts_borrow_debug_information(module, debug_build);
    program->cost += debug_build->cost - debug_build->arena.bytes;
    ts_arena_adopt(&program->arena, &debug_build->arena);
    ts_program_free(debug_build);
    return true;
}

static void keep_variables(ts_module *module)
{
    ts_program *program = module->program;
    program->variable_count = (uint32_t)module->variables.count;
    program->variables = ts_arena_copy(&program->arena, module->variables.items,
                                       module->variables.count * sizeof(ts_variable));
    for (uint32_t i = 0; i < program->variable_count; i++) {
        ts_function *function = &program->functions[program->variables[i].function];
        if (!function->variable_count++)
            function->first_variable = i;
    }
}

static bool run_stages(ts_module *module, ts_error *error)
{
    if (!ts_parse_module(module, error))
        return false;
    ts_resolve_locations(module);
    if (!ts_read_debug_information(module, error) || !ts_spend(module->program, 0) ||
        !borrow_from_debug_build(module, error))
        return false;
    ts_guess_missing_information(module);
    keep_variables(module);
    if (!module->program->input.site_keys)
        ts_place_sites(module);
    return ts_describe_sites(module, error);
}

ts_program *ts_program_read(const ts_program_input *input, ts_error *error)
{
    if (input->ptx_size > TS_MAX_PTX_BYTES) {
        ts_error_set(error, "the PTX is larger than the limit of %llu MiB",
                     TS_MAX_PTX_BYTES / TS_MIB);
        return NULL;
    }
    ts_module module = {.program = ts_alloc(1, sizeof(ts_program))};
    copy_input(module.program, input);
    bool was_read = run_stages(&module, error);
    if (!ts_spend(module.program, 0))
        was_read = ts_fail(error, "the PTX takes more than the limit of %llu MiB to read",
                           TS_MAX_PROGRAM_COST / TS_MIB);
    module.program->cost += module.program->arena.bytes;
    free(module.marks.items);
    free(module.files.items);
    free(module.variables.items);
    free(module.holdings.items);
    for (int i = 0; i < TS_SECTION_COUNT; i++)
        free(module.sections[i].data);
    if (was_read)
        return module.program;
    ts_program_free(module.program);
    return NULL;
}

void ts_program_free(ts_program *program)
{
    if (!program)
        return;
    ts_arena_free(&program->arena);
    free(program);
}
