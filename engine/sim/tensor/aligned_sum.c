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

// Numbers as significand * 2^exponent. A subnormal one is not normalised.
typedef struct numbers {
    float significand[WIDTH]; // 0 for an infinity or a NaN
    int32_t exponent[WIDTH];
    float rough[WIDTH]; // the significand, or that infinity or NaN
} numbers;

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

// Returns whether any is not finite.
SIM_INLINE bool split(numbers *restrict out, const uint64_t *restrict cells, splitter type)
{
    const uint32_t one = 1U << type.fraction_bits;
    const float unit = power_of_two(-(int32_t)type.fraction_bits);
    uint32_t specials = 0;
    for (size_t i = 0; i < WIDTH; i++) {
        uint32_t bits = (uint32_t)cells[i] >> type.dropped, magnitude = bits & (type.sign - 1);
        uint32_t sign = (bits ^ type.flipped) & type.sign ? 1U << 31 : 0;
        int32_t biased = (int32_t)(magnitude >> type.fraction_bits);
        uint32_t size =
            sim_f32_bits((float)(int32_t)((magnitude & (one - 1)) | (biased ? one : 0)) * unit);
        uint32_t is_special = -(uint32_t)(magnitude > type.largest);
        uint32_t special =
            magnitude > type.largest + 1 ? sim_f32_bits(NAN) : sim_f32_bits(type.special);
        out->significand[i] = sim_f32((size & ~is_special) | sign);
        out->rough[i] = sim_f32((size & ~is_special) | (special & is_special) | sign);
        out->exponent[i] = magnitude ? (biased ? biased : 1) - type.bias : ZERO_EXPONENT;
        specials |= is_special;
    }
    return specials;
}

// The term in units of 2^`lowest`, cut off towards zero.
SIM_INLINE int32_t aligned(float significand, int32_t exponent, int32_t lowest)
{
    return (int32_t)(significand * power_of_two(TS_MAX(exponent - lowest, -64)));
}

// One of a row's products: an element of `a`, and the row of `b` that it multiplies.
typedef struct factors {
    float significand, rough;
    int32_t exponent;
    const numbers *b;
} factors;

// Sets the exact sums, before rounding.
SIM_INLINE void add_row(double *restrict sums, const numbers *c, const factors *terms,
                        uint32_t count, int32_t kept_bits)
{
    int32_t lowest[WIDTH], even[WIDTH], odd[WIDTH] = {0}; // 32 bits would not hold the whole
    for (size_t i = 0; i < WIDTH; i++)
        lowest[i] = TS_MAX(c->exponent[i], LOWEST_ALIGNMENT);
    for (const factors *a = terms; a < terms + count; a++) {
        for (size_t i = 0; i < WIDTH; i++)
            lowest[i] = TS_MAX(a->exponent + a->b->exponent[i], lowest[i]);
    }
    for (size_t i = 0; i < WIDTH; i++) {
        lowest[i] -= kept_bits;
        even[i] = aligned(c->significand[i], c->exponent[i], lowest[i]);
    }
    for (const factors *a = terms; a < terms + count; a += 2) {
        for (size_t i = 0; i < WIDTH; i++) {
            even[i] += aligned(a[0].significand * a[0].b->significand[i],
                               a[0].exponent + a[0].b->exponent[i], lowest[i]);
            odd[i] += aligned(a[1].significand * a[1].b->significand[i],
                              a[1].exponent + a[1].b->exponent[i], lowest[i]);
        }
    }
    for (size_t i = 0; i < WIDTH; i++)
        sums[i] =
            ((double)even[i] + odd[i]) * sim_f64((uint64_t)(uint32_t)(lowest[i] + 1023) << 52);
}

// A float is cut off, and has no more bits than the terms had. There is no negative zero.
SIM_INLINE void round_to_floats(uint64_t *restrict cells, const double *restrict sums,
                                uint32_t kept_bits)
{
    const uint64_t kept = ~sim_low_bits(TS_MAX(23 - (int)kept_bits, 0));
    for (size_t i = 0; i < WIDTH; i++) {
        double size = fabs(sums[i]);
        float nearest = (float)size;
        uint64_t went_up = (uint64_t)(nearest > size) & (size < 0x1p128);
        uint64_t bits = (sim_f32_bits(nearest) - went_up) & kept;
        cells[i] = bits | (sim_f64_bits(sums[i]) >> 63 << 31 & -(uint64_t)(bits != 0));
    }
}

static void round_to_halves(uint64_t *cells, const double *sums)
{
    const sim_format *half = ts_sim_element_format(TS_ELEMENT_F16);
    for (size_t i = 0; i < WIDTH; i++) {
        uint64_t bits = ts_sim_narrow(half, sums[i], SIM_NEAREST_EVEN);
        cells[i] = bits == half->sign ? 0 : bits;
    }
}

// Replaces the sums that an infinity or a NaN goes into.
static void add_specials(uint64_t *cells, const numbers *c, const factors *terms,
                         const sim_pass *pass)
{
    for (size_t i = 0; i < WIDTH; i++) {
        float sum = c->rough[i];
        for (const factors *a = terms; a < terms + pass->term_count; a++)
            sum += a->rough * a->b->rough[i];
        if (!isfinite(sum))
            cells[i] = ts_sim_narrow(ts_sim_element_format(pass->sum_type), sum, SIM_NEAREST_EVEN);
    }
}

SIM_VECTORISED void ts_sim_add_aligned(const sim_product *product, const sim_pass *pass)
{
    const ts_matrix_instruction *matrix = product->matrix;
    const splitter a_type = splitter_of(pass->factors[0], matrix->a.is_negated);
    const splitter b_type = splitter_of(pass->factors[1], matrix->b.is_negated);
    const splitter c_type = splitter_of(pass->sum_type, false);
    numbers a[SIM_MAX_A_CELLS / WIDTH], b[SIM_MAX_DEPTH], c;
    factors all_terms[SIM_MAX_A_CELLS], *next = all_terms;
    bool has_specials = false;
    for (size_t i = 0; i < product->rows * product->terms / WIDTH; i++)
        has_specials |= split(&a[i], product->a + i * WIDTH, a_type);
    for (size_t row = 0; row < product->rows; row++) {
        for (size_t i = 0; i < pass->term_count; i++) {
            size_t at = row * product->terms + pass->terms[i], lane = at % WIDTH;
            const numbers *own = &a[at / WIDTH];
            *next++ = (factors){own->significand[lane], own->rough[lane], own->exponent[lane],
                                &b[product->b_rows[at]]};
        }
    }
    for (size_t column = 0; column < product->columns; column += WIDTH) {
        for (size_t k = 0; k < product->depth; k++)
            has_specials |= split(&b[k], product->b + k * product->columns + column, b_type);
        for (size_t row = 0; row < product->rows; row++) {
            uint64_t *cells = product->sums + row * product->columns + column;
            const factors *terms = all_terms + row * pass->term_count;
            double sums[WIDTH];
            bool is_special = split(&c, cells, c_type) || has_specials;
            add_row(sums, &c, terms, pass->term_count, (int32_t)pass->kept_bits);
            if (pass->sum_type == TS_ELEMENT_F16)
                round_to_halves(cells, sums);
            else
                round_to_floats(cells, sums, pass->kept_bits);
            if (is_special)
                add_specials(cells, &c, terms, pass);
        }
    }
}
