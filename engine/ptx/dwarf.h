// A reader for the DWARF 2 to 4 that nvcc writes into PTX: the tree of entries, and expressions.
#ifndef TILESTEP_PTX_DWARF_H
#define TILESTEP_PTX_DWARF_H

#include "ptx/stages.h"

enum {
    DW_TAG_array_type = 0x01,
    DW_TAG_class_type = 0x02,
    DW_TAG_enumeration_type = 0x04,
    DW_TAG_formal_parameter = 0x05,
    DW_TAG_lexical_block = 0x0b,
    DW_TAG_member = 0x0d,
    DW_TAG_pointer_type = 0x0f,
    DW_TAG_reference_type = 0x10,
    DW_TAG_structure_type = 0x13,
    DW_TAG_typedef = 0x16,
    DW_TAG_union_type = 0x17,
    DW_TAG_inheritance = 0x1c,
    DW_TAG_inlined_subroutine = 0x1d,
    DW_TAG_subrange_type = 0x21,
    DW_TAG_base_type = 0x24,
    DW_TAG_const_type = 0x26,
    DW_TAG_enumerator = 0x28,
    DW_TAG_subprogram = 0x2e,
    DW_TAG_variable = 0x34,
    DW_TAG_volatile_type = 0x35,
    DW_TAG_restrict_type = 0x37,
    DW_TAG_rvalue_reference_type = 0x42,
};

enum {
    DW_AT_location = 0x02,
    DW_AT_name = 0x03,
    DW_AT_byte_size = 0x0b,
    DW_AT_bit_offset = 0x0c,
    DW_AT_bit_size = 0x0d,
    DW_AT_stmt_list = 0x10,
    DW_AT_low_pc = 0x11,
    DW_AT_high_pc = 0x12,
    DW_AT_const_value = 0x1c,
    DW_AT_upper_bound = 0x2f,
    DW_AT_abstract_origin = 0x31,
    DW_AT_count = 0x37,
    DW_AT_data_member_location = 0x38,
    DW_AT_decl_file = 0x3a,
    DW_AT_decl_line = 0x3b,
    DW_AT_declaration = 0x3c,
    DW_AT_encoding = 0x3e,
    DW_AT_specification = 0x47,
    DW_AT_type = 0x49,
    DW_AT_call_file = 0x58,
    DW_AT_call_line = 0x59,
};

enum { DW_OP_addr = 0x03, DW_OP_plus_uconst = 0x23, DW_OP_regx = 0x90, DW_OP_piece = 0x93 };

// Reading past the end yields zeros and sets `overran`.
typedef struct ts_cursor {
    const uint8_t *next, *end;
    bool overran;
} ts_cursor;
ts_cursor ts_section_cursor(const ts_buffer *section, uint64_t offset);
ts_cursor ts_take_bytes(ts_cursor *cursor, uint64_t size);
uint64_t ts_take_fixed(ts_cursor *cursor, unsigned size);
uint64_t ts_take_leb128(ts_cursor *cursor, bool is_signed);

typedef struct ts_attribute {
    uint32_t name;
    uint64_t number; // a reference is an offset in .debug_info
    const char *text;
    ts_cursor block; // `next` is NULL unless it is a block
} ts_attribute;

// Entries are in preorder, so an entry's descendants are those from it up to `end`.
typedef struct ts_entry {
    uint32_t offset, tag, end;
    uint32_t first_attribute, attribute_count;
} ts_entry;

typedef struct ts_dwarf {
    TS_VECTOR(ts_entry) entries;
    TS_VECTOR(ts_attribute) attributes;
} ts_dwarf;

#define TS_EACH_CHILD(child, dwarf, parent)                                                        \
    for (uint32_t child = (parent) + 1; (child) < (dwarf)->entries.items[parent].end;              \
         (child) = (dwarf)->entries.items[child].end)

bool ts_dwarf_read(ts_dwarf *dwarf, const ts_ptx_reading *reading, ts_error *error);
void ts_dwarf_free(ts_dwarf *dwarf);

// These look through DW_AT_abstract_origin and DW_AT_specification too.
const ts_attribute *ts_entry_attribute(const ts_dwarf *dwarf, uint32_t entry, uint32_t name);
uint64_t ts_entry_number(const ts_dwarf *dwarf, uint32_t entry, uint32_t name); // or 0
const char *ts_entry_name(const ts_dwarf *dwarf, uint32_t entry);               // or NULL
uint32_t ts_entry_type(const ts_dwarf *dwarf, uint32_t entry);                  // or TS_NONE

// Turns entries into types, each once.
typedef struct ts_type_reader {
    const ts_dwarf *dwarf;
    ts_arena *arena;
    struct ts_read_type *read; // one per entry
    TS_VECTOR(uint32_t) open_pointers;
} ts_type_reader;
void ts_type_reader_open(ts_type_reader *reader, const ts_dwarf *dwarf, ts_arena *arena);
const ts_type *ts_read_type(ts_type_reader *reader, uint32_t entry);
void ts_type_reader_close(ts_type_reader *reader);

#endif
