// The sums of products that an H100's tensor cores compute, bit for bit.
#ifndef TILESTEP_SIM_TENSOR_ARITHMETIC_H
#define TILESTEP_SIM_TENSOR_ARITHMETIC_H

#include "ptx/matrix.h"
#include "sim/lanes.h"

// In cells, which are elements, or eight of b1's.
enum {
    SIM_MAX_A_CELLS = 1024,
    SIM_MAX_B_CELLS = 64 * 256,
    SIM_MAX_SUMS = 16 * 256,
    SIM_MAX_DEPTH = 128,
};

// One warp's multiplication. The arrays have the bits of a cell each, and go row by row.
typedef struct sim_product {
    const ts_matrix_instruction *matrix;
    uint32_t rows, columns; // of the sums
    uint32_t terms, depth;  // the columns of `a`, and the rows of `b`
    const uint64_t *a, *b;
    const uint8_t *b_rows; // the row of `b` that each cell of `a` multiplies
    uint64_t *sums;        // c, to become d
} sim_product;

// `mode` has the rounding of f64.
void ts_sim_multiply(const sim_product *product, const sim_mode *mode);

// aligned_sum.c: as one pass through a tensor core does it.
typedef struct sim_pass {
    ts_element_type factors[2], sum_type;
    uint32_t kept_bits; // below the binary point of the largest term
    uint32_t term_count;
    uint8_t terms[32]; // columns of `a`
} sim_pass;
void ts_sim_add_aligned(const sim_product *product, const sim_pass *pass);

#endif
