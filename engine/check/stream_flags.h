// Flags between pieces of work: which accesses are a flag's, and what a launch's fences make of
// them.
#ifndef TILESTEP_CHECK_STREAM_FLAGS_H
#define TILESTEP_CHECK_STREAM_FLAGS_H

#include "check/hand_overs.h"

// A flag that a launch has read, until a fence of its own takes over what came before it.
typedef struct seen_flag {
    const past_work *giver;
    work_moment until;
} seen_flag;

// Zeroed, it is of a launch that has not begun.
typedef struct launch_fences {
    uint32_t stage;
    release *released; // so far; a new one after each fence
    TS_VECTOR(seen_flag) seen;
    // If its warps are followed, as in work_access: for the latest event, and for each warp.
    bool follows_warps;
    signal_log *signals;
    uint32_t warp, phase;
    ts_table phases;
} launch_fences;

typedef struct stream_flags {
    hand_overs hand_overs;
    past_work *launch; // announced, or under way
    launch_fences fences;
} stream_flags;

// Whether two unordered accesses to one byte are a flag's, and so no race. It then hands over.
bool ts_meet_at_flag(stream_flags *flags, const work_access *earlier, const work_access *later);
void ts_begin_spell(stream_flags *flags, const launch_check *check);
void ts_follow_warp(launch_fences *fences, const ts_event *event);
void ts_note_signal(stream_flags *flags); // by the warp of the latest event
void ts_fences_free(launch_fences *fences);
void ts_release_so_far(stream_flags *flags, ts_scope scope);
void ts_acquire_seen_flags(stream_flags *flags, ts_scope scope);

#endif
