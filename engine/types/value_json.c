#include "types/value_json.h"

#include <math.h>

enum { NUMBER_TEXT = 32 };

static const double powers_of_ten[] = {1e0, 1e1, 1e2, 1e3,  1e4,  1e5,  1e6,
                                       1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};

static void add_decimal(ts_buffer *json, bool is_negative, uint64_t digits, size_t places)
{
    char text[NUMBER_TEXT], *end = text + sizeof text, *first = end;
    for (size_t written = 0; digits || written <= places; digits /= 10) {
        *--first = (char)('0' + digits % 10);
        if (++written == places)
            *--first = '.';
    }
    if (is_negative)
        *--first = '-';
    ts_buffer_add(json, first, (size_t)(end - first));
}

// A dump is mostly floats, and printf takes twenty times as long to find their shortest form.
// The division is exact enough: it rounds as a reader's strtod does.
static bool add_short_float(ts_buffer *json, float number)
{
    double magnitude = fabsf(number);
    if (magnitude < 1e-4 || magnitude >= 1e9)
        return false;
    for (size_t places = 0; places < TS_COUNT(powers_of_ten); places++) {
        uint64_t digits = (uint64_t)(magnitude * powers_of_ten[places] + 0.5);
        if ((float)((double)digits / powers_of_ten[places]) == (float)magnitude) {
            add_decimal(json, number < 0, digits, places);
            return true;
        }
    }
    return false;
}

void ts_json_value(ts_buffer *json, const char *name, const ts_type *leaf, const void *bytes)
{
    double number = ts_value_number(leaf, bytes);
    bool is_whole = fabs(number) < 1e9 && number == (double)(int64_t)number;
    if (!isfinite(number)) {
        ts_json_real(json, name, number);
    } else if (is_whole && (number != 0 || !signbit(number))) {
        ts_json_signed(json, name, (int64_t)number);
    } else {
        bool is_float = leaf->kind == TS_TYPE_FLOAT && leaf->size == sizeof(float);
        ts_json_next(json, name);
        if (leaf->kind == TS_TYPE_POINTER)
            leaf = ts_builtin_type(TS_TYPE_UNSIGNED, leaf->size);
        ts_type plain = *leaf;
        plain.enumerators = NULL;
        if (!is_float || !add_short_float(json, (float)number))
            ts_value_text(&plain, bytes, false, json);
    }
}
