// Values to text and numbers, and back.
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "types/type.h"

enum { MAX_SHOWN_PARTS = 64, NUMBER_TEXT = 40 };

// The 16-bit formats differ only in where the exponent ends.
static int fraction_bits(const ts_type *leaf)
{
    return leaf->kind == TS_TYPE_BFLOAT ? 7 : 10;
}

static double widen_short_float(uint64_t bits, int fraction)
{
    int top_exponent = (1 << (15 - fraction)) - 1, bias = top_exponent / 2;
    int exponent = (int)(bits >> fraction) & top_exponent;
    uint64_t digits = bits & ((1U << fraction) - 1);
    double magnitude = digits ? NAN : INFINITY;
    if (exponent != top_exponent)
        magnitude = ldexp((double)(digits | (exponent ? 1U << fraction : 0)),
                          TS_MAX(exponent, 1) - bias - fraction);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint64_t narrow_to_short_float(double number, int fraction)
{
    int top_exponent = (1 << (15 - fraction)) - 1, bias = top_exponent / 2;
    uint64_t sign = signbit(number) ? 0x8000 : 0, infinity = (uint64_t)top_exponent << fraction;
    if (!isfinite(number))
        return isnan(number) ? 0x7fff : sign | infinity;
    int exponent = number == 0 ? 1 - bias : TS_MAX(ilogb(number), 1 - bias);
    // The leading digit, and any carry from rounding, add themselves to the exponent field.
    uint64_t digits = (uint64_t)nearbyint(ldexp(fabs(number), fraction - exponent));
    return sign | TS_MIN(((uint64_t)(exponent + bias - 1) << fraction) + digits, infinity);
}

static bool is_float(const ts_type *leaf)
{
    return leaf->kind == TS_TYPE_FLOAT || leaf->kind == TS_TYPE_BFLOAT;
}

static size_t leaf_size(const ts_type *leaf)
{
    return TS_MIN(leaf->size, sizeof(uint64_t));
}

static unsigned bit_count(const ts_type *leaf)
{
    return leaf->bit_count ? leaf->bit_count : (unsigned)leaf_size(leaf) * 8;
}

static uint64_t all_bits(const ts_type *leaf)
{
    return leaf->size ? UINT64_MAX >> (64 - bit_count(leaf)) : 0;
}

static void store_bits(const ts_type *leaf, uint64_t bits, void *bytes)
{
    uint64_t whole = 0, mask = all_bits(leaf) << leaf->first_bit;
    if (leaf->bit_count)
        memcpy(&whole, bytes, leaf_size(leaf));
    whole = (whole & ~mask) | (bits << leaf->first_bit & mask);
    memcpy(bytes, &whole, leaf_size(leaf));
}

static uint64_t raw_bits(const ts_type *leaf, const void *bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, leaf_size(leaf));
    return bits >> leaf->first_bit & all_bits(leaf);
}

static int64_t signed_value(const ts_type *leaf, const void *bytes)
{
    uint64_t sign = 1ULL << (bit_count(leaf) - 1);
    return (int64_t)((raw_bits(leaf, bytes) ^ sign) - sign);
}

double ts_value_number(const ts_type *leaf, const void *bytes)
{
    if (leaf->kind == TS_TYPE_SIGNED)
        return (double)signed_value(leaf, bytes);
    if (!is_float(leaf))
        return (double)raw_bits(leaf, bytes);
    if (leaf->size == sizeof(uint16_t))
        return widen_short_float(raw_bits(leaf, bytes), fraction_bits(leaf));
    if (leaf->size == sizeof(float)) {
        float number;
        memcpy(&number, bytes, sizeof number);
        return number;
    }
    double number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

void ts_value_store(const ts_type *leaf, double number, void *bytes)
{
    uint64_t bits = 0;
    if (leaf->kind == TS_TYPE_BOOL) {
        bits = number != 0;
    } else if (!is_float(leaf)) {
        if (fabs(number) < 0x1p64)
            bits = number < 0 ? -(uint64_t)-number : (uint64_t)number;
    } else if (leaf->size == sizeof(uint16_t)) {
        bits = narrow_to_short_float(number, fraction_bits(leaf));
    } else if (leaf->size == sizeof(float)) {
        float narrow = (float)number;
        memcpy(&bits, &narrow, sizeof narrow);
    } else {
        memcpy(&bits, &number, sizeof number);
    }
    store_bits(leaf, bits, bytes);
}

static const char *enumerator_name(const ts_type *leaf, const void *bytes)
{
    for (const ts_enumerator *each = leaf->enumerators; each && each->name; each++)
        if ((each->value & all_bits(leaf)) == raw_bits(leaf, bytes))
            return each->name;
    return NULL;
}

static void float_text(const ts_type *leaf, const void *bytes, ts_buffer *text)
{
    double number = ts_value_number(leaf, bytes);
    if (isnan(number)) {
        ts_buffer_printf(text, "nan");
        return;
    }
    // Start with every digit before the point, so that 100 does not come out as 1e+02.
    double magnitude = fabs(number);
    int digits = magnitude >= 1 && magnitude < 1e9 ? (int)log10(magnitude) + 1 : 1;
    // Up to this many digits, %g's dropping of trailing zeros finds the shortest form by itself.
    if (leaf->size > sizeof(uint16_t) && magnitude >= FLT_MIN && magnitude < 1e9)
        digits = TS_MAX(digits, leaf->size == sizeof(float) ? FLT_DIG : DBL_DIG);
    char candidate[NUMBER_TEXT];
    for (uint64_t again = 0;; digits++) {
        snprintf(candidate, sizeof candidate, "%.*g", digits, number);
        ts_value_store(leaf, strtod(candidate, NULL), &again);
        if (again == raw_bits(leaf, bytes) || digits >= DBL_DECIMAL_DIG)
            break;
    }
    ts_buffer_printf(text, "%s", candidate);
}

static void aggregate_text(const ts_type *type, const uint8_t *bytes, bool hex, ts_buffer *text,
                           unsigned *parts_left);

static void part_text(const ts_type *type, const uint8_t *bytes, bool hex, ts_buffer *text,
                      unsigned *parts_left)
{
    if (type->kind == TS_TYPE_ARRAY || type->kind == TS_TYPE_STRUCT)
        aggregate_text(type, bytes, hex, text, parts_left);
    else if (type->kind == TS_TYPE_VOID)
        ts_buffer_printf(text, "void");
    else if (type->kind == TS_TYPE_POINTER)
        ts_buffer_printf(text, "0x%" PRIx64, raw_bits(type, bytes));
    else if (hex)
        ts_buffer_printf(text, "0x%0*" PRIx64, (int)type->size * 2, raw_bits(type, bytes));
    else if (is_float(type))
        float_text(type, bytes, text);
    else if (enumerator_name(type, bytes))
        ts_buffer_printf(text, "%s", enumerator_name(type, bytes));
    else if (type->kind == TS_TYPE_BOOL && raw_bits(type, bytes) <= 1)
        ts_buffer_printf(text, "%s", raw_bits(type, bytes) ? "true" : "false");
    else if (type->kind == TS_TYPE_SIGNED)
        ts_buffer_printf(text, "%" PRId64, signed_value(type, bytes));
    else
        ts_buffer_printf(text, "%" PRIu64, raw_bits(type, bytes));
}

static void aggregate_text(const ts_type *type, const uint8_t *bytes, bool hex, ts_buffer *text,
                           unsigned *parts_left)
{
    ts_buffer_printf(text, "{");
    for (uint64_t i = 0; i < type->count; i++) {
        ts_buffer_printf(text, "%s%s", i ? ", " : "", *parts_left ? "" : "...");
        if (!*parts_left)
            break;
        --*parts_left;
        if (type->kind == TS_TYPE_ARRAY)
            part_text(type->element, bytes + i * type->element->size, hex, text, parts_left);
        else
            part_text(type->fields[i].type, bytes + type->fields[i].offset, hex, text, parts_left);
    }
    ts_buffer_printf(text, "}");
}

void ts_value_text(const ts_type *type, const void *bytes, bool hex, ts_buffer *text)
{
    unsigned parts_left = MAX_SHOWN_PARTS;
    part_text(type, bytes, hex, text, &parts_left);
}

static bool parse_float(const ts_type *leaf, const char *text, void *bytes, ts_error *error)
{
    char *end;
    errno = 0;
    double number = strtod(text, &end);
    if (end == text || end[*end == 'f'])
        return ts_fail(error, "'%s' is not a number", text);
    bool is_finite = isfinite(number) || errno == ERANGE;
    ts_value_store(leaf, number, bytes);
    if (is_finite && !isfinite(ts_value_number(leaf, bytes)))
        return ts_fail(error, "%s does not fit in %s", text, leaf->name);
    return true;
}

bool ts_value_parse(const ts_type *leaf, const char *text, void *bytes, ts_error *error)
{
    if (is_float(leaf))
        return parse_float(leaf, text, bytes, error);
    for (const ts_enumerator *each = leaf->enumerators; each && each->name; each++) {
        if (!strcmp(each->name, text)) {
            store_bits(leaf, each->value, bytes);
            return true;
        }
    }
    if (leaf->kind == TS_TYPE_BOOL && (!strcmp(text, "true") || !strcmp(text, "false")))
        text = text[0] == 't' ? "1" : "0";
    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    bool is_hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, is_hex ? 16 : 10);
    if (digits[0] < '0' || digits[0] > '9' || *end || !leaf->size)
        return ts_fail(error, "'%s' is not a whole number", text);
    uint64_t largest = leaf->kind == TS_TYPE_BOOL ? 1 : all_bits(leaf);
    if (leaf->kind == TS_TYPE_SIGNED && (negative || !is_hex))
        largest = largest / 2 + negative;
    else if (negative)
        largest = 0;
    if (errno == ERANGE || magnitude > largest)
        return ts_fail(error, "%s does not fit in %s", text, leaf->name);
    uint64_t bits = negative ? -magnitude : magnitude;
    store_bits(leaf, bits, bytes);
    return true;
}
