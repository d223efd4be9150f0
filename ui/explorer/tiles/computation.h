// The computation of the selected value, as the rows of a list.
#ifndef EXPLORER_COMPUTATION_H
#define EXPLORER_COMPUTATION_H

#include "explorer/tiles/tile_view.h"
#include "tiles/why.h"

// Of the selected cell as it is now, or else as this launch leaves it; with no cell, of what the
// thread assigns at this step. NULL while the launch runs. It lasts until the view changes.
const ts_computation *computation_of(explorer *app);

typedef enum row_kind {
    ROW_RESULT,
    ROW_CAUSE,
    ROW_NOT_FINITE,
    ROW_INPUTS,
    ROW_FOLD,
    ROW_TERM
} row_kind;

typedef struct computation_row {
    row_kind kind;
    const ts_not_finite *not_finite;
    const ts_inputs *inputs;
    const ts_fold *fold;
    const ts_term *terms; // of a fold, or the one of its own
    size_t term_count;
    // Its moment. The step is 0 if it has none.
    uint64_t step;
    uint32_t block, thread;
    ts_location location;
} computation_row;

size_t computation_rows(explorer *app);
computation_row computation_row_at(explorer *app, size_t index);
size_t row_of_fold(explorer *app, const ts_fold *fold);

// A cell whose value a row takes. The view's `operand` chooses among them.
typedef struct operand {
    ts_cell cell;  // the region is TS_NONE if the row has none
    uint64_t step; // of the load; 0 for an input as it was before the launch
} operand;

size_t operand_count(const computation_row *row);
operand operand_at(explorer *app, const computation_row *row, size_t index);

void draw_why_page(explorer *app, area body, area caption);

#endif
