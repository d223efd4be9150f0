// Sends a recorded run to a sink.
#include <stdlib.h>

#include "trace/store.h"

enum { EVENTS_PER_TICK = 16 * 1024 };

#define SEND(sink, function, argument)                                                             \
    do {                                                                                           \
        if ((sink)->function)                                                                      \
            (sink)->function((sink)->context, argument);                                           \
    } while (0)

// These return false, and set the outcome, if the run ends before its recorded end.
static bool stop_at_damage(const ts_recording *recording, ts_status *status)
{
    *status = (ts_status){TS_END_CUT_OFF, recording->damage.message};
    return false;
}

static bool play_events(ts_recording *recording, const ts_stored_spell *spell, uint64_t last_step,
                        const ts_sink *sink, ts_status *status)
{
    ts_walk walk = {.recording = recording, .launch = spell->launch, .step = spell->steps_before};
    ts_held_event held = {0};
    bool goes_on = true;
    while (goes_on && walk.step < last_step) {
        goes_on = ts_walk_next(&walk, &held) || stop_at_damage(recording, status);
        if (!goes_on)
            break;
        sink->event(sink->context, &held.event);
        if (walk.step % EVENTS_PER_TICK == 0 && sink->tick && !sink->tick(sink->context)) {
            *status = (ts_status){TS_END_CANCELLED, "The run was cancelled."};
            goes_on = false;
        }
    }
    free(held.bulk.data);
    return goes_on;
}

static bool play_spell(ts_recording *recording, const ts_stored_spell *spell, const ts_sink *sink,
                       ts_status *status)
{
    const ts_recorded_launch *launch = &spell->launch->public;
    bool is_set_aside = spell->is_set_aside && sink->resume;
    bool goes_on = !sink->event ||
                   play_events(recording, spell,
                               is_set_aside ? spell->last_step : launch->event_count, sink, status);
    if (goes_on && is_set_aside)
        SEND(sink, set_aside, &launch->launch);
    else
        SEND(sink, launch_end, goes_on ? &launch->status : status);
    return goes_on;
}

static bool play_launch(ts_recording *recording, const ts_stored_launch *launch,
                        const ts_sink *sink, ts_status *status)
{
    SEND(sink, launch_begin, &launch->public.launch);
    if (launch->summary)
        SEND(sink, summary, launch->summary);
    return play_spell(recording, &launch->first_spell, sink, status);
}

static bool play_resumed(ts_recording *recording, const ts_stored_spell *spell, const ts_sink *sink,
                         ts_status *status)
{
    if (!sink->resume)
        return true;
    sink->resume(sink->context, &spell->launch->public.launch);
    return play_spell(recording, spell, sink, status);
}

static bool play_transfer(ts_recording *recording, ts_stored_transfer *stored, const ts_sink *sink,
                          ts_status *status)
{
    ts_transfer transfer;
    if (!sink->transfer)
        return true;
    if (!ts_unpack_transfer(recording, stored, &transfer))
        return stop_at_damage(recording, status);
    sink->transfer(sink->context, &transfer);
    return true;
}

void ts_recording_play(ts_recording *recording, uint32_t run, const ts_sink *sink)
{
    const ts_stored_run *stored = recording->runs.items[run];
    ts_status status = stored->public.status;
    size_t host_events = 0;
    bool goes_on = true;
    SEND(sink, run_begin, &stored->public.info);
    for (size_t i = 0; goes_on && i < stored->items.count; i++) {
        ts_run_item item = stored->items.items[i];
        if (item.type == TS_CHUNK_MODULE)
            SEND(sink, module, item.object);
        else if (item.type == TS_CHUNK_HOST)
            SEND(sink, host, &stored->host_events.items[host_events++]);
        else if (item.type == TS_CHUNK_WORK)
            SEND(sink, work, item.object);
        else if (item.type == TS_CHUNK_TRANSFER)
            goes_on = play_transfer(recording, item.object, sink, &status);
        else if (item.type == TS_CHUNK_RESUME)
            goes_on = play_resumed(recording, item.object, sink, &status);
        else
            goes_on = play_launch(recording, item.object, sink, &status);
    }
    SEND(sink, run_end, &status);
}
