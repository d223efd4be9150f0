// What the elements of a matrix instruction's results came from.
#include "tiles/flow/flow.h"

enum { BYTE_BITS = 8 };

static uint8_t bytes_of_bits(uint32_t first, uint32_t count)
{
    return (uint8_t)(flow_low_bytes((count + BYTE_BITS - 1) / BYTE_BITS) << first / BYTE_BITS);
}

static flow_value in_registers(const ts_fragment *fragment, const flow_ref *registers,
                               ts_matrix_place place)
{
    ts_fragment_holder holder = ts_fragment_holder_of(fragment, place);
    uint32_t bits = ts_element_bits(fragment->type);
    return (flow_value){registers[holder.element / fragment->per_register], (uint8_t)holder.lane,
                        bytes_of_bits(holder.element % fragment->per_register * bits, bits)};
}

// `index` counts elements through the pieces laid end to end.
static flow_value in_pieces(const flow_ref *words, uint32_t piece_bytes, uint32_t index,
                            uint32_t bits)
{
    uint32_t piece = index * bits / BYTE_BITS / piece_bytes;
    uint32_t bit = index * bits - piece * piece_bytes * BYTE_BITS;
    uint32_t word = bit / BYTE_BITS / FLOW_VALUE_BYTES;
    return (flow_value){words[piece / TS_WARP_SIZE * FLOW_PIECE_WORDS + word],
                        (uint8_t)(piece % TS_WARP_SIZE),
                        bytes_of_bits(bit % (FLOW_VALUE_BYTES * BYTE_BITS), bits)};
}

// `line` is a's row or b's column.
static flow_value factor(const flow_matrix_step *step, bool is_b, uint32_t line, uint32_t k)
{
    const ts_fragment *fragment = is_b ? &step->matrix->b : &step->matrix->a;
    const flow_ref *refs = is_b ? step->b : step->a;
    if (!fragment->descriptor)
        return in_registers(fragment, refs,
                            is_b ? (ts_matrix_place){k, line} : (ts_matrix_place){line, k});
    uint32_t lines = is_b ? fragment->columns : fragment->rows;
    uint32_t depth = is_b ? fragment->rows : fragment->columns;
    return in_pieces(refs, TS_CHUNK_BYTES,
                     fragment->is_transposed ? k * lines + line : line * depth + k,
                     ts_element_bits(fragment->type));
}

static void add_product_operands(const flow_graph *flow, const flow_matrix_step *step,
                                 ts_matrix_place place, flow_values *operands)
{
    const ts_matrix_instruction *matrix = step->matrix;
    for (uint32_t k = 0; k < matrix->a.columns; k++) {
        uint32_t row = step->metadata
                           ? ts_sparse_k(matrix, step->metadata, (ts_matrix_place){place.row, k})
                           : k;
        ts_flow_push_live(flow, factor(step, false, place.row, k), operands);
        ts_flow_push_live(flow, factor(step, true, ts_matrix_b_column(matrix, place), row),
                          operands);
    }
    if (step->c)
        ts_flow_push_live(flow, in_registers(&matrix->c, step->c, place), operands);
}

// The source of one element of a register, or of a word that is stored.
static flow_value source_of(const flow_matrix_step *step, uint32_t lane, uint32_t part,
                            uint32_t element)
{
    const ts_matrix_instruction *matrix = step->matrix;
    uint32_t bits = ts_element_bits(matrix->d.type);
    if (matrix->kind == TS_MATRIX_STORE) {
        uint32_t index =
            (lane * matrix->piece_bytes + part * FLOW_VALUE_BYTES) * BYTE_BITS / bits + element;
        uint16_t line = (uint16_t)(index / matrix->line_length),
                 along = index % matrix->line_length;
        return in_registers(&matrix->d, step->a,
                            matrix->is_column_major ? (ts_matrix_place){along, line}
                                                    : (ts_matrix_place){line, along});
    }
    ts_matrix_place place =
        ts_fragment_place(&matrix->d, lane, part * matrix->d.per_register + element);
    return matrix->kind == TS_MATRIX_MOVE ? in_registers(&matrix->a, step->a, place)
                                          : in_pieces(step->a, matrix->piece_bytes,
                                                      ts_matrix_memory_index(matrix, place), bits);
}

void ts_flow_matrix_operands(const flow_graph *flow, flow_value value, flow_values *operands)
{
    const flow_node *node = &flow->nodes.items[value.node];
    const flow_matrix_step *step = &flow->matrix_steps.items[node->in[0]];
    const ts_fragment *d = &step->matrix->d;
    uint32_t bits = ts_element_bits(d->type), part = node->in[1];
    for (uint32_t element = 0; element * bits < FLOW_VALUE_BYTES * BYTE_BITS; element++) {
        uint32_t wanted =
            (value.bytes & bytes_of_bits(element * bits, bits)) >> element * bits / BYTE_BITS;
        if (wanted && node->kind == FLOW_PRODUCT) {
            add_product_operands(flow, step,
                                 ts_fragment_place(d, value.lane, part * d->per_register + element),
                                 operands);
        } else if (wanted) {
            flow_value source = source_of(step, value.lane, part, element);
            source.bytes = (uint8_t)(wanted << first_lane(source.bytes));
            ts_flow_push_live(flow, source, operands);
        }
    }
}
