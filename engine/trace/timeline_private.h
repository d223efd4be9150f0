// What the parts of the timeline share.
#ifndef TILESTEP_TRACE_TIMELINE_PRIVATE_H
#define TILESTEP_TRACE_TIMELINE_PRIVATE_H

#include "trace/replay.h"

typedef struct ts_phases {
    TS_VECTOR(uint64_t) ends;
    bool ended;
} ts_phases;

struct ts_timeline {
    ts_recording *recording;
    const ts_stored_run *run;
    const ts_stored_launch *stored;
    const ts_launch *launch;
    uint64_t step;
    ts_replays blocks, globals;
    ts_held_event asked; // what ts_timeline_event last gave out

    uint64_t marks_read_to, marks_bytes;
    TS_VECTOR(ts_phases) phases; // by the index of the block's track
    TS_VECTOR(ts_printed) printed;
    ts_arena texts;
};

// Aims a walk at one track, or at all blocks if that is TS_NONE. False if the track has no events.
bool ts_timeline_walk(const ts_timeline *timeline, uint32_t track, uint64_t from, ts_walk *walk);

// What a region held when the launch began. The outputs must be zeroed.
void ts_timeline_read_initial(ts_timeline *timeline, uint32_t region, ts_stretch into);

#endif
