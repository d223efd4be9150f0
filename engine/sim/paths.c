// Divergence within a warp: paths split at branches, and the one furthest behind runs first, so
// that it catches up with the others where their ways join.
#include "sim/machine.h"

sim_path *ts_sim_split(sim_warp *warp, sim_path *path, uint32_t lanes)
{
    if (lanes == path->lanes)
        return path;
    sim_path *part = &warp->paths[warp->path_count++];
    *part = *path;
    part->lanes = lanes;
    path->lanes &= ~lanes;
    return part;
}

sim_path *ts_sim_merge(const sim_machine *machine, sim_warp *warp, sim_path *path)
{
    for (sim_path *other = warp->paths + warp->path_count; other-- > warp->paths;) {
        if (other == path || other->pc != path->pc || other->frame != path->frame ||
            !sim_is_ready(machine, other))
            continue;
        path->lanes |= other->lanes;
        sim_path *last = &warp->paths[--warp->path_count];
        *other = *last;
        if (path == last)
            path = other;
    }
    return path;
}

// Compares two paths in the innermost frame that holds both.
static bool is_behind(const sim_warp *warp, const sim_path *a, const sim_path *b)
{
    const sim_frame *frames = warp->frames.items;
    uint32_t a_frame = a->frame, a_pc = a->pc, b_frame = b->frame, b_pc = b->pc;
    while (a_frame != b_frame) {
        if (frames[a_frame].depth >= frames[b_frame].depth) {
            a_pc = frames[a_frame].call;
            a_frame = frames[a_frame].parent;
        } else {
            b_pc = frames[b_frame].call;
            b_frame = frames[b_frame].parent;
        }
    }
    if (a_pc != b_pc)
        return a_pc < b_pc;
    if (frames[a->frame].depth != frames[b->frame].depth)
        return frames[a->frame].depth < frames[b->frame].depth;
    return sim_first_lane(a->lanes) < sim_first_lane(b->lanes);
}

static sim_path *earliest(const sim_machine *machine, sim_warp *warp, uint32_t lanes)
{
    sim_path *best = NULL;
    for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->lanes & lanes && sim_is_ready(machine, path) &&
            (!best || is_behind(warp, path, best)))
            best = path;
    return best;
}

sim_path *ts_sim_earliest_path(const sim_machine *machine, sim_warp *warp, uint32_t lanes)
{
    sim_path *path = earliest(machine, warp, lanes & ~warp->yielded);
    if (!path && lanes & warp->yielded) {
        warp->yielded &= ~lanes;
        path = earliest(machine, warp, lanes);
    }
    return path && warp->path_count > 1 ? ts_sim_merge(machine, warp, path) : path;
}
