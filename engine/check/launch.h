// Runs the analyses over one launch.
#ifndef TILESTEP_CHECK_LAUNCH_H
#define TILESTEP_CHECK_LAUNCH_H

#include "check/analysis.h"

typedef struct launch_runner launch_runner;

typedef struct follower {
    const run_analysis *analysis;
    void *state;
    uint32_t kinds; // that it observes in the launch under way
} follower;
typedef TS_VECTOR(follower) follower_list;

// `start` holds the launch, its traits and what outlasts it; the rest is filled in.
launch_runner *ts_runner_open(const launch_check *start, follower_list followers);
void ts_runner_summary(launch_runner *runner, const ts_summary *summary);
void ts_runner_event(launch_runner *runner, const ts_event *event);
void ts_runner_set_aside(launch_runner *runner);
void ts_runner_resume(launch_runner *runner);
// Reports what is left to report, and returns the number of events.
uint64_t ts_runner_close(launch_runner *runner, const ts_status *status);

#endif
