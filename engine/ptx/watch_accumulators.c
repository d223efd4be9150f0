// Where code uses what a wgmma leaves, so that a use before the wait can be found. A -G build
// stores the results on the stack at once, so there it is their addresses that tell.
#include <stdlib.h>

#include "ptx/watching.h"

enum { MOST_COPIES = 8 }; // of a loaded value, one after another

static bool is_wgmma(const ts_instruction *instruction)
{
    return ts_has_modifier(instruction, "mma_async") && instruction->operand_count &&
           instruction->operands[0].count;
}

// Past this, what was in flight may have been waited for.
static bool ends_run(const ts_module *module, uint32_t index)
{
    const ts_instruction *instruction = &module->instructions[index];
    uint32_t count;
    const ts_operand *targets = ts_jump_targets(instruction, &count);
    return (count && targets->index != index + 1) || ts_has_opcode(instruction, "call") ||
           ts_has_opcode(instruction, "ret") || ts_has_modifier(instruction, "wait_group");
}

static bool may_be_on_stack(const ts_register_map *map, const ts_instruction *access,
                            const ts_operand *address)
{
    if (!map->module->is_debug || address->kind != TS_OPERAND_REGISTER ||
        ts_has_modifier(access, "global") || ts_has_modifier(access, "shared"))
        return false;
    ts_address_base base = map->bases[address->index];
    return base.kind != TS_FROM_PARAMETER &&
           (base.kind != TS_FROM_SYMBOL || base.symbol == map->function->frame);
}

static bool only_moves(const ts_register_map *map, const ts_instruction *reader)
{
    return ts_has_opcode(reader, "mov") || is_wgmma(reader) ||
           (ts_has_opcode(reader, "st") && may_be_on_stack(map, reader, reader->operands));
}

static void watch_address(ts_watcher *watcher, ts_watch_kind kind, uint32_t index,
                          const ts_operand *address, uint32_t accumulator)
{
    TS_PUSH(watcher->reading->watches,
            (ts_watch){kind, index, address->index, .constant_index = address->value,
                       .slot = accumulator});
}

// Marks its results and the copies that follow it at once, and watches the first and last store.
static void follow_results(ts_watcher *watcher, uint32_t index, uint32_t *accumulators)
{
    const ts_register_map *map = &watcher->map;
    const ts_instruction *instructions = map->module->instructions;
    const ts_operand *results = instructions[index].operands;
    uint32_t accumulator = results->items[0].index, ends[2] = {0}, stores = 0;
    for (uint32_t i = 0; i < results->count; i++)
        if (results->items[i].kind == TS_OPERAND_REGISTER)
            accumulators[results->items[i].index] = accumulator + 1;
    for (uint32_t at = index + 1;
         at < map->function->end && !ends_run(map->module, at) && !is_wgmma(&instructions[at]);
         at++) {
        const ts_operand *operands = instructions[at].operands;
        if (instructions[at].operand_count != 2 || operands[1].kind != TS_OPERAND_REGISTER ||
            accumulators[operands[1].index] != accumulator + 1 ||
            !only_moves(map, &instructions[at]))
            continue;
        if (ts_has_opcode(&instructions[at], "st"))
            ends[stores++ > 0] = at;
        else if (operands[0].kind == TS_OPERAND_REGISTER)
            accumulators[operands[0].index] = accumulator + 1;
    }
    // A function's own frame may be another's by the time of the wait.
    if (stores != results->count || !ends[1] ||
        (!map->function->is_kernel &&
         map->bases[instructions[ends[0]].operands->index].kind < TS_FROM_ELSEWHERE))
        return;
    for (int i = 0; i < 2; i++)
        watch_address(watcher, TS_WATCH_ACCUMULATOR_KEPT, ends[i], instructions[ends[i]].operands,
                      accumulator);
}

typedef struct use_search {
    const uint32_t *accumulators;
    uint32_t found;
} use_search;

static void note_source(void *context, uint32_t reg)
{
    use_search *search = context;
    search->found = search->accumulators[reg] ? reg : search->found;
}

// One watch serves a run of uses, as long as no wgmma comes between.
static void watch_register_uses(ts_watcher *watcher, const uint32_t *accumulators)
{
    const ts_register_map *map = &watcher->map;
    uint32_t watched = 0;
    for (uint32_t i = map->function->first; i < map->function->end; i++) {
        const ts_instruction *reader = &map->module->instructions[i];
        use_search search = {accumulators, TS_NONE};
        if (!only_moves(map, reader))
            ts_visit_sources(reader, note_source, &search);
        if (search.found != TS_NONE && accumulators[search.found] != watched) {
            watched = accumulators[search.found];
            TS_PUSH(watcher->reading->watches,
                    (ts_watch){TS_WATCH_ACCUMULATOR_USE, i, search.found, .slot = watched - 1});
        }
        watched = is_wgmma(reader) || ends_run(map->module, i) ? 0 : watched;
    }
}

// Whether it stores an argument of a function that has no wgmma.
static bool passes_to_other_code(const ts_module *module, uint32_t index, const bool *has_wgmma)
{
    if (!ts_has_opcode(&module->instructions[index], "st"))
        return false;
    uint32_t argument;
    const ts_function *callee = ts_receiving_function(module, index, &argument);
    return callee && !has_wgmma[callee - module->functions];
}

static bool is_used(const ts_register_map *map, uint32_t reg, const bool *has_wgmma, int copies)
{
    TS_EACH_READER (index, map, reg) {
        const ts_instruction *reader = &map->module->instructions[*index];
        bool uses;
        if (ts_copied_register(reader) == reg && ts_has_opcode(reader, "mov"))
            uses = copies < MOST_COPIES &&
                   is_used(map, reader->operands->index, has_wgmma, copies + 1);
        else if (ts_has_modifier(reader, "param"))
            uses = passes_to_other_code(map->module, *index, has_wgmma);
        else
            uses = !only_moves(map, reader);
        if (uses)
            return true;
    }
    return false;
}

static bool feeds_wgmma(const ts_register_map *map, uint32_t reg, const uint32_t *accumulators)
{
    TS_EACH_READER (index, map, reg) {
        const ts_instruction *reader = &map->module->instructions[*index];
        if (ts_copied_register(reader) == reg && accumulators[reader->operands->index])
            return true;
    }
    return accumulators[reg];
}

static void watch_loads(ts_watcher *watcher, const uint32_t *accumulators, const bool *has_wgmma)
{
    const ts_register_map *map = &watcher->map;
    for (uint32_t i = map->function->first; i < map->function->end; i++) {
        const ts_instruction *load = &map->module->instructions[i];
        const ts_operand *operands = load->operands;
        if (ts_has_opcode(load, "ld") && ts_has_modifier(load, "f32") && load->operand_count == 2 &&
            operands[0].kind == TS_OPERAND_REGISTER && may_be_on_stack(map, load, &operands[1]) &&
            !feeds_wgmma(map, operands[0].index, accumulators) &&
            is_used(map, operands[0].index, has_wgmma, 0))
            watch_address(watcher, TS_WATCH_ACCUMULATOR_LOAD, i, &operands[1], TS_NONE);
    }
}

// The functions of the kernels that may issue a wgmma. The caller frees the array.
static bool *beside_wgmma(const ts_module *module, const bool *has_wgmma)
{
    bool *beside = ts_alloc(module->function_count, sizeof *beside);
    for (uint32_t kernel = 0; kernel < module->function_count; kernel++) {
        if (!module->functions[kernel].is_kernel)
            continue;
        bool *reached = ts_reachable_functions(module, kernel), issues = false;
        for (uint32_t i = 0; i < module->function_count; i++)
            issues |= reached[i] && has_wgmma[i];
        for (uint32_t i = 0; issues && i < module->function_count; i++)
            beside[i] |= reached[i];
        free(reached);
    }
    return beside;
}

void ts_watch_accumulators(ts_ptx_reading *reading)
{
    const ts_module *module = reading->module;
    bool *has_wgmma = ts_alloc(module->function_count, sizeof *has_wgmma), has_any = false;
    for (uint32_t i = 0; i < module->instruction_count; i++)
        if (ts_has_opcode(&module->instructions[i], "wgmma") && is_wgmma(&module->instructions[i]))
            has_any = has_wgmma[module->instructions[i].function] = true;
    bool *beside = has_any ? beside_wgmma(module, has_wgmma) : NULL;
    for (uint32_t i = 0; beside && i < module->function_count; i++) {
        const ts_function *function = &module->functions[i];
        if (!function->is_defined || !(has_wgmma[i] || (module->is_debug && beside[i])))
            continue;
        ts_watcher watcher = {.reading = reading, .map = ts_map_registers(reading, function)};
        uint32_t *accumulators = ts_alloc(function->register_count, sizeof *accumulators);
        for (uint32_t at = function->first; has_wgmma[i] && at < function->end; at++)
            if (is_wgmma(&module->instructions[at]))
                follow_results(&watcher, at, accumulators);
        if (has_wgmma[i])
            watch_register_uses(&watcher, accumulators);
        watch_loads(&watcher, accumulators, has_wgmma);
        free(accumulators);
        ts_register_map_free(&watcher.map);
    }
    free(beside);
    free(has_wgmma);
}
