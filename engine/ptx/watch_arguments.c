// Finds the pointer parameters that only ever receive the start of a local array. Nothing stands
// between the variables of a frame, so an overrun through one shows only in its index.
#include <string.h>

#include "ptx/watching.h"

enum { MAX_COPIES = 8 };

typedef struct passed_array {
    uint32_t parameter;       // its symbol
    bool varies;              // some call passes something else
    const ts_variable *array; // the largest
} passed_array;

static passed_array *entry_for(ts_watcher *watcher, const ts_operand *parameter)
{
    return ts_table_entry(&watcher->passed_arrays, &parameter->index, sizeof parameter->index,
                          sizeof(passed_array));
}

// The instruction that made a register's value, past any copies; or NULL.
static const ts_instruction *maker_of(const ts_register_map *map, uint32_t reg)
{
    const ts_instruction *writer = ts_only_writer(map, reg);
    for (unsigned i = 0; i < MAX_COPIES && writer && ts_copied_register(writer) != TS_NONE; i++)
        writer = ts_only_writer(map, ts_copied_register(writer));
    return writer;
}

static const ts_variable *array_starting_at(const ts_register_map *map, const ts_operand *value)
{
    const ts_instruction *sum =
        value->kind == TS_OPERAND_REGISTER ? maker_of(map, value->index) : NULL;
    if (!sum || strcmp(sum->opcode, "add") != 0 || sum->operand_count != 3 ||
        sum->operands[1].kind != TS_OPERAND_REGISTER ||
        sum->operands[2].kind != TS_OPERAND_INTEGER ||
        map->bases[sum->operands[1].index].kind != TS_FROM_FRAME)
        return NULL;
    uint64_t offset = (uint64_t)sum->operands[2].value;
    const ts_variable *variable = ts_variable_in_frame(map->function, offset);
    return variable && variable->frame_offset == offset ? variable : NULL;
}

static bool takes_address_of_user_function(const ts_module *module,
                                           const ts_instruction *instruction)
{
    return !strcmp(instruction->opcode, "mov") && instruction->operand_count == 2 &&
           instruction->operands[1].kind == TS_OPERAND_FUNCTION &&
           module->functions[instruction->operands[1].index].is_user;
}

static void note_argument(ts_watcher *watcher, const ts_function *caller, uint32_t store)
{
    const ts_module *module = watcher->reading->module;
    uint32_t argument;
    const ts_function *callee = ts_receiving_function(module, store, &argument);
    if (!callee || !callee->is_user || argument >= callee->parameter_count)
        return;
    const ts_operand *value = &module->instructions[store].operands[1];
    const ts_variable *array = caller->is_user ? array_starting_at(&watcher->map, value) : NULL;
    passed_array *passed = entry_for(watcher, &callee->parameters[argument]);
    passed->varies |= !array;
    if (array && (!passed->array || array->type->size > passed->array->type->size))
        passed->array = array;
}

void ts_survey_arguments(ts_watcher *watcher)
{
    const ts_module *module = watcher->reading->module;
    for (uint32_t i = 0; i < module->symbol_count; i++)
        for (uint32_t k = 0; k < module->symbols[i].relocation_count; k++)
            if (module->symbols[i].relocations[k].target.kind == TS_OPERAND_FUNCTION)
                return;
    for (uint32_t i = 0; i < module->instruction_count; i++)
        if (takes_address_of_user_function(module, &module->instructions[i]))
            return;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const ts_function *caller = &module->functions[i];
        if (caller->is_user)
            watcher->map = ts_map_registers(watcher->reading, caller);
        for (uint32_t at = caller->first; at < caller->end; at++)
            note_argument(watcher, caller, at);
        ts_register_map_free(&watcher->map);
    }
}

const ts_variable *ts_array_passed_in(ts_watcher *watcher, uint32_t reg)
{
    const ts_instruction *load = maker_of(&watcher->map, reg);
    if (!load || strcmp(load->opcode, "ld") != 0 || load->operand_count != 2 ||
        load->operands[1].kind != TS_OPERAND_SYMBOL)
        return NULL;
    const passed_array *passed = entry_for(watcher, &load->operands[1]);
    return passed->varies ? NULL : passed->array;
}
