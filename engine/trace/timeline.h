// The whole state of one recorded launch at any step, backwards as quickly as forwards.
//
// Step 0 is the moment before the launch, and step k the moment after its k-th event. A block's
// state is worked out when it is asked for, so a seek costs only what is looked at.
#ifndef TILESTEP_TRACE_TIMELINE_H
#define TILESTEP_TRACE_TIMELINE_H

#include "trace/recording.h"

#define TS_NO_STEP UINT64_MAX

typedef struct ts_timeline ts_timeline;

// Follows the recording as it is refreshed.
ts_timeline *ts_timeline_open(ts_recording *recording, uint32_t run, uint32_t launch);
void ts_timeline_close(ts_timeline *timeline);
const ts_recorded_launch *ts_timeline_launch(const ts_timeline *timeline);
uint64_t ts_timeline_last_step(const ts_timeline *timeline);
uint64_t ts_timeline_step(const ts_timeline *timeline);
void ts_timeline_seek(ts_timeline *timeline, uint64_t step); // held to the last step

// The event that leads to `step`. Its pointers last until the next call of this function.
bool ts_timeline_event(ts_timeline *timeline, uint64_t step, ts_event *event);

typedef struct ts_search {
    bool backwards;
    uint32_t block;  // TS_NONE for all
    uint32_t thread; // within the block, or TS_NONE. Events of the whole block always pass.
    uint32_t kinds;  // a bit per ts_event_kind; 0 for all
    bool (*matches)(void *context, const ts_event *event); // may be NULL
    void *context;
} ts_search;
// The nearest matching step strictly after (or before) `from`, or TS_NO_STEP.
uint64_t ts_timeline_find(ts_timeline *timeline, uint64_t from, const ts_search *search);

typedef enum ts_thread_status {
    TS_THREAD_NOT_STARTED,
    TS_THREAD_RUNNING,
    TS_THREAD_AT_BARRIER,
    TS_THREAD_AT_WARP_SYNC, // it waits for other lanes of its mask
    TS_THREAD_EXITED,
    TS_THREAD_ABORTED,
} ts_thread_status;

typedef struct ts_thread {
    ts_thread_status status;
    uint32_t site;    // its latest site in the user's code, or TS_NONE
    uint32_t barrier; // the barrier's number, while it waits there
    uint32_t depth;   // calls of the user's functions under way, the kernel included
    bool diverged;    // it runs apart from most running lanes of its warp
    uint64_t step;    // of its latest event, or 0
} ts_thread;
ts_thread ts_timeline_thread(ts_timeline *timeline, uint32_t block, uint32_t thread);
// The site at which a thread stands `level` calls out from its innermost function, or TS_NONE.
uint32_t ts_timeline_frame_site(ts_timeline *timeline, uint32_t block, uint32_t thread,
                                uint32_t level);

// The variable on a thread's stack that holds an address, and where in it that is; or TS_NONE.
uint32_t ts_timeline_local_at(ts_timeline *timeline, uint32_t block, uint32_t thread,
                              uint64_t address, uint64_t *offset);

// Both fill `bytes`, and `written` with a flag per byte: false where nobody has written yet.
// A variable is that of the thread's innermost call of its function; an exited thread keeps the
// kernel's. The result is the step of its latest change, or 0.
uint64_t ts_timeline_variable(ts_timeline *timeline, uint32_t block, uint32_t thread,
                              uint32_t variable, uint8_t *bytes, bool *written);
// `block` matters for shared regions only. Where a readback differs from the events, it wins.
void ts_timeline_read(ts_timeline *timeline, uint32_t region, uint32_t block, uint64_t offset,
                      uint64_t size, uint8_t *bytes, bool *written);

// A block's phase ends at a RELEASE or at its BLOCK_END.
typedef struct ts_block_span {
    uint64_t first_step, last_step; // 0 if it has no events
    const uint64_t *phase_ends;     // valid until the recording is refreshed
    uint32_t phase_count;
    bool ended;
} ts_block_span;
ts_block_span ts_timeline_block(ts_timeline *timeline, uint32_t block);

typedef struct ts_printed {
    uint64_t step;
    uint32_t block, thread, site;
    const char *text; // as the kernel printed it, escape codes and all
    uint32_t size;
} ts_printed;
// All of the launch's printf calls, in order; valid until the recording is refreshed.
const ts_printed *ts_timeline_printed(ts_timeline *timeline, size_t *count);

typedef struct ts_touch {
    uint64_t step;
    uint32_t block, thread, origin;
    ts_event_kind kind; // LOAD, STORE, ATOMIC or BAD_ACCESS
    uint8_t value[8];   // the cell as it was read, or as the thread left it
} ts_touch;
// Every access in the launch to a cell of up to 8 bytes, in order, or the first TS_MAX_HISTORY.
// The caller frees the array.
ts_touch *ts_timeline_history(ts_timeline *timeline, uint32_t region, uint32_t block,
                              uint64_t offset, uint32_t size, bool writes_only, size_t *count);

// For a plain access on a GPU: the step of another warp's conflicting access whose real order
// against this one the log cannot prove. TS_NO_STEP if there is none nearby.
uint64_t ts_timeline_unordered_with(ts_timeline *timeline, uint64_t step);

#endif
