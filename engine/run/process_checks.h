// Checks one run after another, as a command's processes make them, and merges their reports.
#ifndef TILESTEP_RUN_PROCESS_CHECKS_H
#define TILESTEP_RUN_PROCESS_CHECKS_H

#include "check/check.h"

typedef struct ts_checked_process {
    const char *title;
    uint32_t launch_count;
    bool complete;
} ts_checked_process;

// Indices of the processes that have a finding. Its example is from the first.
typedef TS_VECTOR(uint32_t) ts_finders;

typedef struct ts_merged_report {
    ts_report report; // findings of one kind at the same lines are one
    const ts_checked_process *processes;
    size_t process_count;
    const ts_finders *finders; // one for each finding
} ts_merged_report;

typedef struct ts_process_checks ts_process_checks;

// `accepts` is as for ts_checker_accept.
ts_process_checks *ts_process_checks_open(ts_finding_test *accepts, void *context);
ts_sink ts_process_checks_sink(ts_process_checks *checks); // takes any number of runs
// Tells the runs that follow from others of the same title. The name must last.
void ts_process_checks_read_from(ts_process_checks *checks, const char *file);
ts_checker *ts_latest_checker(ts_process_checks *checks);
// To be called once, after the last run. It lasts until the checks are closed.
const ts_merged_report *ts_process_checks_report(ts_process_checks *checks);
void ts_process_checks_close(ts_process_checks *checks);

#endif
