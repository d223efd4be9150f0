// What is reported so that faults in indices and local variables can be found: see ptx/watch.h.
#include "sim/locate.h"

enum { WORD = sizeof(uint64_t) };

static const uint64_t filled_word = 0x0101010101010101 * (uint64_t)TS_FILLER;

// The op's offset is the site's limit.
SIM_VECTORISED bool ts_do_watch(sim_turn *turn, const sim_op *op)
{
    const sim_row *values = sim_row_at(turn, op->in[0]);
    const uint64_t limit = op->offset, bits = op->width ? UINT64_MAX >> (64 - 8 * op->width) : 0;
    uint64_t past = 0;
    SIM_ALL (lane)
        past |= -(uint64_t)((values->lane[lane] & bits) >= limit) & ts_sim_lane_bits.lane[lane];
    if (!(past & turn->lanes) || !sim_reports(turn, op))
        return true;
    ts_event event = sim_event(turn, op, TS_EVENT_WATCH);
    event.mask = (uint32_t)past & turn->lanes;
    sim_row packed;
    if (op->width) {
        ts_sim_pack((uint8_t *)&packed, values, op->width, op->width);
        event.data = (const uint8_t *)&packed;
    }
    return sim_report(turn->machine, &event);
}

// Takes the generic address of a frame, and fills `base_size` bytes from `base_offset` on.
bool ts_do_fill(sim_turn *turn, const sim_op *op)
{
    const sim_stacks *stacks = &turn->warp->stacks;
    const sim_row *frames = sim_row_at(turn, op->in[0]);
    uint64_t filler = filled_word;
    for (uint32_t left = turn->lanes, alike; left; left &= ~alike) {
        uint64_t frame = frames->lane[sim_first_lane(left)];
        alike = ts_sim_lanes_holding(frames, frame) & left;
        uint64_t at = frame - SIM_LOCAL_BASE + op->base_offset, end = at + op->base_size;
        for (uint64_t size; at < end; at += size) {
            size = TS_MIN(end - at, WORD - at % WORD);
            if (size == WORD && alike == turn->warp->live)
                stacks->words[at / WORD] = (sim_stack_word){.common = filler};
            else
                TS_EACH_LANE (lane, alike)
                    ts_sim_stack_transfer(stacks, lane, at, (uint8_t *)&filler, size, true);
        }
    }
    return true;
}

// `bytes` are the lowest `width` of a word, or all of it.
SIM_INLINE uint64_t holds_filler(uint64_t bytes, uint64_t width)
{
    const uint64_t differences = bytes ^ filled_word, pair_ones = 0x0001000100010001;
    const uint64_t zero_pairs = (differences - pair_ones) & ~differences & pair_ones << 15;
    if (width == 1)
        return (uint8_t)differences == 0;
    return (zero_pairs & UINT64_MAX >> (64 - 8 * TS_MIN(width, WORD))) != 0;
}

SIM_VECTORISED static uint32_t lanes_with_filler(const sim_stacks *stacks, uint64_t height,
                                                 uint64_t width)
{
    uint64_t lanes = 0;
    for (uint64_t index = height / WORD; index * WORD < height + width; index++) {
        const uint64_t shift = height % WORD * 8;
        const sim_row *words = &stacks->rows[index];
        if (!stacks->words[index].varies)
            lanes |= -holds_filler(stacks->words[index].common >> shift, width);
        else
            SIM_ALL (lane)
                lanes |=
                    -holds_filler(words->lane[lane] >> shift, width) & ts_sim_lane_bits.lane[lane];
    }
    return (uint32_t)lanes;
}

uint32_t ts_sim_watched_lanes(const sim_turn *turn, const sim_op *op)
{
    const sim_row *addresses = sim_row_at(turn, op->in[SIM_ADDRESS]);
    uint32_t watched = 0;
    if (turn->warp->block->detail == TS_DETAIL_OUTPUT ||
        sim_space_of(addresses->lane[sim_first_lane(turn->lanes)] + op->offset) != TS_SPACE_LOCAL)
        return 0;
    if (op->stack_watch >= TS_STACK_ALWAYS)
        return turn->lanes;
    for (uint32_t left = turn->lanes, alike; left; left &= ~alike) {
        const unsigned first = sim_first_lane(left);
        const uint64_t height = addresses->lane[first] + op->offset - SIM_LOCAL_BASE;
        alike = ts_sim_lanes_holding(addresses, addresses->lane[first]) & left;
        if (height % op->width)
            watched |= alike;
        else if (height < TS_MAX_LOCAL_BYTES &&
                 height + op->width <= turn->warp->stack_top.lane[first])
            watched |= alike & lanes_with_filler(&turn->warp->stacks, height, op->width);
    }
    return watched;
}
