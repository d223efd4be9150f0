// Follows a NaN or an infinity back to the operation that first made it.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/tracer.h"

enum { MOST_CAUSES = 2, BIT_OPERATIONS_LOOKED_THROUGH = 32 };

typedef struct hunt {
    const ts_tracer *tracer;
    bool is_for_nan;
    ts_traced_values pending;
    ts_table seen;
    ts_not_finite cause; // the earliest so far; it has no text until there is one
    ts_traced maker;     // its operation, if it is one
} hunt;

static double number_of(const ts_cell_access *access)
{
    bool is_real = access->type->kind == TS_TYPE_FLOAT || access->type->kind == TS_TYPE_BFLOAT;
    return is_real ? ts_value_number(access->type, access->value) : 0;
}

bool ts_is_not_finite(const ts_cell_access *access)
{
    return !isfinite(number_of(access));
}

static const char *word_for(double number)
{
    return isnan(number) ? "nan" : number < 0 ? "-inf" : "inf";
}

// Bit operations and atomics have no taints, and may pass on what they are given.
static bool is_transparent(const flow_graph *flow, const flow_node *node)
{
    const ts_instruction *instruction = &flow->launch->module->instructions[node->instruction];
    ts_scalar scalar = ts_instruction_scalar(instruction);
    bool is_real = scalar >= TS_F16 && scalar <= TS_F64;
    return node->kind == FLOW_OPERATION && (!is_real || !strcmp(instruction->opcode, "atom") ||
                                            !strcmp(instruction->opcode, "red"));
}

static bool is_sought(const hunt *self, ts_traced traced)
{
    if (traced.flow->nodes.items[traced.value.node].kind == FLOW_LOAD) {
        ts_cell_access load = ts_load_of(self->tracer->tiles, traced);
        return self->is_for_nan ? isnan(number_of(&load)) : isinf(number_of(&load));
    }
    const flow_taint *taint = ts_flow_taint(traced.flow, traced.value.node);
    return taint && (self->is_for_nan ? taint->nan : taint->infinite) >> traced.value.lane & 1;
}

// Goes on to those of `values`, or of what they are copies of, that are of the kind sought. Returns
// whether there are any, and frees the list.
static bool pursue(hunt *self, const flow_graph *flow, flow_values values)
{
    bool has_any = false;
    flow_values sources = {0};
    for (uint32_t looked_through = 0; values.count;) {
        sources.count = 0;
        ts_flow_sources(flow, values.items[--values.count], &sources);
        for (size_t i = 0; i < sources.count; i++) {
            flow_value source = sources.items[i];
            if (is_sought(self, (ts_traced){flow, source})) {
                const uint32_t key[] = {flow->block, source.node, source.lane};
                size_t known = self->seen.entries.count;
                ts_table_entry(&self->seen, key, sizeof key, sizeof key);
                if (self->seen.entries.count > known)
                    TS_PUSH(self->pending, (ts_traced){flow, source});
                has_any = true;
            } else if (is_transparent(flow, &flow->nodes.items[source.node]) &&
                       looked_through++ < BIT_OPERATIONS_LOOKED_THROUGH) {
                ts_flow_operands(flow, source, &values);
            }
        }
    }
    free(sources.items);
    free(values.items);
    return has_any;
}

static bool pursue_value(hunt *self, ts_traced traced)
{
    flow_values values = {0};
    TS_PUSH(values, traced.value);
    return pursue(self, traced.flow, values);
}

static bool pursue_operands(hunt *self, ts_traced traced)
{
    flow_values operands = {0};
    ts_flow_operands(traced.flow, traced.value, &operands);
    return pursue(self, traced.flow, operands);
}

// Takes over the text.
static void propose(hunt *self, ts_not_finite cause, ts_buffer text, ts_traced maker)
{
    if (!self->cause.text || cause.step < self->cause.step) {
        cause.text = ts_arena_copy(&self->tracer->found->arena, text.data, text.size);
        self->cause = cause;
        self->maker = maker;
    }
    free(text.data);
}

static void blame_access(hunt *self, const ts_cell_access *access, bool is_load)
{
    ts_tiles *tiles = self->tracer->tiles;
    ts_not_finite cause = {access->step, access->block, access->thread, access->location,
                           .cell = access->cell};
    ts_buffer text = {0};
    if (access->cell.region == TS_NONE)
        ts_buffer_printf(&text, "the variable");
    else
        ts_shaped_name(tiles, access->cell.region, access->cell.offset, &text);
    cause.is_input = is_load && !ts_is_shared(tiles, access->cell.region);
    ts_buffer_printf(&text, "%s %s%s", is_load ? " held" : " was set to",
                     word_for(number_of(access)),
                     !is_load         ? ""
                     : cause.is_input ? " before the launch"
                                      : ", and nobody had written it");
    propose(self, cause, text, (ts_traced){0});
}

static void go_through_load(hunt *self, ts_traced loaded)
{
    ts_tiles *tiles = self->tracer->tiles;
    ts_cell_access load = ts_load_of(tiles, loaded);
    ts_memory_bytes wanted = ts_loaded_bytes(loaded.flow, loaded.value);
    ts_stored_bytes stores[FLOW_VALUE_BYTES];
    uint32_t count = ts_find_stores(tiles, &wanted, true, stores);
    bool goes_on = false;
    for (uint32_t i = 0; i < count; i++)
        goes_on |= pursue_value(self, (ts_traced){stores[i].flow, stores[i].value});
    if (goes_on)
        return;
    ts_cell_access blamed = count ? ts_store_of(tiles, stores, load.cell) : load;
    blame_access(self, &blamed, !count);
}

static void blame_operation(hunt *self, ts_traced traced)
{
    const flow_graph *flow = traced.flow;
    const flow_node *node = &flow->nodes.items[traced.value.node];
    const flow_taint *taint = ts_flow_taint(flow, traced.value.node);
    const char *name = ts_operation_name(self->tracer, flow, node);
    bool is_made = taint->made >> traced.value.lane & 1;
    const double *numbers = is_made ? taint->operands[traced.value.lane] : NULL;
    // Inside a library function the operands would mean nothing to the user.
    uint32_t shown =
        is_made && flow->frames.items[node->frame].library == TS_NONE ? taint->operand_count : 0;
    ts_buffer text = {0};
    ts_buffer_printf(&text, "%s", name);
    for (uint32_t i = 0; i < shown; i++)
        ts_buffer_printf(&text, "%s%g%s", i ? ", " : "(", numbers[i], i + 1 == shown ? ")" : "");
    const char *result = is_made            ? word_for(numbers[FLOW_OPERANDS])
                         : self->is_for_nan ? "nan"
                                            : "an infinity";
    bool took_it = !is_made && node->kind != FLOW_PRODUCT &&
                   flow->frames.items[node->frame].library == TS_NONE;
    ts_buffer_printf(&text, took_it ? " was given %s by a constant or an argument" : " gave %s",
                     result);
    ts_not_finite cause = {node->step, flow->block, node->warp * TS_WARP_SIZE + traced.value.lane,
                           ts_flow_location(flow, node), .cell.region = TS_NONE};
    propose(self, cause, text, traced);
}

static void finish(hunt *self)
{
    while (self->pending.count) {
        ts_traced next = self->pending.items[--self->pending.count];
        if (next.flow->nodes.items[next.value.node].kind == FLOW_LOAD)
            go_through_load(self, next);
        else if (!pursue_operands(self, next))
            blame_operation(self, next);
    }
    free(self->pending.items);
    ts_table_free(&self->seen);
}

void ts_find_not_finite(const ts_tracer *tracer, const ts_traced *results, size_t count)
{
    ts_computation *found = tracer->found;
    ts_not_finite *causes = ts_arena_alloc(&found->arena, MOST_CAUSES, sizeof *causes);
    found->not_finite = causes;
    hunt first = {.tracer = tracer, .is_for_nan = isnan(number_of(&found->result))};
    for (size_t i = 0; i < count; i++)
        pursue_value(&first, results[i]);
    finish(&first);
    if (!first.cause.text)
        blame_access(&first, &found->result, false);
    causes[found->not_finite_count++] = first.cause;
    if (!first.is_for_nan || !first.maker.flow)
        return;
    hunt second = {.tracer = tracer};
    pursue_operands(&second, first.maker);
    finish(&second);
    if (second.cause.text)
        causes[found->not_finite_count++] = second.cause;
}
