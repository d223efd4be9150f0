// Exercise files: a kernel to start from, one that gives the right results, the launches on which
// an answer is tried, and what it may spend on them.
#ifndef TILESTEP_LESSON_EXERCISE_H
#define TILESTEP_LESSON_EXERCISE_H

#include "job/job.h"

// In an answer, this comment and the exercise's name say what it answers.
#define TS_ANSWER_MARK "// tilestep exercise: "

typedef enum ts_expense {
    TS_GLOBAL_LOADS,   // by the thread that makes the most, its atomics included
    TS_SHARED_LOADS,   // likewise
    TS_GLOBAL_ATOMICS, // by the block that makes the most
    TS_BANK_CONFLICTS,
    TS_WASTED_SECTORS, // as a percentage of all that are moved
    TS_EXPENSES
} ts_expense;

typedef struct ts_exercise_case {
    const char *name;
    ts_job_spec spec;
    uint32_t budget[TS_EXPENSES]; // of each launch; TS_NONE where there is no limit
    bool is_hidden;               // nothing that a student sees may tell of its inputs
} ts_exercise_case;

typedef struct ts_exercise {
    const char *name; // the file's, less its folder and ".yaml"
    const char *path;
    bool is_built_in;
    const char *title, *lesson; // the one that it follows, or ""
    uint32_t position;
    const char *start, *reference; // paths
    ts_texts compared;             // buffers; all, if there are none
    bool has_rtol, has_atol;
    double rtol, atol;
    ts_exercise_case common;           // what the top of the file gives every case
    TS_VECTOR(ts_exercise_case) cases; // at least one
    ts_arena arena;
} ts_exercise;

// `name` is a built-in exercise's, or the path of a .yaml file.
ts_exercise *ts_exercise_open(const char *name, ts_error *error);
void ts_exercise_close(ts_exercise *exercise); // does nothing with NULL
// NULL if it has none of that name.
const ts_exercise_case *ts_exercise_case_named(const ts_exercise *exercise, const char *name);

typedef TS_VECTOR(ts_exercise *) ts_exercises;
// A folder's exercises in teaching order. NULL names the built-in ones.
bool ts_exercises_read(ts_exercises *all, const char *folder, ts_error *error);
void ts_exercises_free(ts_exercises *all);

// The name that an answer's mark gives, or NULL.
const char *ts_exercise_answered_by(const char *path, ts_arena *arena);

#endif
