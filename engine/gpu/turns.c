// Turns a schedule into a list per thread of when each of its accesses may go.
#include <string.h>

#include "gpu/device.h"

static uint64_t thread_of(const ts_launch *launch, const ts_turn *turn, uint32_t lane)
{
    return turn->block * ts_volume(launch->block) + turn->warp * TS_WARP_SIZE + lane;
}

static bool fits(const ts_launch *launch, const ts_turn *turn)
{
    uint64_t last_thread =
        turn->warp * (uint64_t)TS_WARP_SIZE + (TS_WARP_SIZE - 1 - __builtin_clz(turn->mask | 1));
    return turn->site < launch->module->site_count && turn->block < ts_volume(launch->grid) &&
           last_thread < ts_volume(launch->block);
}

// Leaves each thread's count in its `end_turn`.
static bool count_turns(const ts_gpu_options *options, const ts_launch *launch,
                        probe_thread *threads, ts_error *error)
{
    uint64_t total = 0;
    for (const ts_turn *turn = options->turns; turn < options->turns + options->turn_count;
         turn++) {
        if (turn->launch != launch->index)
            continue;
        if (!fits(launch, turn))
            return ts_fail(error, "the schedule was made for another launch");
        total += (uint64_t)__builtin_popcount(turn->mask);
        TS_EACH_LANE (lane, turn->mask)
            threads[thread_of(launch, turn, lane)].end_turn++;
    }
    if (total > TS_MAX_FORCED_TURNS)
        return ts_fail(error, "a forced launch may make %u accesses at most", TS_MAX_FORCED_TURNS);
    return true;
}

bool ts_plan_turns(const ts_gpu_options *options, const ts_launch *launch, ts_buffer *turns,
                   ts_buffer *threads, ts_error *error)
{
    uint64_t thread_count = ts_volume(launch->grid) * ts_volume(launch->block);
    if (thread_count > TS_MAX_FORCED_THREADS)
        return ts_fail(error, "a forced launch may have %u threads at most", TS_MAX_FORCED_THREADS);
    size_t size = thread_count * sizeof(probe_thread);
    probe_thread *lists = memset(ts_buffer_extend(threads, size), 0, size);
    if (!count_turns(options, launch, lists, error))
        return false;
    uint32_t total = 0;
    for (uint64_t i = 0; i < thread_count; i++) {
        uint32_t count = lists[i].end_turn;
        lists[i] = (probe_thread){total, total};
        total += count;
    }

    probe_turn *planned = ts_buffer_extend(turns, total * sizeof *planned);
    uint32_t done = 0;
    for (const ts_turn *turn = options->turns; turn < options->turns + options->turn_count;
         turn++) {
        if (turn->launch != launch->index)
            continue;
        // Loads cannot disturb each other, so their lanes go together.
        bool together = launch->module->sites[turn->site].kind == TS_EVENT_LOAD;
        uint32_t before = done;
        TS_EACH_LANE (lane, turn->mask) {
            planned[lists[thread_of(launch, turn, lane)].end_turn++] =
                (probe_turn){turn->site, together ? before : done};
            done++;
        }
    }
    return true;
}
