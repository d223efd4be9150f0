// Schedules: the order in which a run's threads moved, and new runs in an order of one's choice.
#ifndef TILESTEP_SCHEDULE_H
#define TILESTEP_SCHEDULE_H

#include "tilestep/gpu.h"
#include "tilestep/result.h"
#include "tilestep/target.h"

// What ts_run_info calls the orders of the runs that are made here.
#define TS_ORDER_DRIVEN "driven"
#define TS_ORDER_WITNESS "witness"
#define TS_ORDER_EXPLORED "explored"
#define TS_ORDER_FORCED "forced"
#define TS_ORDER_HELD "held"

// A recording holds its own schedule, so there is no file format for one.
typedef TS_VECTOR(ts_turn) ts_schedule;

// Launches and inputs that can be run in many orders, by many threads at once.
typedef struct ts_subject {
    const ts_job *job;
    ts_session_options session; // for a run that is recorded
    ts_job *own_job;
    ts_recording *own_recording;
} ts_subject;

// The target must outlive the subject. A whole program is first run once on the simulator, and its
// launches then keep the inputs that they had in that run.
bool ts_subject_of_target(ts_subject *subject, ts_target *target,
                          const volatile sig_atomic_t *cancel, ts_error *error);
bool ts_subject_of_run(ts_subject *subject, ts_run_ref run, ts_error *error);
void ts_subject_free(ts_subject *subject);

// A recording with no name, for runs made in this process.
typedef struct ts_scratch {
    ts_recording *recording; // the caller's to close, after ts_scratch_end
    ts_writer *writer;
    ts_sink sink;
} ts_scratch;

bool ts_scratch_begin(ts_scratch *scratch, ts_error *error);
// The run that the sink took last.
bool ts_scratch_latest(ts_scratch *scratch, ts_run_ref *run, ts_error *error);
void ts_scratch_end(ts_scratch *scratch);

// Runs a target into a recording that has no name, for the caller to close.
ts_recording *ts_record_unnamed(ts_target *target, const volatile sig_atomic_t *cancel,
                                ts_provenance *provenance, ts_error *error);

typedef enum ts_stride {
    TS_STRIDE_ACCESS, // through the next load, store, atomic or printf
    TS_STRIDE_LINE,
    TS_STRIDE_BARRIER, // or to the end, if none comes
} ts_stride;

// Some threads of one block go on, while all others stand still.
typedef struct ts_move {
    uint32_t block, first_thread, thread_count;
    ts_stride stride;
} ts_move;

typedef struct ts_drive {
    uint32_t launch;
    uint64_t step; // of the run that is taken over
    ts_move move;
} ts_drive;

typedef struct ts_drive_report {
    uint64_t step; // of the new run, at which the move ends; UINT64_MAX if the launch ends with it
    bool has_moved;
    // Accesses of the old run that could not be repeated. A GPU's log does not prove their order,
    // so a thread may read another value on the simulator and go another way.
    uint64_t strayed;
} ts_drive_report;

// Simulates a new run that repeats `from` up to a step, makes the move, and goes on to its end in
// the usual order. The subject must be made from `from`, or from a run with the same launches.
bool ts_drive_run(const ts_subject *subject, ts_run_ref from, const ts_drive *drive,
                  const ts_sink *sink, ts_drive_report *report, ts_error *error);

#endif
