// Gives each instruction its line in the user's source.
#include <string.h>

#include "ptx/stages.h"

static const ts_file *file_numbered(const ts_ptx_reading *reading, uint64_t number)
{
    const ts_file *file = NULL;
    // nvcc numbers its files in order.
    if (number - 1 < reading->files.count && reading->files.items[number - 1].number == number)
        file = &reading->files.items[number - 1];
    for (size_t i = 0; !file && number && i < reading->files.count; i++)
        if (reading->files.items[i].number == number)
            file = &reading->files.items[i];
    return file;
}

uint32_t ts_source_of_file(const ts_ptx_reading *reading, uint64_t number)
{
    const ts_file *file = file_numbered(reading, number);
    return file ? file->source : TS_NONE;
}

static ts_author author_of(const ts_file *file)
{
    if (file && file->source != TS_NONE)
        return TS_BY_USER;
    bool is_arithmetic = file && (strstr(file->path, "/cuda_fp") || strstr(file->path, "/cuda_bf"));
    return is_arithmetic ? TS_BY_ARITHMETIC_HEADER : TS_BY_LIBRARY;
}

// Library code that was inlined keeps the line of the user's code before it.
static ts_location marked_location(const ts_ptx_reading *reading, const ts_line_mark *mark,
                                   ts_location before)
{
    uint32_t source = ts_source_of_file(reading, mark->file);
    if (source != TS_NONE && mark->line)
        return (ts_location){source, mark->line};
    source = ts_source_of_file(reading, mark->inlined_file);
    if (source != TS_NONE && mark->inlined_line)
        return (ts_location){source, mark->inlined_line};
    return before;
}

// An optimised build gives the line of the innermost inlined call alone, and no name.
static const ts_inlined_call *marked_call(ts_ptx_reading *reading, const ts_line_mark *mark)
{
    ts_inlined_call call = {
        "?", {ts_source_of_file(reading, mark->inlined_file), mark->inlined_line}, NULL};
    if (reading->module->is_debug || call.call.source == TS_NONE ||
        ts_source_of_file(reading, mark->file) == TS_NONE)
        return NULL;
    return ts_arena_copy(&reading->module->arena, &call, sizeof call);
}

void ts_resolve_locations(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    bool own_source = ts_has_suffix(module->sources[0].path, ".ptx");
    ts_location location = {0};
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        ts_instruction *instruction = &module->instructions[i];
        ts_function *function = &module->functions[instruction->function];
        const ts_line_mark *mark = &reading->marks.items[i];
        if (own_source) {
            location = (ts_location){0, instruction->ptx_line};
            instruction->starts_line = true;
        } else if (i == function->first) {
            location = marked_location(reading, mark, (ts_location){0});
        } else if (memcmp(mark, mark - 1, sizeof *mark) != 0) {
            location = marked_location(reading, mark, location);
            instruction->inlined = marked_call(reading, mark);
        } else {
            instruction->inlined = instruction[-1].inlined;
        }
        instruction->location = location;
        instruction->author =
            own_source ? TS_BY_USER : author_of(file_numbered(reading, mark->file));
        if (location.line && !function->is_user) {
            function->is_user = true;
            function->location = location;
        }
    }
    if (!own_source)
        ts_place_asm_lines(module);
}
