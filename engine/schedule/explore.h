// Runs a target in many orders, and groups the runs by their results.
#ifndef TILESTEP_SCHEDULE_EXPLORE_H
#define TILESTEP_SCHEDULE_EXPLORE_H

#include "schedule/schedule.h"

#define TS_DEFAULT_EXPLORED_RUNS 1000U
#define TS_DEFAULT_EXPLORED_SECONDS 10.0
#define TS_MAX_EXPLORED_RUNS 10000000U

typedef struct ts_explore_options {
    uint64_t runs; // 0 for the default number, or as many as fit in the default time
    uint64_t first_seed;
    uint32_t threads; // 0 for one per core
    bool on_gpu;      // also repeat real runs; this starts CUDA in the calling process
    const volatile sig_atomic_t *cancel; // ends it early, with the runs made so far; may be NULL
} ts_explore_options;

// The runs that gave one result.
typedef struct ts_outcome_group {
    uint64_t digest;
    uint64_t count, gpu_count;
    uint64_t print_orders, gpu_print_orders; // distinct ones among those runs
    uint64_t seed;                           // the lowest that gives it, if `has_seed`
    bool has_seed;
    ts_schedule schedule; // if only the systematic search found it
    ts_result *result;    // NULL for late finds, once those kept fill the memory set aside
} ts_outcome_group;

typedef struct ts_exploration {
    TS_VECTOR(ts_outcome_group) outcomes; // the most frequent first
    uint64_t runs, gpu_runs;
    bool exhaustive;     // no schedule of the simulator gives an outcome that is not listed
    uint64_t schedules;  // that the systematic search ran: one of each kind that can matter
    const char *why_not; // it is not exhaustive; else ""
    uint32_t threads;
    double seconds; // on the simulator
    char *device;   // NULL unless it ran on a GPU
} ts_exploration;

// It prepares the target, which must outlive the exploration.
bool ts_explore(ts_target *target, const ts_explore_options *options, ts_exploration *exploration,
                ts_error *error);
void ts_exploration_free(ts_exploration *exploration);

// Appends a few lines: how many outcomes there are, and whether that is all of them.
void ts_exploration_describe(const ts_exploration *exploration, ts_buffer *text);
// Appends one line, with no end: the cells and printed lines that set an outcome apart.
void ts_outcome_describe(const ts_exploration *exploration, size_t index, ts_buffer *text);
// Appends the object that `tilestep explore --json` prints.
void ts_exploration_json(const ts_exploration *exploration, ts_buffer *json);
// Simulates a run with that outcome at full detail. It fails for one that only the GPU gave.
bool ts_outcome_run(ts_target *target, const ts_outcome_group *outcome, const ts_sink *sink,
                    const volatile sig_atomic_t *cancel, ts_error *error);

#endif
