// ptxas merges neighbouring accesses to shared memory into one of up to 16 bytes, where it can
// prove their alignment. Costs are those of what it leaves. The rules were read off its output.
#include <stdlib.h>
#include <string.h>

#include "ptx/address_base.h"
#include "ptx/operation.h"
#include "ptx/stages.h"

enum { WIDEST = 16, MOST_PARTS = 4, KNOWN_BITS = 4, MAX_RUN = 512, UNSEEN = KNOWN_BITS + 1 };

// The value is `rest` modulo 2 to the power of `bits`.
typedef struct low_bits {
    uint8_t bits, rest;
} low_bits;

typedef struct merger {
    ts_module *module;
    const ts_function *function;
    low_bits *registers;
    TS_VECTOR(ts_site *) run; // loads or stores that nothing keeps apart
} merger;

static low_bits known(unsigned bits, uint64_t value)
{
    bits = TS_MIN(bits, (unsigned)KNOWN_BITS);
    return (low_bits){(uint8_t)bits, (uint8_t)(value & ((1U << bits) - 1))};
}

static unsigned zeros(low_bits value)
{
    return (unsigned)__builtin_ctz(value.rest | 1U << value.bits);
}

// A kernel's shared variables lie in the order of their declarations.
static uint64_t place_of(const ts_module *module, uint32_t index)
{
    const ts_symbol *wanted = &module->symbols[index], *symbol = wanted;
    if (wanted->function == TS_NONE)
        return 0;
    while (symbol > module->symbols && symbol[-1].function == wanted->function)
        symbol--;
    uint64_t at = 0;
    for (; symbol < wanted; symbol++)
        if (symbol->space == TS_SPACE_SHARED)
            at = ts_round_up(at, TS_MAX(symbol->align, 1U)) + symbol->size;
    return ts_round_up(at, TS_MAX(wanted->align, 1U));
}

static low_bits bits_of(const merger *merger, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_INTEGER)
        return known(KNOWN_BITS, (uint64_t)operand->value);
    if (operand->kind == TS_OPERAND_SYMBOL &&
        merger->module->symbols[operand->index].space == TS_SPACE_SHARED)
        return known(zeros(known(KNOWN_BITS, place_of(merger->module, operand->index))),
                     (uint64_t)operand->value);
    if (operand->kind != TS_OPERAND_REGISTER || merger->registers[operand->index].bits == UNSEEN)
        return known(0, 0);
    low_bits base = merger->registers[operand->index];
    return known(base.bits, base.rest + (uint64_t)operand->value);
}

static low_bits sum(low_bits a, low_bits b)
{
    return known(TS_MIN(a.bits, b.bits), (uint64_t)a.rest + b.rest);
}

static low_bits product(low_bits a, low_bits b)
{
    return known(TS_MIN(a.bits + zeros(b), b.bits + zeros(a)), (uint64_t)a.rest * b.rest);
}

static low_bits result_of(const merger *merger, const ts_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    low_bits in[3] = {{0}};
    for (uint32_t i = 1; i < TS_MIN(instruction->operand_count, 4U); i++)
        in[i - 1] = bits_of(merger, &instruction->operands[i]);
    if (ts_scalar_kind(ts_instruction_scalar(instruction)) == TS_TYPE_FLOAT ||
        ts_has_modifier(instruction, "hi"))
        return known(0, 0);
    if (!strcmp(opcode, "mov") || !strcmp(opcode, "cvt"))
        return in[0];
    if (!strcmp(opcode, "add"))
        return sum(in[0], in[1]);
    if (!strcmp(opcode, "sub"))
        return sum(in[0], known(in[1].bits, -(uint64_t)in[1].rest));
    if (!strcmp(opcode, "mul"))
        return product(in[0], in[1]);
    if (!strcmp(opcode, "mad"))
        return sum(product(in[0], in[1]), in[2]);
    if (!strcmp(opcode, "shl") && instruction->operand_count == 3 &&
        instruction->operands[2].kind == TS_OPERAND_INTEGER)
        return product(in[0], known(KNOWN_BITS, 1ULL << (instruction->operands[2].value & 63)));
    if (!strcmp(opcode, "and"))
        return known(TS_MAX(zeros(in[0]), zeros(in[1])), 0);
    if (!strcmp(opcode, "or") || !strcmp(opcode, "xor"))
        return known(TS_MIN(in[0].bits, in[1].bits),
                     *opcode == 'o' ? in[0].rest | in[1].rest : in[0].rest ^ in[1].rest);
    return known(!strcmp(opcode, "selp") ? TS_MIN(zeros(in[0]), zeros(in[1])) : 0, 0);
}

// Of a register that is written in several places, only its low zeros are known.
static void find_low_bits(merger *merger)
{
    const ts_function *function = merger->function;
    uint32_t *writers = ts_alloc(function->register_count, sizeof *writers);
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        merger->registers[reg].bits = UNSEEN;
    for (unsigned pass = 0; pass <= KNOWN_BITS; pass++) {
        for (uint32_t i = function->first; i < function->end; i++) {
            uint32_t count;
            const ts_instruction *instruction = &merger->module->instructions[i];
            const ts_operand *written = ts_destinations(instruction, &count);
            if (count != 1 || written->kind != TS_OPERAND_REGISTER)
                continue;
            low_bits *held = &merger->registers[written->index];
            low_bits value = result_of(merger, instruction);
            writers[written->index] += !pass;
            *held =
                writers[written->index] == 1 ? value : known(TS_MIN(zeros(*held), zeros(value)), 0);
        }
    }
    free(writers);
}

// Merges what the run has of the aligned group of elements round an access, if that is enough.
static void merge_round(merger *merger, size_t first, uint32_t elements)
{
    const ts_site *leader = merger->run.items[first];
    uint32_t width = elements * leader->width;
    low_bits address = bits_of(merger, leader->address);
    if (leader->request.merged_width || width > WIDEST || 1U << address.bits < width)
        return;
    int64_t start = leader->address->value - address.rest % width;
    ts_site *parts[MOST_PARTS];
    uint32_t count = 0, covered = 0;
    for (size_t i = first; i < merger->run.count; i++) {
        ts_site *site = merger->run.items[i];
        uint64_t offset = (uint64_t)(site->address->value - start);
        if (site->address->kind == leader->address->kind &&
            site->address->index == leader->address->index && site->width == leader->width &&
            offset < width && offset % site->width == 0 && !site->request.merged_width &&
            !(covered >> offset & 1)) {
            covered |= 1U << offset;
            parts[count++] = site;
        }
    }
    // A load may take in one element that nobody wants.
    uint32_t spare = leader->kind == TS_EVENT_LOAD && elements == MOST_PARTS;
    for (uint32_t i = 0; count + spare >= elements && i < count; i++)
        parts[i]->request =
            (ts_request_shape){.merged_width = (uint8_t)width,
                               .merged_offset = (uint8_t)(parts[i]->address->value - start),
                               .is_free = i > 0};
}

static void end_run(merger *merger)
{
    for (uint32_t elements = MOST_PARTS; elements > 1; elements /= 2)
        for (size_t i = 0; i < merger->run.count; i++)
            merge_round(merger, i, elements);
    merger->run.count = 0;
}

static void take_site(merger *merger, ts_site *site)
{
    bool is_access = ts_is_access(site->kind);
    if (site->kind == TS_EVENT_LINE || site->kind == TS_EVENT_VARIABLE ||
        (is_access && site->space != TS_SPACE_SHARED && site->space != TS_SPACE_GENERIC))
        return;
    bool may_merge = is_access && site->space == TS_SPACE_SHARED && site->width > 1 &&
                     site->scalar != TS_S16 && site->memory_order == TS_MEMORY_PLAIN &&
                     !site->agent && !site->is_matrix &&
                     merger->module->instructions[site->instruction].guard == TS_NONE;
    if (!may_merge || merger->run.count == MAX_RUN ||
        (merger->run.count && merger->run.items[0]->kind != site->kind))
        end_run(merger);
    if (may_merge)
        TS_PUSH(merger->run, site);
}

static void merge_function(merger *merger)
{
    const ts_function *function = merger->function;
    const ts_instruction *instructions = merger->module->instructions;
    bool *starts_block = ts_alloc(function->end - function->first + 1ULL, sizeof(bool));
    for (uint32_t i = function->first; i < function->end; i++) {
        if (strcmp(instructions[i].opcode, "bra") != 0 || !instructions[i].operand_count)
            continue;
        uint32_t target = instructions[i].operands[0].index - function->first;
        starts_block[TS_MIN(target, function->end - function->first)] = true;
        starts_block[i + 1 - function->first] = true;
    }
    find_low_bits(merger);
    for (uint32_t i = function->first; i < function->end; i++) {
        if (starts_block[i - function->first])
            end_run(merger);
        for (uint32_t k = 0; k < instructions[i].site_count; k++)
            take_site(merger, &merger->module->sites[instructions[i].first_site + k]);
    }
    end_run(merger);
    free(starts_block);
}

void ts_find_merged_accesses(ts_module *module)
{
    for (uint32_t i = 0; !module->is_debug && i < module->function_count; i++) {
        const ts_function *function = &module->functions[i];
        merger merger = {module, function, ts_alloc(function->register_count, sizeof(low_bits))};
        merge_function(&merger);
        free(merger.registers);
        free(merger.run.items);
    }
}
