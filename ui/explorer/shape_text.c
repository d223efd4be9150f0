// Types as a user writes them to reshape memory.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "explorer/arrays.h"

enum { MOST_DIMENSIONS = 6 };

static const struct scalar_names {
    const char *names; // each between bars
    ts_type_kind kind;
    uint64_t size;
} scalars[] = {
    {"|half|__half|f16|float16|", TS_TYPE_FLOAT, 2},
    {"|bf16|bfloat16|nv_bfloat16|__nv_bfloat16|", TS_TYPE_BFLOAT, 2},
    {"|float|f32|float32|", TS_TYPE_FLOAT, 4},
    {"|double|f64|float64|", TS_TYPE_FLOAT, 8},
    {"|bool|", TS_TYPE_BOOL, 1},
    {"|char|signed char|int8|int8_t|s8|", TS_TYPE_SIGNED, 1},
    {"|short|int16|int16_t|s16|", TS_TYPE_SIGNED, 2},
    {"|int|int32|int32_t|s32|", TS_TYPE_SIGNED, 4},
    {"|long|long long|int64|int64_t|s64|", TS_TYPE_SIGNED, 8},
    {"|unsigned char|uchar|uint8|uint8_t|u8|", TS_TYPE_UNSIGNED, 1},
    {"|unsigned short|ushort|uint16|uint16_t|u16|", TS_TYPE_UNSIGNED, 2},
    {"|unsigned|unsigned int|uint|uint32|uint32_t|u32|", TS_TYPE_UNSIGNED, 4},
    {"|unsigned long|unsigned long long|size_t|uint64|uint64_t|u64|", TS_TYPE_UNSIGNED, 8},
};

static bool is_listed(const char *names, const char *name, size_t length)
{
    for (; names[1]; names = strchr(names + 1, '|'))
        if (strncasecmp(names + 1, name, length) == 0 && names[1 + length] == '|')
            return true;
    return false;
}

static const ts_type *scalar_named(const char *name, size_t length)
{
    for (size_t i = 0; i < TS_COUNT(scalars) && !memchr(name, '|', length); i++)
        if (is_listed(scalars[i].names, name, length))
            return ts_builtin_type(scalars[i].kind, scalars[i].size);
    return NULL;
}

static const ts_type *element_named(const char *name, size_t length, const ts_type *usual,
                                    ts_error *error)
{
    while (length && name[length - 1] == ' ')
        length--;
    const ts_type *found = length ? scalar_named(name, length) : usual;
    if (!found)
        ts_error_set(error, "There is no type '%.*s'. Try half, bf16, float, int or uint8_t.",
                     (int)length, name);
    return found;
}

// A dimension of 0 was left open. Returns how many there are, or 0 if the text is no shape.
static size_t parse_dimensions(const char *text, uint64_t counts[MOST_DIMENSIONS])
{
    size_t found = 0;
    for (; *text == '[' && found < MOST_DIMENSIONS; text += strspn(text, " ")) {
        char *end = (char *)text + 1;
        bool is_open = !isdigit((unsigned char)*end);
        counts[found] = is_open ? 0 : strtoull(text + 1, &end, 10);
        if (*end != ']' || (!counts[found] && (found || !is_open)))
            return 0;
        found++;
        text = end + 1;
    }
    return *text ? 0 : found;
}

const ts_type *parse_shape(const char *text, const ts_type *element, uint64_t room, ts_arena *arena,
                           ts_error *error)
{
    text += strspn(text, " ");
    size_t stem = strcspn(text, "["), left = 1;
    uint64_t counts[MOST_DIMENSIONS] = {0};
    const ts_type *type = element_named(text, stem, element, error);
    if (type && text[stem] && !(left = parse_dimensions(text + stem, counts))) {
        ts_error_set(error, "'%s' is no shape. Try half[2][128][32], or [][64].", text);
        return NULL;
    }
    while (type && left--) {
        uint64_t fit = room / TS_MAX(type->size, 1);
        if (!fit || counts[left] > fit) {
            ts_error_set(error, "%s does not fit in the %" PRIu64 " bytes there.", text, room);
            return NULL;
        }
        type = ts_array_type(arena, type, counts[left] ? counts[left] : fit);
    }
    return type;
}
