// Floating-point arithmetic, with the NaNs and the flushing that a GPU gives.
#include <fenv.h>
#include <math.h>

#include "sim/computations.h"
#include "sim/formats.h"

SIM_INLINE uint64_t f32_result(float value)
{
    uint32_t bits = sim_f32_bits(value);
    return value != value ? (uint32_t)INT32_MAX : bits;
}

// Doubles hand on the payload of a NaN source: the first of these that is one.
SIM_INLINE uint64_t f64_result(double value, uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t nan = sim_f64(third) != sim_f64(third) ? third : SIM_F64_NAN;
    nan = sim_f64(second) != sim_f64(second) ? second : nan;
    nan = sim_f64(first) != sim_f64(first) ? first : nan;
    return value != value ? nan | SIM_F64_QUIET_BIT : sim_f64_bits(value);
}

SIM_INLINE uint64_t holds(const sim_mode *mode, double a, double b)
{
    uint64_t outcome =
        (a < b ? SIM_LESS : 0ULL) | (a == b ? SIM_EQUAL : 0ULL) | (a > b ? SIM_GREATER : 0ULL);
    return ((outcome ? outcome : SIM_UNORDERED) & mode->variant) != 0;
}

// The common forms: rounded to nearest, with no other modifier.
SIM_VECTOR(add_f32, f32_result(sim_f32(a) + sim_f32(b)))
SIM_VECTOR(subtract_f32, f32_result(sim_f32(a) - sim_f32(b)))
SIM_VECTOR(multiply_f32, f32_result(sim_f32(a) * sim_f32(b)))
SIM_VECTOR(divide_f32, f32_result(sim_f32(a) / sim_f32(b)))
SIM_VECTOR(fma_f32, f32_result(fmaf(sim_f32(a), sim_f32(b), sim_f32(c))))
SIM_VECTOR(compare_f32, holds(mode, sim_f32(a), sim_f32(b)))
SIM_VECTOR(add_f64, f64_result(sim_f64(a) + sim_f64(b), b, a, 0))
SIM_VECTOR(subtract_f64, f64_result(sim_f64(a) - sim_f64(b), b, a, 0))
SIM_VECTOR(multiply_f64, f64_result(sim_f64(a) * sim_f64(b), b, a, 0))
SIM_VECTOR(fma_f64, f64_result(fma(sim_f64(a), sim_f64(b), sim_f64(c)), b, c, a))
SIM_VECTOR(compare_f64, holds(mode, sim_f64(a), sim_f64(b)))

// An atomic in global memory hands on a NaN without making it quiet.
SIM_SCALAR(global_add_f64, isnan(sim_f64(b))   ? b
                           : isnan(sim_f64(a)) ? a
                                               : f64_result(sim_f64(a) + sim_f64(b), 0, 0, 0))

// Every other form is worked out in double and rounded once more to its own type.
typedef double real_function(double a, double b, double c);

static uint64_t source_bits(const sim_mode *mode, const sim_format *format, uint64_t bits)
{
    bits &= format->sign | (format->sign - 1);
    return mode->flags & SIM_FLUSH ? sim_flush(format, bits) : bits;
}

static double source(const sim_mode *mode, const sim_format *format, uint64_t bits)
{
    return ts_sim_widen(format, source_bits(mode, format, bits));
}

static double with_rounding(sim_rounding rounding, real_function *function, double a, double b,
                            double c)
{
    static const int host_modes[] = {
        [SIM_TOWARD_ZERO] = FE_TOWARDZERO, [SIM_DOWN] = FE_DOWNWARD, [SIM_UP] = FE_UPWARD};
    if (rounding == SIM_NEAREST_EVEN)
        return function(a, b, c);
    real_function *volatile opaque = function; // keeps the arithmetic between the two switches
    fesetround(host_modes[rounding]);
    double result = opaque(a, b, c);
    fesetround(FE_TONEAREST);
    return result;
}

static uint64_t evaluate(const sim_mode *mode, real_function *function, uint64_t a, uint64_t b,
                         uint64_t c)
{
    const sim_format *format = ts_sim_format(mode->type);
    double result = with_rounding(mode->rounding, function, source(mode, format, a),
                                  source(mode, format, b), source(mode, format, c));
    uint64_t bits = mode->flags & SIM_FLUSH ? ts_sim_narrow_flushing(format, result, mode->rounding)
                                            : ts_sim_narrow(format, result, mode->rounding);
    if (mode->type == TS_F64 && isnan(result))
        bits = f64_result(result, b, c, a);
    return ts_sim_limit(format, bits, mode->flags);
}

// Defines ts_op_NAME from an expression in the bits of one number, for pairs of halves too.
#define PER_ELEMENT(name, ...)                                                                     \
    static uint64_t name##_element(const sim_mode *mode, uint64_t a, uint64_t b, uint64_t c)       \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    SIM_SCALAR(                                                                                    \
        name,                                                                                      \
        name##_element(mode, a, b, c) |                                                            \
            (sim_is_pair(mode->type) ? name##_element(mode, a >> 16, b >> 16, c >> 16) << 16 : 0))

// Defines ts_op_NAME from an expression in doubles.
#define REAL(name, ...)                                                                            \
    static double real_##name(double a, double b, double c)                                        \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    PER_ELEMENT(name, evaluate(mode, real_##name, a, b, c))

// div.approx multiplies by a reciprocal, which is flushed to zero for the largest divisors.
static double fast_quotient(double a, double b)
{
    return fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b;
}

REAL(float_add, a + b)
REAL(float_subtract, a - b)
REAL(float_multiply, (a * b))
REAL(float_divide_fast, fast_quotient(a, b))
REAL(reciprocal, 1 / a)
REAL(square_root, sqrt(a))
REAL(reciprocal_root, 1 / sqrt(a))
REAL(sine, sin(a))
REAL(cosine, cos(a))
REAL(log2, log2(a))
REAL(exp2, exp2(a))
REAL(tanh, tanh(a))

// With its sources exchanged, since of two NaNs a division hands on the first, unlike the others.
static double divide_into(double divisor, double dividend, double unused)
{
    (void)unused;
    return dividend / divisor;
}

PER_ELEMENT(float_divide, evaluate(mode, divide_into, b, a, c))

// For narrow types, whose product is exact. An inexact sum is made odd, so that it cannot pass for
// a tie when it is rounded again.
static double fma_to_odd(double a, double b, double c)
{
    double product = a * b, sum = product + c, c_part = sum - product;
    double error = (product - (sum - c_part)) + (c - c_part);
    if (!isfinite(sum) || error == 0 || sim_f64_bits(sum) & 1)
        return sum;
    return nextafter(sum, copysign(INFINITY, error));
}

static real_function *fused(const sim_mode *mode)
{
    return mode->type != TS_F64 && mode->rounding == SIM_NEAREST_EVEN ? fma_to_odd : fma;
}

PER_ELEMENT(float_fma, evaluate(mode, fused(mode), a, b, c))

// The .approx.ftz.f64 forms read and write the upper word only.
static uint64_t coarse(const sim_mode *mode, real_function *function, uint64_t a)
{
    const uint64_t upper_word = ~(uint64_t)UINT32_MAX;
    uint64_t bits = evaluate(mode, function, a & upper_word, 0, 0);
    return (isnan(sim_f64(bits)) ? INT64_MAX : bits) & upper_word;
}

SIM_SCALAR(coarse_reciprocal, coarse(mode, real_reciprocal, a))
SIM_SCALAR(coarse_reciprocal_root, coarse(mode, real_reciprocal_root, a))

static uint64_t quiet_nan(const sim_mode *mode, uint64_t nan)
{
    return mode->type == TS_F64 ? nan | SIM_F64_QUIET_BIT : sim_nan(ts_sim_format(mode->type));
}

static uint64_t change_sign(const sim_mode *mode, uint64_t a, bool negate)
{
    const sim_format *format = ts_sim_format(mode->type);
    a = source_bits(mode, format, a);
    if (sim_is_nan(format, a))
        return quiet_nan(mode, a);
    return negate ? a ^ format->sign : a & ~format->sign;
}

// A number beats a NaN, and -0 is less than +0.
static uint64_t extreme(const sim_mode *mode, uint64_t a, uint64_t b, bool wants_larger)
{
    const sim_format *format = ts_sim_format(mode->type);
    a = source_bits(mode, format, a), b = source_bits(mode, format, b);
    bool a_is_nan = sim_is_nan(format, a), b_is_nan = sim_is_nan(format, b);
    if (mode->flags & SIM_KEEP_NAN ? a_is_nan || b_is_nan : a_is_nan && b_is_nan)
        return quiet_nan(mode, b);
    uint64_t sign = 0;
    if (mode->flags & SIM_XOR_SIGN) {
        sign = (a ^ b) & format->sign;
        a &= ~format->sign, b &= ~format->sign;
    }
    if (a_is_nan || b_is_nan)
        return sign | (a_is_nan ? b : a);
    bool a_is_larger = (a | b) & format->sign ? a < b : a > b;
    return sign | (a_is_larger == wants_larger ? a : b);
}

PER_ELEMENT(float_negate, change_sign(mode, a, true))
PER_ELEMENT(float_absolute, change_sign(mode, a, false))
PER_ELEMENT(float_minimum, extreme(mode, a, b, false))
PER_ELEMENT(float_maximum, extreme(mode, a, b, true))

static uint64_t compare(const sim_mode *mode, uint64_t a, uint64_t b)
{
    const sim_format *format = ts_sim_format(mode->type);
    return holds(mode, source(mode, format, a), source(mode, format, b));
}

// testp counts zero as normal.
static unsigned classify(const sim_format *format, uint64_t bits)
{
    uint64_t magnitude = bits & (format->sign - 1);
    if (magnitude >= format->infinity)
        return magnitude == format->infinity ? SIM_IS_INFINITE : SIM_IS_NAN;
    return magnitude && !(magnitude & format->infinity) ? SIM_IS_SUBNORMAL : SIM_IS_NORMAL;
}

PER_ELEMENT(float_compare, compare(mode, a, b))
SIM_SCALAR(float_test, (classify(ts_sim_format(mode->type), a) & mode->variant) != 0)
SIM_VECTOR(copy_sign, (a & ~(mode->mask >> 1)) | (b & mode->mask >> 1))
