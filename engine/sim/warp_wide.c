// Instructions that a warp does as one, such as `mma`: its lanes gather before the op runs.
#include "sim/machine.h"

static bool waits_beside(const sim_path *other, const sim_path *path)
{
    return other->wait == SIM_AT_WARP_WIDE && other->pc == path->pc && other->frame == path->frame;
}

static uint32_t lanes_beside(const sim_warp *warp, const sim_path *path)
{
    uint32_t lanes = 0;
    for (const sim_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        lanes |= waits_beside(other, path) ? other->lanes : 0;
    return lanes;
}

static void wake_beside(sim_warp *warp, sim_path path)
{
    for (sim_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (waits_beside(other, &path))
            other->wait = SIM_NOT_WAITING;
}

bool ts_sim_review_warp_wide(sim_warp *warp, bool leniently)
{
    for (const sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->wait != SIM_AT_WARP_WIDE)
            continue;
        uint32_t missing = warp->live & ~lanes_beside(warp, path);
        if (missing && !leniently)
            return false;
        warp->excused = missing;
        wake_beside(warp, *path);
        return true;
    }
    return false;
}

bool ts_do_warp_wide(sim_turn *turn, const sim_op *op)
{
    sim_warp *warp = turn->warp;
    if (turn->lanes == warp->live)
        return op->extension->when_whole(turn, op);
    turn->path->wait = SIM_AT_WARP_WIDE;
    if (warp->live & ~warp->excused & ~lanes_beside(warp, turn->path))
        return false;
    warp->excused = 0;
    wake_beside(warp, *turn->path);
    ts_sim_focus(turn, ts_sim_merge(turn->machine, warp, turn->path));
    if (op->extension->when_whole(turn, op))
        turn->path->pc++;
    return false;
}
