// What threads learn of each other at fences, barriers and mbarriers. Where that is hard to say
// exactly they learn too much, which loses stale values and never invents one.
#include "sim/weak/model.h"

static const weak_clock *joined(sim_machine *machine, const weak_clock *a, const weak_clock *b)
{
    return ts_weak_joined(&machine->weak->clocks, a, b);
}

static const weak_clock *stamped(sim_machine *machine, const weak_clock *clock,
                                 const sim_block *block, uint32_t group, uint32_t lanes)
{
    return ts_weak_stamped(&machine->weak->clocks, clock,
                           (weak_stamp){block->index, group, lanes, machine->weak->now});
}

// Adds what some lanes know of others.
static const weak_clock *with_knowledge(sim_machine *machine, const weak_clock *clock,
                                        const sim_warp *warp, uint32_t lanes)
{
    const weak_clock *last = NULL;
    TS_EACH_LANE (lane, lanes)
        if (weak_thread_of(warp, lane)->known != last)
            clock = joined(machine, clock, last = weak_thread_of(warp, lane)->known);
    return clock;
}

// And what they have done themselves.
static const weak_clock *with_past(sim_machine *machine, const weak_clock *clock,
                                   const sim_warp *warp, uint32_t lanes)
{
    return stamped(machine, with_knowledge(machine, clock, warp, lanes), warp->block,
                   1 + warp->index, lanes);
}

// `clock` has all that they knew.
static void teach(const sim_warp *warp, uint32_t lanes, const weak_clock *clock)
{
    TS_EACH_LANE (lane, lanes)
        weak_thread_of(warp, lane)->known = clock;
}

static void learn(sim_machine *machine, const sim_warp *warp, uint32_t lanes,
                  const weak_clock *clock)
{
    const weak_clock *before = NULL, *after = clock;
    TS_EACH_LANE (lane, lanes) {
        weak_thread *thread = weak_thread_of(warp, lane);
        if (thread->known != before)
            after = joined(machine, before = thread->known, clock);
        thread->known = after;
    }
}

// A fence.sc follows all the earlier ones that it is morally strong with.
static void join_fence_order(sim_turn *turn, ts_scope scope)
{
    sim_machine *machine = turn->machine;
    const sim_block *block = turn->warp->block;
    const weak_clock **latest[] = {&block->weak->fenced,
                                   &block->cluster->blocks[0]->weak->cluster_fenced,
                                   &machine->weak->fenced};
    const size_t count = TS_MIN((size_t)scope + 1, TS_COUNT(latest));
    const weak_clock *clock = NULL;
    for (size_t i = 0; i < count; i++)
        clock = joined(machine, clock, *latest[i]);
    clock = with_past(machine, clock, turn->warp, turn->lanes);
    for (size_t i = 0; i < count; i++)
        *latest[i] = clock;
    teach(turn->warp, turn->lanes, clock);
}

static weak_access fence_of(const sim_turn *turn, const ts_site *site, unsigned lane)
{
    sim_machine *machine = turn->machine;
    weak_access fence =
        ts_weak_access(machine, turn->warp->block, turn->warp->index * TS_WARP_SIZE + lane,
                       (uint32_t)(site - machine->module->sites), NULL);
    fence.origin = ts_sim_origin(machine, turn->warp, turn->path);
    return fence;
}

void ts_weak_fence(sim_turn *turn, const ts_site *site)
{
    weak_model *model = turn->machine->weak;
    if (site->sync == TS_SYNC_PROXY_FENCE)
        model->proxied = with_past(turn->machine, model->proxied, turn->warp, turn->lanes);
    if (site->kind != TS_EVENT_FENCE || site->operation)
        return;
    model->now++;
    TS_EACH_LANE (lane, weak_acquires(site->memory_order) ? turn->lanes : 0) {
        const weak_access fence = fence_of(turn, site, lane);
        ts_weak_acquire_at_fence(&fence);
    }
    if (site->memory_order == TS_MEMORY_SEQ_CST)
        join_fence_order(turn, site->scope);
    model->now++;
    TS_EACH_LANE (lane, weak_releases(site->memory_order) ? turn->lanes : 0) {
        const weak_access fence = fence_of(turn, site, lane);
        ts_weak_release_at_fence(&fence);
    }
}

void ts_weak_sync_warp(sim_machine *machine, sim_warp *warp, uint32_t lanes)
{
    teach(warp, lanes, with_past(machine, NULL, warp, lanes | ~warp->live));
}

void ts_weak_arrive(sim_turn *turn, uint32_t barrier, bool is_counted)
{
    const weak_clock **arrived = &turn->warp->block->weak->arrived[barrier];
    *arrived =
        (is_counted ? with_past : with_knowledge)(turn->machine, *arrived, turn->warp, turn->lanes);
}

void ts_weak_exit(sim_turn *turn)
{
    weak_block *block = turn->warp->block->weak;
    block->exited = with_knowledge(turn->machine, block->exited, turn->warp, turn->lanes);
}

// Threads that have exited count as arrived, unless the barrier has its number without them.
void ts_weak_release_barrier(sim_machine *machine, sim_block *block, uint32_t barrier)
{
    const sim_barrier *state = &block->barriers[barrier];
    const weak_clock *clock = block->weak->arrived[barrier];
    block->weak->arrived[barrier] = NULL;
    if (block->live_warps & ~state->warps ||
        (state->threads && state->warp_count * TS_WARP_SIZE >= state->threads)) {
        TS_EACH_LANE (index, state->warps)
            clock = with_past(machine, clock, &block->warps[index], ~block->warps[index].live);
    } else {
        clock = stamped(machine, joined(machine, clock, block->weak->exited), block,
                        WEAK_WHOLE_BLOCK, SIM_ALL_LANES);
    }
    TS_EACH_LANE (index, state->warps) {
        const sim_warp *warp = &block->warps[index];
        for (const sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            if (sim_waits_at_barrier(warp, path, barrier))
                teach(warp, path->lanes, clock);
    }
}

void ts_weak_arrive_in_cluster(sim_turn *turn)
{
    weak_block *first = turn->warp->block->cluster->blocks[0]->weak;
    first->cluster_arrived =
        with_knowledge(turn->machine, first->cluster_arrived, turn->warp, turn->lanes);
}

void ts_weak_release_cluster(sim_machine *machine, sim_cluster *cluster)
{
    weak_block *first = cluster->blocks[0]->weak;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        const sim_block *block = cluster->blocks[rank];
        first->cluster_arrived =
            stamped(machine, joined(machine, first->cluster_arrived, block->weak->exited), block,
                    WEAK_WHOLE_BLOCK, SIM_ALL_LANES);
    }
    first->cluster_passed = first->cluster_arrived;
}

void ts_weak_wait_in_cluster(sim_turn *turn)
{
    learn(turn->machine, turn->warp, turn->lanes,
          turn->warp->block->cluster->blocks[0]->weak->cluster_passed);
}

void ts_weak_signal(sim_turn *turn, uint32_t lanes, const uint8_t *word)
{
    weak_word *kept = ts_weak_word(turn->machine->weak, word, true);
    kept->signalled = with_past(turn->machine, kept->signalled, turn->warp, lanes);
}

void ts_weak_await(sim_turn *turn, uint32_t lanes, const uint8_t *word)
{
    learn(turn->machine, turn->warp, lanes,
          ts_weak_word(turn->machine->weak, word, true)->signalled);
}
