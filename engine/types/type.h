// Source-level types, and values as text.
#ifndef TILESTEP_TYPES_TYPE_H
#define TILESTEP_TYPES_TYPE_H

#include "base/base.h"

#define TS_MAX_TYPE_NAME 200 // longer names are cut

typedef enum ts_type_kind {
    TS_TYPE_VOID,
    TS_TYPE_BOOL,
    TS_TYPE_SIGNED,
    TS_TYPE_UNSIGNED,
    TS_TYPE_FLOAT, // 2 (half), 4 or 8 bytes
    TS_TYPE_BFLOAT,
    TS_TYPE_POINTER,
    TS_TYPE_ARRAY,
    TS_TYPE_STRUCT, // also unions, classes and vector types
} ts_type_kind;

typedef struct ts_field {
    const char *name;
    uint32_t offset;
    const struct ts_type *type;
} ts_field;

typedef struct ts_enumerator {
    const char *name;
    uint64_t value;
} ts_enumerator;

// Types contain each other without cycles, except through pointers; fields lie inside their struct.
typedef struct ts_type {
    ts_type_kind kind;
    const char *name; // as a programmer writes it: "float", "cplx *", "float[4][8]"
    uint64_t size;
    const struct ts_type *element; // of an array, or what a pointer points to
    uint64_t count;                // array elements (0 if not known), or fields
    const ts_field *fields;
    const ts_enumerator *enumerators; // ends with one that has no name; NULL unless it is an enum
    uint8_t first_bit, bit_count;     // of a bit field, within its `size` bytes; else zeros
} ts_type;

// The scalar type of that kind and size, or unsigned char where there is none.
const ts_type *ts_builtin_type(ts_type_kind kind, uint64_t size);
const ts_type *ts_array_type(ts_arena *arena, const ts_type *element, uint64_t count);
const ts_type *ts_pointer_type(ts_arena *arena, const ts_type *target);

// A leaf is a scalar or a pointer inside a value: a `cplx[4]` has eight.
typedef struct ts_leaf {
    const ts_type *type;
    uint64_t offset;
} ts_leaf;
uint64_t ts_leaf_count(const ts_type *type);
bool ts_holds_pointer(const ts_type *type);
bool ts_is_reference(const ts_type *type);
bool ts_is_padding(const ts_type *type, uint64_t offset); // in no member but bit fields
const ts_type *ts_innermost_element(const ts_type *type); // the type itself, unless it is an array
// `path`, if not NULL, gets the way there appended: "[3][7].re", or nothing for a scalar.
ts_leaf ts_leaf_by_index(const ts_type *type, uint64_t index, ts_buffer *path);
// The outermost part that holds byte `offset` and is no larger than `size`, else the leaf that
// holds it: so a float4 store is named "[2]" and a float store "[2].y".
ts_leaf ts_part_at(const ts_type *type, uint64_t offset, uint64_t size, ts_buffer *path);

// Appends a value: floats in the fewest digits that tell them apart, aggregates in braces.
void ts_value_text(const ts_type *type, const void *bytes, bool hex, ts_buffer *text);
double ts_value_number(const ts_type *leaf, const void *bytes);
void ts_value_store(const ts_type *leaf, double number, void *bytes);
// Fails if `text` is no number of that type or does not fit.
bool ts_value_parse(const ts_type *leaf, const char *text, void *bytes, ts_error *error);

#endif
