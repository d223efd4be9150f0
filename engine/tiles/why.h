// The whole computation of a value: its inputs, and the terms that brought them together.
#ifndef TILESTEP_TILES_WHY_H
#define TILESTEP_TILES_WHY_H

#include "tiles/explain.h"
#include "tiles/tiles.h"

// One thread's load or store of one cell.
typedef struct ts_cell_access {
    ts_cell cell;
    uint64_t step;
    uint32_t block, thread;
    ts_location location;
    const ts_type *type; // of `value`: a scalar, `cell.size` bytes long
    uint8_t value[8];
} ts_cell_access;

// A value that a term took from memory, and the way by which it came there.
typedef struct ts_read {
    ts_cell_access load;   // the term's own: a_tile[1][2]
    ts_cell_access store;  // that put it there; its step is 0 if the launch did not
    ts_cell_access source; // the load of the input that it is a copy of: a[17][34]
    bool is_input;         // else it was computed, a constant or never written: no `source`
    bool is_constant;      // what was stored owes nothing to memory, as padding does
} ts_read;

// What one thread did for the value in one pass over one line.
typedef struct ts_term {
    uint64_t step; // at which it is done
    uint32_t block, thread;
    ts_location location;
    const char *operations; // "mul add", "fma", "expf", "atomic add", "store"
    const ts_read *reads;   // none if it worked on registers alone
    uint32_t read_count;
} ts_term;

// The terms of one line in one phase of one block: a loop's trips, or its threads' shares.
typedef struct ts_fold {
    uint32_t block, phase;
    ts_location location;
    const ts_term *terms; // by step
    size_t term_count;
} ts_fold;

// Elements of one matrix, as they were before the launch, whose values flowed into the result.
typedef struct ts_inputs {
    uint32_t region;
    const uint64_t *elements; // sorted
    size_t count;
} ts_inputs;

// The operation that first made a NaN or an infinity which reached the result.
typedef struct ts_not_finite {
    uint64_t step;
    uint32_t block, thread;
    ts_location location;
    const char *text; // "div(0, 0) gave nan", "x[3] held inf before the launch"
    bool is_input;    // then `cell` holds it, and ts_launch_that_wrote leads on
    ts_cell cell;
} ts_not_finite;

typedef struct ts_computation {
    ts_cell_access result; // the last write; its step is 0 if there is none
    const ts_inputs *inputs;
    const ts_fold *folds; // by their last step
    size_t input_count, fold_count, term_count;
    // If the result is not finite: what made it so, then what made that one's infinite operand.
    const ts_not_finite *not_finite;
    size_t not_finite_count;
    const char *doubt; // a sentence on why this may not be all, or NULL
    ts_arena arena;
} ts_computation;

// Of what a shared or global cell holds at `step`; TS_NO_STEP stands for the launch's end.
ts_computation *ts_why_cell(ts_tiles *tiles, ts_cell cell, uint64_t step);
// Of what a thread stores or assigns at `step`. For a variable, the result's region is TS_NONE.
ts_computation *ts_why_step(ts_tiles *tiles, uint64_t step, uint32_t thread);
void ts_computation_free(ts_computation *computation); // does nothing with NULL

// Each appends one line, with no line end.
// "a[3, 0:16] (16)": at most `most` boxes, then "...".
void ts_inputs_text(ts_tiles *tiles, const ts_inputs *inputs, size_t most, ts_buffer *text);
// "16 terms: a[3, 0:16], b[0:16, 5]"
void ts_fold_text(ts_tiles *tiles, const ts_fold *fold, ts_buffer *text);
// "mul add: a_tile[3][0] = 2 from a[3][16], b_tile[0][5] = 7 from b[16][5]"
void ts_term_text(ts_tiles *tiles, const ts_term *term, ts_buffer *text);

// The latest launch before `launch` that wrote a global cell, whose region it changes to that
// launch's. TS_NONE if the host wrote it since, or nobody did. With `launch` equal to the run's
// launch count, the cell's region is one of `named_in`; otherwise pass `launch` for both.
uint32_t ts_launch_that_wrote(ts_run_ref run, uint32_t launch, uint32_t named_in, ts_cell *cell);

// Likewise, whatever the host has done since.
uint32_t ts_last_writer(ts_run_ref run, uint32_t launch, uint32_t named_in, ts_cell *cell);

// The global cell that "c[17]", "c[3][5]", "c[3, 5]" or "c[17].x" names, and its type. Returns the
// latest launch with such a buffer, a traced one if there is any; or TS_NONE, with an error.
uint32_t ts_cell_named(ts_run_ref run, const char *text, ts_cell *cell, const ts_type **type,
                       ts_error *error);

#endif
