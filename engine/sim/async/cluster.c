// A cluster's barrier, and the addresses of its blocks' shared memory.
#include "sim/async/async.h"
#include "sim/async/forms.h"

SIM_VECTOR(map_to_rank, sim_in_rank(a, b))
SIM_VECTOR(rank_of, sim_rank_of(a))
SIM_VECTOR(is_in_rank, a - sim_in_rank(SIM_SHARED_BASE, b) < 1U << SIM_RANK_SHIFT)

static void review(sim_machine *machine, sim_cluster *cluster)
{
    if (!cluster->arrived_threads || cluster->arrived_threads < cluster->live_threads)
        return;
    cluster->arrived_threads = 0;
    if (machine->weak)
        ts_weak_release_cluster(machine, cluster);
    machine->epoch++;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        sim_block *block = cluster->blocks[rank];
        TS_EACH_LANE (index, block->live_warps) {
            sim_warp *warp = &block->warps[index];
            warp->cluster_passed |= warp->cluster_arrived;
            warp->cluster_arrived = 0;
            sim_wake(warp, SIM_AT_CLUSTER_BARRIER, SIM_ALL_LANES);
        }
    }
}

bool ts_do_cluster_arrive(sim_turn *turn, const sim_op *op)
{
    sim_warp *warp = turn->warp;
    warp->block->cluster->arrived_threads += lane_count(turn->lanes & ~warp->cluster_arrived);
    warp->cluster_arrived |= turn->lanes;
    warp->cluster_passed &= ~turn->lanes;
    if (turn->machine->weak)
        ts_weak_arrive_in_cluster(turn);
    bool goes_on = ts_do_report(turn, op);
    review(turn->machine, warp->block->cluster);
    return goes_on;
}

bool ts_do_cluster_wait(sim_turn *turn, const sim_op *op)
{
    const uint32_t early = turn->lanes & ~turn->warp->cluster_passed;
    if (!sim_hold_back(turn, early, SIM_AT_CLUSTER_BARRIER))
        return false;
    turn->warp->cluster_passed &= ~turn->lanes;
    if (turn->machine->weak)
        ts_weak_wait_in_cluster(turn);
    ts_do_report(turn, op);
    return sim_go_on_without(turn, early);
}

void ts_sim_leave_cluster(sim_turn *turn)
{
    sim_cluster *cluster = turn->warp->block->cluster;
    cluster->live_threads -= lane_count(turn->lanes);
    cluster->arrived_threads -= lane_count(turn->lanes & turn->warp->cluster_arrived);
    turn->warp->cluster_arrived &= ~turn->lanes;
    review(turn->machine, cluster);
}
