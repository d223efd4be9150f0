// One pass through a tensor core. Its products are exact. They and the sum so far are aligned with
// the largest exponent among them, cut off towards zero, added exactly, and rounded once.
#include <math.h>

#include "sim/formats.h"
#include "sim/tensor/arithmetic.h"

enum {
    WIDTH = 8,             // the columns that are summed at once
    ZERO_EXPONENT = -1000, // so that a zero never decides the alignment
    LOWEST_ALIGNMENT = -133,
};

// Numbers as significand * 2^exponent. A subnormal one is not normalised, and an infinity or a NaN
// is its own significand.
typedef struct numbers {
    float significand[WIDTH];
    int32_t exponent[WIDTH];
} numbers;

#define EACH_COLUMN(i) SIM_INDEPENDENT for (size_t i = 0; (i) < WIDTH; (i)++)

SIM_INLINE float power_of_two(int32_t exponent)
{
    return sim_f32((uint32_t)(exponent + 127) << 23);
}

// What splitting needs to know of a type.
typedef struct splitter {
    uint32_t dropped, fraction_bits, sign, infinity, largest, flipped;
    int32_t bias;
    float special; // what the first pattern above the largest means
} splitter;

static splitter splitter_of(ts_element_type type, bool is_negated)
{
    const sim_format *format = ts_sim_element_format(type);
    return (splitter){.dropped = type == TS_ELEMENT_TF32 ? 13 : 0,
                      .fraction_bits = (uint32_t)format->fraction_bits,
                      .sign = (uint32_t)format->sign,
                      .infinity = (uint32_t)format->infinity,
                      .largest = (uint32_t)sim_largest(format),
                      .flipped = is_negated ? (uint32_t)format->sign : 0,
                      .bias = format->bias,
                      .special = format->lacks_infinity ? NAN : INFINITY};
}

SIM_INLINE void split(numbers *out, const uint64_t *cells, splitter type)
{
    const uint32_t one = 1U << type.fraction_bits;
    const float unit = power_of_two(-(int32_t)type.fraction_bits);
    EACH_COLUMN(i)
    {
        uint32_t bits = (uint32_t)cells[i] >> type.dropped, magnitude = bits & (type.sign - 1);
        int32_t biased = (int32_t)(magnitude >> type.fraction_bits);
        uint32_t size =
            sim_f32_bits((float)(int32_t)((magnitude & (one - 1)) | (biased ? one : 0)) * unit);
        size = magnitude > type.largest ? sim_f32_bits(type.special) : size;
        size = magnitude > type.largest + 1 ? sim_f32_bits(NAN) : size;
        out->significand[i] = sim_f32(size | ((bits ^ type.flipped) & type.sign ? 1U << 31 : 0));
        out->exponent[i] = magnitude ? (biased ? biased : 1) - type.bias : ZERO_EXPONENT;
    }
}

// The term in units of 2^`lowest`, cut off towards zero; 0 if it is not finite.
SIM_INLINE int32_t aligned(float significand, int32_t exponent, int32_t lowest)
{
    int32_t shift = exponent - lowest > -64 ? exponent - lowest : -64;
    uint32_t bits = sim_f32_bits(significand);
    bits = (int32_t)(bits & INT32_MAX) < (int32_t)sim_f32_bits(INFINITY) ? bits : 0;
    return (int32_t)(sim_f32(bits) * power_of_two(shift));
}

// The exact sums of a row, before rounding.
typedef struct totals {
    int32_t halves[2][WIDTH]; // 32 bits would not hold the whole
    int32_t lowest[WIDTH];    // the exponent of their unit
    float rough[WIDTH];       // not finite if the result is not
} totals;

// The factors of one row's terms.
typedef struct term {
    float significand;
    int32_t exponent;
    const numbers *b;
} term;

SIM_INLINE void add_row(totals *out, const numbers *c, const term *terms, uint32_t count,
                        int32_t kept_bits)
{
    totals sum;
    EACH_COLUMN(i)
    {
        sum.lowest[i] = c->exponent[i] > LOWEST_ALIGNMENT ? c->exponent[i] : LOWEST_ALIGNMENT;
        sum.rough[i] = c->significand[i];
    }
    for (const term *a = terms; a < terms + count; a++) {
        EACH_COLUMN(i)
        {
            int32_t exponent = a->exponent + a->b->exponent[i];
            sum.lowest[i] = exponent > sum.lowest[i] ? exponent : sum.lowest[i];
            sum.rough[i] += a->significand * a->b->significand[i];
        }
    }
    EACH_COLUMN(i)
    {
        sum.lowest[i] -= kept_bits;
        sum.halves[0][i] = aligned(c->significand[i], c->exponent[i], sum.lowest[i]);
        sum.halves[1][i] = 0;
    }
    for (const term *a = terms; a < terms + count; a += 2) {
        EACH_COLUMN(i)
        {
            sum.halves[0][i] += aligned(a[0].significand * a[0].b->significand[i],
                                        a[0].exponent + a[0].b->exponent[i], sum.lowest[i]);
            sum.halves[1][i] += aligned(a[1].significand * a[1].b->significand[i],
                                        a[1].exponent + a[1].b->exponent[i], sum.lowest[i]);
        }
    }
    *out = sum;
}

// A half is rounded to nearest. A float is cut off, and has no more bits than the terms had.
static uint64_t rounded(const totals *sum, size_t i, const sim_pass *pass, const sim_format *format)
{
    if (!isfinite(sum->rough[i]))
        return ts_sim_narrow(format, sum->rough[i], SIM_NEAREST_EVEN);
    int64_t total = (int64_t)sum->halves[0][i] + sum->halves[1][i];
    uint64_t magnitude = (uint64_t)(total < 0 ? -total : total);
    if (pass->sum_type == TS_ELEMENT_F16) {
        uint64_t bits =
            ts_sim_encode(format, total < 0, magnitude, sum->lowest[i], SIM_NEAREST_EVEN);
        return bits == format->sign ? 0 : bits;
    }
    if (magnitude && 63 - __builtin_clzll(magnitude) + sum->lowest[i] > format->bias)
        return (total < 0 ? format->sign : 0) | format->infinity;
    uint64_t bits = ts_sim_encode(format, total < 0, magnitude, sum->lowest[i], SIM_TOWARD_ZERO);
    bits &= ~sim_low_bits(TS_MAX(format->fraction_bits - (int)pass->kept_bits, 0));
    return bits == format->sign ? 0 : bits;
}

SIM_VECTORISED void ts_sim_add_aligned(const sim_product *product, const sim_pass *pass)
{
    const ts_matrix_instruction *matrix = product->matrix;
    const splitter a_type = splitter_of(pass->factors[0], matrix->a.is_negated);
    const splitter b_type = splitter_of(pass->factors[1], matrix->b.is_negated);
    const splitter c_type = splitter_of(pass->sum_type, false);
    const sim_format *result = ts_sim_element_format(pass->sum_type);
    numbers a[SIM_MAX_A_CELLS / WIDTH], b[SIM_MAX_DEPTH], c;
    term terms[SIM_MAX_A_CELLS], *next = terms;
    for (size_t i = 0; i < product->rows * product->terms / WIDTH; i++)
        split(&a[i], product->a + i * WIDTH, a_type);
    for (size_t row = 0; row < product->rows; row++) {
        for (size_t i = 0; i < pass->term_count; i++) {
            size_t at = row * product->terms + pass->terms[i];
            *next++ = (term){a[at / WIDTH].significand[at % WIDTH],
                             a[at / WIDTH].exponent[at % WIDTH], &b[product->b_rows[at]]};
        }
    }
    for (size_t column = 0; column < product->columns; column += WIDTH) {
        for (size_t k = 0; k < product->depth; k++)
            split(&b[k], product->b + k * product->columns + column, b_type);
        for (size_t row = 0; row < product->rows; row++) {
            uint64_t *sums = product->sums + row * product->columns + column;
            totals sum;
            split(&c, sums, c_type);
            add_row(&sum, &c, terms + row * pass->term_count, pass->term_count,
                    (int32_t)pass->kept_bits);
            for (size_t i = 0; i < WIDTH; i++)
                sums[i] = rounded(&sum, i, pass, result);
        }
    }
}
