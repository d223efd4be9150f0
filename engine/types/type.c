// Making types, and finding the parts of one.
#include "types/type.h"

#include <inttypes.h>
#include <string.h>

#define SCALAR(type_kind, type_name, bytes)                                                        \
    {                                                                                              \
        .kind = (type_kind), .name = (type_name), .size = (bytes)                                  \
    }

static const ts_type builtins[] = {
    SCALAR(TS_TYPE_UNSIGNED, "unsigned char", 1),
    SCALAR(TS_TYPE_UNSIGNED, "unsigned short", 2),
    SCALAR(TS_TYPE_UNSIGNED, "unsigned int", 4),
    SCALAR(TS_TYPE_UNSIGNED, "unsigned long long", 8),
    SCALAR(TS_TYPE_SIGNED, "char", 1),
    SCALAR(TS_TYPE_SIGNED, "short", 2),
    SCALAR(TS_TYPE_SIGNED, "int", 4),
    SCALAR(TS_TYPE_SIGNED, "long long", 8),
    SCALAR(TS_TYPE_FLOAT, "half", 2),
    SCALAR(TS_TYPE_FLOAT, "float", 4),
    SCALAR(TS_TYPE_FLOAT, "double", 8),
    SCALAR(TS_TYPE_BFLOAT, "bfloat16", 2),
    SCALAR(TS_TYPE_BOOL, "bool", 1),
    SCALAR(TS_TYPE_VOID, "void", 0),
};

const ts_type *ts_builtin_type(ts_type_kind kind, uint64_t size)
{
    for (size_t i = 0; i < TS_COUNT(builtins); i++)
        if (builtins[i].kind == kind && builtins[i].size == size)
            return &builtins[i];
    return &builtins[0];
}

const ts_type *ts_array_type(ts_arena *arena, const ts_type *element, uint64_t count)
{
    // The new dimension goes before those of the element: float[4][8].
    int stem =
        (int)(element->kind == TS_TYPE_ARRAY ? strcspn(element->name, "[") : strlen(element->name));
    ts_type array = {.kind = TS_TYPE_ARRAY,
                     .name = ts_arena_format(arena, "%.*s[%.0" PRIu64 "]%s", stem, element->name,
                                             count, element->name + stem),
                     .size = element->size * count,
                     .element = element,
                     .count = count};
    return ts_arena_copy(arena, &array, sizeof array);
}

const ts_type *ts_pointer_type(ts_arena *arena, const ts_type *target)
{
    ts_type pointer = {.kind = TS_TYPE_POINTER,
                       .name = ts_arena_format(arena, "%s *", target->name),
                       .size = sizeof(uint64_t),
                       .element = target};
    return ts_arena_copy(arena, &pointer, sizeof pointer);
}

uint64_t ts_leaf_count(const ts_type *type)
{
    if (type->kind == TS_TYPE_ARRAY)
        return type->count * ts_leaf_count(type->element);
    if (type->kind != TS_TYPE_STRUCT)
        return type->kind != TS_TYPE_VOID;
    uint64_t count = 0;
    for (uint64_t i = 0; i < type->count; i++)
        count += ts_leaf_count(type->fields[i].type);
    return count;
}

const ts_type *ts_innermost_element(const ts_type *type)
{
    while (type->kind == TS_TYPE_ARRAY)
        type = type->element;
    return type;
}

bool ts_is_reference(const ts_type *type)
{
    return type->kind == TS_TYPE_POINTER && ts_has_suffix(type->name, "&");
}

bool ts_holds_pointer(const ts_type *type)
{
    type = ts_innermost_element(type);
    for (uint64_t i = 0; type->kind == TS_TYPE_STRUCT && i < type->count; i++)
        if (ts_holds_pointer(type->fields[i].type))
            return true;
    return type->kind == TS_TYPE_POINTER;
}

bool ts_is_padding(const ts_type *type, uint64_t offset)
{
    if (type->kind == TS_TYPE_ARRAY)
        return type->element->size && ts_is_padding(type->element, offset % type->element->size);
    if (type->kind != TS_TYPE_STRUCT)
        return type->bit_count;
    for (const ts_field *field = type->fields; field < type->fields + type->count; field++)
        if (offset - field->offset < field->type->size &&
            !ts_is_padding(field->type, offset - field->offset))
            return false;
    return true;
}

static ts_leaf enter_element(ts_leaf array, uint64_t index, ts_buffer *path)
{
    if (path)
        ts_buffer_printf(path, "[%" PRIu64 "]", index);
    return (ts_leaf){array.type->element, array.offset + index * array.type->element->size};
}

static ts_leaf enter_field(ts_leaf whole, const ts_field *field, ts_buffer *path)
{
    if (path)
        ts_buffer_printf(path, ".%s", field->name);
    return (ts_leaf){field->type, whole.offset + field->offset};
}

ts_leaf ts_leaf_by_index(const ts_type *type, uint64_t index, ts_buffer *path)
{
    ts_leaf part = {type, 0};
    for (;;) {
        if (part.type->kind == TS_TYPE_ARRAY) {
            uint64_t per_element = ts_leaf_count(part.type->element);
            if (!per_element)
                return part;
            part = enter_element(part, index / per_element, path);
            index %= per_element;
            continue;
        }
        if (part.type->kind != TS_TYPE_STRUCT)
            return part;
        uint64_t field = 0;
        for (; field < part.type->count; field++) {
            uint64_t leaves = ts_leaf_count(part.type->fields[field].type);
            if (index < leaves)
                break;
            index -= leaves;
        }
        if (field == part.type->count)
            return part;
        part = enter_field(part, &part.type->fields[field], path);
    }
}

static const ts_field *field_at(const ts_type *type, uint64_t offset)
{
    for (uint64_t i = 0; type->kind == TS_TYPE_STRUCT && i < type->count; i++)
        if (offset - type->fields[i].offset < type->fields[i].type->size)
            return &type->fields[i];
    return NULL;
}

ts_leaf ts_part_at(const ts_type *type, uint64_t offset, uint64_t size, ts_buffer *path)
{
    ts_leaf part = {type, 0};
    for (;;) {
        // An array of one is still indexed, as its source does.
        bool is_array = part.type->kind == TS_TYPE_ARRAY && part.type->element->size;
        bool fits = part.type->size <= size && !(is_array && part.type->count <= 1);
        const ts_field *field = field_at(part.type, offset - part.offset);
        if (fits || (!is_array && !field))
            return part;
        part = is_array
                   ? enter_element(part, (offset - part.offset) / part.type->element->size, path)
                   : enter_field(part, field, path);
    }
}
