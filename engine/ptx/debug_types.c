// Turns DWARF's type entries into ts_types.
#include <stdlib.h>
#include <string.h>

#include "ptx/dwarf.h"

enum { DW_ATE_boolean = 2, DW_ATE_float = 4, DW_ATE_signed = 5, DW_ATE_signed_char = 6 };

// Types share their parts, so a small file can describe one that takes for ever to walk.
enum { MAX_PARTS = 4096, MAX_DIMENSIONS = 8 };

typedef struct ts_read_type {
    const ts_type *type;
    ts_type *pointer; // whose target is still to be read
    uint32_t parts, height;
} read_type;

static read_type read_entry(ts_type_reader *reader, uint32_t entry, unsigned depth);

static read_type scalar(const ts_type *type)
{
    return (read_type){.type = type, .parts = 1};
}

// nvcc leaves some names mangled, such as that of an enumeration in a namespace.
static const char *type_name(ts_type_reader *reader, const char *given)
{
    return ts_unmangled(reader->arena,
                        ts_arena_format(reader->arena, "%.*s", TS_MAX_TYPE_NAME, given));
}

static ts_type *new_type(ts_type_reader *reader, ts_type type, const char *name)
{
    if (name)
        type.name = type_name(reader, name);
    return ts_arena_copy(reader->arena, &type, sizeof type);
}

static read_type read_base(ts_type_reader *reader, uint32_t entry)
{
    uint64_t encoding = ts_entry_number(reader->dwarf, entry, DW_AT_encoding);
    uint64_t size = ts_entry_number(reader->dwarf, entry, DW_AT_byte_size);
    ts_type_kind kind = TS_TYPE_UNSIGNED;
    if (encoding == DW_ATE_boolean)
        kind = TS_TYPE_BOOL;
    else if (encoding == DW_ATE_float)
        kind = TS_TYPE_FLOAT;
    else if (!encoding || encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
        kind = TS_TYPE_SIGNED; // an enumeration has no encoding
    const ts_type *type = ts_builtin_type(kind, size);
    if (type->size != size)
        type = ts_array_type(reader->arena, type, TS_MIN(size, TS_MAX_ACCESS_BYTES));
    return scalar(new_type(reader, *type, ts_entry_name(reader->dwarf, entry)));
}

// It is signed unless a value is too large for that.
static read_type read_enumeration(ts_type_reader *reader, uint32_t entry)
{
    const ts_dwarf *dwarf = reader->dwarf;
    ts_type type = *read_base(reader, entry).type;
    if (type.kind == TS_TYPE_ARRAY)
        return scalar(new_type(reader, type, NULL));
    TS_VECTOR(ts_enumerator) enumerators = {0};
    TS_EACH_CHILD (child, dwarf, entry) {
        const char *name = ts_entry_name(dwarf, child);
        uint64_t value = ts_entry_number(dwarf, child, DW_AT_const_value);
        if (dwarf->entries.items[child].tag != DW_TAG_enumerator || !name ||
            enumerators.count == MAX_PARTS)
            continue;
        TS_PUSH(enumerators, (ts_enumerator){type_name(reader, name), value});
        if ((int64_t)value > 0 && value >> (type.size * 8 - 1))
            type.kind = TS_TYPE_UNSIGNED;
    }
    TS_PUSH(enumerators, (ts_enumerator){0});
    type.enumerators =
        ts_arena_copy(reader->arena, enumerators.items, enumerators.count * sizeof(ts_enumerator));
    free(enumerators.items);
    return scalar(new_type(reader, type, NULL));
}

// Its target may hold the pointer itself, so that is read later.
static read_type read_pointer(ts_type_reader *reader, uint32_t entry)
{
    const ts_dwarf *dwarf = reader->dwarf;
    ts_buffer stars = {0};
    uint32_t target = entry;
    for (int i = 0; i < TS_MAX_NESTING && target != TS_NONE && !ts_entry_name(dwarf, target); i++) {
        uint32_t tag = dwarf->entries.items[target].tag;
        if (tag == DW_TAG_pointer_type)
            ts_buffer_add(&stars, "*", 1);
        else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
            ts_buffer_add(&stars, "&", 1);
        target = ts_entry_type(dwarf, target);
    }
    const char *target_name = target == TS_NONE ? NULL : ts_entry_name(dwarf, target);
    char *name = ts_format("%s %s", target_name ? type_name(reader, target_name) : "void",
                           ts_buffer_text(&stars));
    ts_type *pointer =
        new_type(reader, (ts_type){.kind = TS_TYPE_POINTER, .size = sizeof(uint64_t)}, name);
    free(name);
    free(stars.data);
    return (read_type){.type = pointer, .pointer = pointer, .parts = 1};
}

static read_type read_array(ts_type_reader *reader, uint32_t entry, unsigned depth)
{
    const ts_dwarf *dwarf = reader->dwarf;
    uint64_t counts[MAX_DIMENSIONS];
    unsigned dimensions = 0;
    TS_EACH_CHILD (child, dwarf, entry) {
        if (dwarf->entries.items[child].tag != DW_TAG_subrange_type || dimensions == MAX_DIMENSIONS)
            continue;
        const ts_attribute *last = ts_entry_attribute(dwarf, child, DW_AT_upper_bound);
        counts[dimensions++] = last ? last->number + 1 : ts_entry_number(dwarf, child, DW_AT_count);
    }
    read_type array = read_entry(reader, ts_entry_type(dwarf, entry), depth + 1);
    while (dimensions--) {
        bool fits =
            array.type->size && counts[dimensions] <= TS_MAX_ALLOCATION_BYTES / array.type->size;
        array.type = ts_array_type(reader->arena, array.type, fits ? counts[dimensions] : 0);
        array.height++;
    }
    return array;
}

static uint64_t member_offset(const ts_dwarf *dwarf, uint32_t member)
{
    const ts_attribute *location = ts_entry_attribute(dwarf, member, DW_AT_data_member_location);
    if (!location || !location->block.next)
        return location ? location->number : 0;
    ts_cursor expression = location->block;
    if (ts_take_fixed(&expression, 1) != DW_OP_plus_uconst)
        return UINT64_MAX; // a virtual base
    return ts_take_leb128(&expression, false);
}

static bool is_data_member(const ts_dwarf *dwarf, uint32_t member)
{
    uint32_t tag = dwarf->entries.items[member].tag;
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !ts_entry_attribute(dwarf, member, DW_AT_declaration);
}

// DWARF 2 counts a bit field's offset from the highest bit.
static const ts_type *narrowed(ts_type_reader *reader, uint32_t member, const ts_type *whole)
{
    uint64_t count = ts_entry_number(reader->dwarf, member, DW_AT_bit_size);
    uint64_t above = ts_entry_number(reader->dwarf, member, DW_AT_bit_offset),
             bits = whole->size * 8;
    if (!count)
        return whole;
    if (whole->kind > TS_TYPE_UNSIGNED || count > bits || above > bits - count)
        return ts_builtin_type(TS_TYPE_VOID, 0);
    ts_type field = *whole;
    field.first_bit = (uint8_t)(bits - count - above);
    field.bit_count = (uint8_t)count;
    return new_type(reader, field, NULL);
}

// nvcc describes a base class as a member, named by this prefix and the mangled class.
static bool is_base_class(const char *member, const ts_type *type)
{
    static const char prefix[] = "__b_";
    return type->kind == TS_TYPE_STRUCT && !strncmp(member, prefix, strlen(prefix));
}

// CUDA, CUTLASS and PyTorch each keep a 16-bit float's bits in a struct of their own.
static const ts_type *wrapped_half(const char *name)
{
    static const char *const names[][2] = {
        {"__half", "__nv_bfloat16"}, {"half_t", "bfloat16_t"}, {"Half", "BFloat16"}};
    for (size_t i = 0; i < 2 * TS_COUNT(names); i++)
        if (!strcmp(name, names[i / 2][i % 2]))
            return ts_builtin_type(i % 2 ? TS_TYPE_BFLOAT : TS_TYPE_FLOAT, 2);
    return NULL;
}

static read_type read_struct(ts_type_reader *reader, uint32_t entry, unsigned depth)
{
    const ts_dwarf *dwarf = reader->dwarf;
    const char *name = ts_entry_name(dwarf, entry);
    uint64_t size = TS_MIN(ts_entry_number(dwarf, entry, DW_AT_byte_size), TS_NONE);
    const ts_type *wrapped = name && size == 2 ? wrapped_half(name) : NULL;
    if (wrapped)
        return scalar(wrapped);

    read_type whole = {.parts = 1};
    TS_VECTOR(ts_field) fields = {0};
    TS_EACH_CHILD (child, dwarf, entry) {
        if (!is_data_member(dwarf, child))
            continue;
        read_type part = read_entry(reader, ts_entry_type(dwarf, child), depth + 1);
        part.type = narrowed(reader, child, part.type);
        uint64_t offset = member_offset(dwarf, child);
        if (!part.type->size || offset > size || part.type->size > size - offset ||
            whole.parts + part.parts > MAX_PARTS)
            continue;
        whole.parts += part.parts;
        whole.height = TS_MAX(whole.height, part.height + 1);
        const char *field_name = ts_entry_name(dwarf, child);
        bool lends_its_fields = !field_name || dwarf->entries.items[child].tag != DW_TAG_member ||
                                is_base_class(field_name, part.type);
        if (!lends_its_fields)
            TS_PUSH(fields,
                    (ts_field){ts_arena_format(reader->arena, "%.*s", TS_MAX_TYPE_NAME, field_name),
                               (uint32_t)offset, part.type});
        for (uint64_t i = 0; lends_its_fields && part.type->fields && i < part.type->count; i++) {
            TS_PUSH(fields, part.type->fields[i]);
            fields.items[fields.count - 1].offset += (uint32_t)offset;
        }
    }
    ts_type type = {.kind = TS_TYPE_STRUCT, .size = size, .count = fields.count};
    type.fields = ts_arena_copy(reader->arena, fields.items, fields.count * sizeof(ts_field));
    whole.type = new_type(reader, type, name ? name : "struct");
    free(fields.items);
    return whole;
}

static read_type read_by_tag(ts_type_reader *reader, uint32_t entry, unsigned depth)
{
    switch (reader->dwarf->entries.items[entry].tag) {
    case DW_TAG_base_type:
        return read_base(reader, entry);
    case DW_TAG_enumeration_type:
        return read_enumeration(reader, entry);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        TS_PUSH(reader->open_pointers, entry);
        return read_pointer(reader, entry);
    case DW_TAG_array_type:
        return read_array(reader, entry, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return read_struct(reader, entry, depth);
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
        return read_entry(reader, ts_entry_type(reader->dwarf, entry), depth + 1);
    default:
        return scalar(ts_builtin_type(TS_TYPE_VOID, 0));
    }
}

static read_type read_entry(ts_type_reader *reader, uint32_t entry, unsigned depth)
{
    read_type nothing = scalar(ts_builtin_type(TS_TYPE_VOID, 0));
    if (entry == TS_NONE || depth > TS_MAX_NESTING || reader->arena->bytes > TS_MAX_MODULE_COST)
        return nothing;
    if (!reader->read[entry].type) {
        reader->read[entry] = nothing; // what a type that contains itself finds
        read_type read = read_by_tag(reader, entry, depth);
        if (read.height <= TS_MAX_NESTING)
            reader->read[entry] = read;
    }
    return reader->read[entry];
}

const ts_type *ts_read_type(ts_type_reader *reader, uint32_t entry)
{
    const ts_type *type = read_entry(reader, entry, 0).type;
    while (reader->open_pointers.count) {
        uint32_t pointer = reader->open_pointers.items[--reader->open_pointers.count];
        reader->read[pointer].pointer->element =
            read_entry(reader, ts_entry_type(reader->dwarf, pointer), 0).type;
    }
    return type;
}

void ts_type_reader_open(ts_type_reader *reader, const ts_dwarf *dwarf, ts_arena *arena)
{
    *reader = (ts_type_reader){.dwarf = dwarf, .arena = arena};
    reader->read = ts_alloc(dwarf->entries.count, sizeof *reader->read);
}

void ts_type_reader_close(ts_type_reader *reader)
{
    free(reader->read);
    free(reader->open_pointers.items);
}
