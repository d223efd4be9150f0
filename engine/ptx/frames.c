// Finds a variable by its place in a frame. Inlined templates put many thousands in one.
#include <stdlib.h>

#include "ptx/stages.h"

typedef struct slot {
    const ts_variable *variable;
    uint64_t reach; // the furthest end of it and of those before it
} slot;

struct ts_frame_index {
    uint32_t count;
    slot slots[]; // by offset
};

static int compare_slots(const void *one, const void *other)
{
    uint32_t a = ((const slot *)one)->variable->frame_offset;
    uint32_t b = ((const slot *)other)->variable->frame_offset;
    return (a > b) - (a < b);
}

static void index_frame(ts_module *module, ts_function *function)
{
    struct ts_frame_index *index =
        ts_arena_alloc(&module->arena, 1, sizeof *index + function->variable_count * sizeof(slot));
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &module->variables[function->first_variable + i];
        if (variable->frame_offset != TS_NONE)
            index->slots[index->count++].variable = variable;
    }
    qsort(index->slots, index->count, sizeof(slot), compare_slots);
    uint64_t reach = 0;
    for (slot *each = index->slots; each < index->slots + index->count; each++)
        each->reach = reach =
            TS_MAX(reach, each->variable->frame_offset + each->variable->type->size);
    function->frame_index = index;
}

void ts_index_frames(ts_module *module)
{
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i].variable_count)
            index_frame(module, &module->functions[i]);
}

// Of variables that overlap, the first declared.
const ts_variable *ts_variable_in_frame(const ts_function *function, uint64_t offset)
{
    const struct ts_frame_index *index = function->frame_index;
    size_t low = TS_LOWER_BOUND(i, index ? index->count : 0,
                                index->slots[i].variable->frame_offset <= offset);
    const ts_variable *found = NULL;
    while (low-- && index->slots[low].reach > offset) {
        const ts_variable *variable = index->slots[low].variable;
        if (offset - variable->frame_offset < variable->type->size && (!found || variable < found))
            found = variable;
    }
    return found;
}

const ts_frame_gap *ts_gap_in_frame(const ts_function *function, uint64_t offset)
{
    const ts_frame_gap *gaps = function->gaps;
    size_t next = TS_LOWER_BOUND(i, function->gap_count, gaps[i].offset + gaps[i].size <= offset);
    return next < function->gap_count && gaps[next].offset <= offset ? &gaps[next] : NULL;
}

// A struct may outlive its name, as the result of the function that was inlined.
bool ts_is_past_scope(const ts_module *module, const ts_variable *variable, uint32_t instruction)
{
    return instruction >= variable->scope_end && !variable->is_parameter &&
           (variable->type->kind != TS_TYPE_STRUCT ||
            !module->instructions[variable->scope_first].inlined);
}
