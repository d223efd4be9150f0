// The matrices of one tensor-core instruction, as grids.
#ifndef EXPLORER_FRAGMENTS_PANELS_H
#define EXPLORER_FRAGMENTS_PANELS_H

#include "explorer/state.h"
#include "tiles/fragments.h"

typedef enum fragment_aspect { SHOW_VALUES, SHOW_LANES, SHOW_REGISTERS, ASPECTS } fragment_aspect;

// Its place is within the operand.
typedef struct fragment_cursor {
    uint32_t operand;
    ts_matrix_place place;
    fragment_aspect aspect;
} fragment_cursor;

// Returns the rows that it took.
int draw_fragment_panels(explorer *app, const ts_matrix_work *work, fragment_cursor cursor,
                         area place);
// "A[3][5] = 0.25, in lane 14, register 0 (%r7), bits 16-31; from tile[3][5]"
void describe_fragment_element(explorer *app, const ts_matrix_work *work, fragment_cursor cursor,
                               ts_buffer *text);

#endif
