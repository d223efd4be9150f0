// Which cells of a buffer are wrong, and what they have in common.
#ifndef TILESTEP_RUN_VERDICTS_H
#define TILESTEP_RUN_VERDICTS_H

#include "run/comparison.h"
#include "tiles/parting.h"

// In a run that skipped blocks, only the cells that the others wrote can be compared.
void ts_leave_out_skipped(ts_mismatch *mismatch, const ts_compared_side *side, ts_run_ref run);
bool ts_kernel_wrote(ts_run_ref run, uint32_t allocation); // among the traced blocks

// Sets the tolerances, the verdicts of the cells that were not left out, the counts and the
// example.
void ts_judge_cells(ts_mismatch *mismatch, const ts_expectations *expectations);
// The first scalar of a cell that is wrong, counted over the whole buffer.
uint64_t ts_wrong_leaf(const ts_mismatch *mismatch, uint64_t cell);
// That scalar in the run of one side.
ts_final_cell ts_wrong_cell(const ts_mismatch *mismatch, const ts_compared_side *side,
                            uint64_t cell, ts_run_ref run);
// Appends "nobody wrote them", "they are transposed" or the like; or nothing. Returns whether they
// are so near that rounding may be the cause.
bool ts_describe_values(const ts_mismatch *mismatch, ts_buffer *text);

// pattern.c: appends "the last 8 rows". `tile` is the rows and columns that a block writes, or
// zeros.
void ts_describe_pattern(const uint8_t *verdicts, uint64_t rows, uint64_t columns,
                         const uint64_t tile[2], ts_buffer *text);

#endif
