// Counts over a launch's events, from its start up to a moment.
#ifndef TILESTEP_LESSON_TALLY_H
#define TILESTEP_LESSON_TALLY_H

#include "lesson/evaluate.h"

typedef enum ts_access_tally {
    TS_TALLY_READS,
    TS_TALLY_WRITES,
    TS_TALLY_WRITER, // the thread that wrote last, or -1
} ts_access_tally;

double ts_tally_accesses(ts_evaluator *evaluator, ts_evaluated place, ts_access_tally what);

typedef enum ts_event_tally {
    TS_TALLY_PRINTED, // printf calls whose output holds the text
    // For the rest, the text picks source lines; "" picks all.
    TS_TALLY_SKIPPED, // threads' bad accesses
    TS_TALLY_TURNS,   // times that a warp, or part of one, started a line
    TS_TALLY_LANES,   // times that a thread did
    TS_TALLY_ATOMICS,
    TS_TALLY_BARRIERS,
    TS_TALLY_CONFLICTS,
    TS_TALLY_SECTORS,
    TS_TALLY_REQUESTS, // to global memory
} ts_event_tally;

double ts_tally_events(ts_evaluator *evaluator, ts_moment moment, const char *text,
                       ts_event_tally what);

#endif
