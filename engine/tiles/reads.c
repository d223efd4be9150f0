// Describes what an operation took from memory, and the way by which that came there.
#include <stdlib.h>
#include <string.h>

#include "ptx/operation.h"
#include "tiles/tracer.h"

enum { MOST_HOPS = 64 };

// The declared type if it fits, since instructions move floats as untyped bits.
static const ts_type *type_of(ts_tiles *tiles, ts_cell cell, ts_scalar scalar)
{
    const ts_type *element = ts_matrix_of(tiles, cell.region)->element;
    uint64_t offset = cell.offset;
    uint32_t array = ts_shared_array_at(tiles, cell.region, cell.offset);
    if (array != TS_NONE) {
        element = tiles->arrays.items[array].element;
        offset -= tiles->arrays.items[array].offset;
    }
    const ts_type *leaf = ts_part_at(element, offset % element->size, 1, NULL).type;
    const ts_type *named = ts_scalar_type(scalar);
    bool is_named_float = named->kind == TS_TYPE_FLOAT || named->kind == TS_TYPE_BFLOAT;
    if (leaf->size == cell.size && leaf->kind < TS_TYPE_ARRAY && !is_named_float)
        return leaf;
    return named->size == cell.size ? named : ts_builtin_type(TS_TYPE_UNSIGNED, cell.size);
}

ts_cell_access ts_lane_access(ts_tiles *tiles, const flow_graph *flow, const flow_access *access,
                              uint32_t lane, uint32_t within, uint32_t size, bool is_write)
{
    ts_cell_access made = {
        .cell = {access->region, access->block, flow_lane_offset(access, lane) + within, size},
        .step = access->step,
        .block = flow->block,
        .thread = flow_thread(access, lane),
        .location = flow->launch->module->sites[access->origin].location};
    made.type = type_of(tiles, made.cell, access->scalar);
    made.cell.size = made.type->size;
    const uint8_t *data = is_write ? access->left : access->found;
    memcpy(made.value, data + (size_t)lane * access->width + within, made.cell.size);
    return made;
}

ts_cell_access ts_load_of(ts_tiles *tiles, ts_traced loaded)
{
    const flow_node *node = &loaded.flow->nodes.items[loaded.value.node];
    uint32_t first = first_lane(loaded.value.bytes);
    uint32_t end = TS_WARP_SIZE - (uint32_t)__builtin_clz(loaded.value.bytes);
    return ts_lane_access(tiles, loaded.flow, &loaded.flow->accesses.items[node->in[0]],
                          loaded.value.lane, node->in[1] + first, end - first, false);
}

ts_cell_access ts_store_of(ts_tiles *tiles, const ts_stored_bytes *stored, ts_cell cell)
{
    uint64_t start = flow_lane_offset(stored->store, stored->value.lane);
    uint64_t begin = TS_MAX(start, cell.offset);
    uint64_t end = TS_MIN(start + stored->store->width, cell.offset + cell.size);
    if (begin >= end) {
        begin = start;
        end = start + stored->store->element_size;
    }
    return ts_lane_access(tiles, stored->flow, stored->store, stored->value.lane,
                          (uint32_t)(begin - start),
                          (uint32_t)TS_MIN(end - begin, FLOW_VALUE_BYTES), true);
}

// Makes `loaded` the load that a store copied, if it copied nothing else.
static bool go_to_copied(const ts_stored_bytes *stored, flow_values *sources, ts_traced *loaded)
{
    sources->count = 0;
    ts_flow_sources(stored->flow, stored->value, sources);
    for (size_t i = 0; i < sources->count; i++)
        if (stored->flow->nodes.items[sources->items[i].node].kind != FLOW_LOAD)
            return false;
    if (sources->count)
        *loaded = (ts_traced){stored->flow, sources->items[0]};
    return sources->count;
}

ts_read ts_read_of(const ts_tracer *tracer, ts_traced loaded)
{
    ts_tiles *tiles = tracer->tiles;
    ts_read read = {.load = ts_load_of(tiles, loaded)};
    flow_values sources = {0};
    for (uint32_t hop = 0; hop < MOST_HOPS; hop++) {
        ts_memory_bytes wanted = ts_loaded_bytes(loaded.flow, loaded.value);
        ts_stored_bytes stores[FLOW_VALUE_BYTES];
        if (!ts_find_stores(tiles, &wanted, tracer->wants_taints, stores)) {
            read.is_input = !ts_is_shared(tiles, wanted.region);
            if (read.is_input)
                read.source = hop ? ts_load_of(tiles, loaded) : read.load;
            break;
        }
        if (!hop)
            read.store = ts_store_of(tiles, stores, read.load.cell);
        if (!go_to_copied(stores, &sources, &loaded)) {
            read.is_constant = !sources.count;
            break;
        }
    }
    free(sources.items);
    return read;
}

const char *ts_operation_name(const ts_tracer *tracer, const flow_graph *flow,
                              const flow_node *node)
{
    const ts_module *module = flow->launch->module;
    const ts_instruction *instruction = &module->instructions[node->instruction];
    uint32_t library = flow->frames.items[node->frame].library;
    ts_arena *arena = &tracer->found->arena;
    if (!strcmp(instruction->opcode, "atom") || !strcmp(instruction->opcode, "red") ||
        ts_has_modifier(instruction, "reduce"))
        return ts_arena_format(arena, "atomic %s", ts_atomic_operation(instruction));
    if (library == TS_NONE || node->kind == FLOW_PRODUCT)
        return instruction->opcode;
    const char *name = module->functions[library].source_name;
    size_t length =
        strncmp(name, "operator", strlen("operator")) ? strcspn(name, "<") : strlen(name);
    return name[length] ? ts_arena_copy(arena, name, length) : name;
}
