// Block barriers: plain, named, counted and reducing.
#include "sim/weak/weak.h"

static uint64_t reduction(const sim_barrier *barrier, uint32_t variant)
{
    if (variant == SIM_BARRIER_COUNT)
        return barrier->trues;
    return variant == SIM_BARRIER_AND ? barrier->trues == barrier->votes : barrier->trues != 0;
}

static void wake_warp(sim_machine *machine, sim_warp *warp, uint32_t number)
{
    const sim_barrier *barrier = &warp->block->barriers[number];
    for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!sim_waits_at_barrier(warp, path, number))
            continue;
        const sim_op *op = sim_next_op(warp, path);
        if (op->out_count) {
            sim_turn view = ts_sim_begin_turn(machine, warp);
            ts_sim_focus(&view, path);
            ts_sim_fill(sim_row_at(&view, op->out[0]), reduction(barrier, op->mode.variant),
                        path->lanes);
        }
        path->wait = SIM_NOT_WAITING;
        path->pc++;
    }
}

static void review(sim_machine *machine, sim_warp *warp, uint32_t number)
{
    sim_block *block = warp->block;
    sim_barrier *barrier = &block->barriers[number];
    uint32_t *early = &barrier->early_lanes[warp->index];
    if (*early && !(warp->live & ~*early)) {
        *early = 0;
        barrier->warps |= 1U << warp->index;
        barrier->warp_count++;
    }
    bool all_are_here = barrier->warps && !(block->live_warps & ~barrier->warps);
    bool enough_are_here =
        barrier->threads && barrier->warp_count * TS_WARP_SIZE >= barrier->threads;
    if (!all_are_here && !enough_are_here)
        return;
    if (machine->weak)
        ts_weak_release_barrier(machine, block, number);
    TS_EACH_LANE (index, barrier->warps)
        wake_warp(machine, &block->warps[index], number);
    ts_sim_report_block(machine, block,
                        (ts_event){.kind = TS_EVENT_RELEASE,
                                   .barrier = number,
                                   .barrier_threads = barrier->threads});
    barrier->warps = barrier->warp_count = barrier->threads = barrier->trues = barrier->votes = 0;
}

void ts_sim_review_barriers(sim_machine *machine, sim_warp *warp)
{
    TS_EACH_LANE (number, warp->block->barriers_used)
        review(machine, warp, number);
}

// Lanes that name another barrier than the first lane's stay behind for now.
bool ts_do_barrier(sim_turn *turn, const sim_op *op)
{
    sim_warp *warp = turn->warp;
    const sim_row *numbers = sim_row_at(turn, op->in[SIM_BARRIER]);
    uint32_t lanes = turn->lanes, number = (uint32_t)numbers->lane[sim_first_lane(lanes)];
    if (number >= TS_MAX_BARRIERS)
        return ts_sim_fail(turn, TS_END_FAULT, "there is no barrier %u", number);
    if (SIM_BANK(op->in[SIM_BARRIER]) != SIM_CONSTANT)
        TS_EACH_LANE (lane, turn->lanes)
            lanes &= ~((uint32_t)((uint32_t)numbers->lane[lane] != number) << lane);
    ts_sim_focus(turn, ts_sim_split(warp, turn->path, lanes));

    sim_barrier *barrier = &warp->block->barriers[number];
    warp->block->barriers_used |= 1U << number;
    barrier->threads = (uint32_t)sim_row_at(turn, op->in[SIM_THREADS])->lane[sim_first_lane(lanes)];
    barrier->early_lanes[warp->index] |= lanes;
    if (turn->machine->weak)
        ts_weak_arrive(turn, number, barrier->threads);
    if (op->out_count) {
        uint32_t trues = ts_sim_true_lanes(sim_row_at(turn, op->in[SIM_PREDICATE])) & lanes;
        barrier->trues += (uint32_t)__builtin_popcount(trues);
        barrier->votes += (uint32_t)__builtin_popcount(lanes);
    }
    if (sim_reports(turn, op)) {
        ts_event event = sim_event(turn, op, TS_EVENT_ARRIVE);
        event.barrier = number;
        event.barrier_threads = barrier->threads;
        sim_report(turn->machine, &event);
    }
    if (op->mode.variant == SIM_BARRIER_ARRIVE) {
        turn->path->pc++;
    } else {
        turn->path->wait = SIM_AT_BARRIER;
        turn->path->barrier = number;
    }
    turn->machine->epoch++;
    turn->is_over = true;
    review(turn->machine, warp, number);
    return false;
}
