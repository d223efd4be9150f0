// What a run leaves behind, and how two runs differ.
#ifndef TILESTEP_RUN_RESULT_H
#define TILESTEP_RUN_RESULT_H

#include "trace/recording.h"

// A global buffer or variable as the last launch left it. Bytes that nobody wrote are zero, and a
// pointer holds its buffer's number and an offset, so that results compare across machines.
typedef struct ts_final_buffer {
    ts_region region;
    uint8_t *bytes;
    uint8_t *written;    // a bit per byte, in the result of a recording; else NULL
    uint32_t read_after; // so many launches, if the host has read it since the latest; else 0
} ts_final_buffer;

typedef TS_VECTOR(const char *) ts_lines;

// It borrows types from the run's modules. A run that did not finish has no buffers. What the host
// read from a buffer before a later launch is another buffer, as "after launch 1: c".
typedef struct ts_result {
    ts_status status;
    TS_VECTOR(ts_final_buffer) buffers;
    ts_lines lines;       // what the kernels printed, sorted, without line ends
    uint64_t digest;      // of the ending, the buffers and the lines
    uint64_t print_order; // a digest of the lines in the order in which they came
    uint32_t launch_count, copy_count;
    ts_arena arena;
} ts_result;

ts_result *ts_result_of_run(ts_run_ref run);
void ts_result_free(ts_result *result);
// The buffer of `result` that stands for one of another result's, or NULL.
const ts_final_buffer *ts_result_counterpart(const ts_result *result, const ts_final_buffer *other);

// Appends what a whole program wrote to its standard output.
void ts_program_output(ts_run_ref run, ts_buffer *text);

// Appends the first line in which such output departs from the usual one.
void ts_contrast_output(const ts_buffer *output, const ts_buffer *usual, ts_buffer *text);

// The scalar that holds a byte; for bit fields and padding, and past the last whole element, the
// byte itself.
ts_leaf ts_cell_at(const ts_region *region, uint64_t offset);

typedef struct ts_cell_difference {
    uint32_t buffer; // in the first result
    uint64_t offset;
    const char *name, *values[2];
} ts_cell_difference;

typedef struct ts_differences {
    TS_VECTOR(ts_cell_difference) cells; // the first few
    uint64_t cell_count;                 // all of them
    ts_lines lines[2];                   // that only the first, and only the second, printed
    ts_arena arena;
} ts_differences;

// The lines are the results' own.
ts_differences ts_result_differences(const ts_result *first, const ts_result *second,
                                     size_t most_cells);
void ts_differences_free(ts_differences *differences);
// Appends a line each for up to `most` differences: "c[0][1] = 12, not 14".
void ts_result_contrast(const ts_result *result, const ts_result *usual, size_t most,
                        ts_buffer *text);

// Where two runs part ways.
typedef struct ts_difference_point {
    struct ts_difference_side {
        uint32_t launch;
        uint64_t step;
        uint32_t block, thread;
        uint32_t region; // of the cell, or TS_NONE
        uint64_t offset;
    } sides[2];
} ts_difference_point;

// Looks for the earliest access of the first run that the same thread of the second also makes, but
// with another value; failing that, for what made the results differ. The runs may be of different
// kernels. Appends a sentence either way, and returns whether they differ.
bool ts_first_difference(const ts_run_ref runs[2], ts_difference_point *point, ts_buffer *text);

#endif
