// The threads' stacks. -G code does little but move words to and from them, and nearly always all
// lanes name the same place, and mostly with the same value.
#include <stdlib.h>

#include "sim/locate.h"

enum { WORD = sizeof(uint64_t) };

static bool grow(sim_machine *machine, sim_warp *warp, uint64_t bytes)
{
    sim_stacks *stacks = &warp->stacks;
    if (bytes / WORD < stacks->capacity)
        return true;
    uint32_t capacity = (uint32_t)(bytes / WORD * 3 / 2 + 1);
    sim_row *rows = ts_sim_claim_rows(machine, capacity, stacks->capacity);
    if (!rows)
        return false;
    stacks->words = ts_resize(stacks->words, capacity, sizeof *stacks->words);
    for (uint32_t i = 0; i < capacity; i++) {
        if (i >= stacks->capacity)
            stacks->words[i] = (sim_stack_word){0};
        else if (stacks->words[i].varies)
            rows[i] = stacks->rows[i];
    }
    free(stacks->rows);
    stacks->rows = rows;
    stacks->capacity = capacity;
    return true;
}

SIM_INLINE sim_row *row_to_write(const sim_stacks *stacks, uint64_t index)
{
    sim_stack_word *word = &stacks->words[index];
    sim_row *row = &stacks->rows[index];
    const uint64_t common = word->common;
    if (!word->varies)
        SIM_ALL (lane)
            row->lane[lane] = common;
    word->varies = true;
    return row;
}

SIM_INLINE bool is_uniform(const sim_row *row, uint64_t mask)
{
    uint64_t differences = 0;
    const uint64_t first = row->lane[0];
    SIM_ALL (lane)
        differences |= row->lane[lane] ^ first;
    return !(differences & mask);
}

static bool overflow(sim_turn *turn)
{
    return ts_sim_fail(turn, TS_END_FAULT, "stack overflow: a thread needs over %u KiB",
                       TS_MAX_LOCAL_BYTES / 1024);
}

// Gives the local address of a frame of `offset` bytes, whose alignment is the op's target.
bool ts_do_push_frame(sim_turn *turn, const sim_op *op)
{
    sim_row *top = &turn->warp->stack_top, *out = sim_row_at(turn, op->out[0]);
    const uint64_t slack = op->target - 1;
    uint64_t highest = 0;
    ts_sim_blend(sim_row_at(turn, op->out[1]), top, turn->lanes);
    for (uint32_t left = turn->lanes, alike; left; left &= ~alike) {
        uint64_t start = top->lane[sim_first_lane(left)];
        alike = ts_sim_lanes_holding(top, start) & left;
        start = (start + slack) & ~slack;
        ts_sim_fill(out, sim_own_address(SIM_LOCAL_BASE) + start, alike);
        ts_sim_fill(top, start + op->offset, alike);
        highest = TS_MAX(highest, start + op->offset);
    }
    return highest > TS_MAX_LOCAL_BYTES ? overflow(turn) : grow(turn->machine, turn->warp, highest);
}

bool ts_do_pop_frame(sim_turn *turn, const sim_op *op)
{
    ts_sim_blend(&turn->warp->stack_top, sim_row_at(turn, op->in[0]), turn->lanes);
    return true;
}

// Takes a size and an alignment, and gives the local address of the new bytes.
bool ts_do_alloca(sim_turn *turn, const sim_op *op)
{
    sim_row *top = &turn->warp->stack_top, *out = sim_row_at(turn, op->out[0]);
    const sim_row *sizes = sim_row_at(turn, op->in[0]);
    uint64_t alignment = (uint32_t)sim_row_at(turn, op->in[1])->lane[sim_first_lane(turn->lanes)];
    uint64_t slack = TS_MAX(alignment, 1) - 1, highest = 0;
    TS_EACH_LANE (lane, turn->lanes) {
        uint64_t start = (top->lane[lane] + slack) & ~slack;
        uint64_t size = sizes->lane[lane] & op->mode.mask;
        if (size > TS_MAX_LOCAL_BYTES || start + size > TS_MAX_LOCAL_BYTES)
            return overflow(turn);
        top->lane[lane] = start + size;
        highest = TS_MAX(highest, start + size);
        out->lane[lane] = sim_own_address(SIM_LOCAL_BASE) + start;
    }
    return grow(turn->machine, turn->warp, highest);
}

bool ts_do_save_stack(sim_turn *turn, const sim_op *op)
{
    ts_sim_blend(sim_row_at(turn, op->out[0]), &turn->warp->stack_top, turn->lanes);
    return true;
}

bool ts_do_restore_stack(sim_turn *turn, const sim_op *op)
{
    sim_row *top = &turn->warp->stack_top;
    const sim_row *saved = sim_row_at(turn, op->in[0]);
    TS_EACH_LANE (lane, turn->lanes)
        top->lane[lane] = TS_MIN(top->lane[lane], (uint32_t)saved->lane[lane]);
    return true;
}

// A store to a slot that a row stands for.
bool ts_do_report_slot(sim_turn *turn, const sim_op *op)
{
    if (!sim_reports(turn, op))
        return true;
    const sim_row *frames = sim_row_at(turn, op->in[SIM_STACK_BASE]);
    sim_row addresses, values;
    SIM_ALL (lane)
        addresses.lane[lane] = SIM_WINDOW + frames->lane[lane] + op->base_offset;
    ts_sim_pack((uint8_t *)&values, sim_row_at(turn, op->in[SIM_VALUES]), op->width, op->width);
    ts_event event = sim_event(turn, op, TS_EVENT_STORE);
    event.region = TS_REGION_LOCAL;
    event.offsets = ts_sim_offsets(&addresses, turn->lanes);
    event.data = (const uint8_t *)&values;
    return sim_report(turn->machine, &event);
}

void ts_sim_stack_transfer(const sim_stacks *stacks, unsigned lane, uint64_t height, uint8_t *bytes,
                           size_t size, bool writes)
{
    for (size_t part; size; size -= part, height += part, bytes += part) {
        uint64_t *word = writes ? &row_to_write(stacks, height / WORD)->lane[lane]
                                : sim_stack_word_of(stacks, height / WORD, lane);
        uint8_t *cell = (uint8_t *)word + height % WORD;
        part = TS_MIN(size, WORD - height % WORD);
        sim_copy(writes ? cell : bytes, writes ? bytes : cell, part);
    }
}

// The height at which all the turn's lanes make a good access to their stacks, or UINT64_MAX.
// Without alloca, lanes that came by the same calls have frames at the same heights.
SIM_INLINE uint64_t common_height(const sim_turn *turn, const sim_op *op)
{
    const sim_row *addresses = sim_row_at(turn, op->in[SIM_ADDRESS]);
    const unsigned first = sim_first_lane(turn->lanes);
    const uint64_t height = addresses->lane[first] + op->offset - SIM_LOCAL_BASE;
    if (height >= TS_MAX_LOCAL_BYTES || height & (op->width - 1U) ||
        height + op->width > turn->warp->stack_top.lane[first] || turn->machine->code->has_alloca)
        return UINT64_MAX;
    if (op->in[SIM_STACK_BASE]) {
        uint64_t base = sim_row_at(turn, op->in[SIM_STACK_BASE])->lane[first] + op->base_offset -
                        sim_own_address(SIM_LOCAL_BASE);
        if (height < base || height + op->width > base + op->base_size)
            return UINT64_MAX;
    }
    bool are_alike = is_uniform(addresses, UINT64_MAX) ||
                     !(turn->lanes & ~ts_sim_lanes_holding(addresses, addresses->lane[first]));
    return are_alike ? height : UINT64_MAX;
}

SIM_VECTORISED bool ts_sim_load_stack_row(sim_turn *turn, const sim_op *op)
{
    uint64_t height = common_height(turn, op);
    if (height == UINT64_MAX)
        return false;
    const sim_mode mode = op->mode;
    const bool is_whole_warp = turn->lanes == turn->warp->live;
    for (size_t i = 0; i < op->out_count; i++, height += mode.bits / 8) {
        const sim_stack_word word = turn->warp->stacks.words[height / WORD];
        const sim_row *words = &turn->warp->stacks.rows[height / WORD];
        const uint64_t shift = height % WORD * 8;
        sim_row scratch, *out = sim_row_at(turn, op->out[i]), *to = is_whole_warp ? out : &scratch;
        if (word.varies)
            SIM_ALL (lane)
                to->lane[lane] = sim_extend(&mode, words->lane[lane] >> shift);
        else
            SIM_ALL (lane)
                to->lane[lane] = sim_extend(&mode, word.common >> shift);
        if (!is_whole_warp)
            ts_sim_blend(out, &scratch, turn->lanes);
    }
    return true;
}

SIM_VECTORISED bool ts_sim_store_stack_row(sim_turn *turn, const sim_op *op)
{
    uint64_t height = common_height(turn, op);
    if (height == UINT64_MAX)
        return false;
    const bool is_whole_warp = turn->lanes == turn->warp->live;
    for (size_t i = 0; i < op->element_count; i++, height += op->mode.bits / 8) {
        const sim_row *values = sim_row_at(turn, op->in[SIM_VALUES + i]);
        const uint64_t shift = height % WORD * 8, mask = op->mode.mask << shift;
        sim_stack_word *word = &turn->warp->stacks.words[height / WORD];
        if (is_whole_warp && (!word->varies || mask == UINT64_MAX) &&
            is_uniform(values, op->mode.mask)) {
            *word = (sim_stack_word){(word->common & ~mask) | (values->lane[0] << shift & mask)};
            continue;
        }
        sim_row scratch, *words = row_to_write(&turn->warp->stacks, height / WORD);
        sim_row *to = is_whole_warp ? words : &scratch;
        SIM_ALL (lane)
            to->lane[lane] = (words->lane[lane] & ~mask) | (values->lane[lane] << shift & mask);
        if (!is_whole_warp)
            ts_sim_blend(words, &scratch, turn->lanes);
    }
    return true;
}
