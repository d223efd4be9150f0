// How an H100 computes each kind of multiplication.
#include "sim/tensor/arithmetic.h"

#include "sim/computations.h"
#include "sim/formats.h"

enum { KEPT_BITS = 25, KEPT_BITS_OF_FP8 = 13 };

static int32_t integer_sign(ts_element_type type)
{
    return type == TS_ELEMENT_S8 ? 0x80 : type == TS_ELEMENT_S4 ? 0x8 : 0;
}

// Adds one cell of `a` times a row of `b` to a row's totals.
SIM_INLINE void add_integer_term(const ts_matrix_instruction *matrix, int32_t *totals,
                                 uint32_t count, int32_t a, const uint64_t *b)
{
    if (matrix->a.type == TS_ELEMENT_B1) {
        for (size_t i = 0; i < count; i++)
            totals[i] += __builtin_popcountll(matrix->is_xor ? a ^ b[i] : a & b[i]);
        return;
    }
    const int32_t a_sign = integer_sign(matrix->a.type), b_sign = integer_sign(matrix->b.type);
    for (size_t i = 0; i < count; i++)
        totals[i] += ((a ^ a_sign) - a_sign) * (((int32_t)b[i] ^ b_sign) - b_sign);
}

SIM_VECTORISED static void multiply_integers(const sim_product *product)
{
    enum { WIDTH = 8 };
    for (size_t at = 0; at < (size_t)product->rows * product->columns; at += WIDTH) {
        size_t first = at / product->columns * product->terms, column = at % product->columns;
        int32_t totals[WIDTH] = {0};
        for (size_t i = first; i < first + product->terms; i++)
            add_integer_term(product->matrix, totals, WIDTH, (int32_t)product->a[i],
                             product->b + (size_t)product->b_rows[i] * product->columns + column);
        for (size_t i = 0; i < WIDTH; i++) {
            int64_t sum = (int64_t)(int32_t)product->sums[at + i] + totals[i];
            product->sums[at + i] =
                (uint32_t)(product->matrix->saturates ? TS_MIN(TS_MAX(sum, INT32_MIN), INT32_MAX)
                                                      : sum);
        }
    }
}

// A fused multiply-add for each k in turn.
static void multiply_doubles(const sim_product *product, const sim_mode *mode)
{
    sim_compute *fma_row = mode->rounding == SIM_NEAREST_EVEN ? ts_op_fma_f64 : ts_op_float_fma;
    for (size_t at = 0; at < (size_t)product->rows * product->columns; at += TS_WARP_SIZE) {
        sim_row a, b, sums;
        memcpy(sums.lane, product->sums + at, sizeof sums);
        for (size_t k = 0; k < product->terms; k++) {
            for (size_t lane = 0; lane < TS_WARP_SIZE; lane++) {
                a.lane[lane] = product->a[(at + lane) / 8 * product->terms + k];
                b.lane[lane] = product->b[k * 8 + lane % 8];
            }
            fma_row(mode, &sums, &a, &b, &sums, SIM_ALL_LANES);
        }
        memcpy(product->sums + at, sums.lane, sizeof sums);
    }
}

static float float_of(ts_element_type type, uint64_t bits)
{
    return (float)ts_sim_widen(ts_sim_element_format(type), bits);
}

// Volta's shape, which later GPUs compute without their tensor cores.
static void multiply_quad_pairs(const sim_product *product)
{
    const ts_matrix_instruction *matrix = product->matrix;
    for (uint32_t at = 0; at < product->rows * product->columns; at++) {
        ts_matrix_place place = {at / product->columns, at % product->columns};
        const uint64_t *a = product->a + (size_t)place.row * product->terms;
        const uint64_t *b = product->b + ts_matrix_b_column(matrix, place);
        float c = float_of(matrix->c.type, product->sums[at]), terms[4];
        for (size_t k = 0; k < TS_COUNT(terms); k++)
            terms[k] =
                float_of(TS_ELEMENT_F16, a[k]) * float_of(TS_ELEMENT_F16, b[k * matrix->b.columns]);
        float sum = matrix->d.type == TS_ELEMENT_F16
                        ? (terms[0] + terms[1] + c) + (terms[2] + terms[3])
                        : 0 + terms[0] + terms[1] + terms[2] + terms[3] + c;
        product->sums[at] =
            ts_sim_narrow(ts_sim_element_format(matrix->d.type), sum, SIM_NEAREST_EVEN);
    }
}

static void convert_cells(uint64_t *to, const uint64_t *cells, size_t count,
                          ts_element_type from_type, ts_element_type to_type)
{
    for (size_t i = 0; i < count; i++)
        to[i] = ts_sim_narrow(ts_sim_element_format(to_type), float_of(from_type, cells[i]),
                              SIM_NEAREST_EVEN);
}

// Only wgmma has fp8 hardware. mma widens its factors to f16, sums the even pairs of terms and then
// the odd ones, and adds c last, with an ordinary addition.
static void multiply_as_halves(const sim_product *product)
{
    enum { SUMS = 16 * 8, MOST_FACTORS = 16 * 32 };
    const ts_matrix_instruction *matrix = product->matrix;
    const ts_element_type type = matrix->d.type;
    uint64_t a[MOST_FACTORS], b[MOST_FACTORS], sums[SUMS] = {0};
    convert_cells(a, product->a, (size_t)product->rows * product->terms, matrix->a.type,
                  TS_ELEMENT_F16);
    convert_cells(b, product->b, (size_t)product->depth * product->columns, matrix->b.type,
                  TS_ELEMENT_F16);
    sim_product halves = *product;
    halves.a = a;
    halves.b = b;
    halves.sums = sums;
    sim_pass pass = {{TS_ELEMENT_F16, TS_ELEMENT_F16}, type, KEPT_BITS, product->terms / 2};
    for (uint32_t half = 0; half < 2; half++) {
        for (uint32_t i = 0; i < pass.term_count; i++)
            pass.terms[i] = (uint8_t)(i / 2 * 4 + half * 2 + i % 2);
        ts_sim_add_aligned(&halves, &pass);
    }
    for (size_t i = 0; i < SUMS; i++)
        product->sums[i] = ts_sim_narrow(ts_sim_element_format(type),
                                         float_of(type, sums[i]) + float_of(type, product->sums[i]),
                                         SIM_NEAREST_EVEN);
}

// Where wmma's c and d differ, it works in f32 and converts before or after.
static void multiply_floats(const sim_product *product)
{
    const ts_matrix_instruction *matrix = product->matrix;
    const ts_element_type c = matrix->c.type, d = matrix->d.type;
    const size_t count = (size_t)product->rows * product->columns;
    bool is_fp8 = ts_element_bits(matrix->a.type) == 8;
    sim_pass pass = {{matrix->a.type, matrix->b.type},
                     c == d ? d : TS_ELEMENT_F32,
                     is_fp8 ? KEPT_BITS_OF_FP8 : KEPT_BITS,
                     product->terms};
    if (matrix->is_wmma && matrix->a.type == TS_ELEMENT_TF32)
        pass.term_count /= 2;
    if (c != pass.sum_type)
        convert_cells(product->sums, product->sums, count, c, pass.sum_type);
    for (uint32_t first = 0; first < product->terms; first += pass.term_count) {
        for (uint32_t i = 0; i < pass.term_count; i++)
            pass.terms[i] = (uint8_t)(first + i);
        ts_sim_add_aligned(product, &pass);
    }
    if (d != pass.sum_type)
        convert_cells(product->sums, product->sums, count, pass.sum_type, d);
}

void ts_sim_multiply(const sim_product *product, const sim_mode *mode)
{
    const ts_matrix_instruction *matrix = product->matrix;
    if (matrix->d.type == TS_ELEMENT_S32)
        multiply_integers(product);
    else if (matrix->d.type == TS_ELEMENT_F64)
        multiply_doubles(product, mode);
    else if (matrix->products > 1)
        multiply_quad_pairs(product);
    else if (matrix->kind == TS_MATRIX_MULTIPLY && ts_element_bits(matrix->a.type) == 8)
        multiply_as_halves(product);
    else
        multiply_floats(product);
}
