// A scenario's stops found in one run, with narration that is worked out from that run.
#ifndef TILESTEP_LESSON_LESSON_H
#define TILESTEP_LESSON_LESSON_H

#include "lesson/scenario.h"
#include "trace/timeline.h"

// Where an expression is evaluated: bare variables are this thread's, shared arrays this block's.
typedef struct ts_moment {
    uint32_t launch;
    uint64_t step;
    uint32_t block, thread;
} ts_moment;

typedef struct ts_lesson_stop {
    const ts_stop *stop; // has the pane, the goal and `is_key`
    ts_moment moment;    // its block and thread are the view's, else the anchor's event's
    bool selects_thread; // the stop names a thread, so select it
    uint32_t region;     // the cell to select, or TS_NONE
    uint64_t offset, size;
    ts_location line;                // to select; its number is 0 for none
    uint32_t variable;               // by which to colour the threads, or TS_NONE
    const char *say;                 // never NULL, but empty if there is only a question or a task
    const char *ask, *answer, *task; // NULL if the stop has none
} ts_lesson_stop;

typedef struct ts_lesson ts_lesson;

// Reads the scenario that the run carries, and opens no file. A run with none has no stops, yet
// evaluates expressions. It has its own timelines, so it moves nobody else's. Open it once the run
// has ended; the recording must outlive it.
ts_lesson *ts_lesson_open(ts_recording *recording, uint32_t run);
void ts_lesson_close(ts_lesson *lesson);

// Both are NULL if the run carries no scenario.
const ts_scenario *ts_lesson_scenario(const ts_lesson *lesson);
const ts_variant *ts_lesson_variant(const ts_lesson *lesson);

// In the order written. A stop is left out if its condition does not hold in this run, and also,
// as a problem, if its moment never comes, a claim is false or an expression is wrong. So nothing
// untrue is narrated when a launch size or an input has been changed.
const ts_lesson_stop *ts_lesson_stops(const ts_lesson *lesson, size_t *count);
ts_texts ts_lesson_problems(const ts_lesson *lesson); // "FILE:LINE: ..."

ts_moment ts_lesson_end(ts_lesson *lesson); // the last step of the last launch
bool ts_lesson_evaluate(ts_lesson *lesson, ts_moment moment, const char *expression, double *value,
                        ts_error *error);
// Appends a template with its expressions filled in.
bool ts_lesson_narrate(ts_lesson *lesson, ts_moment moment, const char *template, ts_buffer *text,
                       ts_error *error);
// Whether the run has finished with a challenge's goal true. The goal may be another lesson's.
bool ts_lesson_goal_met(ts_lesson *lesson, const char *goal);

#endif
