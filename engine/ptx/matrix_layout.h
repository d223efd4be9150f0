// How the decoder of matrix instructions lays a fragment out.
#ifndef TILESTEP_PTX_MATRIX_LAYOUT_H
#define TILESTEP_PTX_MATRIX_LAYOUT_H

#include "ptx/matrix.h"

// Each takes a fragment with its type and size, and sets its steps and counts. `role` is 'a', 'b',
// 'c' or 'd'.
void ts_lay_out_mma(ts_fragment *fragment, char role);
void ts_lay_out_wmma(ts_fragment *fragment, char role, uint32_t m);
void ts_lay_out_quad_pairs(ts_fragment *fragment, char role, bool is_column_major); // m8n8k4.f16
void ts_lay_out_8x8(ts_fragment *fragment, bool is_transposed);

// How many of each four lanes hold metadata for a sparse `a`.
uint32_t ts_metadata_lanes(const ts_fragment *a);

#endif
