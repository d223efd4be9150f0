// Reads NumPy's .npy files.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"

enum { VERSION_AT = 6, HEADER_SIZE_AT = 8, SHORTEST_FILE = 12, MAX_DIMENSIONS = 32 };

typedef struct array {
    const ts_type *type;
    bool is_big_endian, is_column_major;
    uint32_t parts; // 2 for complex numbers
    uint64_t shape[MAX_DIMENSIONS], count;
    uint32_t dimensions;
    const uint8_t *data;
} array;

// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *description, array *numbers, ts_error *error)
{
    static const char codes[] = "biufc";
    static const ts_type_kind kinds[] = {TS_TYPE_BOOL, TS_TYPE_SIGNED, TS_TYPE_UNSIGNED,
                                         TS_TYPE_FLOAT, TS_TYPE_FLOAT};
    const char *code = description[0] && description[1] ? strchr(codes, description[1]) : NULL;
    if (code) {
        numbers->parts = *code == 'c' ? 2 : 1;
        numbers->is_big_endian = description[0] == '>';
        uint64_t size = strtoul(description + 2, NULL, 10) / numbers->parts;
        numbers->type = ts_builtin_type(kinds[code - codes], size);
        if (numbers->type->size == size && numbers->type->kind == kinds[code - codes])
            return true;
    }
    return ts_fail(error, "its dtype is not a plain integer, float, complex or bool");
}

static bool parse_shape(const char *tuple, array *numbers, ts_error *error)
{
    numbers->count = 1;
    if (*tuple++ != '(')
        return ts_fail(error, "its header has no shape");
    while (isdigit((unsigned char)*(tuple += strspn(tuple, "L, ")))) {
        uint64_t size = strtoull(tuple, (char **)&tuple, 10);
        if (numbers->dimensions == MAX_DIMENSIONS ||
            __builtin_mul_overflow(numbers->count, size, &numbers->count))
            return ts_fail(error, "its shape is too large");
        numbers->shape[numbers->dimensions++] = size;
    }
    return true;
}

static bool parse_header(const ts_buffer *file, array *numbers, ts_error *error)
{
    const uint8_t *bytes = (const uint8_t *)file->data;
    if (file->size < SHORTEST_FILE || memcmp(bytes, TS_NPY_MAGIC, strlen(TS_NPY_MAGIC)) != 0)
        return ts_fail(error, "it is not a NumPy file");
    uint32_t header_size = 0;
    size_t size_bytes = bytes[VERSION_AT] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t header_at = HEADER_SIZE_AT + size_bytes;
    memcpy(&header_size, bytes + HEADER_SIZE_AT, size_bytes);
    if (header_size > file->size - header_at)
        return ts_fail(error, "it is cut off");
    char *header = ts_copy(bytes + header_at, header_size);
    numbers->is_column_major = *value_of(header, "fortran_order") == 'T';
    numbers->data = bytes + header_at + header_size;
    bool parsed = parse_type(value_of(header, "descr"), numbers, error) &&
                  parse_shape(value_of(header, "shape"), numbers, error);
    free(header);
    size_t data_size = file->size - header_at - header_size;
    if (parsed && numbers->count > data_size / numbers->type->size / numbers->parts)
        return ts_fail(error, "it is cut off");
    return parsed;
}

// Fetches the number that is at `index` when rows are laid end to end.
static void fetch(const array *numbers, uint64_t index, uint8_t *bytes)
{
    uint64_t size = numbers->type->size;
    if (numbers->is_column_major) {
        uint64_t rest = index / numbers->parts, stored = 0;
        for (uint32_t dimension = numbers->dimensions; dimension--;) {
            stored = stored * numbers->shape[dimension] + rest % numbers->shape[dimension];
            rest /= numbers->shape[dimension];
        }
        index = stored * numbers->parts + index % numbers->parts;
    }
    for (uint64_t byte = 0; byte < size; byte++)
        bytes[byte] =
            numbers->data[index * size + (numbers->is_big_endian ? size - 1 - byte : byte)];
}

static bool is_real(const ts_type *type)
{
    return type->kind == TS_TYPE_FLOAT || type->kind == TS_TYPE_BFLOAT;
}

// Floats round; one that would overflow is refused, as is an integer that would change.
static bool convert(const ts_type *from, const uint8_t *source, const ts_type *to, uint8_t *target,
                    ts_error *error)
{
    double number = ts_value_number(from, source);
    if (from->size == to->size && (from->kind == to->kind || (!is_real(from) && !is_real(to))))
        memcpy(target, source, to->size);
    else
        ts_value_store(to, number, target);
    double stored = ts_value_number(to, target);
    return (is_real(to) ? isfinite(stored) || !isfinite(number) : stored == number) ||
           ts_fail(error, "it holds %g, which is no %s", number, to->name);
}

bool ts_npy_read(const ts_buffer *file, const ts_type *element, ts_arena *arena,
                 ts_contents *contents, ts_error *error)
{
    array numbers = {0};
    if (!parse_header(file, &numbers, error) ||
        !ts_contents_reserve(element, numbers.count * numbers.parts, arena, contents, error))
        return false;
    uint64_t per_row = numbers.dimensions > 1 ? numbers.shape[numbers.dimensions - 1] : 0;
    if (per_row * numbers.parts > ts_leaf_count(element))
        contents->columns = (uint32_t)(per_row * numbers.parts / ts_leaf_count(element));
    for (uint64_t index = 0; index < numbers.count * numbers.parts; index++) {
        uint8_t number[sizeof(uint64_t)];
        ts_leaf leaf = ts_contents_leaf(element, index);
        fetch(&numbers, index, number);
        if (!convert(numbers.type, number, leaf.type, contents->bytes + leaf.offset, error))
            return false;
    }
    return true;
}
