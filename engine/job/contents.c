// The VALUE of `--arg NAME=VALUE` as bytes.
#include "job/contents.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "job/numbers.h"

#define FORMS "zeros:N, iota:N, random:N, fill:N:VALUE, uninit:N, a list such as 1,2,3, or @FILE"
#define LIST_SEPARATORS ",;{}[]() \t\r\n"

enum { RANDOM_INTEGER_LIMIT = 100, RANDOM_FRACTION_BITS = 24 };

typedef enum pattern { ZEROS, UNINIT, IOTA, RANDOM, FILL, PATTERN_COUNT } pattern;
static const char *const pattern_names[] = {"zeros", "uninit", "iota", "random", "fill"};

ts_leaf ts_contents_leaf(const ts_type *element, uint64_t index)
{
    if (element->kind != TS_TYPE_ARRAY && element->kind != TS_TYPE_STRUCT)
        return (ts_leaf){element, index * element->size};
    uint64_t leaves = ts_leaf_count(element);
    ts_leaf leaf = ts_leaf_by_index(element, index % leaves, NULL);
    leaf.offset += index / leaves * element->size;
    return leaf;
}

static bool check_size(const ts_type *element, uint64_t count, ts_error *error)
{
    if (count > TS_MAX_ALLOCATION_BYTES / element->size)
        return ts_fail(error, "it is larger than the limit of %llu MiB",
                       TS_MAX_ALLOCATION_BYTES / TS_MIB);
    return count || ts_fail(error, "it is empty");
}

bool ts_contents_reserve(const ts_type *element, uint64_t leaves, ts_arena *arena,
                         ts_contents *contents, ts_error *error)
{
    uint64_t per_element = ts_leaf_count(element);
    if (leaves % per_element)
        return ts_fail(error, "each %s takes %" PRIu64 " numbers, and there are %" PRIu64,
                       element->name, per_element, leaves);
    if (!check_size(element, leaves / per_element, error))
        return false;
    contents->size = leaves / per_element * element->size;
    contents->bytes = ts_arena_alloc(arena, contents->size, 1);
    return true;
}

static uint64_t count_items(const char *list, const char *end)
{
    uint64_t count = 0;
    for (; (list += strspn(list, LIST_SEPARATORS)) < end; list += strcspn(list, LIST_SEPARATORS))
        count++;
    return count;
}

// A comma may end a list, as in C and Python, but each one follows a value.
static bool check_commas(const char *list, ts_error *error)
{
    bool follows_value = false;
    for (const char *at = list; *at; at++) {
        if (*at == ',' && !follows_value)
            return ts_fail(error, "a value is missing after the first %" PRIu64,
                           count_items(list, at));
        follows_value =
            *at != ',' && *at != ';' && (follows_value || !strchr(LIST_SEPARATORS, *at));
    }
    return true;
}

static bool parse_items(const ts_type *element, const char *list, uint8_t *bytes, ts_error *error)
{
    bool parsed = true;
    for (uint64_t index = 0; parsed && *(list += strspn(list, LIST_SEPARATORS)); index++) {
        size_t length = strcspn(list, LIST_SEPARATORS);
        char *item = ts_copy(list, length);
        ts_leaf leaf = ts_contents_leaf(element, index);
        parsed = ts_parse_number(leaf.type, item, bytes + leaf.offset, error);
        free(item);
        list += length;
    }
    return parsed;
}

bool ts_parse_leaves(const ts_type *type, const char *value, uint8_t *bytes, ts_error *error)
{
    uint64_t given = count_items(value, strchr(value, '\0')), needed = ts_leaf_count(type);
    if (!check_commas(value, error))
        return false;
    if (needed == 1 && given != 1)
        return ts_fail(error, "%s takes one number", type->name);
    if (given != needed)
        return ts_fail(error, "%s takes %" PRIu64 " numbers, not %" PRIu64, type->name, needed,
                       given);
    return parse_items(type, value, bytes, error);
}

static bool make_list(const ts_type *element, const char *list, ts_arena *arena,
                      ts_contents *contents, ts_error *error)
{
    uint64_t leaves = count_items(list, strchr(list, '\0'));
    uint64_t per_row = count_items(list, list + strcspn(list, ";"));
    if (!check_commas(list, error))
        return false;
    for (const char *row = list; (row = strchr(row, ';')) && row[strspn(row, LIST_SEPARATORS)];) {
        row++;
        if (count_items(row, row + strcspn(row, ";")) != per_row)
            return ts_fail(error, "its rows differ in length");
        contents->columns = (uint32_t)(per_row / ts_leaf_count(element));
    }
    return ts_contents_reserve(element, leaves, arena, contents, error) &&
           parse_items(element, list, contents->bytes, error);
}

// Reads "128" or "128x128", and returns what follows it.
static const char *parse_shape(const char *text, uint64_t *count, uint32_t *columns)
{
    *count = 1;
    for (bool is_first = true;; is_first = false) {
        uint64_t size;
        if (!ts_take_count(&text, &size))
            return NULL;
        if (__builtin_mul_overflow(*count, size, count))
            *count = UINT64_MAX;
        *columns = is_first ? 0 : (uint32_t)size;
        if (!*text || !strchr("xX*", *text))
            return text;
        text++;
    }
}

static double random_number(const ts_type *leaf, uint64_t seed, uint64_t index, double limit)
{
    bool is_real = leaf->kind == TS_TYPE_FLOAT || leaf->kind == TS_TYPE_BFLOAT;
    uint64_t bits = XXH64(&index, sizeof index, seed) >> (64 - RANDOM_FRACTION_BITS);
    double fraction = (double)bits / (1 << RANDOM_FRACTION_BITS);
    if (isnan(limit))
        limit = is_real ? 1 : leaf->kind == TS_TYPE_BOOL ? 2 : RANDOM_INTEGER_LIMIT;
    return is_real ? fraction * limit : floor(fraction * limit);
}

// Each field of an element takes the value as its own type does.
static bool repeat(const ts_type *element, const char *value, ts_contents *contents,
                   ts_error *error)
{
    for (uint64_t index = 0; index < ts_leaf_count(element); index++) {
        ts_leaf leaf = ts_contents_leaf(element, index);
        if (leaf.type->kind != TS_TYPE_POINTER &&
            !ts_parse_number(leaf.type, value, contents->bytes + leaf.offset, error))
            return false;
    }
    for (uint64_t done = element->size; done < contents->size; done *= 2)
        memcpy(contents->bytes + done, contents->bytes, TS_MIN(done, contents->size - done));
    return true;
}

// `number` is iota's start or random's limit; NaN if none was given.
static void fill(const ts_contents_request *request, pattern kind, double number, uint64_t leaves,
                 uint8_t *bytes)
{
    uint64_t seed = XXH64(request->name, strlen(request->name), 0);
    for (uint64_t index = 0; index < leaves; index++) {
        ts_leaf leaf = ts_contents_leaf(request->element, index);
        double value = kind == IOTA ? (isnan(number) ? 0 : number) + (double)index
                                    : random_number(leaf.type, seed, index, number);
        if (leaf.type->kind != TS_TYPE_POINTER)
            ts_value_store(leaf.type, value, bytes + leaf.offset);
    }
}

static bool make_pattern(const ts_contents_request *request, pattern kind, const char *shape,
                         ts_arena *arena, ts_contents *contents, ts_error *error)
{
    uint64_t count;
    double number = NAN;
    const char *rest = parse_shape(shape, &count, &contents->columns);
    bool has_number = rest && kind >= IOTA && rest[0] == ':' && rest[1];
    if (!rest || (!has_number && (*rest || kind == FILL)))
        return ts_fail(error, "write %s:N%s, where N is a count such as 256 or 16x16",
                       pattern_names[kind], kind == FILL ? ":VALUE" : "");
    if (!check_size(request->element, count, error))
        return false;
    contents->size = count * request->element->size;
    if (kind != UNINIT)
        contents->bytes = ts_arena_alloc(arena, contents->size, 1);
    if (kind == FILL)
        return repeat(request->element, rest + 1, contents, error);
    if (has_number &&
        !ts_parse_number(ts_builtin_type(TS_TYPE_FLOAT, sizeof number), rest + 1, &number, error))
        return false;
    if (kind >= IOTA)
        fill(request, kind, number, count * ts_leaf_count(request->element), contents->bytes);
    return true;
}

// A leading "f32:" gives the elements' type, for pointers that have none.
static void take_type_prefix(ts_contents_request *request)
{
    size_t length = strcspn(request->value, ":");
    char *word = ts_copy(request->value, length);
    ts_scalar scalar = request->value[length] ? ts_scalar_named(word) : TS_NO_SCALAR;
    free(word);
    if (scalar == TS_NO_SCALAR)
        return;
    request->element = ts_builtin_type(ts_scalar_kind(scalar), ts_scalar_size(scalar));
    request->value += length + 1;
}

bool ts_is_buffer_value(const char *value)
{
    return strpbrk(value, ":@,");
}

bool ts_contents_make(const ts_contents_request *request, ts_arena *arena, ts_contents *contents,
                      ts_error *error)
{
    ts_contents_request typed = *request;
    *contents = (ts_contents){0};
    take_type_prefix(&typed);
    if (!typed.element || !typed.element->size || !ts_leaf_count(typed.element))
        typed.element = ts_builtin_type(TS_TYPE_UNSIGNED, 1);
    contents->element = typed.element;
    const char *value = typed.value;
    if (*value == '@')
        return ts_data_file_read(&typed, arena, contents, error);
    size_t length = strcspn(value, ":");
    for (pattern kind = 0; kind < PATTERN_COUNT; kind++)
        if (strlen(pattern_names[kind]) == length &&
            !strncasecmp(value, pattern_names[kind], length))
            return make_pattern(&typed, kind, value + length + !!value[length], arena, contents,
                                error);
    if (!value[length] && make_list(typed.element, value, arena, contents, error))
        return true;
    if (value[length] || (isalpha((unsigned char)*value) && !strchr(value, ',')))
        ts_error_set(error, "a pointer takes " FORMS);
    return false;
}
