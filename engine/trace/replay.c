// Brings a track's state to any step, going on from the nearest checkpoint before it.
#include "trace/replay.h"

#include <stdlib.h>

enum { FIRST_SPACING = 1024, MAX_REPLAYS = 1024 };
#define SPARE_BYTES (64 * TS_MIB) // beyond the state that is being looked at

typedef struct checkpoint {
    uint64_t step;
    ts_pages pages;
} checkpoint;

typedef struct ts_replay {
    const ts_track *track;
    ts_state state;
    uint64_t applied, reached; // the state is that of these steps and all between
    uint64_t used_at;
    TS_VECTOR(checkpoint) checkpoints;
    uint64_t spacing, since_checkpoint; // in events
} ts_replay;

static void free_replay(ts_replay *replay)
{
    for (size_t i = 0; i < replay->checkpoints.count; i++)
        ts_pages_clear(&replay->checkpoints.items[i].pages);
    free(replay->checkpoints.items);
    ts_pages_clear(&replay->state.pages);
    free(replay);
}

void ts_replays_free(ts_replays *replays)
{
    for (size_t i = 0; i < replays->items.count; i++)
        free_replay(replays->items.items[i]);
    free(replays->items.items);
    free(replays->held.bulk.data);
}

// The first item is the one in use.
static void drop_least_used(ts_replays *replays)
{
    ts_replay **items = replays->items.items;
    size_t least = 1;
    for (size_t i = 2; i < replays->items.count; i++)
        if (items[i]->used_at < items[least]->used_at)
            least = i;
    free_replay(items[least]);
    items[least] = items[--replays->items.count];
}

static void thin_checkpoints(ts_replay *replay)
{
    checkpoint *checkpoints = replay->checkpoints.items;
    for (size_t i = 0; i < replay->checkpoints.count; i++) {
        if (i % 2)
            checkpoints[i / 2] = checkpoints[i];
        else
            ts_pages_clear(&checkpoints[i].pages);
    }
    replay->checkpoints.count /= 2;
    replay->spacing *= 2;
}

static void keep_under_cap(ts_replays *replays, ts_replay *replay)
{
    size_t cap = SPARE_BYTES + replay->state.pages.bytes;
    while (replays->items.count > 1 && (replays->bytes > cap || replays->items.count > MAX_REPLAYS))
        drop_least_used(replays);
    while (replay->checkpoints.count > 1 && replays->bytes > 2 * cap - SPARE_BYTES)
        thin_checkpoints(replay);
}

// Finds or makes the track's replay, and puts it first. NULL if the track has no events.
static ts_replay *bring_forward(ts_replays *replays, uint32_t name)
{
    size_t index = 0;
    while (index < replays->items.count && replays->items.items[index]->track->name != name)
        index++;
    if (index == replays->items.count) {
        const ts_track *track = ts_find_track(replays->launch, name);
        if (!track)
            return NULL;
        ts_replay *added = ts_alloc(1, sizeof *added);
        *added = (ts_replay){.track = track, .state = replays->untouched, .spacing = FIRST_SPACING};
        TS_PUSH(replays->items, added);
    }
    ts_replay *replay = replays->items.items[index];
    replays->items.items[index] = replays->items.items[0];
    replays->items.items[0] = replay;
    replay->used_at = ++replays->clock;
    return replay;
}

// Goes to the last checkpoint up to `step`, unless the present state is a better start.
static void restore(ts_replay *replay, uint64_t step)
{
    size_t count = replay->checkpoints.count;
    while (count && replay->checkpoints.items[count - 1].step > step)
        count--;
    const checkpoint *nearest = count ? &replay->checkpoints.items[count - 1] : NULL;
    uint64_t start = nearest ? nearest->step : 0;
    if (replay->applied <= step && replay->applied >= start)
        return;
    ts_pages_clear(&replay->state.pages);
    if (nearest)
        replay->state.pages = ts_pages_copy(&nearest->pages);
    replay->applied = replay->reached = start;
    replay->since_checkpoint = 0;
}

// Checkpoints are added beyond the last one only, and less often the more there is to copy.
static void count_event(ts_replays *replays, ts_replay *replay)
{
    size_t count = replay->checkpoints.count;
    if (count && replay->applied <= replay->checkpoints.items[count - 1].step)
        return;
    if (++replay->since_checkpoint < TS_MAX(replay->spacing, replay->state.pages.count / 4))
        return;
    replay->since_checkpoint = 0;
    TS_PUSH(replay->checkpoints,
            (checkpoint){replay->applied, ts_pages_copy(&replay->state.pages)});
    keep_under_cap(replays, replay);
}

static void advance(ts_replays *replays, ts_replay *replay, uint64_t step)
{
    ts_walk walk = {.recording = replays->recording,
                    .launch = replays->launch,
                    .track = replay->track,
                    .step = replay->reached,
                    .limit = step};
    while (replay->state.pages.bytes <= TS_MAX_STATE_BYTES && ts_walk_next(&walk, &replays->held)) {
        replays->apply(&replay->state, &replays->held.event, walk.step);
        replay->applied = walk.step;
        count_event(replays, replay);
    }
    if (replay->state.pages.bytes > TS_MAX_STATE_BYTES)
        ts_report_damage(replays->recording,
                         "the launch writes more than the limit of %llu MiB; the rest is not shown",
                         TS_MAX_STATE_BYTES / TS_MIB);
    replay->reached = step;
}

const ts_state *ts_replay_to(ts_replays *replays, uint32_t track, uint64_t step)
{
    replays->untouched =
        (ts_state){&replays->launch->public.launch, {.pool = &replays->bytes}, track};
    ts_replay *replay = bring_forward(replays, track);
    if (!replay)
        return &replays->untouched;
    if (step < replay->applied || step > replay->reached) {
        restore(replay, step);
        if (step > replay->reached)
            advance(replays, replay, step);
    }
    keep_under_cap(replays, replay);
    return &replay->state;
}
