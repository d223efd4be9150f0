// The tensor cores' instructions. A warp's lanes gather at one, its accesses follow, and it is done
// when the warp is next heard of.
#include "sim/tensor/fragments.h"
#include "tiles/flow/follower.h"

static const sim_matrix_op *details_of(const sim_op *op)
{
    return op->extension->details;
}

static const flow_ref *origins_of(flow_follower *self, const sim_op *op,
                                  const ts_fragment *fragment, const sim_fragment *map)
{
    flow_ref *refs = ts_arena_alloc(&self->flow->arena, fragment->register_count, sizeof *refs);
    for (uint32_t i = 0; i < fragment->register_count; i++)
        refs[i] = flow_origin(self, op->extension->in[map->first_row + i]);
    return refs;
}

static flow_ref add_part(flow_follower *self, flow_kind kind, uint32_t part, uint32_t size)
{
    flow_node node = {.kind = kind, .bytes = flow_low_bytes(size)};
    node.in[0] = (uint32_t)self->flow->matrix_steps.count - 1;
    node.in[1] = part;
    return ts_flow_add_node(self, node);
}

static void store_pieces(flow_follower *self, const sim_op *op)
{
    const ts_matrix_instruction *matrix = &details_of(op)->matrix;
    uint32_t lanes = self->lanes, size = TS_MIN(matrix->piece_bytes, FLOW_VALUE_BYTES);
    flow_matrix_step step = {matrix, .a = origins_of(self, op, &matrix->d, &details_of(op)->d)};
    TS_PUSH(self->flow->matrix_steps, step);
    self->lanes = self->event->mask;
    ts_flow_add_access(self, size);
    for (uint32_t word = 0; word < matrix->piece_bytes / size; word++) {
        flow_ref stored = add_part(self, FLOW_FRAGMENT, word, size);
        TS_PUSH(self->flow->stored, stored);
    }
    self->lanes = lanes;
}

// Lanes in different regions, and bad ones, come in events of their own.
static void load_pieces(flow_follower *self, flow_pieces *pieces, uint32_t width)
{
    const ts_event *event = self->event;
    if (!pieces->count || pieces->items[pieces->count - 1].mask & event->mask)
        TS_PUSH(*pieces, (flow_piece_group){0});
    flow_piece_group *group = &pieces->items[pieces->count - 1];
    group->mask |= self->lanes = event->mask;
    if (event->kind != TS_EVENT_LOAD || event->region == TS_REGION_LOCAL)
        return;
    uint32_t size = TS_MIN(width, FLOW_VALUE_BYTES), access = ts_flow_add_access(self, size);
    for (uint32_t word = 0; word < width / size; word++) {
        flow_ref loaded = ts_flow_add_load(self, access, word);
        TS_EACH_LANE (lane, event->mask)
            group->words[word][lane] = loaded;
    }
    const uint8_t *found = self->flow->accesses.items[access].found;
    TS_EACH_LANE (lane, event->mask)
        memcpy(group->bytes + (size_t)lane * width, found + (size_t)lane * width, width);
}

// In bytes: wmma's own, or that of the eight rows of ldmatrix's first matrix if they are even,
// or would be but for a swizzle within each.
static uint32_t stride_of(const flow_follower *self, const sim_op *op)
{
    enum { ROWS = 8 };
    const ts_matrix_instruction *matrix = &details_of(op)->matrix;
    const ts_offsets *rows = &self->event->offsets;
    if (matrix->is_wmma)
        return (uint32_t)flow_row(self, op->in[SIM_STRIDE])->lane[first_lane(self->lanes)] *
               ts_element_bits(matrix->d.type) / 8;
    if (!matrix->address || (~self->event->mask & ((1U << ROWS) - 1)))
        return 0;
    int64_t first = ts_lane_offset(rows, 0), stride = ts_lane_offset(rows, 1) - first;
    bool is_even = true;
    for (unsigned row = 2; row < ROWS; row++)
        is_even &= ts_lane_offset(rows, row) == first + row * stride;
    int64_t span = ts_lane_offset(rows, ROWS - 1) - first;
    if (!is_even && span > ROWS)
        stride = 1LL << (64 - __builtin_clzll((uint64_t)span / ROWS));
    bool fits = is_even || (span > stride * (ROWS - 2) && span < stride * ROWS);
    return fits && stride > 0 ? (uint32_t)stride : 0;
}

void ts_flow_matrix_access(flow_follower *self)
{
    flow_warp *warp = self->warp;
    const ts_site *site = &self->module->sites[self->event->site];
    const sim_op *op = warp->at_matrix ? ts_flow_focus(self, warp, warp->at_matrix) : NULL;
    if (!op || op->instruction != site->instruction)
        return;
    const ts_matrix_instruction *matrix = &details_of(op)->matrix;
    bool is_b = matrix->b.descriptor && site->part == (matrix->a.descriptor ? 2U : 1U);
    size_t before = self->flow->accesses.count;
    uint32_t stride = stride_of(self, op);
    if (matrix->kind != TS_MATRIX_STORE)
        load_pieces(self, &warp->pieces[is_b], site->width);
    else if (self->event->kind == TS_EVENT_STORE && self->event->data &&
             self->event->region != TS_REGION_LOCAL)
        store_pieces(self, op);
    if (self->flow->accesses.count > before)
        self->flow->accesses.items[before].stride = stride;
}

// Returns FLOW_PIECE_WORDS nodes for each 32 pieces, and lays their bytes end to end.
static const flow_ref *take_pieces(flow_follower *self, const sim_op *op, bool is_b, uint32_t count,
                                   uint32_t width)
{
    flow_pieces *pieces = &self->warp->pieces[is_b];
    uint32_t groups = (count + TS_WARP_SIZE - 1) / TS_WARP_SIZE, lanes = self->lanes;
    size_t group_bytes = (size_t)TS_WARP_SIZE * width;
    flow_ref *refs = ts_arena_alloc(&self->flow->arena, groups, FLOW_PIECE_WORDS * sizeof *refs);
    ts_buffer_clear(&self->piece_bytes[is_b]);
    uint8_t *bytes = ts_buffer_extend(&self->piece_bytes[is_b], groups * group_bytes);
    memset(bytes, 0, groups * group_bytes);
    if (pieces->count != groups)
        ts_flow_give_up_on(self, op);
    for (size_t i = 0; i < TS_MIN(pieces->count, groups); i++) {
        flow_piece_group *group = &pieces->items[i];
        self->lanes = group->mask;
        for (uint32_t word = 0; word * FLOW_VALUE_BYTES < width; word++)
            refs[i * FLOW_PIECE_WORDS + word] =
                ts_flow_gather(self, &(flow_origins){0, true, group->words[word]}, NULL);
        memcpy(bytes + i * group_bytes, group->bytes, group_bytes);
    }
    self->lanes = lanes;
    return refs;
}

static const flow_ref *take_factor(flow_follower *self, const sim_op *op, bool is_b)
{
    const sim_matrix_op *details = details_of(op);
    const ts_fragment *factor = is_b ? &details->matrix.b : &details->matrix.a;
    if (!factor->descriptor)
        return origins_of(self, op, factor, is_b ? &details->b : &details->a);
    uint32_t bytes = factor->rows * factor->columns * ts_element_bits(factor->type) / 8;
    return take_pieces(self, op, is_b, bytes / TS_CHUNK_BYTES, TS_CHUNK_BYTES);
}

static flow_matrix_step multiply(flow_follower *self, const sim_op *op)
{
    const sim_matrix_op *details = details_of(op);
    flow_matrix_step step = {&details->matrix, .a = take_factor(self, op, false)};
    step.b = take_factor(self, op, true);
    if (flow_row(self, op->in[SIM_SCALE_D])->lane[first_lane(self->lanes)] & 1)
        step.c = origins_of(self, op, &details->matrix.c, &details->c);
    if (details->matrix.metadata) {
        uint32_t *metadata = ts_arena_alloc(&self->flow->arena, TS_WARP_SIZE, sizeof *metadata);
        SIM_ALL (lane)
            metadata[lane] = (uint32_t)flow_row(self, op->in[SIM_METADATA])->lane[lane];
        step.metadata = metadata;
    }
    sim_turn turn = ts_flow_turn(self);
    ts_sim_multiply_fragments(&turn, op, (const uint8_t *)self->piece_bytes[0].data,
                              (const uint8_t *)self->piece_bytes[1].data);
    return step;
}

static flow_matrix_step rearrange(flow_follower *self, const sim_op *op)
{
    const sim_matrix_op *details = details_of(op);
    const ts_matrix_instruction *matrix = &details->matrix;
    flow_matrix_step step = {.matrix = matrix};
    sim_turn turn = ts_flow_turn(self);
    uint64_t cells[TS_WARP_SIZE * TS_MAX_PIECE_BYTES];
    if (matrix->kind == TS_MATRIX_MOVE) {
        step.a = origins_of(self, op, &matrix->a, &details->a);
        ts_sim_gather(&turn, op, &details->a, cells);
    } else {
        step.a = take_pieces(self, op, false, matrix->piece_count, matrix->piece_bytes);
        ts_sim_cells_from_bytes(cells, 1, (const uint8_t *)self->piece_bytes[0].data,
                                details->d.rows * details->d.columns, details->d.cell_bits);
    }
    ts_sim_scatter(&turn, op, &details->d, cells);
    return step;
}

static void finish(flow_follower *self, const sim_op *op)
{
    const ts_matrix_instruction *matrix = &details_of(op)->matrix;
    if (matrix->kind == TS_MATRIX_STORE)
        return;
    bool multiplies = matrix->kind >= TS_MATRIX_MULTIPLY;
    flow_matrix_step step = multiplies ? multiply(self, op) : rearrange(self, op);
    TS_PUSH(self->flow->matrix_steps, step);
    uint32_t size = matrix->d.per_register * ts_element_bits(matrix->d.type) / 8;
    for (uint32_t i = 0; i < op->extension->out_count; i++) {
        flow_ref part = add_part(self, multiplies ? FLOW_PRODUCT : FLOW_FRAGMENT, i, size);
        flow_set_origin(self, op->extension->out[i], part);
        if (multiplies && self->wants_taints)
            ts_flow_taint_sums(self, part, flow_row(self, op->extension->out[i]), matrix->d.type);
    }
}

static void finish_watched(flow_follower *self, const sim_op *op)
{
    const sim_extension *rows = op->extension;
    flow_registers seen = {
        self->warp->last_step,
        ts_arena_alloc(&self->watch->arena, rows->in_count + rows->out_count, sizeof *seen.rows)};
    for (uint32_t i = 0; i < rows->in_count; i++)
        memcpy(seen.rows[i], flow_row(self, rows->in[i]), sizeof *seen.rows);
    finish(self, op);
    for (uint32_t i = 0; i < rows->out_count; i++)
        memcpy(seen.rows[rows->in_count + i], flow_row(self, rows->out[i]), sizeof *seen.rows);
    if (self->flow->unfollowed == TS_NONE && self->lanes == SIM_ALL_LANES)
        TS_PUSH(self->watch->seen, seen);
}

void ts_flow_settle_matrix(flow_follower *self, flow_warp *warp)
{
    for (; warp->at_matrix; warp->at_matrix &= ~self->lanes) {
        const sim_op *op = ts_flow_focus(self, warp, warp->at_matrix);
        const flow_watch *watch = self->watch;
        if (watch && watch->warp == warp->index && warp->last_step >= watch->first_step)
            finish_watched(self, op);
        else
            finish(self, op);
        ts_flow_move_to(self, self->lanes, warp->places[first_lane(self->lanes)].pc + 1);
    }
    warp->pieces[0].count = warp->pieces[1].count = 0;
}
