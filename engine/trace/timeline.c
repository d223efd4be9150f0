// The state of a launch at the chosen step, put together from replays, transfers and marks.
#include <stdlib.h>

#include "trace/timeline_private.h"

ts_timeline *ts_timeline_open(ts_recording *recording, uint32_t run, uint32_t launch)
{
    if (run >= recording->runs.count || launch >= recording->runs.items[run]->launches.count)
        return NULL;
    ts_timeline *timeline = ts_alloc(1, sizeof *timeline);
    timeline->recording = timeline->blocks.recording = timeline->globals.recording = recording;
    timeline->run = recording->runs.items[run];
    timeline->stored = (const ts_stored_launch *)timeline->run->launches.items[launch];
    timeline->launch = &timeline->stored->public.launch;
    timeline->blocks.launch = timeline->globals.launch = timeline->stored;
    timeline->blocks.apply = ts_apply_to_block;
    timeline->globals.apply = ts_apply_write;
    return timeline;
}

void ts_timeline_close(ts_timeline *timeline)
{
    if (!timeline)
        return;
    ts_replays_free(&timeline->blocks);
    ts_replays_free(&timeline->globals);
    for (size_t i = 0; i < timeline->phases.count; i++)
        free(timeline->phases.items[i].ends.items);
    free(timeline->phases.items);
    free(timeline->printed.items);
    free(timeline->asked.bulk.data);
    ts_arena_free(&timeline->texts);
    free(timeline);
}

const ts_recorded_launch *ts_timeline_launch(const ts_timeline *timeline)
{
    return &timeline->stored->public;
}

uint64_t ts_timeline_last_step(const ts_timeline *timeline)
{
    return timeline->stored->public.event_count;
}

uint64_t ts_timeline_step(const ts_timeline *timeline)
{
    return timeline->step;
}

void ts_timeline_seek(ts_timeline *timeline, uint64_t step)
{
    timeline->step = TS_MIN(step, ts_timeline_last_step(timeline));
}

bool ts_timeline_walk(const ts_timeline *timeline, uint32_t track, uint64_t from, ts_walk *walk)
{
    *walk = (ts_walk){.recording = timeline->recording, .launch = timeline->stored, .step = from};
    return track == TS_NONE || (walk->track = ts_find_track(timeline->stored, track)) != NULL;
}

bool ts_timeline_event(ts_timeline *timeline, uint64_t step, ts_event *event)
{
    ts_walk walk;
    if (!step || !ts_timeline_walk(timeline, TS_NONE, step - 1, &walk) ||
        !ts_walk_next(&walk, &timeline->asked))
        return false;
    *event = timeline->asked.event;
    return true;
}

// A block or a thread that does not exist reads as one that has not started.
static const ts_state *block_state(ts_timeline *timeline, uint32_t block, uint32_t thread)
{
    bool exists = block < TS_TRACK_MARKS && thread < TS_MAX_BLOCK_THREADS;
    return ts_replay_to(&timeline->blocks, exists ? block : TS_NONE, timeline->step);
}

ts_thread ts_timeline_thread(ts_timeline *timeline, uint32_t block, uint32_t thread)
{
    return ts_state_thread(block_state(timeline, block, thread), thread);
}

uint32_t ts_timeline_frame_site(ts_timeline *timeline, uint32_t block, uint32_t thread,
                                uint32_t level)
{
    return ts_state_frame_site(block_state(timeline, block, thread), thread, level);
}

uint32_t ts_timeline_local_at(ts_timeline *timeline, uint32_t block, uint32_t thread,
                              uint64_t address, uint64_t *offset)
{
    return ts_state_local_at(block_state(timeline, block, thread), thread, address, offset);
}

uint64_t ts_timeline_variable(ts_timeline *timeline, uint32_t block, uint32_t thread,
                              uint32_t variable, uint8_t *bytes, bool *written)
{
    uint64_t size = timeline->launch->module->variables[variable].type->size;
    memset(bytes, 0, size);
    memset(written, false, size);
    return ts_state_variable(block_state(timeline, block, thread), thread, variable, bytes,
                             written);
}

void ts_timeline_read_initial(ts_timeline *timeline, uint32_t region, ts_stretch into)
{
    uint32_t allocation = timeline->launch->regions[region].allocation;
    if (allocation != TS_NONE)
        ts_read_before_launch(timeline->recording, &timeline->run->allocations.items[allocation],
                              timeline->launch->index, into);
}

// Others may have written while the launch was set aside, so of its own writes only those that have
// changed a byte since then go on top.
static void read_in_spell(ts_timeline *timeline, const ts_stored_spell *spell, uint32_t region,
                          ts_stretch into)
{
    uint8_t *bytes = ts_alloc(2, into.size);
    bool *written = ts_alloc(2, into.size);
    const uint64_t steps[] = {spell->steps_before, timeline->step};
    for (size_t i = 0; i < TS_COUNT(steps); i++)
        ts_state_read(ts_replay_to(&timeline->globals, TS_TRACK_WRITES, steps[i]), region,
                      into.offset, into.size, bytes + i * into.size, written + i * into.size);
    ts_read_before_spell(
        timeline->recording,
        &timeline->run->allocations.items[timeline->launch->regions[region].allocation], spell,
        into);
    for (uint64_t before = 0, now = into.size; before < into.size; before++, now++) {
        if (written[now] &&
            (!written[before] || bytes[before] != bytes[now] || !into.written[before])) {
            into.bytes[before] = bytes[now];
            into.written[before] = true;
        }
    }
    free(bytes);
    free(written);
}

void ts_timeline_read(ts_timeline *timeline, uint32_t region, uint32_t block, uint64_t offset,
                      uint64_t size, uint8_t *bytes, bool *written)
{
    const ts_launch *launch = timeline->launch;
    memset(bytes, 0, size);
    memset(written, false, size);
    if (region >= launch->region_count || offset >= launch->regions[region].size)
        return;
    size = TS_MIN(size, launch->regions[region].size - offset);
    if (launch->regions[region].space == TS_SPACE_SHARED) {
        ts_state_read(block_state(timeline, block, 0), region, offset, size, bytes, written);
        return;
    }
    ts_stretch into = {offset, size, bytes, written};
    const ts_stored_spell *spell = timeline->stored->latest_spell;
    while (spell->previous && spell->steps_before >= timeline->step)
        spell = spell->previous;
    if (spell->previous) {
        read_in_spell(timeline, spell, region, into);
        return;
    }
    ts_timeline_read_initial(timeline, region, into);
    const ts_state *changes = ts_replay_to(&timeline->globals, TS_TRACK_WRITES, timeline->step);
    ts_state_read(changes, region, offset, size, bytes, written);
    if (timeline->step == ts_timeline_last_step(timeline))
        ts_read_readbacks(timeline->recording,
                          &timeline->run->allocations.items[launch->regions[region].allocation],
                          launch->index, into);
}

static ts_phases *phases_of(ts_timeline *timeline, const ts_track *track)
{
    while (timeline->phases.count <= track->index)
        TS_PUSH(timeline->phases, (ts_phases){0});
    return &timeline->phases.items[track->index];
}

static void note_mark(ts_timeline *timeline, const ts_event *event, uint64_t step)
{
    if (event->kind == TS_EVENT_PRINT) {
        uint32_t thread = event->warp * TS_WARP_SIZE + (uint32_t)__builtin_ctz(event->mask);
        const char *text = ts_arena_copy(&timeline->texts, event->data, event->size);
        TS_PUSH(timeline->printed,
                (ts_printed){step, event->block, thread, event->origin, text, event->size});
        timeline->marks_bytes += 2 * sizeof(ts_printed) + event->size;
        return;
    }
    const ts_track *track = ts_find_track(timeline->stored, event->block);
    if (!track)
        return;
    ts_phases *phases = phases_of(timeline, track);
    TS_PUSH(phases->ends, step);
    phases->ended |= event->kind == TS_EVENT_BLOCK_END;
    timeline->marks_bytes += 2 * sizeof step;
}

// Catches up with what has been recorded since the last call.
static void read_marks(ts_timeline *timeline)
{
    ts_walk walk;
    uint64_t from = timeline->marks_read_to;
    timeline->marks_read_to = ts_timeline_last_step(timeline);
    if (from == timeline->marks_read_to || !ts_timeline_walk(timeline, TS_TRACK_MARKS, from, &walk))
        return;
    walk.kinds = 1U << TS_EVENT_PRINT | 1U << TS_EVENT_RELEASE | 1U << TS_EVENT_BLOCK_END;
    ts_held_event held = {0};
    while (timeline->marks_bytes <= TS_MAX_STATE_BYTES && ts_walk_next(&walk, &held))
        note_mark(timeline, &held.event, walk.step);
    if (timeline->marks_bytes > TS_MAX_STATE_BYTES)
        ts_report_damage(timeline->recording,
                         "the launch prints more than the limit of %llu MiB; the rest is not shown",
                         TS_MAX_STATE_BYTES / TS_MIB);
    free(held.bulk.data);
}

ts_block_span ts_timeline_block(ts_timeline *timeline, uint32_t block)
{
    const ts_track *track = block < TS_TRACK_MARKS ? ts_find_track(timeline->stored, block) : NULL;
    if (!track)
        return (ts_block_span){0};
    read_marks(timeline);
    const ts_phases *phases = phases_of(timeline, track);
    uint64_t first = track->pieces.items[0]->first_step;
    uint64_t last = track->pieces.items[track->pieces.count - 1]->last_step;
    if (timeline->launch->cluster.x) { // the track's ends may be its peers' events
        ts_search own = {.block = block, .thread = TS_NONE};
        first = ts_timeline_find(timeline, first - 1, &own);
        own.backwards = true;
        last = ts_timeline_find(timeline, last + 1, &own);
    }
    if (first == TS_NO_STEP)
        return (ts_block_span){0};
    return (ts_block_span){first, last, phases->ends.items, (uint32_t)phases->ends.count,
                           phases->ended};
}

const ts_printed *ts_timeline_printed(ts_timeline *timeline, size_t *count)
{
    read_marks(timeline);
    *count = timeline->printed.count;
    return timeline->printed.items;
}
