// A decoded matrix instruction, and the way between its registers and plain arrays.
#ifndef TILESTEP_SIM_TENSOR_FRAGMENTS_H
#define TILESTEP_SIM_TENSOR_FRAGMENTS_H

#include "ptx/matrix.h"
#include "sim/machine.h"

// A fragment as an array of cells. A cell is an element, or eight of b1's.
typedef struct sim_fragment {
    uint32_t rows, columns, cell_bits;
    uint32_t first_row; // its first register, among the extension's inputs or outputs
    uint32_t cells_per_register, cell_count, distinct_count; // of a lane
    // A lane's cell is at the sum of these.
    uint16_t lane_index[TS_WARP_SIZE], cell_index[1 << TS_ELEMENT_INDEX_BITS];
} sim_fragment;

// The details of a matrix op. The arrays of a load or a store are in the order of memory; the
// others go row by row.
typedef struct sim_matrix_op {
    ts_matrix_instruction matrix;
    sim_action *work; // what follows the report of the collective
    sim_fragment d, a, b, c;
} sim_matrix_op;

// A matrix op's own inputs.
enum { SIM_STRIDE = SIM_VALUES, SIM_A_DESCRIPTOR, SIM_B_DESCRIPTOR, SIM_SCALE_D, SIM_METADATA };

// The op's own site is the collective's, and those of its accesses follow.
SIM_INLINE uint32_t sim_access_site(const sim_op *op, uint32_t access)
{
    return op->site == TS_NONE ? TS_NONE : op->site + 1 + access;
}

// Leaves `first_row` for the caller.
sim_fragment ts_sim_map_fragment(const ts_matrix_instruction *matrix, const ts_fragment *fragment);
void ts_sim_gather(const sim_turn *turn, const sim_op *op, const sim_fragment *fragment,
                   uint64_t *cells);
void ts_sim_scatter(const sim_turn *turn, const sim_op *op, const sim_fragment *fragment,
                    const uint64_t *cells);

// Between cells and their bytes in memory. Cells that are read go `step` apart.
void ts_sim_cells_from_bytes(uint64_t *cells, size_t step, const uint8_t *bytes, uint32_t count,
                             uint32_t cell_bits);
void ts_sim_cells_to_bytes(uint8_t *bytes, const uint64_t *cells, uint32_t count,
                           uint32_t cell_bits);

// transfer.c
sim_action ts_do_matrix_load, ts_do_matrix_store, ts_do_matrix_move;
// multiply.c
sim_action ts_do_matrix_multiply;
// Its arithmetic alone. An operand in shared memory is given as its chunks, laid end to end.
void ts_sim_multiply_fragments(const sim_turn *turn, const sim_op *op, const uint8_t *a_chunks,
                               const uint8_t *b_chunks);

#endif
