// Asynchronous copies. Their events say all that they do, whenever they come, so the issuing thread
// need not be anywhere near.
#include "tiles/flow/follower.h"

static uint32_t word_count(uint32_t width)
{
    return (width + FLOW_VALUE_BYTES - 1) / FLOW_VALUE_BYTES;
}

static void forget_piece(flow_follower *self)
{
    flow_warp *warp = self->warp;
    for (uint32_t word = 0; word < FLOW_PIECE_WORDS; word++)
        flow_set(self, &warp->piece[word], 0, self->lanes);
    TS_EACH_LANE (lane, self->lanes)
        warp->edge_bytes[lane] = 0;
}

static void read_piece(flow_follower *self, const ts_site *site)
{
    uint32_t access = ts_flow_add_access(self, TS_MIN(site->width, FLOW_VALUE_BYTES));
    forget_piece(self);
    for (uint32_t word = 0; word < word_count(site->width); word++)
        flow_set(self, &self->warp->piece[word], ts_flow_add_load(self, access, word), self->lanes);
}

static flow_ref combine(flow_follower *self, uint32_t index, uint32_t element, flow_ref offered)
{
    const flow_access *access = &self->flow->accesses.items[index];
    const ts_type *cell = ts_innermost_element(self->flow->launch->regions[access->region].type);
    uint32_t part = cell->size > 1 ? (uint32_t)cell->size : ts_scalar_size(access->scalar);
    return ts_flow_add_update(self, ts_flow_add_load(self, index, element), offered,
                              access->element_size, TS_MIN(part, access->element_size));
}

static void write_elements(flow_follower *self, const flow_ref *values, uint32_t element_size)
{
    const ts_site *site = &self->module->sites[self->event->site];
    uint32_t access = ts_flow_add_access(self, element_size);
    for (uint32_t i = 0; i < site->width / element_size; i++) {
        flow_ref value = site->operation ? combine(self, access, i, values[i]) : values[i];
        TS_PUSH(self->flow->stored, value);
    }
}

static void write_piece(flow_follower *self, const ts_site *site)
{
    flow_ref words[FLOW_PIECE_WORDS] = {0};
    for (uint32_t word = 0; word < word_count(site->width); word++)
        words[word] = ts_flow_gather(self, &self->warp->piece[word], NULL);
    write_elements(self, words, TS_MIN(site->width, FLOW_VALUE_BYTES));
    forget_piece(self);
}

static void move_edge(flow_follower *self)
{
    flow_warp *warp = self->warp;
    bool reads = self->event->kind == TS_EVENT_LOAD;
    flow_ref loaded = reads ? ts_flow_add_load(self, ts_flow_add_access(self, 1), 0) : 0;
    uint32_t stored[TS_WARP_SIZE] = {0};
    TS_EACH_LANE (lane, self->lanes) {
        uint32_t byte = warp->edge_bytes[lane]++ % (FLOW_PIECE_WORDS * FLOW_VALUE_BYTES);
        flow_origins *word = &warp->piece[byte / FLOW_VALUE_BYTES];
        flow_ref held = flow_lane_origin(word, lane);
        byte %= FLOW_VALUE_BYTES;
        if (reads)
            flow_set(self, word, ts_flow_splice(self, held, byte, loaded, 0, 1), 1U << lane);
        else
            stored[lane] = ts_flow_splice(self, 0, 0, held, byte, 1);
    }
    if (!reads)
        write_elements(
            self, &(flow_ref){ts_flow_gather(self, &(flow_origins){0, true, stored}, NULL)}, 1);
}

void ts_flow_copy(flow_follower *self)
{
    const ts_event *event = self->event;
    const ts_site *site = &self->module->sites[event->site];
    self->lanes = event->mask;
    self->instruction = self->module->sites[event->origin].instruction;
    self->frame = 0;
    if (event->kind == TS_EVENT_BAD_ACCESS || event->region == TS_REGION_LOCAL) {
        if (site->copy_role != TS_COPY_EDGE)
            forget_piece(self);
    } else if (site->copy_role == TS_COPY_READ) {
        read_piece(self, site);
    } else if (site->copy_role == TS_COPY_EDGE) {
        move_edge(self);
    } else {
        write_piece(self, site);
    }
}

void ts_flow_store_async(flow_follower *self, const sim_op *op)
{
    flow_ref values[FLOW_MAX_ELEMENTS] = {0};
    for (uint32_t i = 0; i < FLOW_MAX_ELEMENTS; i++)
        values[i] = flow_origin(self, op->in[SIM_VALUES + i]);
    uint32_t size = ts_scalar_size(self->module->sites[self->event->site].scalar);
    if (self->event->kind == TS_EVENT_STORE)
        write_elements(self, values, TS_MAX(TS_MIN(size, FLOW_VALUE_BYTES), sizeof(uint32_t)));
}
