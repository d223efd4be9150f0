// Goes back from a value through every operation, store and load that flowed into it.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/tracer.h"

static const size_t most_bytes = 2048 * TS_MIB;

// For each node of one block's flow, the bytes of each lane that have been gone through.
typedef struct visits {
    const flow_graph *flow;
    uint8_t **by_node;
} visits;

typedef struct search {
    ts_tracer tracer;
    ts_traced_values pending;
    ts_table visited;
    visits *latest;
    ts_arena arena;
    ts_elements *inputs; // per region
    flow_values operands, sources;
    bool has_met_stranger; // a value that a block which is not recorded wrote
} search;

// Leaves the bytes that are new, and returns whether there are any.
static bool visit(search *self, ts_traced *traced)
{
    if (!self->latest || self->latest->flow != traced->flow)
        self->latest =
            ts_table_entry(&self->visited, &traced->flow, sizeof(flow_graph *), sizeof(visits));
    if (!self->latest->by_node)
        self->latest->by_node = ts_alloc(traced->flow->nodes.count, sizeof(uint8_t *));
    uint8_t **lanes = &self->latest->by_node[traced->value.node];
    if (!*lanes)
        *lanes = ts_arena_alloc(&self->arena, TS_WARP_SIZE, 1);
    traced->value.bytes &= ~(*lanes)[traced->value.lane];
    (*lanes)[traced->value.lane] |= traced->value.bytes;
    return traced->value.bytes;
}

// Goes on to what a value is a copy of. The loads among that are reads of `done`, if it is not
// NULL.
static void take(search *self, ts_traced traced, ts_operation_done *done)
{
    self->sources.count = 0;
    ts_flow_sources(traced.flow, traced.value, &self->sources);
    for (size_t i = 0; i < self->sources.count; i++) {
        ts_traced source = {traced.flow, self->sources.items[i]};
        if (done && traced.flow->nodes.items[source.value.node].kind == FLOW_LOAD) {
            TS_PUSH(self->tracer.reads, ts_read_of(&self->tracer, source));
            done->read_count++;
        }
        if (visit(self, &source))
            TS_PUSH(self->pending, source);
    }
}

static bool is_partly_traced(const ts_launch *launch)
{
    return launch->traced_count < ts_volume(launch->grid);
}

static bool holds(ts_tiles *tiles, const ts_cell_access *access, uint64_t step)
{
    uint8_t held[sizeof access->value];
    bool written[sizeof access->value];
    ts_timeline_seek(tiles->timeline, step);
    ts_timeline_read(tiles->timeline, access->cell.region, access->cell.block, access->cell.offset,
                     access->cell.size, held, written);
    return !written[0] || !memcmp(held, access->value, access->cell.size);
}

static void go_through_load(search *self, ts_traced loaded)
{
    ts_tiles *tiles = self->tracer.tiles;
    ts_memory_bytes wanted = ts_loaded_bytes(loaded.flow, loaded.value);
    ts_stored_bytes stores[FLOW_VALUE_BYTES];
    uint32_t count = ts_find_stores(tiles, &wanted, self->tracer.wants_taints, stores);
    for (uint32_t i = 0; i < count; i++)
        take(self, (ts_traced){stores[i].flow, stores[i].value}, NULL);
    if (!wanted.bytes || ts_is_shared(tiles, wanted.region) ||
        tiles->launch->regions[wanted.region].is_internal)
        return;
    const ts_matrix *matrix = &tiles->matrices[wanted.region];
    if (!count && matrix->is_written && is_partly_traced(tiles->launch)) {
        ts_cell_access load = ts_load_of(tiles, loaded);
        self->has_met_stranger |= !holds(tiles, &load, 0);
    }
    ts_elements *inputs = &self->inputs[wanted.region];
    TS_EACH_LANE (byte, wanted.bytes) {
        uint64_t element = (wanted.offset + byte) / matrix->element->size;
        if (!inputs->count || inputs->items[inputs->count - 1] != element)
            TS_PUSH(*inputs, element);
    }
}

static bool multiplies_and_adds(const flow_graph *flow, const flow_node *node)
{
    const ts_module *module = flow->launch->module;
    const char *opcode = module->instructions[node->instruction].opcode;
    bool has_steps = module->is_debug && flow->frames.items[node->frame].library == TS_NONE;
    return node->kind == FLOW_PRODUCT ||
           (!has_steps && (!strcmp(opcode, "fma") || !strcmp(opcode, "mad")));
}

static void go_through_operation(search *self, ts_traced traced)
{
    const flow_graph *flow = traced.flow;
    const flow_node *node = &flow->nodes.items[traced.value.node];
    ts_operation_done done = {.block = flow->block,
                              .thread = node->warp * TS_WARP_SIZE + traced.value.lane,
                              .statement = node->statement,
                              .location = ts_flow_location(flow, node),
                              .node = traced.value.node,
                              .step = node->step,
                              .phase = ts_flow_phase(flow, node->step),
                              .name = ts_operation_name(&self->tracer, flow, node),
                              .first_read = (uint32_t)self->tracer.reads.count};
    self->operands.count = 0;
    ts_flow_operands(flow, traced.value, &self->operands);
    for (size_t i = 0; i < self->operands.count; i++)
        take(self, (ts_traced){flow, self->operands.items[i]}, &done);
    done.is_product =
        multiplies_and_adds(flow, node) && (done.read_count > 1 || node->kind == FLOW_PRODUCT);
    TS_PUSH(self->tracer.operations, done);
}

static void list_inputs(search *self)
{
    ts_computation *found = self->tracer.found;
    uint32_t region_count = self->tracer.tiles->launch->region_count;
    ts_inputs *inputs = ts_arena_alloc(&found->arena, region_count, sizeof *inputs);
    found->inputs = inputs;
    for (uint32_t region = 0; region < region_count; region++) {
        ts_elements *all = &self->inputs[region];
        if (!all->count)
            continue;
        ts_sort_elements(all);
        inputs[found->input_count++] = (ts_inputs){
            region, ts_arena_copy(&found->arena, all->items, all->count * sizeof *all->items),
            all->count};
        free(all->items);
    }
}

static const char *doubt_of(search *self)
{
    ts_tiles *tiles = self->tracer.tiles;
    if (self->pending.count)
        return "the computation is too large to follow to its end";
    if (self->has_met_stranger)
        return "blocks that are not recorded took part; --blocks all records them";
    ts_buffer text = {0};
    for (size_t i = 0; i < self->visited.entries.count && !text.size; i++)
        ts_block_doubt(tiles, ((visits *)self->visited.entries.items[i])->flow->block, &text);
    if (!text.size && self->tracer.found->result.step)
        ts_block_doubt(tiles, self->tracer.found->result.block, &text);
    const char *doubt =
        text.size ? ts_arena_copy(&self->tracer.found->arena, text.data, text.size) : NULL;
    free(text.data);
    return doubt;
}

static bool has_room(const search *self)
{
    const ts_tracer *tracer = &self->tracer;
    return tracer->tiles->flow_bytes + self->arena.bytes +
               2 * tracer->reads.count * sizeof(ts_read) +
               tracer->operations.count * sizeof(ts_operation_done) <
           most_bytes;
}

// The result's own store or assignment is a term only where it is a copy.
static void take_results(search *self, const ts_traced_values *results)
{
    const ts_cell_access *result = &self->tracer.found->result;
    ts_operation_done done = {.block = result->block,
                              .thread = result->thread,
                              .statement = (uint32_t)result->step,
                              .location = result->location,
                              .step = (uint32_t)result->step,
                              .name = result->cell.region == TS_NONE ? "assign" : "store"};
    for (size_t i = 0; i < results->count; i++)
        take(self, results->items[i], &done);
    if (!done.read_count)
        return;
    done.phase = ts_flow_phase(results->items[0].flow, result->step);
    TS_PUSH(self->tracer.operations, done);
}

static void trace(search *self, ts_traced_values *results)
{
    ts_tracer *tracer = &self->tracer;
    self->inputs = ts_alloc(tracer->tiles->launch->region_count, sizeof *self->inputs);
    take_results(self, results);
    while (self->pending.count && has_room(self)) {
        ts_traced next = self->pending.items[--self->pending.count];
        if (next.flow->nodes.items[next.value.node].kind == FLOW_LOAD)
            go_through_load(self, next);
        else
            go_through_operation(self, next);
    }
    list_inputs(self);
    ts_fold_terms(tracer);
    if (tracer->wants_taints)
        ts_find_not_finite(tracer, results->items, results->count);
    tracer->found->doubt = doubt_of(self);

    for (size_t i = 0; i < self->visited.entries.count; i++)
        free(((visits *)self->visited.entries.items[i])->by_node);
    ts_table_free(&self->visited);
    ts_arena_free(&self->arena);
    void *owned[] = {self->inputs,       self->pending.items, self->operands.items,
                     results->items,     self->sources.items, tracer->operations.items,
                     tracer->reads.items};
    for (size_t i = 0; i < TS_COUNT(owned); i++)
        free(owned[i]);
}

static search begin(ts_tiles *tiles)
{
    ts_tiles_survey(tiles);
    ts_tiles_trim(tiles);
    ts_computation *found = ts_alloc(1, sizeof *found);
    found->doubt = ts_tiles_obstacle(tiles);
    return (search){.tracer = {.tiles = tiles, .found = found}};
}

// The result is the last write, or the first part of the cell that is not finite.
static void find_results(search *self, ts_cell cell, uint64_t step, ts_traced_values *results)
{
    ts_tiles *tiles = self->tracer.tiles;
    ts_cell_access *result = &self->tracer.found->result;
    *result = (ts_cell_access){.cell = cell, .type = ts_scalar_type(TS_U8)};
    results->count = 0;
    for (uint64_t at = cell.offset, size; at < cell.offset + cell.size; at += size) {
        size = TS_MIN(cell.offset + cell.size - at, FLOW_VALUE_BYTES - at % FLOW_VALUE_BYTES);
        ts_memory_bytes wanted = {cell.region, cell.block, at, flow_low_bytes(size), step, TS_NONE};
        ts_stored_bytes stores[FLOW_VALUE_BYTES];
        uint32_t count = ts_find_stores(tiles, &wanted, self->tracer.wants_taints, stores);
        for (uint32_t i = 0; i < count; i++) {
            ts_cell part = {cell.region, cell.block, at, size};
            ts_cell_access store = ts_store_of(tiles, &stores[i], part);
            if (!ts_is_not_finite(result) &&
                (store.step > result->step || ts_is_not_finite(&store)))
                *result = store;
            self->has_met_stranger |= stores[i].store->found && !ts_is_shared(tiles, cell.region) &&
                                      is_partly_traced(tiles->launch);
            TS_PUSH(*results, (ts_traced){stores[i].flow, stores[i].value});
        }
    }
}

ts_computation *ts_why_cell(ts_tiles *tiles, ts_cell cell, uint64_t step)
{
    search self = begin(tiles);
    ts_computation *found = self.tracer.found;
    found->result = (ts_cell_access){.cell = cell, .type = ts_scalar_type(TS_U8)};
    if (found->doubt)
        return found;
    ts_traced_values results = {0};
    find_results(&self, cell, step, &results);
    self.tracer.wants_taints = ts_is_not_finite(&found->result);
    if (self.tracer.wants_taints)
        find_results(&self, cell, step, &results);
    if (step == TS_NO_STEP && !ts_is_shared(tiles, cell.region) && is_partly_traced(tiles->launch))
        self.has_met_stranger |= !found->result.step || !holds(tiles, &found->result, step);
    trace(&self, &results);
    return found;
}

static void find_assigned(search *self, const ts_event *event, uint64_t step, uint32_t lane,
                          ts_traced_values *results)
{
    ts_tiles *tiles = self->tracer.tiles;
    const ts_site *site = &tiles->launch->module->sites[event->site];
    ts_cell_access *result = &self->tracer.found->result;
    const ts_type *type = event->kind == TS_EVENT_VARIABLE
                              ? ts_part_at(tiles->launch->module->variables[site->variable].type,
                                           site->variable_offset, 1, NULL)
                                    .type
                              : ts_scalar_type(site->scalar);
    if (type->size > TS_MIN(site->width, sizeof result->value) || type->kind >= TS_TYPE_ARRAY)
        type = ts_scalar_type(TS_U8);
    *result = (ts_cell_access){{TS_NONE, event->block, 0, type->size},
                               step,
                               event->block,
                               event->warp * TS_WARP_SIZE + lane,
                               tiles->launch->module->sites[event->origin].location,
                               .type = type};
    memcpy(result->value, event->data + (size_t)lane * site->width, type->size);
    self->tracer.wants_taints = ts_is_not_finite(result);
    const flow_graph *flow = ts_tiles_flow(tiles, event->block, self->tracer.wants_taints);
    for (size_t i = 0; i < flow->assignments.count; i++) {
        const flow_assignment *each = &flow->assignments.items[i];
        if (each->step == step && each->mask >> lane & 1)
            TS_PUSH(*results,
                    (ts_traced){flow, {each->value, (uint8_t)lane, flow_low_bytes(site->width)}});
    }
}

ts_computation *ts_why_step(ts_tiles *tiles, uint64_t step, uint32_t thread)
{
    ts_event event;
    uint32_t lane = thread % TS_WARP_SIZE;
    bool writes = ts_timeline_event(tiles->timeline, step, &event) &&
                  (KIND(STORE) | KIND(ATOMIC) | KIND(VARIABLE)) >> event.kind & 1 && event.data &&
                  event.warp == thread / TS_WARP_SIZE && event.mask >> lane & 1;
    if (writes && event.kind != TS_EVENT_VARIABLE && event.region != TS_REGION_LOCAL)
        return ts_why_cell(tiles,
                           (ts_cell){event.region, ts_owning_block(&event),
                                     (uint64_t)ts_lane_offset(&event.offsets, lane),
                                     tiles->launch->module->sites[event.site].width},
                           step);
    search self = begin(tiles);
    ts_computation *found = self.tracer.found;
    found->result = (ts_cell_access){.cell.region = TS_NONE, .type = ts_scalar_type(TS_U8)};
    if (!writes || found->doubt)
        return found;
    ts_traced_values results = {0};
    find_assigned(&self, &event, step, lane, &results);
    trace(&self, &results);
    return found;
}

void ts_computation_free(ts_computation *computation)
{
    if (computation)
        ts_arena_free(&computation->arena);
    free(computation);
}
