// Keeps loops from starving other threads. A lane that comes round in the very state that it had
// before, with no memory changed meanwhile, would do so for ever: it sleeps until the epoch moves.
// A loop that cannot be proved idle, as one that counts its tries, yields after a while instead.
#include "sim/machine.h"

enum {
    TRIPS_PER_SAMPLE = 256, // in a loop that does not look like polling
    LONGEST_CYCLE = 8,      // samples for which a mark is kept
    PATIENCE = 1 << 16,     // trips before lanes yield to the rest of their warp
    POLL_WEIGHT = 1 << 10,  // how many of those a polling trip counts for
};

SIM_INLINE uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 29;
}

SIM_VECTORISED static void hash_rows(sim_row *hashes, const sim_row *rows, uint32_t count)
{
    for (const sim_row *row = rows; row < rows + count; row++)
        SIM_ALL (lane)
            hashes->lane[lane] = mix(hashes->lane[lane], row->lane[lane]);
}

static uint64_t hash_stack(const sim_warp *warp, unsigned lane, uint64_t hash)
{
    for (uint64_t word = 0; word * sizeof word < warp->stack_top.lane[lane]; word++)
        hash = mix(hash, *sim_stack_word_of(&warp->stacks, word, lane));
    return hash;
}

static void hash_registers(const sim_warp *warp, const sim_path *path, sim_row *hashes)
{
    const sim_frame *frames = warp->frames.items;
    uint64_t place = mix(0, path->pc);
    for (uint32_t frame = path->frame; frame; frame = frames[frame].parent)
        place = mix(place, frames[frame].call);
    SIM_ALL (lane)
        hashes->lane[lane] = place;
    hash_rows(hashes, warp->rows, frames[path->frame].end_row);
}

uint64_t ts_sim_state_digest(const ts_sim_candidate *candidate, unsigned lane)
{
    sim_block *const *block = candidate->machine->resident.items;
    while ((*block)->index != candidate->block)
        block++;
    const sim_warp *warp = &(*block)->warps[candidate->warp];
    const sim_path *path = warp->paths;
    while (!(path->lanes >> lane & 1))
        path++;
    sim_row hashes;
    hash_registers(warp, path, &hashes);
    return hash_stack(warp, lane, hashes.lane[lane]);
}

static uint32_t lanes_back_at_mark(sim_turn *turn)
{
    sim_warp *warp = turn->warp;
    sim_row hashes;
    hash_registers(warp, turn->path, &hashes);

    uint32_t idle = 0, marked = 0;
    TS_EACH_LANE (lane, turn->lanes) {
        sim_spin_mark *mark = &warp->marks[lane];
        uint64_t hash = hash_stack(warp, lane, hashes.lane[lane]);
        if (mark->epoch == turn->machine->epoch && mark->hash == hash)
            idle |= 1U << lane;
        else if (mark->epoch != turn->machine->epoch || ++mark->age == LONGEST_CYCLE)
            marked |= 1U << lane;
        if (marked >> lane & 1)
            *mark = (sim_spin_mark){.epoch = turn->machine->epoch, .hash = hash};
    }
    // A strong read of an old value is no reason to sleep: the new one is on its way.
    const uint32_t starved = idle & warp->stale_lanes[true];
    warp->starved_lanes = (warp->starved_lanes & ~marked) | starved;
    warp->stale_lanes[true] &= ~(marked | starved);
    warp->stale_lanes[false] &= ~marked;
    return idle & ~starved;
}

static bool fall_asleep(sim_turn *turn)
{
    sim_warp *warp = turn->warp;
    bool is_quiet = warp->sampled_epoch == turn->machine->epoch || turn->machine->is_directed;
    warp->sampled_epoch = turn->machine->epoch;
    uint32_t idle = is_quiet ? lanes_back_at_mark(turn) : 0;
    if (idle) {
        ts_sim_split(warp, turn->path, idle)->asleep_in = turn->machine->epoch;
        warp->yielded |= idle;
    }
    return idle;
}

bool ts_sim_go_round(sim_turn *turn)
{
    sim_warp *warp = turn->warp;
    bool has_polled = warp->has_polled;
    warp->has_polled = false;
    bool needs_only_its_cluster = warp->failed_polls.lanes && !warp->failed_polls.reads_flags;
    turn->machine->polls += has_polled && !needs_only_its_cluster;
    turn->machine->unanswered_polls += has_polled;
    turn->is_over = --turn->trips_left == 0;
    if ((has_polled || ++warp->trips % TRIPS_PER_SAMPLE == 0) && fall_asleep(turn))
        return false;
    if (warp->path_count == 1) {
        warp->patience_used = warp->yielded = 0;
    } else if ((warp->patience_used += has_polled ? POLL_WEIGHT : 1) >= PATIENCE) {
        warp->patience_used = 0;
        warp->yielded |= turn->lanes;
        return false;
    }
    return !turn->is_over && !turn->machine->has_ended;
}
