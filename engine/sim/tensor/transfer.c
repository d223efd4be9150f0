// Fragments to and from memory: ldmatrix, stmatrix, wmma.load and wmma.store; and movmatrix.
#include "sim/locate.h"
#include "sim/tensor/fragments.h"

enum { MAX_BYTES = TS_WARP_SIZE * TS_MAX_PIECE_BYTES, MAX_CELLS = 512 };

static uint32_t piece_lanes(const sim_turn *turn, const ts_matrix_instruction *matrix)
{
    return turn->lanes & (uint32_t)sim_low_bits(matrix->piece_count);
}

// Sets `addresses` to the pieces' own.
static sim_access access_of(const sim_turn *turn, const sim_op *op, sim_row *addresses)
{
    const ts_matrix_instruction *matrix = &((const sim_matrix_op *)op->extension->details)->matrix;
    sim_access access = {.addresses = sim_row_at(turn, op->in[SIM_ADDRESS]),
                         .site = sim_access_site(op, 0),
                         .width = matrix->piece_bytes,
                         .alignment = TS_MIN(matrix->piece_bytes, matrix->stride_align),
                         .space = matrix->space,
                         .writes = matrix->kind == TS_MATRIX_STORE};
    if (!matrix->is_wmma)
        return access;
    const sim_row *starts = access.addresses, *strides = sim_row_at(turn, op->in[SIM_STRIDE]);
    for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++)
        addresses->lane[lane] =
            starts->lane[lane] +
            (uint64_t)ts_matrix_piece_offset(matrix, lane, (int32_t)strides->lane[lane]);
    access.addresses = addresses;
    // A start or a stride that breaks the rule shows in the pieces that begin a line.
    unsigned first = sim_first_lane(turn->lanes);
    uint64_t stride_bits = strides->lane[first] * ts_element_bits(matrix->d.type);
    if (starts->lane[first] % matrix->address_align)
        access.alignment = matrix->address_align;
    else if (stride_bits / 8 % matrix->stride_align)
        access.alignment = matrix->stride_align;
    return access;
}

bool ts_do_matrix_load(sim_turn *turn, const sim_op *op)
{
    const sim_matrix_op *load = op->extension->details;
    sim_row addresses;
    sim_access access = access_of(turn, op, &addresses);
    uint8_t bytes[MAX_BYTES] = {0};
    if (!ts_sim_read(turn, &access, piece_lanes(turn, &load->matrix), bytes))
        return false;
    uint64_t cells[MAX_CELLS];
    ts_sim_cells_from_bytes(cells, 1, bytes, load->d.rows * load->d.columns, load->d.cell_bits);
    ts_sim_scatter(turn, op, &load->d, cells);
    return true;
}

bool ts_do_matrix_store(sim_turn *turn, const sim_op *op)
{
    const sim_matrix_op *store = op->extension->details;
    uint64_t cells[MAX_CELLS];
    uint8_t bytes[MAX_BYTES] = {0};
    ts_sim_gather(turn, op, &store->d, cells);
    ts_sim_cells_to_bytes(bytes, cells, store->d.rows * store->d.columns, store->d.cell_bits);
    sim_row addresses;
    sim_access access = access_of(turn, op, &addresses);
    return ts_sim_write(turn, &access, piece_lanes(turn, &store->matrix), bytes);
}

bool ts_do_matrix_move(sim_turn *turn, const sim_op *op)
{
    const sim_matrix_op *move = op->extension->details;
    uint64_t cells[MAX_CELLS];
    ts_sim_gather(turn, op, &move->a, cells);
    ts_sim_scatter(turn, op, &move->d, cells);
    return true;
}
