// Tries an answer on each case of its exercise, on the simulator.
#ifndef TILESTEP_RUN_MARKING_H
#define TILESTEP_RUN_MARKING_H

#include "run/run.h"

// An exercise with the reference's results. The exercise must outlive it.
typedef struct ts_answer_key ts_answer_key;
ts_answer_key *ts_answer_key_make(const ts_exercise *exercise, ts_error *error);
void ts_answer_key_free(ts_answer_key *key); // does nothing with NULL

// Appends a line for each reason why the answer fails. Returns the first case that it fails, or
// NULL if it passes. The reasons quote no source, and tell nothing of a hidden case's inputs.
const ts_exercise_case *ts_mark_answer(const ts_answer_key *key, const char *path,
                                       ts_texts compiler_flags, ts_buffer *reasons);

// The case that a run of an answer was made on; NULL for any other target.
const ts_exercise_case *ts_case_of_run(const ts_target *target, ts_run_ref run);

#endif
