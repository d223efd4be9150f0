// Conversions between number types, and between address spaces.
#include <math.h>

#include "sim/addresses.h"
#include "sim/computations.h"
#include "sim/formats.h"
#include "sim/tensor/forms.h"

static uint64_t convert_integer(const sim_mode *mode, const sim_mode *result, uint64_t value)
{
    value = sim_extend(mode, value);
    if (!(mode->flags & SIM_SATURATE))
        return sim_extend(result, value);
    if (mode->sign && (int64_t)value < 0)
        return (uint64_t)TS_MAX((int64_t)value, (int64_t)-result->sign);
    return TS_MIN(value, result->mask ^ result->sign);
}

static uint64_t integer_to_float(const sim_mode *mode, uint64_t value)
{
    const sim_format *format = ts_sim_format(mode->result_type);
    bool is_negative = value & mode->sign;
    value = sim_extend(mode, value);
    uint64_t bits =
        ts_sim_encode(format, is_negative, is_negative ? -value : value, 0, mode->rounding);
    return ts_sim_limit(format, bits, mode->flags);
}

// In a conversion .ftz concerns f32 alone, and a GPU ignores it on the way to f16.
static bool flushes(const sim_mode *mode, ts_scalar type)
{
    return mode->flags & SIM_FLUSH && type == TS_F32 && mode->result_type != TS_F16;
}

static double float_source(const sim_mode *mode, uint64_t bits)
{
    const sim_format *format = ts_sim_format(mode->type);
    if (flushes(mode, mode->type))
        bits = sim_flush(format, bits);
    double value = ts_sim_widen(format, bits);
    if (!(mode->flags & SIM_INTEGRAL))
        return value;
    switch (mode->rounding) {
    case SIM_TOWARD_ZERO:
        return trunc(value);
    case SIM_DOWN:
        return floor(value);
    case SIM_UP:
        return ceil(value);
    default:
        return rint(value);
    }
}

static uint64_t float_to_integer(const sim_mode *mode, const sim_mode *result, uint64_t bits)
{
    double value = float_source(mode, bits);
    uint64_t largest = result->mask ^ result->sign;
    if (isnan(value)) {
        bool gives_top_bit = mode->type == TS_F64 || result->bits == 64;
        return gives_top_bit ? sim_extend(result, 1ULL << (result->bits - 1)) : 0;
    }
    if (value >= (double)largest)
        return largest;
    if (value <= -(double)result->sign)
        return -result->sign;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

// To or from a double, a NaN keeps its sign and as much of its payload as fits.
static uint64_t convert_nan(const sim_format *from, const sim_format *to, uint64_t bits)
{
    uint64_t payload = bits << (64 - from->fraction_bits) | 1ULL << 63;
    return (bits & from->sign ? to->sign : 0) | to->infinity | payload >> (64 - to->fraction_bits);
}

static uint64_t convert_float(const sim_mode *mode, uint64_t bits)
{
    const sim_format *from = ts_sim_format(mode->type), *to = ts_sim_format(mode->result_type);
    bool has_double = mode->type == TS_F64 || mode->result_type == TS_F64;
    if (has_double && sim_is_nan(from, bits))
        bits = convert_nan(from, to, flushes(mode, mode->type) ? sim_nan(from) : bits);
    else if (flushes(mode, mode->result_type))
        bits = ts_sim_narrow_flushing(to, float_source(mode, bits), mode->rounding);
    else
        bits = ts_sim_narrow(to, float_source(mode, bits), mode->rounding);
    return ts_sim_limit(to, bits, mode->flags);
}

// tf32 is an f32 whose lowest 13 bits are zero.
static uint64_t to_tf32(const sim_mode *mode, uint64_t bits)
{
    enum { DROPPED = 13 };
    const sim_format *tf32 = ts_sim_element_format(TS_ELEMENT_TF32);
    if (mode->rounding == SIM_NEAREST_AWAY && isnan(sim_f32(bits)))
        return bits >> DROPPED << DROPPED;
    uint64_t rounded = ts_sim_narrow(tf32, sim_f32(bits), mode->rounding);
    return ts_sim_limit(tf32, rounded, mode->flags) << DROPPED;
}

// Conversions to fp8 always saturate.
static uint64_t to_fp8(const sim_mode *mode, double value)
{
    const sim_format *format = ts_sim_element_format(mode->variant);
    if (isnan(value))
        return sim_nan(format);
    if (mode->flags & SIM_RELU && signbit(value))
        return 0;
    return ts_sim_narrow_finite(format, value);
}

static uint64_t halves_to_fp8(const sim_mode *mode, uint64_t pair)
{
    const sim_format *half = ts_sim_format(TS_F16);
    return to_fp8(mode, ts_sim_widen(half, pair >> 16)) << 8 |
           to_fp8(mode, ts_sim_widen(half, pair));
}

static uint64_t fp8_to_half(const sim_mode *mode, uint64_t bits)
{
    const sim_format *half = ts_sim_format(TS_F16);
    double value = ts_sim_widen(ts_sim_element_format(mode->variant), bits);
    return ts_sim_limit(half, ts_sim_narrow(half, value, SIM_NEAREST_EVEN), mode->flags);
}

// As SIM_SCALAR, for a function that also wants the mode of the result's type.
#define TO_INTEGER(name)                                                                           \
    void ts_op_##name(const sim_mode *shared_mode, sim_row *out, const sim_row *first,             \
                      const sim_row *second, const sim_row *third, uint32_t lanes)                 \
    {                                                                                              \
        (void)second, (void)third;                                                                 \
        sim_mode result = ts_sim_mode(shared_mode->result_type);                                   \
        TS_EACH_LANE (lane, lanes)                                                                 \
            out->lane[lane] = name(shared_mode, &result, first->lane[lane]);                       \
    }

SIM_VECTOR(extend, sim_extend(mode, a))
SIM_VECTOR(s32_to_f32, sim_f32_bits((float)(int32_t)a))
SIM_VECTOR(bf16_to_f32, a << 16)
TO_INTEGER(convert_integer)
TO_INTEGER(float_to_integer)
SIM_SCALAR(integer_to_float, integer_to_float(mode, a))
SIM_SCALAR(convert_float, convert_float(mode, a))
SIM_SCALAR(convert_pair, convert_float(mode, a) << 16 | convert_float(mode, b))
SIM_SCALAR(to_tf32, to_tf32(mode, a))
SIM_SCALAR(floats_to_fp8, to_fp8(mode, sim_f32(a)) << 8 | to_fp8(mode, sim_f32(b)))
SIM_SCALAR(halves_to_fp8, halves_to_fp8(mode, a))
SIM_SCALAR(fp8_to_halves, fp8_to_half(mode, a >> 8) << 16 | fp8_to_half(mode, a))

// Signed, so that an address just below a variable stays just below it.
SIM_VECTOR(to_generic, SIM_WINDOW + (uint64_t)(int32_t)(a + b))
SIM_VECTOR(from_generic, (a & UINT32_MAX))
SIM_SCALAR(is_in_space, sim_space_of(a) == mode->variant)
