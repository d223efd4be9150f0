// Rounding in software, since the host has no halves and changes its rounding mode slowly.
#include "sim/formats.h"

#include <math.h>

static const sim_format half = {10, 15, 0x8000, 0x7c00};
static const sim_format bfloat = {7, 127, 0x8000, 0x7f80};
static const sim_format single = {23, 127, 0x80000000, 0x7f800000};
static const sim_format full = {52, 1023, 1ULL << 63, 0x7ffULL << 52};

const sim_format *ts_sim_format(ts_scalar type)
{
    if (type == TS_F16 || type == TS_F16X2)
        return &half;
    if (type == TS_BF16 || type == TS_BF16X2)
        return &bfloat;
    return type == TS_F64 ? &full : &single;
}

const sim_format *ts_sim_element_format(ts_element_type type)
{
    static const sim_format e4m3 = {3, 7, 0x80, 0x78, .lacks_infinity = true};
    static const sim_format e5m2 = {2, 15, 0x80, 0x7c};
    static const sim_format tf32 = {10, 127, 1 << 18, 0xff << 10};
    if (type == TS_ELEMENT_E4M3 || type == TS_ELEMENT_E5M2)
        return type == TS_ELEMENT_E4M3 ? &e4m3 : &e5m2;
    return type == TS_ELEMENT_TF32 ? &tf32 : ts_sim_format(ts_element_scalar(type));
}

// Returns the magnitude of a finite number, to be scaled by 2^exponent.
static uint64_t split(const sim_format *format, uint64_t bits, int *exponent)
{
    int biased = (int)((bits & format->infinity) >> format->fraction_bits);
    uint64_t fraction = bits & sim_low_bits(format->fraction_bits);
    *exponent = TS_MAX(biased, 1) - format->bias - format->fraction_bits;
    return biased ? fraction | 1ULL << format->fraction_bits : fraction;
}

double ts_sim_widen(const sim_format *format, uint64_t bits)
{
    if (format == &full)
        return sim_f64(bits);
    if (format->bias == single.bias)
        return sim_f32(bits << (single.fraction_bits - format->fraction_bits));
    int exponent;
    double magnitude = (double)split(format, bits, &exponent);
    magnitude *= sim_f64((uint64_t)(exponent + full.bias) << full.fraction_bits);
    if ((bits & (format->sign - 1)) > sim_largest(format))
        magnitude = sim_is_nan(format, bits) ? NAN : INFINITY;
    return bits & format->sign ? -magnitude : magnitude;
}

// `dropped` is what rounding cuts off, as a fraction of 2^64.
static bool rounds_away(sim_rounding rounding, bool is_negative, bool is_odd, uint64_t dropped)
{
    const uint64_t tie = 1ULL << 63;
    if (rounding == SIM_NEAREST_EVEN)
        return dropped > tie || (dropped == tie && is_odd);
    if (rounding == SIM_NEAREST_AWAY)
        return dropped >= tie;
    return dropped && rounding == (is_negative ? SIM_DOWN : SIM_UP);
}

uint64_t ts_sim_encode(const sim_format *format, bool is_negative, uint64_t magnitude, int exponent,
                       sim_rounding rounding)
{
    uint64_t sign = is_negative ? format->sign : 0;
    if (!magnitude)
        return sign;
    int zeros = __builtin_clzll(magnitude);
    magnitude <<= zeros;
    int biased = exponent + 63 - zeros + format->bias;
    if (biased > 2 * format->bias + format->lacks_infinity)
        return sign | (format->infinity - !rounds_away(rounding, is_negative, true, UINT64_MAX));

    int shift = 63 - format->fraction_bits + TS_MAX(1 - biased, 0);
    uint64_t kept = shift < 64 ? magnitude >> shift : 0;
    uint64_t dropped = shift <= 64 ? magnitude << (64 - shift) : 1;
    kept += rounds_away(rounding, is_negative, kept & 1, dropped);
    // The leading one, and any carry out of it, add into the exponent field.
    return sign | (((uint64_t)TS_MAX(biased - 1, 0) << format->fraction_bits) + kept);
}

uint64_t ts_sim_narrow(const sim_format *format, double value, sim_rounding rounding)
{
    if (format == &full)
        return sim_f64_bits(value);
    if (isnan(value))
        return sim_nan(format);
    if (format == &single && rounding == SIM_NEAREST_EVEN)
        return sim_f32_bits((float)value);
    if (isinf(value))
        return (value < 0 ? format->sign : 0) | format->infinity;
    int exponent;
    uint64_t magnitude = split(&full, sim_f64_bits(value), &exponent);
    return ts_sim_encode(format, signbit(value), magnitude, exponent, rounding);
}

uint64_t ts_sim_narrow_flushing(const sim_format *format, double value, sim_rounding rounding)
{
    uint64_t doubled = ts_sim_narrow(format, 2 * value, rounding);
    bool is_tiny = (doubled & format->infinity) >> format->fraction_bits < 2;
    return is_tiny ? doubled & format->sign : ts_sim_narrow(format, value, rounding);
}

uint64_t ts_sim_narrow_finite(const sim_format *format, double value)
{
    double largest = ts_sim_widen(format, sim_largest(format));
    return ts_sim_narrow(format, fabs(value) > largest ? copysign(largest, value) : value,
                         SIM_NEAREST_EVEN);
}

uint64_t ts_sim_limit(const sim_format *format, uint64_t bits, unsigned flags)
{
    if (sim_is_nan(format, bits))
        return flags & SIM_SATURATE ? 0 : bits;
    if (flags & (SIM_SATURATE | SIM_RELU) && bits & format->sign)
        return 0;
    if (flags & SIM_SATURATE)
        return TS_MIN(bits, (uint64_t)format->bias << format->fraction_bits);
    if (flags & SIM_FINITE && (bits & format->infinity) == format->infinity)
        return bits - 1;
    return bits;
}
