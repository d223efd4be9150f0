#include "ptx/dwarf.h"

#include <stdlib.h>
#include <string.h>

enum {
    DW_FORM_addr = 0x01,
    DW_FORM_block2 = 0x03,
    DW_FORM_block4 = 0x04,
    DW_FORM_data2 = 0x05,
    DW_FORM_data4 = 0x06,
    DW_FORM_data8 = 0x07,
    DW_FORM_string = 0x08,
    DW_FORM_block = 0x09,
    DW_FORM_block1 = 0x0a,
    DW_FORM_data1 = 0x0b,
    DW_FORM_flag = 0x0c,
    DW_FORM_sdata = 0x0d,
    DW_FORM_strp = 0x0e,
    DW_FORM_udata = 0x0f,
    DW_FORM_ref_addr = 0x10,
    DW_FORM_ref4 = 0x13,
    DW_FORM_sec_offset = 0x17,
    DW_FORM_exprloc = 0x18,
    DW_FORM_flag_present = 0x19,
};

enum { NEWEST_VERSION = 4, MAX_ATTRIBUTES = 64, MAX_ABBREVIATION_BYTES = 256, MAX_ORIGINS = 4 };

typedef struct abbreviation {
    uint32_t tag;
    bool has_children;
    ts_cursor attributes;
} abbreviation;

typedef struct unit {
    const ts_ptx_reading *reading;
    ts_cursor cursor;
    uint64_t offset, version;
    uint64_t files_before; // in linked PTX, where its line table's offset stands for that
    TS_VECTOR(abbreviation) abbreviations;
} unit;

ts_cursor ts_take_bytes(ts_cursor *cursor, uint64_t size)
{
    if (size > (uint64_t)(cursor->end - cursor->next)) {
        cursor->overran = true;
        cursor->next = cursor->end;
        size = 0;
    }
    cursor->next += size;
    return (ts_cursor){cursor->next - size, cursor->next, false};
}

ts_cursor ts_section_cursor(const ts_buffer *section, uint64_t offset)
{
    const uint8_t *bytes = (const uint8_t *)ts_buffer_text(section);
    ts_cursor cursor = {bytes, bytes + section->size, false};
    ts_take_bytes(&cursor, offset);
    return cursor;
}

uint64_t ts_take_fixed(ts_cursor *cursor, unsigned size)
{
    ts_cursor bytes = ts_take_bytes(cursor, size);
    uint64_t value = 0;
    memcpy(&value, bytes.next, (size_t)(bytes.end - bytes.next));
    return value;
}

uint64_t ts_take_leb128(ts_cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = ts_take_fixed(cursor, 1);
        if (shift < 64) {
            value |= (byte & 0x7f) << shift;
            shift += 7;
        }
    } while (byte & 0x80);
    return is_signed && shift < 64 && (byte & 0x40) ? value | ~0ULL << shift : value;
}

// A section's buffer ends in a NUL, so even a damaged string ends.
static const char *take_text(ts_cursor *cursor)
{
    const char *text = (const char *)cursor->next;
    ts_take_bytes(cursor, strlen(text) + 1);
    return text;
}

// nvcc numbers its abbreviations from 1, in order.
static bool read_abbreviations(unit *unit, uint64_t offset)
{
    ts_cursor cursor = ts_section_cursor(&unit->reading->sections[TS_DEBUG_ABBREV], offset);
    const uint8_t *start = cursor.next;
    unit->abbreviations.count = 0;
    for (uint64_t code; (code = ts_take_leb128(&cursor, false));) {
        abbreviation entry = {.tag = (uint32_t)ts_take_leb128(&cursor, false)};
        entry.has_children = ts_take_fixed(&cursor, 1);
        entry.attributes = cursor;
        TS_PUSH(unit->abbreviations, entry);
        unsigned count = 0;
        for (; ts_take_leb128(&cursor, false); count++)
            ts_take_leb128(&cursor, false);
        ts_take_leb128(&cursor, false);
        if (code != unit->abbreviations.count || count > MAX_ATTRIBUTES ||
            cursor.next - entry.attributes.next > MAX_ABBREVIATION_BYTES ||
            !ts_spend(unit->reading->module, sizeof entry))
            return false;
    }
    return !cursor.overran && ts_spend(unit->reading->module, (uint64_t)(cursor.next - start));
}

static unsigned fixed_size(const unit *unit, uint64_t form)
{
    switch (form) {
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_block1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_block2:
        return 2;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_block4:
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_addr:
        return 8;
    case DW_FORM_ref_addr:
        return unit->version == 2 ? 8 : 4;
    default:
        return 0;
    }
}

static bool read_attribute(unit *unit, uint64_t form, ts_attribute *attribute)
{
    ts_cursor *cursor = &unit->cursor;
    bool is_block = form == DW_FORM_block || form == DW_FORM_exprloc;
    if (fixed_size(unit, form))
        attribute->number = ts_take_fixed(cursor, fixed_size(unit, form));
    else if (is_block || form == DW_FORM_udata || form == DW_FORM_sdata)
        attribute->number = ts_take_leb128(cursor, form == DW_FORM_sdata);
    else if (form == DW_FORM_string)
        attribute->text = take_text(cursor);
    else if (form == DW_FORM_flag_present)
        attribute->number = 1;
    else
        return false;

    if (is_block || form == DW_FORM_block1 || form == DW_FORM_block2 || form == DW_FORM_block4) {
        attribute->block = ts_take_bytes(cursor, attribute->number);
    } else if (form == DW_FORM_ref4) {
        attribute->number += unit->offset;
    } else if (attribute->name == DW_AT_stmt_list) {
        unit->files_before = attribute->number;
    } else if (attribute->name == DW_AT_decl_file) {
        attribute->number += unit->files_before;
    } else if (form == DW_FORM_strp) {
        const ts_buffer *strings = &unit->reading->sections[TS_DEBUG_STR];
        attribute->text = (const char *)ts_section_cursor(strings, attribute->number).next;
    }
    return !cursor->overran;
}

// Reads siblings and their descendants, up to the entry that closes them or the unit's end.
static bool read_entries(ts_dwarf *dwarf, unit *unit, unsigned depth)
{
    const uint8_t *section = (const uint8_t *)unit->reading->sections[TS_DEBUG_INFO].data;
    for (;;) {
        ts_entry entry = {.offset = (uint32_t)(unit->cursor.next - section),
                          .first_attribute = (uint32_t)dwarf->attributes.count};
        uint64_t code = ts_take_leb128(&unit->cursor, false);
        if (!code)
            return true;
        if (code > unit->abbreviations.count || depth > TS_MAX_NESTING)
            return false;
        abbreviation shape = unit->abbreviations.items[code - 1];
        for (uint64_t name; (name = ts_take_leb128(&shape.attributes, false));) {
            ts_attribute attribute = {.name = (uint32_t)name};
            if (!read_attribute(unit, ts_take_leb128(&shape.attributes, false), &attribute))
                return false;
            TS_PUSH(dwarf->attributes, attribute);
            entry.attribute_count++;
        }
        if (!ts_spend(unit->reading->module,
                      sizeof entry + entry.attribute_count * sizeof(ts_attribute)))
            return false;
        entry.tag = shape.tag;
        size_t index = dwarf->entries.count;
        TS_PUSH(dwarf->entries, entry);
        if (shape.has_children && !read_entries(dwarf, unit, depth + 1))
            return false;
        dwarf->entries.items[index].end = (uint32_t)dwarf->entries.count;
    }
}

bool ts_dwarf_read(ts_dwarf *dwarf, const ts_ptx_reading *reading, ts_error *error)
{
    ts_cursor section = ts_section_cursor(&reading->sections[TS_DEBUG_INFO], 0);
    const uint8_t *start = section.next;
    unit unit = {.reading = reading};
    bool whole = true;
    while (whole && section.next < section.end) {
        unit.offset = (uint64_t)(section.next - start);
        unit.cursor = ts_take_bytes(&section, ts_take_fixed(&section, 4));
        unit.version = ts_take_fixed(&unit.cursor, 2);
        uint64_t abbreviations = ts_take_fixed(&unit.cursor, 4);
        whole = ts_take_fixed(&unit.cursor, 1) == sizeof(uint64_t) &&
                unit.version <= NEWEST_VERSION && read_abbreviations(&unit, abbreviations) &&
                read_entries(dwarf, &unit, 0);
    }
    free(unit.abbreviations.items);
    if (!whole)
        ts_error_set(error, "the PTX's debug information is damaged, or is not DWARF 2 to %d",
                     NEWEST_VERSION);
    return whole;
}

void ts_dwarf_free(ts_dwarf *dwarf)
{
    free(dwarf->entries.items);
    free(dwarf->attributes.items);
}

static int compare_offset(const void *offset, const void *entry)
{
    uint64_t wanted = *(const uint64_t *)offset, found = ((const ts_entry *)entry)->offset;
    return (wanted > found) - (wanted < found);
}

static uint32_t referenced(const ts_dwarf *dwarf, const ts_attribute *reference)
{
    if (!reference)
        return TS_NONE;
    const ts_entry *entry = bsearch(&reference->number, dwarf->entries.items, dwarf->entries.count,
                                    sizeof *entry, compare_offset);
    return entry ? (uint32_t)(entry - dwarf->entries.items) : TS_NONE;
}

const ts_attribute *ts_entry_attribute(const ts_dwarf *dwarf, uint32_t entry, uint32_t name)
{
    for (int origins = 0; entry != TS_NONE && origins < MAX_ORIGINS; origins++) {
        const ts_entry *found = &dwarf->entries.items[entry];
        const ts_attribute *origin = NULL;
        for (uint32_t i = 0; i < found->attribute_count; i++) {
            const ts_attribute *attribute = &dwarf->attributes.items[found->first_attribute + i];
            if (attribute->name == name)
                return attribute;
            if (attribute->name == DW_AT_abstract_origin || attribute->name == DW_AT_specification)
                origin = attribute;
        }
        entry = referenced(dwarf, origin);
    }
    return NULL;
}

uint64_t ts_entry_number(const ts_dwarf *dwarf, uint32_t entry, uint32_t name)
{
    const ts_attribute *attribute = ts_entry_attribute(dwarf, entry, name);
    return attribute ? attribute->number : 0;
}

const char *ts_entry_name(const ts_dwarf *dwarf, uint32_t entry)
{
    const ts_attribute *attribute = ts_entry_attribute(dwarf, entry, DW_AT_name);
    return attribute ? attribute->text : NULL;
}

uint32_t ts_entry_type(const ts_dwarf *dwarf, uint32_t entry)
{
    return referenced(dwarf, ts_entry_attribute(dwarf, entry, DW_AT_type));
}
