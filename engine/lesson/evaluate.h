// Evaluates the little language of stops against a recorded run.
#ifndef TILESTEP_LESSON_EVALUATE_H
#define TILESTEP_LESSON_EVALUATE_H

#include "lesson/expression.h"
#include "lesson/lesson.h"

// The counter of a function such as sum(i, 8, a[i]).
typedef struct ts_binding {
    const char *name;
    double number;
    const struct ts_binding *outer;
} ts_binding;

typedef struct ts_context {
    ts_moment moment;
    const ts_binding *bindings;
} ts_context;

// The first failure is kept and later work yields zeros, so callers look at `failed` once.
typedef struct ts_evaluator {
    ts_recording *recording;
    uint32_t run_index;
    const ts_recorded_run *run;
    ts_timeline *timeline; // of `timeline_launch`
    uint32_t timeline_launch;
    uint64_t work_left; // a stranger's lesson must not hang the explorer
    bool failed;
    ts_error error;
    ts_error doubt; // a likely mistake that leaves the value defined
    ts_arena scratch;
} ts_evaluator;

typedef enum ts_evaluated_kind {
    TS_EVALUATED_NUMBER,
    TS_EVALUATED_TEXT,
    TS_EVALUATED_MEMORY,
    TS_EVALUATED_VARIABLE
} ts_evaluated_kind;

// What an expression gives. Memory and variables are places, read only when a number is needed.
typedef struct ts_evaluated {
    ts_evaluated_kind kind;
    double number;
    const char *text;
    uint32_t index; // of the region or the variable
    uint64_t offset;
    const ts_type *type;
    ts_moment moment;
} ts_evaluated;

ts_evaluated ts_evaluate(ts_evaluator *evaluator, const ts_context *context,
                         const ts_expression *node);
double ts_evaluate_number(ts_evaluator *evaluator, const ts_context *context,
                          const ts_expression *node); // NaN for what nobody has written
bool ts_evaluate_truth(ts_evaluator *evaluator, const ts_context *context,
                       const ts_expression *node);
ts_evaluated ts_evaluate_call(ts_evaluator *evaluator, const ts_context *context,
                              const ts_expression *node);
// Parses, then evaluates.
ts_evaluated ts_evaluate_text(ts_evaluator *evaluator, ts_moment moment, const char *expression);

ts_evaluated ts_evaluation_fail(ts_evaluator *evaluator, const char *format, ...) TS_PRINTF(2);
bool ts_spend(ts_evaluator *evaluator, uint64_t work); // false once evaluation has failed

static inline ts_evaluated ts_evaluated_from(double number)
{
    return (ts_evaluated){.number = number};
}

double ts_evaluated_number(ts_evaluator *evaluator, ts_evaluated term);
bool ts_evaluated_truth(ts_evaluator *evaluator, ts_evaluated term);
// A whole number below `limit`; anything else fails, naming `what`.
uint32_t ts_evaluated_index(ts_evaluator *evaluator, ts_evaluated term, uint64_t limit,
                            const char *what);
void ts_evaluated_text(ts_evaluator *evaluator, ts_evaluated term, bool hex, ts_buffer *text);
uint64_t ts_evaluated_leaf_count(ts_evaluated term);
ts_evaluated ts_evaluated_leaf(ts_evaluated term, uint64_t index);
bool ts_evaluated_is_written(ts_evaluator *evaluator, ts_evaluated term);

const ts_launch *ts_launch_of(const ts_evaluator *evaluator, uint32_t launch);
// It lasts until another launch's is asked for.
ts_timeline *ts_timeline_at(ts_evaluator *evaluator, ts_moment moment);
ts_moment ts_launch_end(const ts_evaluator *evaluator, ts_moment moment);
uint32_t ts_variable_named(ts_evaluator *evaluator, ts_moment moment, const char *name);

// Whether the user's line at which an event happened holds `text`.
bool ts_event_is_on(const ts_launch *launch, const ts_event *event, const char *text);
// The lanes of a load, a store or an atomic that touch a place in memory.
uint32_t ts_lanes_touching(const ts_launch *launch, const ts_event *event, ts_evaluated place);
bool ts_event_prints(const ts_event *event, const char *text);

// Finds an anchor's moment. False if the run has none, which by itself is no failure.
bool ts_find_anchor(ts_evaluator *evaluator, const ts_anchor *anchor, ts_moment *moment);

#endif
