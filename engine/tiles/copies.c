// Finds the stores of a block whose values are copies of loads from the other kind of memory.
#include <stdlib.h>
#include <string.h>

#include "tiles/survey.h"

enum { LEAST_ROUND_CELLS = 16 }; // fewer are a broadcast or a race, not a tile

// Some bytes that a lane stored, and those that they are a copy of.
typedef struct copied_bytes {
    uint32_t region; // of the source; TS_NONE if they are no copy
    uint32_t size, source_size;
    uint64_t offset, source_offset;
} copied_bytes;

typedef struct copy_search {
    const ts_tiles *tiles;
    const flow_graph *flow;
    const flow_access *store;
    ts_table copies;
    ts_tile_copy *latest;
    flow_values sources;
} copy_search;

static ts_tile_copy *copy_from(copy_search *search, uint32_t source)
{
    const flow_access *store = search->store;
    bool is_to_shared = ts_is_shared(search->tiles, store->region);
    struct ts_tile_copy_key key = {store->phase,
                                   search->flow->launch->module->sites[store->origin].location,
                                   is_to_shared ? source : store->region,
                                   is_to_shared ? store->region : source,
                                   is_to_shared,
                                   store->issue};
    if (!search->latest || memcmp(&search->latest->key, &key, sizeof key) != 0)
        search->latest = ts_table_entry(&search->copies, &key, sizeof key, sizeof(ts_tile_copy));
    return search->latest;
}

static void add_cell(copy_search *search, ts_tile_copy *copy, ts_moved_cell cell)
{
    ts_moved_cell *last = copy->cells.count ? &copy->cells.items[copy->cells.count - 1] : NULL;
    cell.step = search->store->step;
    if (last && last->element == cell.element && last->step == cell.step &&
        last->thread == cell.thread && cell.shared_offset - last->shared_offset <= last->size)
        last->size =
            (uint16_t)TS_MAX(last->size, cell.shared_offset - last->shared_offset + cell.size);
    else
        TS_PUSH(copy->cells, cell);
}

static void add_bytes(copy_search *search, uint32_t lane, copied_bytes bytes)
{
    ts_tile_copy *copy = copy_from(search, bytes.region);
    bool is_to_shared = copy->key.is_to_shared;
    uint64_t global = is_to_shared ? bytes.source_offset : bytes.offset;
    uint64_t shared = is_to_shared ? bytes.offset : bytes.source_offset;
    uint32_t shared_size = is_to_shared ? bytes.size : bytes.source_size;
    const ts_matrix *matrix = &search->tiles->matrices[copy->key.region];
    uint64_t element_size = matrix->element->size;
    for (uint32_t at = 0, part; at < shared_size; at += part) {
        uint64_t element = (global + at) / element_size;
        bool is_converted = bytes.size != bytes.source_size;
        part = is_converted
                   ? shared_size
                   : (uint32_t)TS_MIN(shared_size - at, (element + 1) * element_size - global - at);
        if (element < matrix->count)
            add_cell(search, copy,
                     (ts_moved_cell){.element = element,
                                     .shared_offset = (uint32_t)shared + at,
                                     .thread = flow_thread(search->store, lane),
                                     .size = (uint16_t)part});
    }
}

static copied_bytes source_of(copy_search *search, flow_value value)
{
    const flow_graph *flow = search->flow;
    search->sources.count = 0;
    ts_flow_sources(flow, value, &search->sources);
    copied_bytes none = {.region = TS_NONE};
    if (!search->sources.count)
        return none;
    // A conversion takes all the bytes of its operand, which may have come one by one.
    uint64_t low = UINT64_MAX, high = 0;
    uint32_t region = TS_NONE;
    for (size_t i = 0; i < search->sources.count; i++) {
        flow_value source = search->sources.items[i];
        const flow_node *node = &flow->nodes.items[source.node];
        const flow_access *load =
            node->kind == FLOW_LOAD ? &flow->accesses.items[node->in[0]] : NULL;
        if (!load || load->left || (i && load->region != region))
            return none;
        region = load->region;
        uint64_t start = flow_lane_offset(load, source.lane) + node->in[1];
        low = TS_MIN(low, start + first_lane(source.bytes));
        high = TS_MAX(high, start + TS_WARP_SIZE - (uint32_t)__builtin_clz(source.bytes));
    }
    if (high - low > FLOW_VALUE_BYTES ||
        ts_is_shared(search->tiles, region) == ts_is_shared(search->tiles, search->store->region))
        return none;
    return (copied_bytes){
        .region = region, .source_offset = low, .source_size = (uint32_t)(high - low)};
}

static bool continues(const copied_bytes *run, const copied_bytes *next)
{
    bool is_same_value = next->source_offset == run->source_offset && next->source_size > 1;
    bool is_next_byte = next->source_offset == run->source_offset + run->source_size &&
                        next->source_size == 1 && run->size == run->source_size;
    return next->region == run->region && (is_same_value || is_next_byte);
}

static void trace_element(copy_search *search, uint32_t lane, uint32_t element)
{
    const flow_access *store = search->store;
    uint32_t size = store->element_size, count = 0;
    uint64_t offset = flow_lane_offset(store, lane) + (uint64_t)element * size;
    flow_value whole = ts_flow_stored(search->flow, store, lane, element, flow_low_bytes(size));
    const flow_node *node = &search->flow->nodes.items[whole.node];
    bool is_whole = node->kind == FLOW_LOAD && !(whole.bytes & ~node->bytes);
    copied_bytes runs[FLOW_VALUE_BYTES];
    for (uint32_t byte = 0; byte < (is_whole ? 1 : size); byte++) {
        flow_value value = {whole.node, whole.lane, is_whole ? whole.bytes : (uint8_t)(1 << byte)};
        copied_bytes next = source_of(search, value);
        next.offset = offset + byte;
        next.size = is_whole ? size : 1;
        if (next.region == TS_NONE)
            continue;
        if (!count || !continues(&runs[count - 1], &next)) {
            runs[count++] = next;
            continue;
        }
        copied_bytes *run = &runs[count - 1];
        run->size = (uint32_t)(next.offset + 1 - run->offset);
        run->source_size = (uint32_t)(next.source_offset + next.source_size - run->source_offset);
    }
    // Widening by a shift or with zeros leaves bytes that came from nowhere.
    const ts_type *declared = search->flow->launch->regions[store->region].type;
    if (count == 1 && runs[0].size < size &&
        (store->scalar == TS_F32 || ts_innermost_element(declared)->size == size)) {
        runs[0].offset = offset;
        runs[0].size = size;
    }
    for (uint32_t i = 0; i < count; i++)
        add_bytes(search, lane, runs[i]);
}

static bool may_be_copy(const flow_graph *flow, const flow_access *store, uint32_t element)
{
    flow_ref ref = flow->stored.items[store->values + element];
    flow_kind kind = flow->nodes.items[ref].kind;
    return ref && (kind == FLOW_LOAD || flow_is_copy(kind));
}

typedef struct tenant {
    uint64_t element;
    const ts_tile_copy *copy;
    uint32_t round;
} tenant;

// A new round begins in each shared cell that comes to stand for another element. Returns how many
// there are.
static uint32_t number_rounds(const ts_tile_copy *copy, tenant *tenants, uint32_t *rounds)
{
    uint32_t count = 1;
    for (size_t i = 0; i < copy->cells.count; i++) {
        const ts_moved_cell *cell = &copy->cells.items[i];
        tenant *held = &tenants[cell->shared_offset];
        rounds[i] = held->copy == copy ? held->round + (held->element != cell->element) : 0;
        *held = (tenant){cell->element, copy, rounds[i]};
        count = TS_MAX(count, rounds[i] + 1);
    }
    return count;
}

static void split_rounds(ts_table *copies, ts_tile_copy *copy, tenant *tenants)
{
    uint32_t *rounds = ts_alloc(copy->cells.count, sizeof *rounds);
    size_t count = copy->cells.count;
    if (count / number_rounds(copy, tenants, rounds) >= LEAST_ROUND_CELLS) {
        copy->cells.count = 0;
        ts_tile_copy *into = copy;
        for (size_t i = 0; i < count; i++) {
            struct ts_tile_copy_key key = copy->key;
            key.round = rounds[i];
            if (into->key.round != key.round)
                into = ts_table_entry(copies, &key, sizeof key, sizeof *into);
            ts_moved_cell cell = copy->cells.items[i];
            TS_PUSH(into->cells, cell);
        }
    }
    free(rounds);
}

ts_table ts_find_copies(const ts_tiles *tiles, const flow_graph *flow)
{
    copy_search search = {.tiles = tiles, .flow = flow};
    for (size_t i = 0; i < flow->accesses.count; i++) {
        const flow_access *store = search.store = &flow->accesses.items[i];
        if (!store->left || store->found || !flow->code)
            continue;
        TS_EACH_LANE (lane, store->mask)
            for (uint32_t element = 0; element < store->width / store->element_size; element++)
                if (may_be_copy(flow, store, element))
                    trace_element(&search, lane, element);
    }
    free(search.sources.items);
    tenant *tenants = ts_alloc(flow->launch->shared_size + 1, sizeof *tenants);
    for (size_t i = 0, count = search.copies.entries.count; i < count; i++) {
        ts_tile_copy *copy = search.copies.entries.items[i];
        if (!copy->key.round)
            split_rounds(&search.copies, copy, tenants);
    }
    free(tenants);
    return search.copies;
}

void ts_copies_free(ts_table *copies)
{
    ts_tile_copy *copy;
    TS_EACH_COPY (copy, *copies)
        free(copy->cells.items);
    ts_table_free(copies);
}
