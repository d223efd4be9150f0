// Decides which lanes run next.
#include "sim/weak/weak.h"

enum {
    USUAL_RESIDENT_WARPS = 64, // enough to interleave, and few enough to stay in the cache
    POLLS_PER_EXTRA_BLOCK = 1 << 12,
    POLLS_PER_ENDED_WAIT = 1 << 10,
    LONGEST_BURST_LOG = 7,
};

#define OBSERVABLE (TS_SIM_STOP_AT_ACCESSES | TS_SIM_STOP(TS_EVENT_PRINT))

static const char *const order_names[] = {[TS_SIM_GPU_LIKE] = "gpu-like",
                                          [TS_SIM_REVERSED] = "reversed",
                                          [TS_SIM_RANDOM] = "random",
                                          [TS_SIM_LATE] = "late",
                                          [TS_SIM_STALE] = "stale"};

const char *ts_sim_order_name(ts_sim_order order)
{
    return order_names[order];
}

bool ts_sim_order_named(const char *name, ts_sim_order *order)
{
    for (ts_sim_order known = 0; known < TS_COUNT(order_names); known++) {
        if (strcmp(order_names[known], name) == 0) {
            *order = known;
            return true;
        }
    }
    return false;
}

// A turn is a run of loads, a run of stores, one atomic or one printf. So warps keep roughly in
// step, and all have read a counter before the first writes it back, as on a GPU. A store
// waits a round more for what was loaded, so warps with less to do get ahead of it.
static bool take_turn(sim_machine *machine, sim_warp *warp)
{
    if (warp->is_stalled) {
        warp->is_stalled = false;
        return true;
    }
    sim_path *path = ts_sim_earliest_path(machine, warp, SIM_ALL_LANES);
    if (!path)
        return false;
    sim_turn turn = ts_sim_begin_turn(machine, warp);
    turn.watched = OBSERVABLE;
    if (machine->options->order == TS_SIM_LATE && machine->options->seed) {
        turn.late_instruction = (uint32_t)machine->options->seed;
        turn.watched |= TS_SIM_STOP(TS_EVENT_WARP); // which is how a matrix's accesses begin
    }
    turn.repeatable = TS_SIM_STOP(TS_EVENT_LOAD) | TS_SIM_STOP(TS_EVENT_STORE);
    do
        ts_sim_run_path(&turn, path);
    while (!turn.is_over && !machine->has_ended &&
           (path = ts_sim_earliest_path(machine, warp, SIM_ALL_LANES)));
    warp->is_stalled = turn.stopped_at == TS_SIM_STOP(TS_EVENT_STORE);
    return true;
}

static bool run_round(sim_machine *machine)
{
    bool has_moved = false;
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        TS_EACH_LANE (warp, block->live_warps)
            has_moved |= !machine->has_ended && take_turn(machine, &block->warps[warp]);
    }
    return has_moved;
}

// The habits of one random run. They differ from seed to seed, since some outcomes need threads to
// alternate closely and others need one to get far ahead.
typedef struct random_pace {
    uint64_t burst_length, bursts_per_block; // on average
    size_t block;
} random_pace;

static uint32_t random_lanes(sim_machine *machine, uint32_t ready)
{
    enum { ONE_LANE, SOME_LANES, CHOICES = 4 }; // the other choices take the whole warp
    uint64_t choice = ts_sim_random_below(machine, CHOICES);
    if (choice > SOME_LANES)
        return SIM_ALL_LANES;
    uint32_t from_one = ready;
    for (uint64_t skip = ts_sim_random_below(machine, __builtin_popcount(ready)); skip; skip--)
        from_one &= from_one - 1;
    uint32_t others = choice == ONE_LANE ? 0 : (uint32_t)ts_sim_random_below(machine, 1ULL << 32);
    return 1U << sim_first_lane(from_one) | others;
}

static bool run_burst(sim_machine *machine, sim_warp *warp, uint64_t length)
{
    uint32_t ready = 0;
    for (const sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        ready |= sim_is_ready(machine, path) ? path->lanes : 0;
    if (!ready)
        return false;
    uint32_t lanes = random_lanes(machine, ready);
    for (uint64_t turns = 1 + ts_sim_random_below(machine, 2 * length - 1); turns; turns--) {
        sim_turn turn = ts_sim_begin_turn(machine, warp);
        turn.watched = OBSERVABLE | TS_SIM_STOP(TS_EVENT_SYNC);
        while (!turn.is_over) {
            sim_path *path = ts_sim_earliest_path(machine, warp, lanes);
            if (!path || machine->has_ended)
                return true;
            ts_sim_run_path(&turn, ts_sim_split(warp, path, path->lanes & lanes));
        }
    }
    return true;
}

static bool run_at_random(sim_machine *machine, random_pace *pace)
{
    size_t count = machine->resident.count;
    if (ts_sim_random_below(machine, pace->bursts_per_block) == 0)
        pace->block = ts_sim_random_below(machine, count);
    for (size_t tried = 0; tried < count; tried++, pace->block++) {
        sim_block *block = machine->resident.items[pace->block %= count];
        uint64_t first = ts_sim_random_below(machine, machine->warp_count);
        for (uint32_t i = 0; i < machine->warp_count; i++)
            if (run_burst(machine, &block->warps[(first + i) % machine->warp_count],
                          pace->burst_length))
                return true;
    }
    return false;
}

static size_t wanted_blocks(const sim_machine *machine)
{
    if (machine->launch->cooperative || machine->is_directed)
        return SIM_MAX_RESIDENT_BLOCKS;
    return machine->options->order == TS_SIM_REVERSED ? 1
                                                      : USUAL_RESIDENT_WARPS / machine->warp_count;
}

// Blocks that wait for one that has not started get more company, as far as a GPU would have room.
void ts_sim_run_launch(sim_machine *machine)
{
    random_pace pace = {0};
    pace.burst_length = 1ULL << ts_sim_random_below(machine, LONGEST_BURST_LOG);
    pace.bursts_per_block = 1ULL << ts_sim_random_below(machine, LONGEST_BURST_LOG);
    while (!machine->has_ended && !ts_sim_wait_if_polling(machine)) {
        if (machine->weak)
            ts_weak_review(machine);
        size_t wanted = wanted_blocks(machine);
        if (machine->polls > POLLS_PER_EXTRA_BLOCK)
            wanted = TS_MAX(wanted, machine->resident.count + 1);
        while (machine->resident.count < wanted && ts_sim_start_cluster(machine))
            continue;
        if (machine->has_ended || !machine->resident.count)
            return;
        bool has_moved = machine->is_directed                       ? ts_sim_directed_step(machine)
                         : machine->options->order == TS_SIM_RANDOM ? run_at_random(machine, &pace)
                                                                    : run_round(machine);
        if (!has_moved)
            ts_sim_resolve_stall(machine);
        else if (machine->unanswered_polls > POLLS_PER_ENDED_WAIT)
            ts_sim_end_a_wait(machine);
        ts_sim_retire_blocks(machine);
    }
}
