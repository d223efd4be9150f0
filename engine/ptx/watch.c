// The stage that decides what to watch.
#include <stdlib.h>

#include "ptx/operation.h"
#include "ptx/watching.h"

bool ts_keeps_locals(const ts_module *module)
{
    return module->is_debug && !ts_has_suffix(module->sources[0].path, ".ptx");
}

static void watch_unknown_instructions(ts_ptx_reading *reading)
{
    const ts_module *module = reading->module;
    for (uint32_t i = 0; i < module->instruction_count; i++)
        if (!ts_is_known_instruction(module, &module->instructions[i]))
            TS_PUSH(reading->watches, (ts_watch){TS_WATCH_UNKNOWN, i, TS_NONE, .name = NULL});
}

// kernels/opencl/prelude.h moves what it has to tell into a register of this name.
static void watch_group_copies(ts_ptx_reading *reading)
{
    const ts_module *module = reading->module;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        const ts_instruction *move = &module->instructions[i];
        const ts_register *registers = module->functions[move->function].registers;
        if (ts_has_opcode(move, "mov") && move->operand_count == 2 &&
            move->operands[0].kind == TS_OPERAND_REGISTER &&
            move->operands[1].kind == TS_OPERAND_REGISTER &&
            !strcmp(registers[move->operands[0].index].name, "tilestep_group_copy") &&
            ts_scalar_size(registers[move->operands[1].index].scalar) == sizeof(uint64_t))
            TS_PUSH(reading->watches,
                    (ts_watch){TS_WATCH_GROUP_COPY, i, move->operands[1].index, .name = NULL});
    }
}

static void watch_variables(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    ts_watcher watcher = {.reading = reading, .statements.module = module};
    for (uint32_t i = 0; i < module->function_count && ts_spend(module, 0); i++) {
        ts_function *function = &module->functions[i];
        if (!function->is_user)
            continue;
        watcher.map = ts_map_registers(reading, function);
        ts_survey_frame(&watcher, function);
        ts_watch_indices(&watcher);
        ts_find_redeclarations(&watcher);
        ts_watch_registers(&watcher);
        ts_watch_pointers(&watcher);
        ts_watch_folded_uses(&watcher);
        ts_register_map_free(&watcher.map);
    }
    for (uint32_t i = 0; i < module->function_count && ts_spend(module, 0); i++) {
        const ts_function *function = &module->functions[i];
        if (!function->is_user && !(function->is_defined && watcher.has_filler))
            continue;
        watcher.map = ts_map_registers(reading, function);
        ts_watch_stack(&watcher);
        ts_register_map_free(&watcher.map);
    }
    free(watcher.redeclarations.items);
    ts_statement_reader_close(&watcher.statements);
}

// A variable begins before its first instruction uses it.
static int rank(ts_watch_kind kind)
{
    return kind == TS_WATCH_UNSET ? -1 : (int)kind;
}

int ts_compare_watches(const void *left, const void *right)
{
    const ts_watch *a = left, *b = right;
    if (a->instruction != b->instruction)
        return a->instruction < b->instruction ? -1 : 1;
    if (a->kind != b->kind)
        return rank(a->kind) < rank(b->kind) ? -1 : 1;
    return (a->source_register > b->source_register) - (a->source_register < b->source_register);
}

void ts_find_watches(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    watch_unknown_instructions(reading);
    if (module->dialect == TS_DIALECT_OPENCL)
        watch_group_copies(reading);
    ts_watch_accumulators(reading);
    if (ts_keeps_locals(module))
        watch_variables(reading);
    if (!reading->watches.count)
        return;
    // `t[i][i]` has one index for two arrays, and the smaller bound serves for both.
    ts_watch *watches = reading->watches.items;
    qsort(watches, reading->watches.count, sizeof *watches, ts_compare_watches);
    size_t kept = 1;
    for (const ts_watch *next = watches + 1; next < watches + reading->watches.count; next++) {
        if (ts_compare_watches(next, &watches[kept - 1]))
            watches[kept++] = *next;
        else if (next->array && next->array->count < watches[kept - 1].array->count)
            watches[kept - 1] = *next;
    }
    reading->watches.count = kept;
}
