#include "standin/texture_code.h"

#include <stdlib.h>
#include <string.h>

#include "standin/call.h"
#include "standin/device_code.h"
#include "standin/texture_descriptor.h"

typedef struct lowering {
    const ts_module *module;
    const ts_instruction *instruction;
    ts_buffer text;
    bool calls_sampler;
} lowering;

// For "%.*s".
#define TEXT(lower, operand)                                                                       \
    (int)((operand)->span.end - (operand)->span.begin),                                            \
        (lower)->module->code + (operand)->span.begin

static const ts_operand *item_of(const ts_operand *operand, uint32_t index)
{
    if (operand->kind == TS_OPERAND_LIST)
        return index < operand->count ? &operand->items[index] : NULL;
    return index ? NULL : operand;
}

// 0 for a geometry that is not covered.
static unsigned geometry_of(const ts_instruction *instruction)
{
    static const struct {
        const char *name;
        unsigned access;
    } known[] = {{"1d", 1},
                 {"2d", 2},
                 {"3d", 3},
                 {"a1d", 1 | ACCESS_LAYERED},
                 {"a2d", 2 | ACCESS_LAYERED},
                 {"cube", 2 | ACCESS_CUBE},
                 {"acube", 2 | ACCESS_CUBE | ACCESS_LAYERED}};
    for (size_t i = 0; i < TS_COUNT(known); i++)
        if (ts_has_modifier(instruction, known[i].name))
            return known[i].access;
    return 0;
}

// Declares and fills the parameters p0 to p(count + 1). `place` is [object, {coordinates}].
static void pass_place(lowering *lower, const ts_operand *place, unsigned access, uint32_t count)
{
    ts_buffer_printf(
        &lower->text,
        "{ .param .b64 p0; st.param.b64 [p0], %.*s; .param .b32 p1; st.param.b32 [p1], %u; ",
        TEXT(lower, &place->items[0]), access);
    for (uint32_t i = 0; i < count; i++) {
        const ts_operand *coordinate = item_of(&place->items[1], i);
        ts_buffer_printf(&lower->text, ".param .b32 p%u; st.param.b32 [p%u], ", i + 2, i + 2);
        if (coordinate)
            ts_buffer_printf(&lower->text, "%.*s; ", TEXT(lower, coordinate));
        else
            ts_buffer_printf(&lower->text, "0; ");
    }
}

static void lower_texture(lowering *lower, unsigned access)
{
    const ts_instruction *instruction = lower->instruction;
    if (ts_instruction_scalar(instruction) == TS_S32)
        access |= ACCESS_INTEGERS;
    if (ts_has_opcode(instruction, "tld4"))
        access |= ACCESS_GATHERS | (unsigned)strcspn("rgba", instruction->modifiers[0])
                                       << ACCESS_DETAIL_SHIFT;
    for (uint32_t channel = 0; channel < instruction->operands->count; channel++) {
        pass_place(lower, &instruction->operands[1], access, 4);
        ts_buffer_printf(&lower->text, ".param .b32 p6; st.param.b32 [p6], ");
        if (instruction->operand_count > 2)
            ts_buffer_printf(&lower->text, "%.*s", TEXT(lower, &instruction->operands[2]));
        else
            ts_buffer_printf(&lower->text, "0");
        ts_buffer_printf(&lower->text,
                         "; .param .b32 p7; st.param.b32 [p7], %u; .param .b32 got; "
                         "call (got), tilestep_texture, (p0, p1, p2, p3, p4, p5, p6, p7); "
                         "ld.param.b32 %.*s, [got]; } ",
                         channel, TEXT(lower, &instruction->operands->items[channel]));
    }
}

static void lower_surface(lowering *lower, unsigned access)
{
    const ts_instruction *instruction = lower->instruction;
    bool loads = ts_has_opcode(instruction, "suld");
    const ts_operand *values = &instruction->operands[!loads];
    uint32_t size = ts_scalar_size(ts_instruction_scalar(instruction)),
             count = TS_MAX(values->count, 1U);
    access |= ts_has_modifier(instruction, "clamp") * ACCESS_CLAMPS |
              ts_has_modifier(instruction, "trap") * ACCESS_TRAPS |
              size * count << ACCESS_DETAIL_SHIFT;
    pass_place(lower, &instruction->operands[loads], access, 3);
    ts_buffer_printf(&lower->text,
                     ".param .b64 got; call (got), tilestep_surface, (p0, p1, p2, p3, p4); "
                     ".reg .b64 texel; ld.param.b64 texel, [got]; .reg .pred is_in; "
                     "setp.ne.u64 is_in, texel, 0; ");
    for (uint32_t i = 0; i < count; i++) {
        const ts_operand *value = item_of(values, i);
        if (loads)
            ts_buffer_printf(&lower->text, "mov.b%u %.*s, 0; @is_in ld.b%u %.*s, [texel+%u]; ",
                             TS_MAX(size, 2U) * 8, TEXT(lower, value), size * 8, TEXT(lower, value),
                             i * size);
        else
            ts_buffer_printf(&lower->text, "@is_in st.b%u [texel+%u], %.*s; ", size * 8, i * size,
                             TEXT(lower, value));
    }
    ts_buffer_printf(&lower->text, "} ");
}

static bool is_place(const ts_operand *operand)
{
    return operand->is_address && operand->kind == TS_OPERAND_LIST && operand->count == 2;
}

// Returns false for any other instruction, and for a form that is not covered.
static bool lower_instruction(lowering *lower)
{
    const ts_instruction *instruction = lower->instruction;
    const ts_operand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    unsigned access = count >= 2 && instruction->guard == TS_NONE ? geometry_of(instruction) : 0;
    if (access && (ts_has_opcode(instruction, "tex") || ts_has_opcode(instruction, "tld4")) &&
        is_place(&operands[1]) && operands->kind == TS_OPERAND_LIST &&
        count == 2U + ts_has_modifier(instruction, "level") &&
        !ts_has_modifier(instruction, "f16") && !ts_has_modifier(instruction, "f16x2"))
        lower_texture(lower, access);
    else if (access && ts_has_modifier(instruction, "b") &&
             (ts_has_opcode(instruction, "suld")
                  ? is_place(&operands[1])
                  : ts_has_opcode(instruction, "sust") && is_place(operands)))
        lower_surface(lower, access);
    else
        return false;
    return lower->calls_sampler = true;
}

char *without_texture_instructions(char *ptx)
{
    if (!strstr(ptx, "tex.") && !strstr(ptx, "tld4.") && !strstr(ptx, "suld.") &&
        !strstr(ptx, "sust."))
        return ptx;
    ts_error error = {0};
    ts_source none = {"", "", 0};
    ts_module *module = ts_module_read(
        &(ts_module_input){ptx, strlen(ptx), .sources = &none, .source_count = 1}, &error);
    require(module, &error);
    lowering lower = {module};
    uint32_t copied = 0;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        lower.instruction = &module->instructions[i];
        ts_span span = lower.instruction->span;
        if (span.begin < copied || span.begin == span.end)
            continue;
        ts_buffer_add(&lower.text, ptx + copied, span.begin - copied);
        copied = lower_instruction(&lower) ? span.end : span.begin;
    }
    ts_buffer_printf(&lower.text, "%s", ptx + copied);
    ts_module_free(module);
    if (lower.calls_sampler) {
        free(ptx);
        ptx = with_own_code("sampler.cu", lower.text.data);
    }
    free(lower.text.data);
    return ptx;
}
