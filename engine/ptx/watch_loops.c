// Finds where a loop comes round to a variable that it declares. PTX shows no declaration, and
// leaves the variable its value from the last trip.
#include <stdlib.h>
#include <string.h>

#include "ptx/watching.h"

// Outside a scope, a few copies and jumps may come before the next line.
enum { MAX_UNPLACED = 1024 };

// The instructions with no line of their own that a thread can get to from a scope. It may still be
// in the scope there.
typedef struct surroundings {
    const ts_instruction *instructions;
    const ts_variable *variable;
    uint32_t found[MAX_UNPLACED], count;
    bool leads_to_first; // of the scope
} surroundings;

static bool surrounds(const surroundings *around, uint32_t index)
{
    for (uint32_t i = 0; i < around->count; i++)
        if (around->found[i] == index)
            return true;
    return false;
}

static void go_to(surroundings *around, uint32_t index)
{
    const ts_instruction *instruction = &around->instructions[index];
    around->leads_to_first |= index == around->variable->scope_first;
    if ((index < around->variable->scope_first || index >= around->variable->scope_end) &&
        !(instruction->starts_line && instruction->location.line) && around->count < MAX_UNPLACED &&
        !surrounds(around, index))
        around->found[around->count++] = index;
}

static void go_on_from(surroundings *around, uint32_t index)
{
    const ts_instruction *instruction = &around->instructions[index];
    uint32_t count;
    const ts_operand *labels = ts_jump_targets(instruction, &count);
    for (uint32_t i = 0; i < count; i++)
        if (labels[i].kind == TS_OPERAND_LABEL)
            go_to(around, labels[i].index);
    if (instruction->guard != TS_NONE || (!count && !ts_has_opcode(instruction, "ret")))
        go_to(around, index + 1);
}

// An instruction that comes before the variable begins and never while it lasts; or TS_NONE. Its
// scope's first will not do if an inner loop starts there.
static uint32_t point_before(const ts_register_map *map, const ts_variable *variable)
{
    surroundings around = {map->module->instructions, variable, .count = 0};
    uint32_t last = map->function->end - 1;
    for (uint32_t i = variable->scope_first; i < TS_MIN(variable->scope_end, last); i++)
        go_on_from(&around, i);
    for (uint32_t i = 0; i < around.count; i++)
        if (around.found[i] < last)
            go_on_from(&around, around.found[i]);
    uint32_t point = variable->scope_first - around.leads_to_first;
    while (surrounds(&around, point))
        point--;
    return around.count < MAX_UNPLACED ? point : TS_NONE;
}

// Per instruction: how many jumps lead back over it.
static uint32_t *count_loops(const ts_register_map *map)
{
    uint32_t first = map->function->first, size = map->function->end - first, count;
    uint32_t *loops = ts_alloc(size + 1ULL, sizeof *loops);
    for (uint32_t at = 0; at < size; at++) {
        const ts_operand *labels = ts_jump_targets(&map->module->instructions[first + at], &count);
        for (uint32_t i = 0; i < count; i++) {
            if (labels[i].kind == TS_OPERAND_LABEL && labels[i].index - first <= at) {
                loops[labels[i].index - first]++;
                loops[at + 1]--;
            }
        }
    }
    for (uint32_t at = 1; at < size; at++)
        loops[at] += loops[at - 1];
    return loops;
}

// An inlined function builds the struct that it returns in its caller's.
static bool has_own_place(const ts_function *function, const ts_variable *variable)
{
    return variable->starts_unwritten &&
           ts_variable_in_frame(function, variable->frame_offset) == variable;
}

static int compare_redeclarations(const void *one, const void *other)
{
    const ts_redeclaration *a = one, *b = other;
    if (a->instruction != b->instruction)
        return a->instruction < b->instruction ? -1 : 1;
    return (a->variable > b->variable) - (a->variable < b->variable);
}

void ts_find_redeclarations(ts_watcher *watcher)
{
    const ts_function *function = watcher->map.function;
    ts_module *module = watcher->reading->module;
    uint32_t *loops = count_loops(&watcher->map);
    watcher->redeclarations.count = 0;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &module->variables[function->first_variable + i];
        bool is_in_frame = variable->frame_offset != TS_NONE;
        if (variable->scope_first == function->first ||
            !loops[variable->scope_first - function->first] ||
            (is_in_frame ? !has_own_place(function, variable)
                         : ts_has_initializer(watcher, variable)) ||
            !ts_spend(module, variable->scope_end - variable->scope_first + MAX_UNPLACED))
            continue;
        uint32_t point = point_before(&watcher->map, variable);
        if (point - function->first >= function->end - function->first ||
            !loops[point - function->first])
            continue;
        if (is_in_frame)
            TS_PUSH(watcher->reading->watches,
                    (ts_watch){TS_WATCH_REFILL, point, variable->frame_offset,
                               .filled_offset = variable->frame_offset,
                               .filled_size = (uint32_t)variable->type->size});
        else
            TS_PUSH(watcher->redeclarations,
                    (ts_redeclaration){point, function->first_variable + i});
    }
    free(loops);
    if (watcher->redeclarations.count)
        qsort(watcher->redeclarations.items, watcher->redeclarations.count,
              sizeof(ts_redeclaration), compare_redeclarations);
}
