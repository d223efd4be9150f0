// mma, wmma.mma and wgmma.mma_async: gathers the matrices, multiplies, and hands out the result.
#include "sim/async/async.h"
#include "sim/tensor/arithmetic.h"
#include "sim/tensor/fragments.h"

static uint64_t uniform_input(const sim_turn *turn, const sim_op *op, uint32_t input)
{
    return sim_row_at(turn, op->in[input])->lane[sim_first_lane(turn->lanes)];
}

// Each lane stands for one chunk at a time. `bytes` has room for whole warps of them.
static bool read_chunks(sim_turn *turn, uint32_t site, const uint32_t *addresses, uint32_t count,
                        uint8_t *bytes)
{
    sim_row row = {0};
    const sim_access access = {.addresses = &row,
                               .offset = SIM_SHARED_BASE,
                               .site = site,
                               .width = TS_CHUNK_BYTES,
                               .alignment = TS_CHUNK_BYTES,
                               .space = TS_SPACE_SHARED};
    if (turn->lanes != SIM_ALL_LANES)
        memset(bytes, 0, (size_t)count * TS_CHUNK_BYTES);
    for (size_t first = 0; first < count; first += TS_WARP_SIZE) {
        uint32_t lanes = TS_MIN(count - (uint32_t)first, TS_WARP_SIZE);
        for (size_t lane = 0; lane < lanes; lane++)
            row.lane[lane] = addresses[first + lane];
        if (!ts_sim_read(turn, &access, turn->lanes & (uint32_t)sim_low_bits(lanes),
                         bytes + first * TS_CHUNK_BYTES))
            return false;
    }
    return true;
}

// For a wgmma that was checked and reported when it was issued.
static void read_chunks_again(const sim_turn *turn, const uint32_t *addresses, uint32_t count,
                              uint8_t *bytes)
{
    for (size_t i = 0; i < count; i++, bytes += TS_CHUNK_BYTES) {
        uint64_t address = sim_in_rank(SIM_SHARED_BASE + addresses[i], turn->warp->block->rank);
        memset(bytes, 0, TS_CHUNK_BYTES);
        uint64_t size = 0;
        const uint8_t *chunk = ts_sim_peek(turn, 0, address, &size);
        size = TS_MIN(size, (uint64_t)TS_CHUNK_BYTES);
        if (chunk)
            memcpy(bytes, chunk, size);
        if (size == TS_CHUNK_BYTES && turn->machine->weak)
            ts_weak_read_through_proxy(turn->machine, chunk, size, bytes);
    }
}

static bool fetch(sim_turn *turn, const sim_op *op, bool is_a, uint8_t *bytes)
{
    const ts_matrix_instruction *matrix = &((const sim_matrix_op *)op->extension->details)->matrix;
    const ts_fragment *operand = is_a ? &matrix->a : &matrix->b;
    if (!operand->descriptor)
        return true;
    uint64_t descriptor = uniform_input(turn, op, is_a ? SIM_A_DESCRIPTOR : SIM_B_DESCRIPTOR);
    uint32_t addresses[TS_MAX_CHUNKS];
    uint32_t count =
        ts_descriptor_chunks(matrix, operand, descriptor, turn->warp->index, addresses);
    if (turn->banks[SIM_SAVED]) {
        read_chunks_again(turn, addresses, count, bytes);
        return true;
    }
    return read_chunks(turn, sim_access_site(op, !is_a && matrix->a.descriptor), addresses, count,
                       bytes);
}

static void gather_factor(const sim_turn *turn, const sim_op *op, bool is_a, const uint8_t *bytes,
                          uint64_t *cells)
{
    const sim_matrix_op *details = op->extension->details;
    const ts_fragment *operand = is_a ? &details->matrix.a : &details->matrix.b;
    const sim_fragment *map = is_a ? &details->a : &details->b;
    if (!operand->descriptor) {
        ts_sim_gather(turn, op, map, cells);
        return;
    }
    if (is_a != operand->is_transposed) {
        ts_sim_cells_from_bytes(cells, 1, bytes, map->rows * map->columns, map->cell_bits);
        return;
    }
    for (size_t column = 0; column < map->columns; column++)
        ts_sim_cells_from_bytes(cells + column, map->columns,
                                bytes + column * map->rows * map->cell_bits / 8, map->rows,
                                map->cell_bits);
}

static void find_b_rows(const sim_turn *turn, const sim_op *op, uint8_t *b_rows)
{
    const sim_matrix_op *details = op->extension->details;
    uint32_t metadata[TS_WARP_SIZE];
    SIM_ALL (lane)
        metadata[lane] = (uint32_t)sim_row_at(turn, op->in[SIM_METADATA])->lane[lane];
    const uint32_t rows = details->a.rows, columns = details->a.columns;
    const bool is_sparse = details->matrix.metadata;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++)
            *b_rows++ = (uint8_t)(is_sparse ? ts_sparse_k(&details->matrix, metadata,
                                                          (ts_matrix_place){row, column})
                                            : column);
}

void ts_sim_multiply_fragments(const sim_turn *turn, const sim_op *op, const uint8_t *a_chunks,
                               const uint8_t *b_chunks)
{
    const sim_matrix_op *details = op->extension->details;
    uint64_t a[SIM_MAX_A_CELLS], b[SIM_MAX_B_CELLS], sums[SIM_MAX_SUMS];
    uint8_t b_rows[SIM_MAX_A_CELLS];
    sim_product product = {&details->matrix,
                           details->d.rows,
                           details->d.columns,
                           details->a.columns,
                           details->b.rows,
                           a,
                           b,
                           b_rows,
                           sums};
    gather_factor(turn, op, true, a_chunks, a);
    gather_factor(turn, op, false, b_chunks, b);
    find_b_rows(turn, op, b_rows);
    if (uniform_input(turn, op, SIM_SCALE_D) & 1)
        ts_sim_gather(turn, op, &details->c, sums);
    else
        memset(sums, 0, sizeof *sums * product.rows * product.columns);
    ts_sim_multiply(&product, &op->mode);
    ts_sim_scatter(turn, op, &details->d, sums);
}

bool ts_do_matrix_multiply(sim_turn *turn, const sim_op *op)
{
    const sim_matrix_op *details = op->extension->details;
    uint8_t a[TS_MAX_CHUNKS * TS_CHUNK_BYTES], b[TS_MAX_CHUNKS * TS_CHUNK_BYTES];
    if (!fetch(turn, op, true, a) || !fetch(turn, op, false, b))
        return false;
    if (details->matrix.kind == TS_MATRIX_ASYNC_MULTIPLY && !turn->banks[SIM_SAVED] &&
        ts_sim_put_off_multiply(turn, op, ts_do_matrix_multiply))
        return false;
    ts_sim_multiply_fragments(turn, op, a, b);
    ts_sim_add_work(turn->machine, (uint64_t)details->d.columns * details->a.columns);
    return true;
}
