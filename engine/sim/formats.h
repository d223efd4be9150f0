// The floating-point formats, and exact conversion between them and double.
#ifndef TILESTEP_SIM_FORMATS_H
#define TILESTEP_SIM_FORMATS_H

#include "ptx/matrix.h"
#include "sim/lanes.h"

typedef struct sim_format {
    int fraction_bits, bias;
    uint64_t sign, infinity; // their bit patterns
    // In e4m3 the exponent of `infinity` has finite numbers, and only the last pattern is a NaN.
    bool lacks_infinity;
} sim_format;

// Of a float type, or of one half of a pair.
const sim_format *ts_sim_format(ts_scalar type);
const sim_format *ts_sim_element_format(ts_element_type type); // tf32's is of its top 19 bits

SIM_INLINE bool sim_is_pair(ts_scalar type)
{
    return type == TS_F16X2 || type == TS_BF16X2;
}

// The bits of the largest finite number.
SIM_INLINE uint64_t sim_largest(const sim_format *format)
{
    return format->lacks_infinity ? format->sign - 2 : format->infinity - 1;
}

SIM_INLINE bool sim_is_nan(const sim_format *format, uint64_t bits)
{
    return (bits & (format->sign - 1)) > sim_largest(format) + !format->lacks_infinity;
}

// The one NaN that a GPU makes in formats narrower than double.
SIM_INLINE uint64_t sim_nan(const sim_format *format)
{
    return format->sign - 1;
}

#define SIM_F64_QUIET_BIT (1ULL << 51)
#define SIM_F64_NAN 0xfff8000000000000ULL

// Turns a subnormal number into a zero of its sign.
SIM_INLINE uint64_t sim_flush(const sim_format *format, uint64_t bits)
{
    return bits & format->infinity ? bits : bits & format->sign;
}

SIM_INLINE float sim_f32(uint64_t bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

SIM_INLINE uint32_t sim_f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SIM_INLINE double sim_f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SIM_INLINE uint64_t sim_f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

double ts_sim_widen(const sim_format *format, uint64_t bits);
uint64_t ts_sim_narrow(const sim_format *format, double value, sim_rounding rounding);
// As ts_sim_narrow under .ftz, where a result is zero if it would be below the normal numbers even
// with exponents to spare.
uint64_t ts_sim_narrow_flushing(const sim_format *format, double value, sim_rounding rounding);
// To the nearest finite number. `value` is no NaN.
uint64_t ts_sim_narrow_finite(const sim_format *format, double value);
// Rounds magnitude * 2^exponent to a format.
uint64_t ts_sim_encode(const sim_format *format, bool is_negative, uint64_t magnitude, int exponent,
                       sim_rounding rounding);
// Applies .sat, .relu and .satfinite to a result.
uint64_t ts_sim_limit(const sim_format *format, uint64_t bits, unsigned flags);

#endif
