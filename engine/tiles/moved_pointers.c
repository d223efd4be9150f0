// Tiled kernels move their pointers to the block's tile, and then on by a tile for each trip. Where
// the load's own index is zero, a wrong address can only have come from such a line.
#include <stdlib.h>
#include <string.h>

#include "tiles/sides.h"
#include "tiles/survey.h"

static bool is_register(const ts_operand *operand, const bool *among)
{
    return operand->kind == TS_OPERAND_REGISTER && among[operand->index];
}

// Whether it makes a pointer of a pointer, if one of its operands is that.
static bool carries_pointer(const ts_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    return instruction->operand_count >= 2 && instruction->operands->kind == TS_OPERAND_REGISTER &&
           (!strcmp(opcode, "add") || !strcmp(opcode, "sub") || !strcmp(opcode, "mov") ||
            !strcmp(opcode, "cvta"));
}

static bool loads_parameter(const ts_module *module, const ts_instruction *instruction,
                            const char *name)
{
    if (strcmp(instruction->opcode, "ld") != 0 || instruction->operand_count != 2 ||
        instruction->operands[0].kind != TS_OPERAND_REGISTER ||
        instruction->operands[1].kind != TS_OPERAND_SYMBOL)
        return false;
    const ts_symbol *symbol = &module->symbols[instruction->operands[1].index];
    return symbol->space == TS_SPACE_PARAM && !strcmp(symbol->source_name, name);
}

// The registers that descend from the parameter of that name.
static bool *find_pointers(const ts_module *module, const ts_function *function, const char *name)
{
    bool *pointers = ts_alloc(function->register_count, sizeof *pointers);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = function->first; i < function->end; i++) {
            const ts_instruction *each = &module->instructions[i];
            bool is_pointer = loads_parameter(module, each, name);
            for (uint32_t k = 1; carries_pointer(each) && k < each->operand_count; k++)
                is_pointer |= is_register(&each->operands[k], pointers);
            if (is_pointer && !pointers[each->operands->index])
                grew = pointers[each->operands->index] = true;
        }
    }
    return pointers;
}

// The last line of the kernel, other than the load's, that adds to its pointer: in a loop, or
// outside any. A load in another function got its pointer as an argument.
static ts_location find_move(const ts_launch *launch, const ts_instruction *load,
                             const char *buffer, bool in_loop)
{
    const ts_module *module = launch->module;
    const ts_function *function = &module->functions[launch->kernel];
    bool *pointers = find_pointers(module, function, buffer);
    bool *sources = ts_alloc(function->register_count, sizeof *sources);
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *each = &module->instructions[i];
        bool uses_it = load->function == launch->kernel
                           ? each == load
                           : !strncmp(each->name, "st.param", strlen("st.param"));
        if (uses_it && each->operand_count >= 2 && is_register(&each->operands[1], pointers))
            sources[each->operands[1].index] = true;
    }
    const ts_instruction *found = NULL;
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = function->first; i < function->end; i++) {
            const ts_instruction *each = &module->instructions[i];
            if (!carries_pointer(each) || !is_register(each->operands, sources))
                continue;
            for (uint32_t k = 1; k < each->operand_count; k++)
                if (is_register(&each->operands[k], pointers) && !sources[each->operands[k].index])
                    grew = sources[each->operands[k].index] = true;
            if (each->operand_count == 3 && (!found || each > found) && each->location.line &&
                each->location.line != load->location.line &&
                in_loop == (ts_loop_round(launch, each->location, each->location).line != 0))
                found = each;
        }
    }
    free(pointers);
    free(sources);
    return found ? found->location : (ts_location){0};
}

ts_location ts_pointer_move_before(ts_tiles *tiles, const ts_cell_access *load)
{
    const ts_module *module = tiles->launch->module;
    const flow_graph *flow = ts_tiles_flow(tiles, load->block, false);
    size_t index = ts_flow_first_access(flow, load->step);
    if (load->thread || !module->is_debug || index >= flow->accesses.count)
        return (ts_location){0};
    const flow_access *own = &flow->accesses.items[index];
    bool is_later_trip = false;
    for (const flow_access *earlier = flow->accesses.items; earlier < own; earlier++) {
        if (earlier->warp || earlier->region != own->region)
            continue;
        if (earlier->phase == own->phase)
            return (ts_location){0};
        is_later_trip = true;
    }
    return find_move(tiles->launch, &module->instructions[module->sites[own->origin].instruction],
                     tiles->launch->regions[own->region].name, is_later_trip);
}
