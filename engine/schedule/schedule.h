// New runs in an order of one's choice.
#ifndef TILESTEP_SCHEDULE_SCHEDULE_H
#define TILESTEP_SCHEDULE_SCHEDULE_H

#include "run/follow.h"

// What ts_run_info calls the orders of the runs that are made here.
#define TS_ORDER_DRIVEN "driven"
#define TS_ORDER_WITNESS "witness"
#define TS_ORDER_EXPLORED "explored"
#define TS_ORDER_FORCED "forced"
#define TS_ORDER_HELD "held"

#define TS_EVERY_STOP ((TS_SIM_STOP(TS_EVENT_BAD_ACCESS) - 1) | TS_SIM_STOP(TS_EVENT_SYNC))

typedef enum ts_advance_unit {
    TS_ADVANCE_ACCESS, // through the next load, store, atomic or printf
    TS_ADVANCE_LINE,
    TS_ADVANCE_BARRIER, // or to the end, if none comes
} ts_advance_unit;

// Some threads of one block go on, while all others stand still.
typedef struct ts_advance {
    uint32_t block, first_thread, thread_count;
    ts_advance_unit unit;
    uint32_t lag; // that each thread's first load is to have, as far as it may
} ts_advance;

typedef struct ts_drive {
    uint32_t launch;
    uint64_t step; // of the run that is taken over
    ts_advance advance;
    double max_seconds; // for the whole new run; 0 for the usual limit
} ts_drive;

typedef struct ts_drive_report {
    uint64_t step; // of the new run, at which the move ends; UINT64_MAX if the launch ends with it
    bool has_moved;
    // Accesses of the old run that could not be repeated. A GPU's log does not prove their order,
    // so a thread may read another value on the simulator and go another way.
    uint64_t strayed;
} ts_drive_report;

// Simulates a new run that repeats `from` up to a step, makes the move, and goes on to its end in
// the usual order.
bool ts_drive_run(ts_run_ref from, const ts_drive *drive, const ts_sink *sink,
                  ts_drive_report *report, ts_error *error);

#endif
