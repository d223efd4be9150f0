// What happens when no thread can move: late work is done, waits time out, or it is a deadlock.
#include <stdlib.h>

#include "sim/async/async.h"

enum { MAX_TIME_OUTS = 1 << 18, MAX_NAMED_MBARRIERS = 4 };

typedef struct stuck_path {
    sim_warp *warp;
    sim_path *path;
    sim_wait wait; // a loop that only polls an mbarrier counts as a wait there
} stuck_path;

typedef TS_VECTOR(stuck_path) stuck_paths;

static stuck_paths list_paths(const sim_machine *machine)
{
    stuck_paths paths = {0};
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        TS_EACH_LANE (index, block->live_warps) {
            sim_warp *warp = &block->warps[index];
            const sim_polls *polls = &warp->failed_polls;
            for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
                bool is_polling =
                    !path->wait && !(path->lanes & ~polls->lanes) && !polls->reads_flags;
                TS_PUSH(paths, (stuck_path){warp, path, is_polling ? SIM_AT_MBARRIER : path->wait});
            }
        }
    }
    return paths;
}

static bool time_out(sim_machine *machine, const stuck_paths *paths)
{
    if (machine->time_outs >= MAX_TIME_OUTS)
        return false;
    uint64_t before = machine->time_outs;
    for (const stuck_path *stuck = paths->items; stuck < paths->items + paths->count; stuck++) {
        if (stuck->path->wait != SIM_AT_MBARRIER)
            continue;
        stuck->path->wait = SIM_NOT_WAITING;
        stuck->warp->failed_polls.timed_out |= stuck->path->lanes;
        machine->time_outs++;
    }
    return machine->time_outs > before;
}

// Always the same warp's, if it can be, so that this one gets far ahead.
static bool allow_late_access(const stuck_paths *paths)
{
    for (const stuck_path *stuck = paths->items; stuck < paths->items + paths->count; stuck++) {
        if (stuck->wait == SIM_AT_LATE_ACCESS) {
            stuck->path->wait = SIM_NOT_WAITING;
            return stuck->warp->may_pass_late_access = true;
        }
    }
    return false;
}

bool ts_sim_end_a_wait(sim_machine *machine)
{
    machine->unanswered_polls = 0;
    if (ts_sim_do_late_work(machine))
        return true;
    stuck_paths paths = list_paths(machine);
    bool has_ended = allow_late_access(&paths) || time_out(machine, &paths);
    free(paths.items);
    return has_ended;
}

// Lanes whose masks disagree go on together rather than hang, as they do on a GPU when converged.
static bool ignore_member_masks(sim_machine *machine)
{
    bool has_moved = false;
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        TS_EACH_LANE (warp, block->live_warps)
            has_moved |= ts_sim_review_collectives(machine, &block->warps[warp], true) ||
                         ts_sim_review_warp_wide(&block->warps[warp], true);
    }
    return has_moved;
}

static uint32_t polled_address(const stuck_path *stuck)
{
    return stuck->warp->failed_polls.addresses[sim_first_lane(stuck->path->lanes)];
}

static bool waits_alike(const stuck_path *a, const stuck_path *b)
{
    return a->wait == b->wait &&
           (a->wait != SIM_AT_MBARRIER ||
            (a->warp->block == b->warp->block && polled_address(a) == polled_address(b)));
}

static void describe_those_like(const sim_machine *machine, const stuck_paths *paths,
                                const stuck_path *first)
{
    static const char *const activities[] = {
        [SIM_NOT_WAITING] = "in a loop that nothing will end",
        [SIM_AT_BARRIER] = "waiting at a barrier",
        [SIM_AT_COLLECTIVE] = "waiting for lanes of the same warp",
        [SIM_AT_MBARRIER] = "waiting on ",
        [SIM_AT_GROUP] = "waiting for a wgmma that other warps of the warpgroup have not committed",
        [SIM_AT_CLUSTER_BARRIER] = "waiting at the cluster's barrier"};
    uint32_t count = 0;
    for (const stuck_path *stuck = first; stuck < paths->items + paths->count; stuck++)
        count += waits_alike(stuck, first) ? lane_count(stuck->path->lanes) : 0;
    ts_buffer_printf(machine->message, "; %u %s %s", count, count == 1 ? "is" : "are",
                     activities[first->wait]);
    if (!first->wait && first->warp->stale_lanes[false] & first->path->lanes)
        ts_buffer_printf(machine->message, ", since a plain load may keep its old value for ever");
    if (first->wait == SIM_AT_MBARRIER)
        ts_sim_describe_mbarrier(machine, first->warp->block, polled_address(first));
    ts_buffer_printf(machine->message, " (");
    ts_sim_describe_path(machine, first->warp, first->path);
    ts_buffer_printf(machine->message, ")");
}

static void describe_waiting(const sim_machine *machine, const stuck_paths *paths, sim_wait wait)
{
    const stuck_path *named[MAX_NAMED_MBARRIERS];
    size_t count = 0;
    for (const stuck_path *stuck = paths->items;
         stuck < paths->items + paths->count && count < TS_COUNT(named); stuck++) {
        bool is_new = stuck->wait == wait &&
                      (!count || stuck->warp->block->cluster == named[0]->warp->block->cluster);
        for (size_t i = 0; i < count; i++)
            is_new &= !waits_alike(named[i], stuck);
        if (is_new)
            describe_those_like(machine, paths, named[count++] = stuck);
    }
}

static void end_in_deadlock(sim_machine *machine, const stuck_paths *paths, bool needs_more_blocks)
{
    static const sim_wait waits[] = {SIM_NOT_WAITING, SIM_AT_MBARRIER, SIM_AT_COLLECTIVE,
                                     SIM_AT_GROUP,    SIM_AT_BARRIER,  SIM_AT_CLUSTER_BARRIER};
    machine->has_ended = true;
    machine->ending = TS_END_DEADLOCK;
    ts_buffer_printf(machine->message, "no thread can move");
    for (size_t i = 0; i < TS_COUNT(waits); i++)
        describe_waiting(machine, paths, waits[i]);
    if (needs_more_blocks && machine->started_count < machine->cluster_count)
        ts_buffer_printf(machine->message, "; the other blocks cannot start until one ends");
    if (needs_more_blocks && machine->chosen_clusters.count) {
        machine->ending = TS_END_FAULT; // the kernel is not to blame
        ts_buffer_printf(machine->message, "; they may be waiting for blocks that were skipped");
    }
}

static bool has_wait(const stuck_paths *paths, sim_wait wait)
{
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i].wait == wait)
            return true;
    return false;
}

void ts_sim_resolve_stall(sim_machine *machine)
{
    machine->unanswered_polls = 0;
    if (machine->has_ended || ts_sim_do_late_work(machine))
        return;
    stuck_paths paths = list_paths(machine);
    // No other cluster can reach an mbarrier.
    bool needs_more_blocks =
        has_wait(&paths, SIM_NOT_WAITING) || !has_wait(&paths, SIM_AT_MBARRIER);
    if (!allow_late_access(&paths) && !time_out(machine, &paths) && !ignore_member_masks(machine) &&
        !(needs_more_blocks && ts_sim_start_cluster(machine)) && !machine->has_ended &&
        !(has_wait(&paths, SIM_NOT_WAITING) && ts_sim_wait_when_stuck(machine)))
        end_in_deadlock(machine, &paths, needs_more_blocks);
    free(paths.items);
}
