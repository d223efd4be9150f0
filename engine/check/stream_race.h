// Races between pieces of work: kernels, copies and host code that no wait puts in order.
#ifndef TILESTEP_CHECK_STREAM_RACE_H
#define TILESTEP_CHECK_STREAM_RACE_H

#include "check/analysis.h"

// A ts_work that outlasts its report.
typedef struct past_work {
    ts_work_kind kind;
    const char *name; // of the kernel or the call
    ts_place place;   // in host code
    uint32_t agent, number;
    const char *agent_name;
    uint32_t idle_wait_line, graph_launch;
    const uint32_t *clock;
    uint32_t clock_size;
    uint64_t bytes;                       // that its spans write
    bool has_released;                    // a launch, so far: by a fence or a release
    const struct release *child_starts;   // a list of its calls that queued work
    const struct signal_log *signals;     // or NULL
    bool has_met_flag;                    // of work that its clock does not order it with
    bool has_waited;                      // it is a spell of a launch that was set aside
    const struct taken_over *inherited;   // through flags in memory, by all that it comes after
    const struct past_work *latest_rival; // the work that it was last found to race with
} past_work;

static inline bool is_host(const past_work *work)
{
    return work->kind >= TS_WORK_HOST_FUNCTION;
}

typedef struct work_access {
    past_work *work;
    const ts_place *place; // in the kernel, or the work's own
    bool writes;
    bool is_strong; // volatile, or atomic beyond its block
    bool signals;   // and the host is within its scope
    bool reads;
    uint32_t stage; // as in work_moment
    // Where warps are followed: its warp within the launch, and the barriers behind that.
    uint32_t warp, phase;
    struct release *release; // of a kernel's strong write: what its fences have covered
} work_access;

// How a buffer looked to the latest kernel that touched it. `name` is NULL until one has.
typedef struct buffer_naming {
    const char *name;
    uint64_t element_size; // 0 if it is no array
} buffer_naming;

typedef struct stream_race {
    work_access earlier, later;
    buffer_naming buffer;
    uint64_t offset;
    const ts_party *party; // the later side's thread, if that is a kernel
    bool is_early;         // which has yet to wait for the launch before it
} stream_race;

extern const run_analysis ts_stream_analysis;

// There is one finding for each pair of lines of host code.
void ts_report_stream_race(finding_list *list, const stream_race *race);

#endif
