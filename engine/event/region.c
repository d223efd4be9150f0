// The regions of a launch: their types, and which one an address or a variable belongs to.
#include <inttypes.h>
#include <string.h>

#include "event/region.h"

// Further off than this, an address is not blamed on a region.
static const uint64_t near_bytes = 1024 * TS_MIB;

uint32_t ts_region_at(const ts_launch *launch, uint64_t address)
{
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (address - launch->regions[i].address < launch->regions[i].size)
            return i;
    return TS_NONE;
}

uint32_t ts_nearest_region(const ts_launch *launch, uint64_t address)
{
    uint32_t nearest = TS_NONE;
    uint64_t least = near_bytes;
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        uint64_t offset = address - region->address;
        // Running off the end is the commoner mistake, so lying before a region counts for more.
        uint64_t distance = address < region->address ? TS_MIN(-offset, near_bytes) * 4
                            : offset < region->size   ? 0
                                                      : offset - region->size;
        if (distance < least && !region->is_internal) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static uint64_t pointer_at(const ts_launch *launch, uint64_t offset)
{
    uint64_t address;
    memcpy(&address, launch->parameters + offset, sizeof address);
    return address;
}

static bool is_dynamic_shared(const ts_symbol *symbol)
{
    return symbol->space == TS_SPACE_SHARED && !symbol->size;
}

uint32_t ts_symbol_region(const ts_launch *launch, uint32_t symbol)
{
    const ts_module *module = launch->module;
    const ts_symbol *wanted = &module->symbols[symbol];
    if (wanted->space == TS_SPACE_PARAM) {
        const ts_function *kernel = &module->functions[launch->kernel];
        bool is_pointer = wanted->function == launch->kernel && wanted->size == sizeof(uint64_t) &&
                          wanted->offset + wanted->size <= kernel->parameter_bytes;
        return is_pointer ? ts_region_at(launch, pointer_at(launch, wanted->offset)) : TS_NONE;
    }
    for (uint32_t i = 0; i < launch->region_count; i++) {
        uint32_t held = launch->regions[i].symbol;
        if (held == symbol || (held != TS_NONE && is_dynamic_shared(wanted) &&
                               is_dynamic_shared(&module->symbols[held])))
            return i;
    }
    return TS_NONE;
}

static const ts_type *pointer_in(const ts_launch *launch, const ts_symbol *parameter,
                                 const ts_region *region, bool at_start, ts_buffer *name)
{
    for (uint64_t at = 0; at + sizeof(uint64_t) <= parameter->size; at += sizeof(uint64_t)) {
        uint64_t offset = pointer_at(launch, parameter->offset + at) - region->address;
        if (offset != 0 && (at_start || offset >= region->size))
            continue;
        const ts_type *leaf = ts_part_at(parameter->type, at, 1, NULL).type;
        if (leaf->kind != TS_TYPE_POINTER)
            continue;
        if (name) {
            ts_buffer_printf(name, "%s", parameter->source_name);
            ts_part_at(parameter->type, at, 1, name);
        }
        return leaf;
    }
    return NULL;
}

const ts_type *ts_parameter_pointing_into(const ts_launch *launch, const ts_region *region,
                                          ts_buffer *name)
{
    const ts_module *module = launch->module;
    const ts_function *kernel = &module->functions[launch->kernel];
    const ts_type *pointer = NULL;
    for (int at_start = 1; at_start >= 0; at_start--)
        for (uint32_t i = 0; !pointer && i < kernel->parameter_count; i++)
            pointer = pointer_in(launch, &module->symbols[kernel->parameters[i].index], region,
                                 at_start, name);
    return pointer;
}

static const ts_type *array_filling(ts_arena *arena, const ts_type *element,
                                    const ts_region *region)
{
    if (!element || !element->size || element->size > region->size || !ts_leaf_count(element))
        element = ts_builtin_type(TS_TYPE_UNSIGNED, 1);
    uint64_t count = region->size / element->size;
    if (!region->columns || count % region->columns)
        return ts_array_type(arena, element, count);
    return ts_array_type(arena, ts_array_type(arena, element, region->columns),
                         count / region->columns);
}

void ts_launch_describe(ts_launch *launch, ts_arena *arena)
{
    for (uint32_t i = 0; i < launch->region_count; i++) {
        ts_region *region = &launch->regions[i];
        if (region->symbol != TS_NONE) {
            const ts_symbol *symbol = &launch->module->symbols[region->symbol];
            bool is_sized = symbol->type->size == region->size;
            region->type =
                is_sized ? symbol->type : array_filling(arena, symbol->type->element, region);
            region->is_internal = symbol->is_internal && symbol->space != TS_SPACE_SHARED;
        } else {
            const ts_type *pointer = ts_parameter_pointing_into(launch, region, NULL);
            region->type = array_filling(arena, pointer ? pointer->element : NULL, region);
            region->is_internal = region->role == TS_ROLE_WORKSPACE;
        }
    }
}

void ts_region_cell_name(const ts_region *region, int64_t offset, uint64_t size, ts_buffer *name)
{
    const ts_type *type = region->type;
    ts_buffer_printf(name, "%s", region->name);
    if (offset >= 0 && (uint64_t)offset < type->size) {
        ts_part_at(type, (uint64_t)offset, size, name);
        return;
    }
    // Outside, go on counting in the outermost dimension.
    const ts_type *element = type->kind == TS_TYPE_ARRAY ? type->element : type;
    int64_t stride = (int64_t)TS_MAX(element->size, 1);
    int64_t index = offset / stride, within = offset % stride;
    ts_buffer_printf(name, "[%" PRId64 "]", index - (within < 0));
    ts_part_at(element, (uint64_t)(within < 0 ? within + stride : within), size, name);
}
