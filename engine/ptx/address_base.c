#include "ptx/address_base.h"

#include <stdlib.h>
#include <string.h>

// Enough for any loop nest that a compiler writes; past it nothing is claimed.
enum { MAX_PASSES = 32 };

static const ts_address_base elsewhere = {.kind = TS_FROM_ELSEWHERE};

const ts_operand *ts_destinations(const ts_instruction *instruction, uint32_t *count)
{
    ts_call call;
    *count = 0;
    if (ts_call_parts(instruction, &call)) {
        *count = call.result_count;
        return call.results;
    }
    bool is_barrier = ts_has_opcode(instruction, "bar") || ts_has_opcode(instruction, "barrier");
    if (!instruction->operand_count || instruction->operands[0].is_address ||
        (is_barrier && !ts_has_modifier(instruction, "red")) ||
        ts_has_opcode(instruction, "nanosleep") || ts_has_opcode(instruction, "brx") ||
        ts_has_opcode(instruction, "stackrestore"))
        return NULL;
    const ts_operand *first = &instruction->operands[0];
    *count = first->items ? first->count : 1;
    return first->items ? first->items : first;
}

ts_address_base ts_operand_base(const ts_module *module, const ts_function *function,
                                const ts_address_base *registers, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER)
        return registers[operand->index];
    if (operand->kind != TS_OPERAND_SYMBOL)
        return elsewhere;
    if (operand->index == function->frame)
        return (ts_address_base){.kind = TS_FROM_FRAME, .symbol = operand->index};
    // A device function's parameters and further locals have no region to be held to.
    const ts_symbol *symbol = &module->symbols[operand->index];
    if (symbol->space == TS_SPACE_LOCAL ||
        (symbol->space == TS_SPACE_PARAM && !function->is_kernel))
        return elsewhere;
    return (ts_address_base){.kind = TS_FROM_SYMBOL, .symbol = operand->index};
}

static bool is_address(ts_address_base base)
{
    return base.kind >= TS_FROM_FRAME && base.kind <= TS_FROM_PARAMETER;
}

static ts_address_base moved(ts_address_base base, const ts_operand *distance)
{
    if (base.kind != TS_FROM_FRAME)
        return base;
    uint32_t anchor = distance->kind == TS_OPERAND_INTEGER ? (uint32_t)distance->value : TS_NONE;
    return (ts_address_base){TS_FROM_SYMBOL, base.symbol, anchor};
}

static ts_address_base sum(ts_address_base left, ts_address_base right,
                           const ts_operand *right_operand)
{
    if (!left.kind || !right.kind)
        return (ts_address_base){.kind = TS_FROM_NOTHING_YET};
    if (left.kind == TS_FROM_DISTANCE || right.kind == TS_FROM_DISTANCE)
        return (ts_address_base){.kind = TS_FROM_DISTANCE};
    if (is_address(left) == is_address(right))
        return elsewhere;
    return moved(is_address(left) ? left : right, right_operand);
}

static ts_address_base loaded_parameter(const ts_module *module, const ts_function *function,
                                        const ts_address_base *arguments, const ts_operand *address)
{
    if (address->kind != TS_OPERAND_SYMBOL)
        return elsewhere;
    for (uint32_t i = 0; arguments && i < function->parameter_count; i++)
        if (function->parameters[i].kind == TS_OPERAND_SYMBOL &&
            function->parameters[i].index == address->index)
            return arguments[i];
    if (!function->is_kernel)
        return elsewhere;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const ts_symbol *symbol = &module->symbols[function->parameters[i].index];
        bool may_point =
            symbol->type ? symbol->type->kind == TS_TYPE_POINTER : symbol->size == sizeof(uint64_t);
        if (function->parameters[i].index == address->index && may_point)
            return (ts_address_base){.kind = TS_FROM_PARAMETER, .symbol = address->index};
    }
    return elsewhere;
}

// An optimiser may reach one buffer from a pointer to another, by any arithmetic on the two.
static ts_address_base mixture(const ts_module *module, const ts_function *function,
                               const ts_address_base *registers, const ts_operand *operands,
                               uint32_t count)
{
    for (uint32_t i = 0; i < count && !module->is_debug; i++) {
        ts_address_base base = ts_operand_base(module, function, registers, &operands[i]);
        if (!operands[i].is_address &&
            (base.kind == TS_FROM_PARAMETER || base.kind == TS_FROM_DISTANCE))
            return (ts_address_base){.kind = TS_FROM_DISTANCE};
    }
    return elsewhere;
}

static ts_address_base result_of(const ts_module *module, const ts_function *function,
                                 const ts_address_base *arguments, const ts_address_base *registers,
                                 const ts_instruction *instruction)
{
    const ts_operand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (count < 2 || operands[0].kind != TS_OPERAND_REGISTER)
        return elsewhere;
    ts_address_base first = ts_operand_base(module, function, registers, &operands[1]);
    ts_address_base last = ts_operand_base(module, function, registers, &operands[count - 1]);
    if (ts_has_opcode(instruction, "mov") || ts_has_opcode(instruction, "cvta") ||
        ts_has_opcode(instruction, "cvt"))
        return operands[1].value ? moved(first, &operands[1]) : first;
    if (ts_has_opcode(instruction, "ld"))
        return loaded_parameter(module, function, arguments, &operands[1]);
    if (ts_has_opcode(instruction, "add"))
        return sum(first, last, &operands[count - 1]);
    // A field's offset, where the variable's alignment leaves those bits clear.
    if (ts_has_opcode(instruction, "or") && operands[count - 1].kind == TS_OPERAND_INTEGER &&
        (!first.kind || (first.kind == TS_FROM_SYMBOL && first.symbol == function->frame)))
        return first;
    // From bytes to elements and back.
    if (first.kind == TS_FROM_DISTANCE &&
        (ts_has_opcode(instruction, "div") || ts_has_opcode(instruction, "shr") ||
         ts_has_opcode(instruction, "mul") || ts_has_opcode(instruction, "shl")))
        return first;
    if (ts_has_opcode(instruction, "mad"))
        return sum(mixture(module, function, registers, &operands[1], count - 2), last,
                   &operands[count - 1]);
    if (ts_has_opcode(instruction, "sub") || ts_has_opcode(instruction, "neg") ||
        ts_has_opcode(instruction, "not")) {
        if (last.kind != TS_FROM_ELSEWHERE)
            return last.kind ? (ts_address_base){.kind = TS_FROM_DISTANCE} : last;
        // Subtracting an unknown register may be taking the distance to another address.
        if (is_address(first) && operands[count - 1].kind != TS_OPERAND_INTEGER)
            return (ts_address_base){.kind = TS_FROM_DISTANCE};
        return moved(first, &operands[1]);
    }
    return ts_has_opcode(instruction, "setp")
               ? elsewhere
               : mixture(module, function, registers, &operands[1], count - 1);
}

bool ts_merge_base(ts_address_base *known, ts_address_base found)
{
    if (!found.kind || known->kind == TS_FROM_DISTANCE || !memcmp(known, &found, sizeof found))
        return false;
    if (known->kind && found.kind != TS_FROM_DISTANCE)
        found = elsewhere;
    bool changed = known->kind != found.kind;
    *known = found;
    return changed;
}

static bool trace_once(const ts_module *module, const ts_function *function,
                       const ts_address_base *arguments, ts_address_base *registers)
{
    bool changed = false;
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        ts_address_base result = result_of(module, function, arguments, registers, instruction);
        uint32_t count;
        const ts_operand *written = ts_destinations(instruction, &count);
        for (uint32_t k = 0; k < count; k++)
            if (written[k].kind == TS_OPERAND_REGISTER)
                changed |= ts_merge_base(&registers[written[k].index], result);
    }
    return changed;
}

ts_address_base *ts_trace_registers(const ts_module *module, const ts_function *function,
                                    const ts_address_base *arguments)
{
    ts_address_base *registers = ts_alloc(function->register_count, sizeof *registers);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i].kind == TS_OPERAND_REGISTER)
            registers[function->parameters[i].index] = elsewhere;
    for (int pass = 0; pass < MAX_PASSES; pass++)
        if (!trace_once(module, function, arguments, registers))
            return registers;
    for (uint32_t i = 0; i < function->register_count; i++)
        registers[i] = elsewhere;
    return registers;
}

void ts_keep_register_bases(ts_module *module, ts_function *function)
{
    ts_address_base *traced = ts_trace_registers(module, function, NULL);
    function->bases =
        ts_arena_copy(&module->arena, traced, function->register_count * sizeof *traced);
    free(traced);
}

static bool moves_unchanged(const ts_instruction *instruction, const char *name,
                            ts_operand_kind kind, uint32_t index)
{
    const ts_operand *operands = instruction->operands;
    return instruction->operand_count == 2 && !strcmp(instruction->name, name) &&
           operands[0].kind == TS_OPERAND_REGISTER && operands[1].kind == kind &&
           operands[1].index == index && !operands[1].value;
}

bool ts_has_frame_prologue(const ts_module *module, const ts_function *function)
{
    if (function->frame == TS_NONE || function->end - function->first <= TS_PROLOGUE_LENGTH)
        return false;
    const ts_instruction *first = &module->instructions[function->first];
    return moves_unchanged(first, "mov.u64", TS_OPERAND_SYMBOL, function->frame) &&
           moves_unchanged(first + 1, "cvta.local.u64", TS_OPERAND_REGISTER,
                           first->operands->index);
}
