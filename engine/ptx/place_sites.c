// Decides where a run reports events.
#include <stdlib.h>
#include <string.h>

#include "ptx/line_steps.h"
#include "ptx/module.h"
#include "ptx/operation.h"
#include "ptx/provenance.h"

typedef struct placer {
    const ts_module *module;
    const ts_program *program;
    bool *is_reported; // per instruction: its own operation gets a site
    bool *reports;     // per function: it, or one that it calls, has a site
    TS_VECTOR(ts_site_key) keys;
} placer;

// The holdings of one function, chained by register.
typedef struct holders {
    const ts_holding *holdings;
    uint32_t *first, *next;
} holders;

// Stack traffic matters only where it changes one of the user's variables or can go astray.
static bool access_matters(const ts_program *program, const ts_function *function,
                           const ts_site *site, ts_provenance base)
{
    if (base.kind != TS_FROM_FRAME && base.kind != TS_FROM_SYMBOL)
        return true;
    if (base.symbol != function->frame)
        return program->symbols[base.symbol].space != TS_SPACE_PARAM;
    if (!function->is_user || base.kind == TS_FROM_SYMBOL)
        return function->is_user;
    int64_t offset = site->address->value;
    if (offset < 0 || (uint64_t)offset + site->width > program->symbols[base.symbol].size)
        return true;
    return site->kind != TS_EVENT_LOAD &&
           ts_variable_in_frame(program, function, (uint64_t)offset) != NULL;
}

static void find_operations(placer *placer, uint32_t index)
{
    const ts_program *program = placer->program;
    const ts_function *function = &program->functions[index];
    ts_provenance *registers = ts_trace_registers(program, function);
    placer->reports[index] = function->is_user;
    for (uint32_t i = function->first; i < function->end; i++) {
        ts_site site = {0};
        if (!ts_describe_operation(program, &program->instructions[i], &site) ||
            site.kind == TS_EVENT_CALL)
            continue;
        placer->is_reported[i] =
            !ts_is_access(site.kind) ||
            access_matters(program, function, &site,
                           ts_operand_provenance(program, function, registers, site.address));
        placer->reports[index] |= placer->is_reported[i];
    }
    free(registers);
}

// A call is reported where it enters the user's code, or leaves it for code that reports.
static bool mark_calls(placer *placer)
{
    const ts_program *program = placer->program;
    bool changed = false;
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        uint32_t caller = program->instructions[i].function;
        ts_call call;
        if (!ts_call_parts(&program->instructions[i], &call))
            continue;
        bool is_direct = call.callee->kind == TS_OPERAND_FUNCTION;
        if (is_direct && !placer->reports[call.callee->index])
            continue;
        placer->is_reported[i] = !is_direct || program->functions[caller].is_user ||
                                 program->functions[call.callee->index].is_user;
        changed |= !placer->reports[caller];
        placer->reports[caller] = true;
    }
    return changed;
}

// Holdings are in the order of their variables, and a function's variables stand together.
static size_t first_holding_from(const ts_module *module, uint32_t variable)
{
    size_t low = 0, high = module->holdings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (module->holdings.items[middle].variable < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static holders chain_holdings(const ts_module *module, const ts_function *function)
{
    size_t begin = first_holding_from(module, function->first_variable);
    size_t end = first_holding_from(module, function->first_variable + function->variable_count);
    uint32_t count = (uint32_t)(end - begin);
    static const ts_holding none;
    holders chains = {count ? module->holdings.items + begin : &none,
                      ts_alloc(function->register_count, sizeof(uint32_t)),
                      ts_alloc(count, sizeof(uint32_t))};
    memset(chains.first, 0xff, function->register_count * sizeof(uint32_t));
    for (uint32_t i = count; i--;) {
        uint32_t *first = &chains.first[chains.holdings[i].source_register];
        if (*first != TS_NONE &&
            !memcmp(&chains.holdings[*first], &chains.holdings[i], sizeof(ts_holding)))
            continue;
        chains.next[i] = *first;
        *first = i;
    }
    return chains;
}

// Where branches meet, the compiler copies a variable between two of its own registers.
static bool merely_moves(const holders *chains, const ts_instruction *instruction,
                         const ts_holding *holding)
{
    if (strcmp(instruction->opcode, "mov") != 0 || instruction->operand_count != 2 ||
        instruction->operands[1].kind != TS_OPERAND_REGISTER)
        return false;
    uint32_t source = chains->first[instruction->operands[1].index];
    return source != TS_NONE && chains->next[source] == TS_NONE &&
           chains->holdings[source].variable == holding->variable &&
           chains->holdings[source].offset == holding->offset;
}

static void add_key(placer *placer, ts_event_kind kind, uint32_t instruction)
{
    TS_PUSH(placer->keys, (ts_site_key){.kind = kind, .instruction = instruction});
}

static void add_variable_keys(placer *placer, const holders *chains, uint32_t index)
{
    const ts_instruction *instruction = &placer->program->instructions[index];
    uint32_t count;
    const ts_operand *written = ts_destinations(instruction, &count);
    for (uint32_t k = 0; k < count; k++) {
        if (written[k].kind != TS_OPERAND_REGISTER)
            continue;
        for (uint32_t at = chains->first[written[k].index]; at != TS_NONE; at = chains->next[at]) {
            const ts_holding *holding = &chains->holdings[at];
            if (!ts_spend(placer->module->program, sizeof(ts_site_key)))
                return;
            if (!merely_moves(chains, instruction, holding))
                TS_PUSH(placer->keys,
                        (ts_site_key){TS_EVENT_VARIABLE, index,
                                      placer->program->variables[holding->variable].key,
                                      holding->offset, holding->source_register});
        }
    }
}

static void add_function_keys(placer *placer, const ts_function *function)
{
    holders chains = chain_holdings(placer->module, function);
    bool *steps = ts_find_line_steps(placer->program, function);
    if (function->is_user || function->is_kernel)
        add_key(placer, TS_EVENT_ENTER, function->first);
    for (uint32_t i = function->first; i < function->end; i++) {
        if (steps[i - function->first])
            add_key(placer, TS_EVENT_LINE, i);
        if (placer->is_reported[i]) {
            ts_site site = {0};
            ts_describe_operation(placer->program, &placer->program->instructions[i], &site);
            add_key(placer, site.kind, i);
            if (site.kind == TS_EVENT_CALL)
                add_key(placer, TS_EVENT_RETURN, i);
        }
        add_variable_keys(placer, &chains, i);
    }
    free(steps);
    free(chains.first);
    free(chains.next);
}

void ts_place_sites(ts_module *module)
{
    ts_program *program = module->program;
    placer placer = {.module = module,
                     .program = program,
                     .is_reported = ts_alloc(program->instruction_count, sizeof(bool)),
                     .reports = ts_alloc(program->function_count, sizeof(bool))};
    for (uint32_t i = 0; i < program->function_count; i++)
        find_operations(&placer, i);
    while (mark_calls(&placer) && ts_spend(program, program->instruction_count))
        continue;
    for (uint32_t next = 0; next < program->instruction_count;) {
        const ts_function *function = &program->functions[program->instructions[next].function];
        add_function_keys(&placer, function);
        next = function->end;
    }
    program->input.site_keys =
        ts_arena_copy(&program->arena, placer.keys.items, placer.keys.count * sizeof(ts_site_key));
    program->input.site_key_count = (uint32_t)placer.keys.count;
    free(placer.keys.items);
    free(placer.is_reported);
    free(placer.reports);
}
