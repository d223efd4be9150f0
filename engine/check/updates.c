// Finds the stores and compare-and-swaps that go on from their own thread's read of a cell.
#include "check/race.h"

// The step at which `lane` last touched its cell through this history, or 0.
static uint64_t latest_own_step(const history *past, const observation *seen, const piece *part,
                                uint32_t lane)
{
    for (const record *entry = past->records + past->count; entry-- != past->records;)
        if (entry->block == seen->block->index && entry->warp == seen->event->warp &&
            (entry->lanes >> lane & 1) &&
            lane_byte(entry->pattern, lane) == lane_byte(part->pattern, lane))
            return entry->step;
    return 0;
}

// The read through which `lane` last touched its cell, or NULL if it wrote or never touched it.
static accessor *latest_own_read(const history *chunk, const observation *seen, const piece *part,
                                 uint32_t lane)
{
    accessor *latest = NULL;
    uint64_t latest_step = 0;
    for (const history *past = chunk; past; past = past->next) {
        uint64_t step = past->bytes & part->bytes ? latest_own_step(past, seen, part, lane) : 0;
        if (step > latest_step) {
            latest = past->accessor;
            latest_step = step;
        }
    }
    return latest && !latest->writes ? latest : NULL;
}

void ts_relate_to_read(const history *chunk, const observation *seen, const piece *part)
{
    accessor *who = seen->accessor;
    if (who->kind == TS_EVENT_STORE && !who->updates) {
        accessor *read = latest_own_read(chunk, seen, part, first_lane(part->lanes));
        who->updates = read != NULL;
        if (read)
            read->is_rewritten = true;
    }
    if (!who->is_compare_and_swap)
        return;
    bool has_unmarked = false;
    for (const history *past = chunk; past; past = past->next)
        has_unmarked |= !past->accessor->writes && !past->accessor->is_guess;
    TS_EACH_LANE (lane, has_unmarked ? part->lanes : 0) {
        accessor *read = latest_own_read(chunk, seen, part, lane);
        if (read)
            read->is_guess = true;
    }
}
