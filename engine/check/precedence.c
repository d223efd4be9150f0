// Asks the clocks whether an earlier access comes before what a thread does now.
#include "check/async.h"

static bool knows_block(const launch_check *check, const vector_clock *clock, uint32_t block,
                        uint64_t step)
{
    uint32_t index = block - check->launch->first_traced;
    return ts_clock_get(clock, clock_row(check, ROW_OF_BLOCKS, index / TS_WARP_SIZE),
                        index % TS_WARP_SIZE) >= step;
}

// The lanes for which a row has reached the access.
static uint32_t lanes_known(const launch_check *check, const vector_clock *clock, uint32_t kind,
                            const warp_access *access, uint32_t lanes)
{
    return ts_clock_reached(clock, warp_row(check, kind, access->block, access->warp), lanes,
                            access->step);
}

static bool knows_signals(const launch_check *check, const vector_clock *clock,
                          const warp_access *access)
{
    TS_EACH_LANE (lane, access->lanes) {
        const copy_signal *signal = ts_signal_of(check, access, lane);
        if (!signal || flag_time(check, clock, signal->column) <= signal->phase)
            return false;
    }
    return true;
}

static bool knows_threads(const launch_check *check, const vector_clock *clock,
                          const warp_access *access)
{
    if (knows_block(check, clock, access->block, access->step) ||
        lanes_known(check, clock, ROW_OF_THREADS, access, access->lanes) == access->lanes)
        return true;
    const accessor *who = access->accessor;
    if (!who || who->writes)
        return false;
    // A fragment is loaded for all lanes at once, and a wgmma starts after its warps' loads.
    return (who->is_matrix && lanes_known(check, clock, ROW_OF_THREADS, access, UINT32_MAX)) ||
           (check->traits.has_wgmma && lanes_known(check, clock, ROW_OF_WGMMAS, access, 1));
}

bool ts_clock_knows(const launch_check *check, const vector_clock *clock, const warp_access *access)
{
    const accessor *who = access->accessor;
    if (!clock)
        return false;
    if (!who || !who->agent)
        return knows_threads(check, clock, access);
    if (who->is_signalled)
        return knows_signals(check, clock, access);
    uint32_t kind = who->agent == TS_AGENT_COPY    ? ROW_OF_COPIES
                    : who->agent == TS_AGENT_WGMMA ? ROW_OF_WGMMAS
                    : who->writes                  ? ROW_OF_BULK_WRITES
                                                   : ROW_OF_BULK_READS;
    return lanes_known(check, clock, kind, access, access->lanes) == access->lanes;
}

bool ts_lanes_know(const launch_check *check, const warp_access *earlier, const block_check *block,
                   uint32_t warp, uint32_t lanes, clock_layer layer)
{
    const block_order *order = block->order;
    if (ts_clock_knows(check, ts_clock_layer(order->known, layer), earlier))
        return true;
    if (!order->threads)
        return false;
    const thread_order *threads = &order->threads[warp * TS_WARP_SIZE];
    const vector_clock *known = threads[first_lane(lanes)].known;
    if (!ts_clock_knows(check, ts_clock_layer(known, layer), earlier))
        return false;
    TS_EACH_LANE (lane, lanes)
        if (threads[lane].known != known)
            return false;
    return true;
}

static warp_access as_warps(const thread_access *access)
{
    return (warp_access){access->step, access->block, access->thread / TS_WARP_SIZE,
                         1U << access->thread % TS_WARP_SIZE, access->accessor};
}

bool ts_is_in_layer(const launch_check *check, const thread_access *earlier,
                    const block_check *block, uint32_t thread, clock_layer layer)
{
    warp_access access = as_warps(earlier);
    return ts_lanes_know(check, &access, block, thread / TS_WARP_SIZE, 1U << thread % TS_WARP_SIZE,
                         layer);
}

bool ts_has_waited_for(const block_check *block, const thread_access *own)
{
    const accessor *who = own->accessor;
    if (!block->order->threads || who->is_signalled || who->agent == TS_AGENT_WGMMA)
        return false;
    unsigned kind = who->agent == TS_AGENT_COPY ? DONE_COPIES
                    : who->writes               ? DONE_BULK_WRITES
                                                : DONE_BULK_READS;
    return block->order->threads[own->thread].done[kind] >= own->step;
}

// By program order or a barrier, with no need of a clock.
static bool follows_in_block(const thread_access *earlier, const block_check *block,
                             uint32_t thread)
{
    const accessor *who = earlier->accessor;
    if (who && who->agent)
        return earlier->thread == thread && ts_has_waited_for(block, earlier);
    if (earlier->thread == thread || earlier->step < block->order->barrier_step)
        return true;
    uint32_t warp = thread / TS_WARP_SIZE;
    return earlier->thread / TS_WARP_SIZE == warp &&
           (earlier->step < block->order->warp_steps[warp] ||
            (who && who->is_matrix && !who->writes));
}

static bool knows_flag(const launch_check *check, const vector_clock *clock, uint32_t flag,
                       uint64_t step)
{
    return flag != TS_NONE && flag_time(check, clock, flag) >= step;
}

precedence ts_precedence(const launch_check *check, const thread_access *earlier,
                         const block_check *block, uint32_t thread)
{
    const block_order *order = block->order;
    if (earlier->block == block->index && follows_in_block(earlier, block, thread))
        return ORDERED;
    if (!order->threads)
        return UNORDERED;

    const thread_order *own = &order->threads[thread];
    const warp_access access = as_warps(earlier);
    if (ts_clock_knows(check, own->known, &access) || ts_clock_knows(check, order->known, &access))
        return ORDERED;
    uint32_t flag = ts_flag_number(check, block, earlier);
    if (knows_flag(check, own->known, flag, earlier->step) ||
        knows_flag(check, order->known, flag, earlier->step))
        return ORDERED;
    bool is_offered = false, is_observed = false;
    for (unsigned reach = 0; reach < REACHES; reach++) {
        is_offered |= ts_clock_knows(check, own->offered[reach], &access) ||
                      ts_clock_knows(check, order->offered[reach], &access);
        is_observed |= knows_flag(check, own->offered[reach], flag, earlier->step) ||
                       knows_flag(check, order->offered[reach], flag, earlier->step);
    }
    // A write precedes all that follows a read of it. A volatile one may be data under a lock.
    if (is_observed && earlier->accessor->strength == STRENGTH_ATOMIC)
        return ORDERED;
    return is_offered ? ORDERED_BUT_FOR_FENCE : is_observed ? OBSERVED : UNORDERED;
}
