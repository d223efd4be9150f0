// Logic, shifts and bit fields.
#include "sim/computations.h"

// Shifts past the width leave zeros, or copies of the sign.
SIM_INLINE uint64_t shift_left(uint64_t value, uint64_t count)
{
    count &= UINT32_MAX;
    return (value << (count & 63)) & -(uint64_t)(count < 64);
}

SIM_INLINE uint64_t shift_right(const sim_mode *mode, uint64_t value, uint64_t count)
{
    count &= UINT32_MAX;
    uint64_t fill = -(uint64_t)((value & mode->sign) != 0);
    uint64_t shifted = ((value ^ fill) & mode->mask) >> (count & 63);
    return (shifted & -(uint64_t)(count < 64)) ^ fill;
}

// A bit count within a word, under .clamp or .wrap.
static uint32_t word_count(const sim_mode *mode, uint64_t count)
{
    return mode->flags & SIM_CLAMP ? TS_MIN((uint32_t)count, 32) : count & 31;
}

static uint64_t join_words(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

static uint64_t apply_truth_table(uint32_t table, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result = 0;
    for (unsigned entry = 0; entry < 8; entry++)
        if (table >> entry & 1)
            result |= (entry & 4 ? a : ~a) & (entry & 2 ? b : ~b) & (entry & 1 ? c : ~c);
    return result;
}

static uint64_t significant_bits(uint64_t value)
{
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

static uint64_t find_top_bit(const sim_mode *mode, uint64_t value)
{
    uint64_t length = significant_bits((value & mode->sign ? ~value : value) & mode->mask);
    return length && mode->flags & SIM_AS_SHIFT ? mode->bits - length : length - 1;
}

static uint64_t find_nth_one(uint32_t word, uint32_t base, int32_t nth)
{
    if (nth == 0)
        return base < 32 && word >> base & 1 ? base : UINT32_MAX;
    if (nth == INT32_MIN) // which a GPU fails to negate
        return 0;
    int32_t step = nth > 0 ? 1 : -1;
    for (uint32_t position = base; position < 32; position += (uint32_t)step)
        if (word >> position & 1 && (nth -= step) == 0)
            return position;
    return UINT32_MAX;
}

static uint64_t reverse(const sim_mode *mode, uint64_t value)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < mode->bits; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

static uint64_t extract_field(const sim_mode *mode, uint64_t value, uint8_t start, uint8_t length)
{
    uint64_t field = shift_right(mode, value, start) & sim_low_bits(length);
    bool is_negative = mode->sign && length && length < 64 && field >> (length - 1);
    return is_negative ? field | ~sim_low_bits(length) : field;
}

// `place` holds the start in its low byte and the length in the next.
static uint64_t insert_field(uint64_t field, uint64_t value, uint64_t place)
{
    uint64_t mask = shift_left(sim_low_bits((uint8_t)(place >> 8)), (uint8_t)place);
    return (value & ~mask) | (shift_left(field, (uint8_t)place) & mask);
}

static uint64_t extend_from(const sim_mode *mode, uint64_t value, uint64_t length)
{
    return extract_field(mode, value, 0, (uint8_t)word_count(mode, length));
}

static uint64_t permute(const sim_mode *mode, uint64_t bytes, uint64_t selector)
{
    static const uint16_t selectors[][4] = {
        [SIM_PERMUTE_FORWARD] = {0x3210, 0x4321, 0x5432, 0x6543},
        [SIM_PERMUTE_BACKWARD] = {0x5670, 0x6701, 0x7012, 0x0123},
        [SIM_PERMUTE_REPLICATE_8] = {0x0000, 0x1111, 0x2222, 0x3333},
        [SIM_PERMUTE_CLAMP_LEFT] = {0x3210, 0x3211, 0x3222, 0x3333},
        [SIM_PERMUTE_CLAMP_RIGHT] = {0x0000, 0x1110, 0x2210, 0x3210},
        [SIM_PERMUTE_REPLICATE_16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    if (mode->variant != SIM_PERMUTE_ANY)
        selector = selectors[mode->variant][selector & 3];
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint8_t byte = (uint8_t)(bytes >> 8 * (selector & 7));
        bool wants_sign = selector & 8;
        result |= (uint64_t)(wants_sign ? (byte >> 7) * UINT8_MAX : byte) << 8 * i;
    }
    return result;
}

SIM_VECTOR(move, a)
SIM_VECTOR(select, c & 1 ? a : b)
SIM_VECTOR(and, (a & b))
SIM_VECTOR(or, a | b)
SIM_VECTOR(xor, a ^ b)
SIM_VECTOR(not, a ^ mode->mask)
SIM_VECTOR(shift_left, shift_left(a, b))
SIM_VECTOR(add_scaled, c + shift_left(sim_extend(mode, a), b))
SIM_VECTOR(shift_right, shift_right(mode, a, b))
SIM_SCALAR(is_zero, (a & mode->mask) == 0)
SIM_SCALAR(truth_table, apply_truth_table(mode->variant, a, b, c))
SIM_SCALAR(funnel_left, join_words(a, b) << word_count(mode, c) >> 32)
SIM_SCALAR(funnel_right, join_words(a, b) >> word_count(mode, c))
SIM_SCALAR(count_ones, (uint64_t)__builtin_popcountll(a & mode->mask))
SIM_SCALAR(leading_zeros, mode->bits - significant_bits(a & mode->mask))
SIM_SCALAR(find_top_bit, find_top_bit(mode, a))
SIM_SCALAR(find_nth_one, find_nth_one((uint32_t)a, (uint32_t)b, (int32_t)c))
SIM_SCALAR(reverse, reverse(mode, a))
SIM_SCALAR(extract_field, extract_field(mode, a, (uint8_t)b, (uint8_t)c))
SIM_SCALAR(insert_field, insert_field(a, b, c))
SIM_SCALAR(bit_mask, sim_low_bits(word_count(mode, b)) << word_count(mode, a))
SIM_SCALAR(extend_from, extend_from(mode, a, b))
SIM_SCALAR(permute, permute(mode, join_words(a, b), c))

// The part of `a` that has the mode's type and starts at bit `variant`.
SIM_VECTOR(get_part, sim_extend(mode, a >> mode->variant))
SIM_VECTOR(set_part, (a & ~(mode->mask << mode->variant)) | (b & mode->mask) << mode->variant)
