// Integer arithmetic, for every width and both signs at once.
#include "sim/computations.h"

// Maps values so that comparing them as unsigned numbers gives the order of their type.
SIM_INLINE uint64_t rank(const sim_mode *mode, uint64_t value)
{
    return (value & mode->mask) ^ mode->sign;
}

SIM_INLINE bool is_less(const sim_mode *mode, uint64_t a, uint64_t b)
{
    return rank(mode, a) < rank(mode, b);
}

SIM_INLINE uint64_t compare(const sim_mode *mode, uint64_t a, uint64_t b)
{
    uint64_t less = mode->variant & 1, equal = mode->variant >> 1 & 1;
    uint64_t greater = mode->variant >> 2 & 1;
    return is_less(mode, a, b) ? less : is_less(mode, b, a) ? greater : equal;
}

static uint64_t saturate_s32(int64_t value)
{
    return (uint64_t)TS_MAX(INT32_MIN, TS_MIN(value, INT32_MAX));
}

static uint64_t add_to_product(const sim_mode *mode, uint64_t product, uint64_t c)
{
    if (mode->flags & SIM_SATURATE)
        return saturate_s32((int64_t)(int32_t)product + (int32_t)c);
    return product + c;
}

static uint64_t high_product(const sim_mode *mode, uint64_t a, uint64_t b)
{
    if (mode->bits < 64)
        return sim_extend(mode, a) * sim_extend(mode, b) >> mode->bits;
    uint64_t high = (uint64_t)((__uint128_t)a * b >> 64);
    return high - (a & mode->sign ? b : 0) - (b & mode->sign ? a : 0);
}

// Element `index` of a word that holds elements of `bits` bits.
static uint64_t element(uint64_t word, unsigned index, unsigned bits, bool is_signed)
{
    uint64_t sign = is_signed ? 1ULL << (bits - 1) : 0;
    return ((word >> index * bits & sim_low_bits(bits)) ^ sign) - sign;
}

static uint64_t product_24(const sim_mode *mode, uint64_t a, uint64_t b)
{
    uint64_t product = element(a, 0, 24, mode->sign) * element(b, 0, 24, mode->sign);
    return mode->flags & SIM_HIGH_PART ? product >> 16 : product;
}

// PTX leaves division by zero to the machine; a GPU gives all ones.
static uint64_t divide(const sim_mode *mode, uint64_t a, uint64_t b)
{
    a = sim_extend(mode, a), b = sim_extend(mode, b);
    if (b == 0)
        return UINT64_MAX;
    if (!mode->sign)
        return mode->bits < 64 ? (uint32_t)a / (uint32_t)b : a / b;
    if (b == UINT64_MAX)
        return -a;
    return (uint64_t)(mode->bits < 64 ? (int32_t)a / (int32_t)b : (int64_t)a / (int64_t)b);
}

static uint64_t remainder_of(const sim_mode *mode, uint64_t a, uint64_t b)
{
    return b & mode->mask ? a - divide(mode, a, b) * b : UINT64_MAX;
}

// The elements of `a` times as many bytes of `b`.
static uint64_t dot(const sim_mode *mode, uint64_t a, uint64_t b, unsigned count)
{
    unsigned skipped = mode->flags & SIM_HIGH_PART ? count : 0;
    uint64_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += element(a, i, 32 / count, mode->result_type == TS_S32) *
               element(b, skipped + i, 8, mode->sign);
    return sum;
}

static uint64_t carry(const sim_mode *mode, uint64_t a, uint64_t b, uint64_t carried)
{
    return (uint64_t)(((__uint128_t)(a & mode->mask) + (b & mode->mask) + carried) >> mode->bits);
}

// The type is that of one part of the 32 bits.
static uint64_t packed(const sim_mode *mode, uint64_t a, uint64_t b)
{
    uint64_t whole = 0;
    for (uint32_t at = 0; at < 32; at += mode->bits) {
        int64_t x = (int64_t)sim_extend(mode, a >> at), y = (int64_t)sim_extend(mode, b >> at);
        int64_t part = mode->variant == SIM_LESS      ? TS_MIN(x, y)
                       : mode->variant == SIM_GREATER ? TS_MAX(x, y)
                                                      : x + y;
        whole |= (mode->flags & SIM_RELU && part < 0 ? 0 : (uint64_t)part & mode->mask) << at;
    }
    return whole;
}

// The variant is the bits of a part, plus 1 if it is signed.
static uint64_t pack_saturated(const sim_mode *mode, uint64_t a, uint64_t b, uint64_t rest)
{
    const uint32_t is_signed = mode->variant & 1, bits = mode->variant - is_signed;
    const int32_t most = (int32_t)sim_low_bits(bits - is_signed), least = is_signed ? -most - 1 : 0;
    const int32_t parts[] = {(int32_t)a, (int32_t)b};
    for (size_t i = 0; i < TS_COUNT(parts); i++)
        rest =
            rest << bits | ((uint32_t)TS_MIN(TS_MAX(parts[i], least), most) & sim_low_bits(bits));
    return rest;
}

SIM_VECTOR(add, a + b)
SIM_VECTOR(subtract, a - b)
SIM_VECTOR(negate, -a)
SIM_VECTOR(absolute, (a & mode->sign) ? -a : a)
SIM_SCALAR(packed, packed(mode, a, b))
SIM_SCALAR(pack_saturated, pack_saturated(mode, a, b, c))
SIM_VECTOR(minimum, is_less(mode, a, b) ? a : b)
SIM_VECTOR(maximum, is_less(mode, a, b) ? b : a)
SIM_VECTOR(compare, compare(mode, a, b))
SIM_VECTOR(multiply_add, (a * b) + c)
SIM_VECTOR(multiply_add_wide, sim_extend(mode, a) * sim_extend(mode, b) + c)
SIM_SCALAR(multiply_add_high, add_to_product(mode, high_product(mode, a, b), c))
SIM_SCALAR(multiply_add_24, add_to_product(mode, product_24(mode, a, b), c))
SIM_SCALAR(add_saturated, saturate_s32((int64_t)(int32_t)a + (int32_t)b))
SIM_SCALAR(subtract_saturated, saturate_s32((int64_t)(int32_t)a - (int32_t)b))
SIM_SCALAR(divide, divide(mode, a, b))
SIM_SCALAR(remainder, remainder_of(mode, a, b))
SIM_SCALAR(add_difference, c + (is_less(mode, a, b) ? b - a : a - b))
SIM_SCALAR(dot_bytes, c + dot(mode, a, b, 4))
SIM_SCALAR(dot_halves, c + dot(mode, a, b, 2))
SIM_SCALAR(add_with_carry, a + b + (c & 1))
SIM_SCALAR(carry, carry(mode, a, b, c & 1))

// For atomics, where `a` is what the cell holds.
SIM_SCALAR(increment, is_less(mode, a, b) ? a + 1 : 0)
SIM_SCALAR(decrement, a == 0 || is_less(mode, b, a) ? b : a - 1)
SIM_SCALAR(compare_and_swap, (a ^ b) & mode->mask ? a : c)
SIM_SCALAR(exchange, b)
