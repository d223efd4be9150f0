// Moves the cells of a matrix between a warp's registers, arrays and bytes.
#include "sim/tensor/fragments.h"

static uint16_t index_of(const ts_matrix_instruction *matrix, const ts_fragment *fragment,
                         uint32_t lane, uint32_t element)
{
    ts_matrix_place place = ts_fragment_place(fragment, lane, element);
    uint32_t packed = fragment->type == TS_ELEMENT_B1 ? 8 : 1;
    if (matrix->address)
        return (uint16_t)(ts_matrix_memory_index(matrix, place) / packed);
    if (fragment == &matrix->b)
        return (uint16_t)(place.row / packed * fragment->columns + place.column);
    return (uint16_t)((place.row * fragment->columns + place.column) / packed);
}

sim_fragment ts_sim_map_fragment(const ts_matrix_instruction *matrix, const ts_fragment *fragment)
{
    uint32_t packed = fragment->type == TS_ELEMENT_B1 ? 8 : 1;
    bool is_b = fragment == &matrix->b || matrix->role == 'b';
    sim_fragment map = {.rows = fragment->rows / (is_b ? packed : 1),
                        .columns = fragment->columns / (is_b ? 1 : packed),
                        .cell_bits = ts_element_bits(fragment->type) * packed,
                        .cells_per_register = fragment->per_register / packed,
                        .cell_count = fragment->element_count / packed,
                        .distinct_count = fragment->distinct_count / packed};
    for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++)
        map.lane_index[lane] = index_of(matrix, fragment, lane, 0);
    for (uint32_t cell = 0; cell < map.cell_count; cell++)
        map.cell_index[cell] = index_of(matrix, fragment, 0, cell * packed);
    return map;
}

void ts_sim_gather(const sim_turn *turn, const sim_op *op, const sim_fragment *fragment,
                   uint64_t *cells)
{
    const sim_ref *registers = op->extension->in + fragment->first_row;
    const uint64_t mask = sim_low_bits(fragment->cell_bits);
    for (uint32_t cell = 0; cell < fragment->distinct_count; cell++) {
        const sim_row *row = sim_row_at(turn, registers[cell / fragment->cells_per_register]);
        uint32_t shift = cell % fragment->cells_per_register * fragment->cell_bits;
        uint64_t *first = cells + fragment->cell_index[cell];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < TS_WARP_SIZE; lane++)
            first[fragment->lane_index[lane]] = row->lane[lane] >> shift & mask;
    }
}

void ts_sim_scatter(const sim_turn *turn, const sim_op *op, const sim_fragment *fragment,
                    const uint64_t *cells)
{
    const sim_ref *next = op->extension->out;
    for (uint32_t cell = 0; cell < fragment->cell_count;) {
        sim_row row = {0};
        for (uint32_t part = 0; part < fragment->cells_per_register; part++, cell++) {
            const uint64_t *first = cells + fragment->cell_index[cell];
            uint32_t shift = part * fragment->cell_bits;
#pragma GCC unroll 8
            for (size_t lane = 0; lane < TS_WARP_SIZE; lane++)
                row.lane[lane] |= first[fragment->lane_index[lane]] << shift;
        }
        ts_sim_blend(sim_row_at(turn, *next++), &row, turn->lanes);
    }
}

SIM_INLINE void read_cells(uint64_t *cells, size_t step, const uint8_t *bytes, uint32_t count,
                           size_t size)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t cell = 0;
        memcpy(&cell, bytes + i * size, size);
        cells[i * step] = cell;
    }
}

void ts_sim_cells_from_bytes(uint64_t *cells, size_t step, const uint8_t *bytes, uint32_t count,
                             uint32_t cell_bits)
{
    if (cell_bits == 4) {
        for (size_t i = 0; i < count; i++)
            cells[i * step] = bytes[i / 2] >> i % 2 * 4 & 15;
    } else if (cell_bits == 8) {
        read_cells(cells, step, bytes, count, sizeof(uint8_t));
    } else if (cell_bits == 16) {
        read_cells(cells, step, bytes, count, sizeof(uint16_t));
    } else if (cell_bits == 32) {
        read_cells(cells, step, bytes, count, sizeof(uint32_t));
    } else {
        read_cells(cells, step, bytes, count, sizeof(uint64_t));
    }
}

void ts_sim_cells_to_bytes(uint8_t *bytes, const uint64_t *cells, uint32_t count,
                           uint32_t cell_bits)
{
    for (size_t i = 0; i < count; i++)
        sim_copy(bytes + i * cell_bits / 8, &cells[i], cell_bits / 8);
}
