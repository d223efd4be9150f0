// Matches an instruction against the opcode table, and reads its modifiers.
#include "sim/decoder.h"

enum { MAX_MODIFIERS = 32 };

typedef struct modifier_meaning {
    const char *name;
    uint16_t flags;
    uint8_t rounding;
    uint8_t outcomes; // for which a comparison holds
} modifier_meaning;

static const modifier_meaning meanings[] = {
    {"ftz", .flags = SIM_FLUSH},
    {"sat", .flags = SIM_SATURATE},
    {"satfinite", .flags = SIM_FINITE},
    {"relu", .flags = SIM_RELU},
    {"NaN", .flags = SIM_KEEP_NAN},
    {"xorsign", .flags = SIM_XOR_SIGN},
    {"clamp", .flags = SIM_CLAMP},
    {"shiftamt", .flags = SIM_AS_SHIFT},
    {"rz", .rounding = SIM_TOWARD_ZERO},
    {"rm", .rounding = SIM_DOWN},
    {"rp", .rounding = SIM_UP},
    {"rna", .rounding = SIM_NEAREST_AWAY},
    {"rni", .flags = SIM_INTEGRAL},
    {"rzi", .flags = SIM_INTEGRAL, .rounding = SIM_TOWARD_ZERO},
    {"rmi", .flags = SIM_INTEGRAL, .rounding = SIM_DOWN},
    {"rpi", .flags = SIM_INTEGRAL, .rounding = SIM_UP},
    {"eq", .outcomes = SIM_EQUAL},
    {"ne", .outcomes = SIM_LESS | SIM_GREATER},
    {"lt", .outcomes = SIM_LESS},
    {"le", .outcomes = SIM_LESS | SIM_EQUAL},
    {"gt", .outcomes = SIM_GREATER},
    {"ge", .outcomes = SIM_GREATER | SIM_EQUAL},
    {"lo", .outcomes = SIM_LESS},
    {"ls", .outcomes = SIM_LESS | SIM_EQUAL},
    {"hi", .outcomes = SIM_GREATER, .flags = SIM_HIGH_PART},
    {"hs", .outcomes = SIM_GREATER | SIM_EQUAL},
    {"equ", .outcomes = SIM_UNORDERED | SIM_EQUAL},
    {"neu", .outcomes = SIM_UNORDERED | SIM_LESS | SIM_GREATER},
    {"ltu", .outcomes = SIM_UNORDERED | SIM_LESS},
    {"leu", .outcomes = SIM_UNORDERED | SIM_LESS | SIM_EQUAL},
    {"gtu", .outcomes = SIM_UNORDERED | SIM_GREATER},
    {"geu", .outcomes = SIM_UNORDERED | SIM_GREATER | SIM_EQUAL},
    {"num", .outcomes = SIM_LESS | SIM_EQUAL | SIM_GREATER},
    {"nan", .outcomes = SIM_UNORDERED},
};

static bool same(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

sim_mode ts_sim_instruction_mode(const ts_instruction *instruction)
{
    sim_mode mode = ts_sim_mode(ts_instruction_scalar(instruction));
    for (uint32_t i = instruction->modifier_count; i-- > 0;) {
        const char *modifier = instruction->modifiers[i];
        ts_scalar type = ts_scalar_named(modifier);
        if (type)
            mode.result_type = type;
        for (size_t k = 0; !type && k < TS_COUNT(meanings); k++) {
            if (same(meanings[k].name, modifier)) {
                mode.flags |= meanings[k].flags;
                mode.rounding |= meanings[k].rounding;
                mode.variant |= meanings[k].outcomes;
            }
        }
    }
    // Of the instructions on doubles alone, only those that approximate honour .ftz.
    if (mode.type == TS_F64 && mode.result_type == TS_F64 &&
        !ts_has_modifier(instruction, "approx"))
        mode.flags &= ~SIM_FLUSH;
    return mode;
}

// Whether the group of choices that starts at `choices` has this one.
static bool offers(const char *choices, const char *modifier)
{
    for (size_t wanted = strlen(modifier);; choices++) {
        size_t length = strcspn(choices, "|} ");
        if (length == wanted && memcmp(choices, modifier, length) == 0)
            return true;
        choices += length;
        if (*choices != '|')
            return false;
    }
}

// Each group takes one modifier. They may stand in any order, but for the types among them.
static bool matches(const char *pattern, const ts_instruction *instruction, uint32_t types)
{
    uint32_t left = (uint32_t)sim_low_bits(instruction->modifier_count);
    for (const char *group = pattern; *group; group += strspn(group, " ")) {
        if (*group == '*')
            return true;
        bool is_optional = *group == '{';
        uint32_t types_left = left & types, found = 0;
        uint32_t allowed = left & ~(types_left & (types_left - 1));
        for (uint32_t i = 0; i < instruction->modifier_count && !found; i++)
            if (allowed >> i & 1 && offers(group + is_optional, instruction->modifiers[i]))
                found = 1U << i;
        if (!found && !is_optional)
            return false;
        left &= ~found;
        group += strcspn(group, " ");
    }
    return left == 0;
}

const sim_form *ts_sim_find_form(const ts_instruction *instruction)
{
    if (instruction->modifier_count > MAX_MODIFIERS)
        return NULL;
    uint32_t types = 0;
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (ts_scalar_named(instruction->modifiers[i]))
            types |= 1U << i;
    size_t count;
    const sim_form *forms = ts_sim_forms(&count);
    for (const sim_form *form = forms; form < forms + count; form++)
        if (same(form->opcode, instruction->opcode) && matches(form->modifiers, instruction, types))
            return form;
    return NULL;
}
