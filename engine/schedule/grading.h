// Marks many answers at once. Each is compiled and run in a process of its own, within limits.
#ifndef TILESTEP_SCHEDULE_GRADING_H
#define TILESTEP_SCHEDULE_GRADING_H

#include "run/marking.h"

typedef struct ts_grade {
    const char *path;
    bool passed;
    ts_buffer reasons; // a line each; the caller frees `data`
} ts_grade;

typedef struct ts_grading {
    const ts_answer_key *key;
    uint32_t jobs;
    double seconds; // for one answer, compiling included
    const volatile sig_atomic_t *cancel;
} ts_grading;

// Fills in the grades whose paths are given. It fails only for a cause that is no answer's.
bool ts_grade_answers(const ts_grading *grading, ts_grade *grades, size_t count, ts_error *error);

#endif
