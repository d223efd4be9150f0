// Finds the slots of a function's frame that nothing can point to, so that rows can hold them.
// -G code keeps every argument of every inlined function in one, and a template library's frames
// would otherwise outgrow the cache.
#include <stdlib.h>

#include "ptx/address_base.h"
#include "sim/decoder.h"

// One byte of the frame.
struct sim_slot_byte {
    uint32_t object; // the first byte of its variable, or of the gap between variables
    sim_ref row;     // of the slot that starts here, once it has one
    uint8_t width;   // of the accesses that start here
    bool is_inside;  // an access that starts earlier covers it
    bool is_pinned;  // it has to stay in memory; at an object's first byte, all of that has to
};

static bool is_frame_register(const sim_decoder *decoder, const ts_operand *operand)
{
    if (operand->kind != TS_OPERAND_REGISTER)
        return false;
    const char *name = decoder->function->registers[operand->index].name;
    return strcmp(name, "%SP") == 0 || strcmp(name, "%SPL") == 0;
}

static bool names_frame(const sim_decoder *decoder, const ts_operand *operand)
{
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (names_frame(decoder, &operand->items[i]))
            return true;
    return is_frame_register(decoder, operand) ||
           (operand->kind == TS_OPERAND_SYMBOL && operand->index == decoder->function->frame);
}

static bool is_named(const ts_instruction *instruction, const char *name, uint32_t operand_count)
{
    return instruction->operand_count == operand_count && strcmp(instruction->name, name) == 0;
}

static bool has_usual_prologue(const sim_decoder *decoder)
{
    const ts_instruction *first = &decoder->module->instructions[decoder->function->first];
    return ts_has_frame_prologue(decoder->module, decoder->function) &&
           is_frame_register(decoder, first->operands) &&
           is_frame_register(decoder, first[1].operands);
}

// The address of a plain load or store of one value at [%SP+offset], or NULL.
static const ts_operand *slot_address(const sim_decoder *decoder, const ts_instruction *instruction)
{
    bool loads = strcmp(instruction->opcode, "ld") == 0;
    if ((!loads && strcmp(instruction->opcode, "st") != 0) || instruction->operand_count != 2 ||
        instruction->modifier_count != 1)
        return NULL;
    const ts_operand *address = &instruction->operands[loads];
    uint64_t width = ts_scalar_size(ts_instruction_scalar(instruction));
    bool is_in_frame = width && width <= sizeof(uint64_t) && address->value % (int)width == 0 &&
                       (uint64_t)address->value < decoder->slot_byte_count &&
                       (uint64_t)address->value + width <= decoder->slot_byte_count;
    return is_in_frame && address->is_address && is_frame_register(decoder, address) &&
                   !names_frame(decoder, &instruction->operands[!loads])
               ? address
               : NULL;
}

static void find_objects(const sim_decoder *decoder)
{
    const ts_function *function = decoder->function;
    sim_slot_byte *bytes = decoder->slot_bytes;
    uint64_t size = decoder->slot_byte_count;
    int32_t *opened = ts_alloc(size + 1, sizeof *opened); // variables that start, less those ended
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &decoder->module->variables[function->first_variable + i];
        uint64_t start = variable->frame_offset;
        if (start >= size || !variable->type->size)
            continue;
        opened[start]++;
        opened[TS_MIN(size, start + variable->type->size)]--;
        bytes[start].object++;
    }
    // Variables that overlap are one object.
    for (uint32_t at = 0, object = 0, open = 0; at < size; at++) {
        uint32_t starting = bytes[at].object, before = open;
        open += (uint32_t)opened[at];
        if (open == starting && (starting || before))
            object = at;
        bytes[at].object = object;
    }
    free(opened);
}

static bool is_always_reported(const sim_decoder *decoder, const ts_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->site_count; i++) {
        const ts_site *site = &decoder->module->sites[instruction->first_site + i];
        if (site->kind == TS_EVENT_LOAD || (site->kind == TS_EVENT_STORE && !site->full_only))
            return true;
    }
    return false;
}

static void pin(const sim_decoder *decoder, uint64_t offset, uint64_t size)
{
    sim_slot_byte *bytes = decoder->slot_bytes;
    for (uint64_t at = offset; at - offset < size && at < decoder->slot_byte_count; at++)
        bytes[bytes[at].object].is_pinned = true;
}

static void note_access(const sim_decoder *decoder, const ts_instruction *instruction,
                        uint64_t offset)
{
    sim_slot_byte *first = &decoder->slot_bytes[offset];
    uint32_t width = ts_scalar_size(ts_instruction_scalar(instruction));
    bool is_odd = is_always_reported(decoder, instruction) || first->is_inside ||
                  (first->width && first->width != width);
    first->width = (uint8_t)width;
    for (uint32_t i = 1; i < width; i++) {
        is_odd |= first[i].width || first[i].object != first->object;
        first[i].is_inside = true;
    }
    if (is_odd)
        pin(decoder, offset, sizeof(uint64_t));
}

// Returns false if it uses the frame in a way that could reach any byte.
static bool note_uses(const sim_decoder *decoder, const ts_instruction *instruction)
{
    const ts_operand *operands = instruction->operands;
    const ts_operand *address = slot_address(decoder, instruction);
    if (address) {
        note_access(decoder, instruction, (uint64_t)address->value);
        return true;
    }
    if (is_named(instruction, "add.u64", 3) && !names_frame(decoder, operands) &&
        is_frame_register(decoder, &operands[1]) && operands[2].kind == TS_OPERAND_INTEGER) {
        pin(decoder, (uint64_t)operands[2].value, 1);
        return true;
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operands[i].is_address && is_frame_register(decoder, &operands[i]))
            pin(decoder, (uint64_t)operands[i].value, TS_MAX_ACCESS_BYTES);
        else if (names_frame(decoder, &operands[i]))
            return false;
    }
    return true;
}

void ts_sim_find_slots(sim_decoder *decoder)
{
    const ts_module *module = decoder->module;
    const ts_function *function = decoder->function;
    decoder->slot_bytes = NULL;
    decoder->slot_byte_count = 0;
    if (!module->is_debug || !has_usual_prologue(decoder) ||
        module->symbols[function->frame].size > TS_MAX_LOCAL_BYTES)
        return;
    decoder->slot_byte_count = (uint32_t)module->symbols[function->frame].size;
    decoder->slot_bytes = ts_alloc(decoder->slot_byte_count, sizeof *decoder->slot_bytes);
    find_objects(decoder);
    for (uint32_t i = function->first + TS_PROLOGUE_LENGTH; i < function->end; i++)
        if (!note_uses(decoder, &module->instructions[i]))
            decoder->slot_byte_count = 0;
}

sim_ref ts_sim_slot_row(sim_decoder *decoder)
{
    const ts_operand *address = slot_address(decoder, decoder->instruction);
    if (!address)
        return SIM_ZERO;
    sim_slot_byte *first = &decoder->slot_bytes[address->value];
    if (!first->row && !decoder->slot_bytes[first->object].is_pinned)
        first->row = ts_sim_new_rows(decoder, 1);
    return first->row;
}
