// Follows a kernel's variables and pointer parameters into the functions that one of its calls
// runs.
#include <stdlib.h>

#include "ptx/address_base.h"
#include "ptx/watching.h"

typedef struct call_tracer {
    const ts_module *module;
    ts_address_base **arguments; // per function; NULL until a call to it is met
    bool *is_pending;
    TS_VECTOR(uint32_t) pending;
} call_tracer;

static ts_address_base passed_by(const ts_module *module, const ts_function *caller,
                                 const ts_address_base *registers, const ts_instruction *store)
{
    const ts_operand *operands = store->operands;
    ts_address_base base = ts_operand_base(module, caller, registers, &operands[1]);
    bool is_whole = !operands[0].value && ts_scalar_size(ts_instruction_scalar(store)) ==
                                              module->symbols[operands[0].index].size;
    bool has_region = base.kind == TS_FROM_PARAMETER ||
                      (base.kind == TS_FROM_SYMBOL && base.symbol != caller->frame &&
                       module->symbols[base.symbol].space != TS_SPACE_PARAM);
    return (is_whole && has_region) || base.kind == TS_FROM_DISTANCE
               ? base
               : (ts_address_base){.kind = TS_FROM_ELSEWHERE};
}

// False if the callee is not known.
static bool follow_call(call_tracer *tracer, const ts_address_base *registers, uint32_t index)
{
    const ts_module *module = tracer->module;
    const ts_function *caller = &module->functions[module->instructions[index].function];
    ts_call call;
    if (!ts_call_parts(&module->instructions[index], &call))
        return true;
    if (call.callee->kind != TS_OPERAND_FUNCTION)
        return false;
    uint32_t callee = call.callee->index, count = module->functions[callee].parameter_count, at;
    ts_address_base *passed = ts_alloc(count, sizeof *passed);
    for (uint32_t i = index; i-- > caller->first && ts_receiving_function(module, i, &at);)
        if (at < count && module->instructions[i].operands->kind == TS_OPERAND_SYMBOL)
            ts_merge_base(&passed[at],
                          passed_by(module, caller, registers, &module->instructions[i]));
    bool has_changed = !tracer->arguments[callee];
    if (has_changed)
        tracer->arguments[callee] = ts_alloc(count, sizeof *passed);
    for (uint32_t i = 0; i < count; i++) {
        passed[i].kind = passed[i].kind ? passed[i].kind : TS_FROM_ELSEWHERE;
        has_changed |= ts_merge_base(&tracer->arguments[callee][i], passed[i]);
    }
    free(passed);
    if (has_changed && !tracer->is_pending[callee]) {
        tracer->is_pending[callee] = true;
        TS_PUSH(tracer->pending, callee);
    }
    return true;
}

void ts_trace_call(const ts_module *module, uint32_t call, ts_base_taker *take, void *context)
{
    call_tracer tracer = {module, ts_alloc(module->function_count, sizeof *tracer.arguments),
                          .is_pending = ts_alloc(module->function_count, sizeof(bool))};
    ts_address_base **registers = ts_alloc(module->function_count, sizeof *registers);
    bool is_known =
        follow_call(&tracer, module->functions[module->instructions[call].function].bases, call);
    while (is_known && tracer.pending.count) {
        uint32_t next = tracer.pending.items[--tracer.pending.count];
        const ts_function *function = &module->functions[next];
        tracer.is_pending[next] = false;
        free(registers[next]);
        registers[next] = ts_trace_registers(module, function, tracer.arguments[next]);
        for (uint32_t i = function->first; is_known && i < function->end; i++)
            is_known = follow_call(&tracer, registers[next], i);
    }
    for (uint32_t i = 0; is_known && i < module->site_count; i++) {
        const ts_site *site = &module->sites[i];
        if (!registers[site->function] || !site->address || site->base_symbol != TS_NONE)
            continue;
        ts_address_base base = ts_operand_base(module, &module->functions[site->function],
                                               registers[site->function], site->address);
        if (base.kind == TS_FROM_SYMBOL || base.kind == TS_FROM_PARAMETER)
            take(context, i, base.symbol);
    }
    for (uint32_t i = 0; i < module->function_count; i++) {
        free(registers[i]);
        free(tracer.arguments[i]);
    }
    free(registers);
    free(tracer.arguments);
    free(tracer.is_pending);
    free(tracer.pending.items);
}
