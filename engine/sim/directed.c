// Runs a launch in the order that a caller's scheduler chooses.
#include <stdlib.h>

#include "sim/weak/weak.h"

static sim_turn begin_turn(sim_machine *machine, sim_warp *warp)
{
    sim_turn turn = ts_sim_begin_turn(machine, warp);
    turn.watched = machine->options->scheduler.stops;
    return turn;
}

// The lanes that are ready and do not stand at a stop, or that a promise holds there.
static uint32_t unsettled_lanes(sim_turn *view)
{
    sim_warp *warp = view->warp;
    uint32_t lanes = 0;
    for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!sim_is_ready(view->machine, path))
            continue;
        ts_sim_focus(view, path);
        const sim_op *op = sim_next_op(warp, path);
        lanes |= ts_sim_stands_at_stop(view, op, view->watched) ? ts_weak_held_lanes(view, op)
                                                                : path->lanes;
    }
    return lanes;
}

static bool settle_warp(sim_machine *machine, sim_warp *warp)
{
    sim_turn turn = begin_turn(machine, warp);
    turn.stops = turn.watched;
    bool has_moved = false;
    for (uint32_t lanes;
         turn.trips_left && !machine->has_ended && (lanes = unsettled_lanes(&turn));) {
        sim_path *path = ts_sim_earliest_path(machine, warp, lanes);
        ts_sim_run_path(&turn, ts_sim_split(warp, path, path->lanes & lanes));
        has_moved = true;
    }
    return has_moved;
}

static bool settle(sim_machine *machine)
{
    bool has_moved = false;
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        TS_EACH_LANE (warp, block->live_warps)
            has_moved |= settle_warp(machine, &block->warps[warp]);
    }
    return has_moved;
}

static sim_path *path_of(sim_warp *warp, unsigned lane)
{
    sim_path *path = warp->paths;
    while (!(path->lanes >> lane & 1))
        path++;
    return path;
}

static void list_candidates(sim_machine *machine, sim_warp *warp)
{
    sim_turn view = ts_sim_begin_turn(machine, warp);
    for (uint32_t left = warp->live; left; left &= ~view.lanes) {
        sim_path *path = path_of(warp, sim_first_lane(left));
        bool is_ready = sim_is_ready(machine, path);
        ts_sim_focus(&view, is_ready ? ts_sim_merge(machine, warp, path) : path);
        if (!is_ready)
            continue;
        const sim_op *op = sim_next_op(warp, view.path);
        ts_sim_candidate candidate = {.block = warp->block->index,
                                      .warp = warp->index,
                                      .mask = view.lanes,
                                      .site = op->site,
                                      .origin = ts_sim_origin(machine, warp, view.path),
                                      .machine = machine};
        if (op->stop & TS_SIM_STOP_AT_ACCESSES)
            TS_EACH_LANE (lane, view.lanes)
                candidate.addresses[lane] = sim_without_rank(
                    sim_row_at(&view, op->in[SIM_ADDRESS])->lane[lane] + op->offset);
        candidate.values = sim_row_at(&view, op->in[SIM_VALUES])->lane;
        candidate.dependent = machine->promises.count ? ts_weak_dependent_lanes(&view, op) : 0;
        TS_PUSH(machine->candidates, candidate);
    }
}

static int by_index(const void *a, const void *b)
{
    uint32_t first = (*(sim_block *const *)a)->index, second = (*(sim_block *const *)b)->index;
    return (first > second) - (first < second);
}

static void follow(sim_machine *machine, ts_sim_choice choice)
{
    const ts_sim_candidate *chosen = machine->candidates.items + choice.candidate;
    sim_block **block = machine->resident.items;
    while ((*block)->index != chosen->block)
        block++;
    sim_warp *warp = &(*block)->warps[chosen->warp];
    sim_turn turn = begin_turn(machine, warp);
    turn.lag = choice.lag == TS_LAG_PROMISED ? 0 : TS_MIN(choice.lag, (uint32_t)TS_MAX_LAG);
    sim_path *path = ts_sim_split(warp, path_of(warp, sim_first_lane(choice.mask)), choice.mask);
    ts_sim_focus(&turn, path);
    if (!ts_sim_stands_at_stop(&turn, sim_next_op(warp, path), turn.watched))
        turn.stops = turn.watched; // these lanes of the candidate only touch their stacks
    else if (choice.lag == TS_LAG_PROMISED && machine->weak)
        ts_weak_promise(&turn, sim_next_op(warp, path), &choice);
    ts_sim_run_path(&turn, path);
}

bool ts_sim_directed_step(sim_machine *machine)
{
    if (settle(machine))
        return true;
    if (machine->options->order != TS_SIM_GPU_LIKE || machine->cluster_size > 1)
        qsort(machine->resident.items, machine->resident.count, sizeof(sim_block *), by_index);
    machine->candidates.count = 0;
    for (size_t i = 0; i < machine->resident.count; i++)
        TS_EACH_LANE (warp, machine->resident.items[i]->live_warps)
            list_candidates(machine, &machine->resident.items[i]->warps[warp]);
    const ts_sim_candidate *candidates = machine->candidates.items;
    uint32_t count = (uint32_t)machine->candidates.count;
    if (!count)
        return false;
    ts_sim_add_work(machine, count);

    const ts_sim_scheduler *scheduler = &machine->options->scheduler;
    ts_sim_choice choice = {0};
    if (!scheduler->choose(scheduler->context, machine->launch, candidates, count, &choice)) {
        machine->is_directed = false;
    } else if (choice.candidate < count && (choice.mask &= candidates[choice.candidate].mask)) {
        follow(machine, choice);
    } else if (!machine->has_ended) {
        machine->has_ended = true;
        machine->ending = TS_END_FAULT;
        ts_buffer_printf(machine->message, "the schedule names threads that cannot move");
    }
    return true;
}
