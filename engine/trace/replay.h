// Brings a track's state to any step, going on from the nearest checkpoint before it.
#ifndef TILESTEP_TRACE_REPLAY_H
#define TILESTEP_TRACE_REPLAY_H

#include "trace/state.h"

// Tracks whose states and checkpoints share one memory cap. Set the first three fields and zero
// the rest; it must not move afterwards.
typedef struct ts_replays {
    ts_recording *recording;
    const ts_stored_launch *launch;
    void (*apply)(ts_state *state, const ts_event *event, uint64_t step);

    TS_VECTOR(struct ts_replay *) items;
    size_t bytes;
    uint64_t clock;
    ts_state untouched;
    ts_held_event held;
} ts_replays;

// The state of the track with that name. It lasts until the next call.
const ts_state *ts_replay_to(ts_replays *replays, uint32_t track, uint64_t step);
void ts_replays_free(ts_replays *replays);

#endif
