// Where the elements of a matrix lie in memory.
#include "ptx/matrix.h"

enum {
    CORE_LINES = 8,             // a core matrix is eight chunks
    SWIZZLE_ROW_BYTES = 128,    // the chunks of one such row are permuted alike
    DESCRIPTOR_RANGE = 1 << 18, // addresses wrap round here
};

int64_t ts_matrix_piece_offset(const ts_matrix_instruction *matrix, uint32_t lane, int32_t stride)
{
    if (!matrix->is_wmma)
        return 0;
    uint32_t bits = ts_element_bits(matrix->d.type), line_bytes = matrix->line_length * bits / 8;
    uint32_t byte = lane * matrix->piece_bytes;
    return (int64_t)(byte / line_bytes) * ((int64_t)stride * bits / 8) + byte % line_bytes;
}

uint32_t ts_matrix_memory_index(const ts_matrix_instruction *matrix, ts_matrix_place place)
{
    return matrix->is_column_major ? place.column * matrix->line_length + place.row
                                   : place.row * matrix->line_length + place.column;
}

static uint32_t address_field(uint64_t bits, unsigned at)
{
    return (uint32_t)(bits >> at) * TS_CHUNK_BYTES % DESCRIPTOR_RANGE;
}

ts_matrix_descriptor ts_matrix_descriptor_of(uint64_t bits)
{
    static const uint32_t swizzles[] = {0, 128, 64, 32};
    return (ts_matrix_descriptor){.start = address_field(bits, 0),
                                  .leading_offset = address_field(bits, 16),
                                  .stride_offset = address_field(bits, 32),
                                  .base_offset = (uint32_t)(bits >> 49 & 7) * SWIZZLE_ROW_BYTES,
                                  .swizzle = swizzles[bits >> 62]};
}

// `byte` counts along the axis that is contiguous, and `across` along the other.
static uint32_t address_of(const ts_matrix_descriptor *descriptor, bool is_transposed,
                           uint32_t across, uint32_t byte)
{
    uint32_t width = descriptor->swizzle ? descriptor->swizzle : TS_CHUNK_BYTES;
    uint32_t along_step = descriptor->leading_offset, across_step = descriptor->stride_offset;
    if (is_transposed && !descriptor->swizzle) {
        along_step = descriptor->stride_offset;
        across_step = descriptor->leading_offset;
    }
    uint32_t address = descriptor->start + across / CORE_LINES * across_step +
                       across % CORE_LINES * width + byte / width * along_step + byte % width;
    uint32_t row = (address - descriptor->base_offset) / SWIZZLE_ROW_BYTES;
    return (address ^ row * TS_CHUNK_BYTES % width) % DESCRIPTOR_RANGE;
}

uint32_t ts_descriptor_address(const ts_fragment *operand, const ts_matrix_descriptor *descriptor,
                               uint32_t line, uint32_t k)
{
    uint32_t bits = ts_element_bits(operand->type);
    return operand->is_transposed ? address_of(descriptor, true, k, line * bits / 8)
                                  : address_of(descriptor, false, line, k * bits / 8);
}

uint32_t ts_descriptor_chunks(const ts_matrix_instruction *matrix, const ts_fragment *operand,
                              uint64_t descriptor, uint32_t warp, uint32_t addresses[TS_MAX_CHUNKS])
{
    ts_matrix_descriptor fields = ts_matrix_descriptor_of(descriptor);
    bool is_a = operand == &matrix->a;
    uint32_t lines = is_a ? operand->rows : operand->columns;
    uint32_t depth = is_a ? operand->columns : operand->rows;
    uint32_t first = is_a ? warp % TS_WARPGROUP_WARPS * lines : 0;
    uint32_t per_chunk = 8 * TS_CHUNK_BYTES / ts_element_bits(operand->type), count = 0;
    if (operand->is_transposed) {
        for (uint32_t k = 0; k < depth; k++)
            for (uint32_t line = 0; line < lines; line += per_chunk)
                addresses[count++] = ts_descriptor_address(operand, &fields, first + line, k);
    } else {
        for (uint32_t line = 0; line < lines; line++)
            for (uint32_t k = 0; k < depth; k += per_chunk)
                addresses[count++] = ts_descriptor_address(operand, &fields, first + line, k);
    }
    return count;
}
