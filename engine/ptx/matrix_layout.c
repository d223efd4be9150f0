// Which lane holds which element of a matrix.
#include "ptx/matrix_layout.h"

static const struct {
    const char *name;
    uint32_t bits;
    ts_scalar scalar;
} element_types[] = {
#define ROW(name, text, bits, scalar) {text, bits, TS_##scalar},
    TS_ELEMENT_TYPES(ROW)
#undef ROW
};

const char *ts_element_name(ts_element_type type)
{
    return element_types[type].name;
}

uint32_t ts_element_bits(ts_element_type type)
{
    return element_types[type].bits;
}

ts_scalar ts_element_scalar(ts_element_type type)
{
    return element_types[type].scalar;
}

static void add_steps(ts_matrix_place *place, const ts_matrix_place *steps, uint32_t bits)
{
    for (; bits; bits &= bits - 1) {
        place->row += steps[__builtin_ctz(bits)].row;
        place->column += steps[__builtin_ctz(bits)].column;
    }
}

ts_matrix_place ts_fragment_place(const ts_fragment *fragment, uint32_t lane, uint32_t element)
{
    ts_matrix_place place = {0};
    add_steps(&place, fragment->lane_steps, lane);
    add_steps(&place, fragment->element_steps, element);
    return place;
}

static uint32_t steps_taken(ts_matrix_place place, const ts_matrix_place *steps, uint32_t count)
{
    uint32_t bits = 0;
    for (uint32_t bit = 0; bit < count; bit++)
        if (place.row & steps[bit].row || place.column & steps[bit].column)
            bits |= 1U << bit;
    return bits;
}

ts_fragment_holder ts_fragment_holder_of(const ts_fragment *fragment, ts_matrix_place place)
{
    return (ts_fragment_holder){steps_taken(place, fragment->lane_steps, TS_LANE_BITS),
                                steps_taken(place, fragment->element_steps, TS_ELEMENT_INDEX_BITS)};
}

// A layout grows from one element by doubling along an axis, with one bit for each doubling.
typedef enum axis { ROWS, COLUMNS } axis;

typedef struct growth {
    ts_fragment *fragment;
    uint32_t covered[2], lane_bits, element_bits;
} growth;

static growth begin(ts_fragment *fragment)
{
    fragment->per_register = TS_MAX(32 / ts_element_bits(fragment->type), 1U);
    fragment->distinct_count = fragment->rows * fragment->columns >> TS_LANE_BITS;
    fragment->element_count = fragment->distinct_count;
    fragment->register_count = fragment->element_count / fragment->per_register;
    return (growth){fragment, {1, 1}};
}

static ts_matrix_place doubled(growth *layout, axis along)
{
    uint16_t step = (uint16_t)layout->covered[along];
    layout->covered[along] *= 2;
    return along == ROWS ? (ts_matrix_place){step, 0} : (ts_matrix_place){0, step};
}

static void by_lanes(growth *layout, axis along, uint32_t extent)
{
    while (layout->covered[along] < extent)
        layout->fragment->lane_steps[layout->lane_bits++] = doubled(layout, along);
}

static void by_elements(growth *layout, axis along, uint32_t extent)
{
    extent = TS_MIN(extent, along == ROWS ? layout->fragment->rows : layout->fragment->columns);
    while (layout->covered[along] < extent)
        layout->fragment->element_steps[layout->element_bits++] = doubled(layout, along);
}

// Four lanes share a line, each with `run` neighbours, and the eight such groups take eight lines.
// Further elements take up to `first_lines` lines, then the rest of those, then the other lines.
static void lay_out_groups(ts_fragment *fragment, axis lines, bool is_accumulator,
                           uint32_t first_lines)
{
    growth layout = begin(fragment);
    axis across = lines == ROWS ? COLUMNS : ROWS;
    uint32_t run = is_accumulator ? 2 : fragment->per_register;
    by_elements(&layout, across, run);
    by_lanes(&layout, across, 4 * run);
    by_lanes(&layout, lines, 8);
    by_elements(&layout, lines, first_lines);
    by_elements(&layout, across, UINT32_MAX);
    by_elements(&layout, lines, UINT32_MAX);
}

void ts_lay_out_mma(ts_fragment *fragment, char role)
{
    lay_out_groups(fragment, role == 'b' ? COLUMNS : ROWS, role >= 'c', role == 'b' ? 8 : 16);
}

void ts_lay_out_wmma(ts_fragment *fragment, char role, uint32_t m)
{
    // m8n32k16 is computed as the transpose of m32n8k16.
    if (m == 8 && fragment->columns == 32 && role != 'a')
        lay_out_groups(fragment, COLUMNS, role >= 'c', 16);
    else
        ts_lay_out_mma(fragment, role);
    if (fragment->type == TS_ELEMENT_F16 && role < 'c') {
        fragment->register_count = 8;
        fragment->element_count = 16;
    }
}

void ts_lay_out_quad_pairs(ts_fragment *fragment, char role, bool is_column_major)
{
    growth layout = begin(fragment);
    axis lines = role == 'b' ? COLUMNS : ROWS, across = role == 'b' ? ROWS : COLUMNS;
    if (fragment->type == TS_ELEMENT_F32) {
        by_elements(&layout, across, 2);
        by_lanes(&layout, lines, 2);
        by_elements(&layout, lines, 4);
        by_lanes(&layout, across, 4);
    } else if (role < 'c' && is_column_major == (role == 'a')) {
        by_elements(&layout, lines, 4);
        by_lanes(&layout, across, 4);
    } else {
        by_lanes(&layout, lines, 4);
    }
    by_elements(&layout, across, UINT32_MAX);
    // Lanes 16 apart share a product, and the two bits below say which.
    ts_matrix_place other_half = doubled(&layout, lines);
    by_lanes(&layout, lines, 32);
    fragment->lane_steps[TS_LANE_BITS - 1] = other_half;
}

void ts_lay_out_8x8(ts_fragment *fragment, bool is_transposed)
{
    growth layout = begin(fragment);
    by_elements(&layout, is_transposed ? ROWS : COLUMNS, 2);
    by_lanes(&layout, is_transposed ? ROWS : COLUMNS, 8);
    by_lanes(&layout, is_transposed ? COLUMNS : ROWS, 8);
    by_elements(&layout, ROWS, UINT32_MAX);
}

// Two bits of metadata place this many bits of `a` among four such units. A tf32 is two units.
static uint32_t unit_bits(const ts_fragment *a)
{
    return ts_element_bits(a->type) > 8 ? 16 : 8;
}

uint32_t ts_metadata_lanes(const ts_fragment *a)
{
    return a->columns * ts_element_bits(a->type) / unit_bits(a) / 8;
}

uint32_t ts_sparse_k(const ts_matrix_instruction *matrix, const uint32_t *metadata,
                     ts_matrix_place a)
{
    uint32_t bits = ts_element_bits(matrix->a.type), size = unit_bits(&matrix->a);
    uint32_t unit = a.column * bits / size, half = a.row / 8;
    // A lane has 16 units: eight of both its rows, or for small types all of one.
    uint32_t lane = size == 16 ? unit / 8 : unit / 16 * 2 + half;
    uint32_t field = size == 16 ? half * 8 + unit % 8 : unit % 16;
    lane += a.row % 8 * 4 + matrix->selector * ts_metadata_lanes(&matrix->a);
    uint32_t dense_unit = unit / 2 * 4 + (metadata[lane] >> 2 * field & 3);
    return (dense_unit * size + a.column * bits % size) / bits;
}
