// What the stages that read PTX hand to each other, beside the program that they fill in.
#ifndef TILESTEP_PTX_STAGES_H
#define TILESTEP_PTX_STAGES_H

#include "ptx/module.h"

// A .loc directive: files by their PTX numbers, which start at 1.
typedef struct ts_line_mark {
    uint32_t file, line, inlined_file, inlined_line;
} ts_line_mark;

typedef struct ts_file {
    uint32_t number;
    const char *path;
    ts_span span;    // of the quoted path
    uint32_t source; // TS_NONE for a library's
} ts_file;

typedef enum ts_section_kind {
    TS_DEBUG_INFO,
    TS_DEBUG_ABBREV,
    TS_DEBUG_LOC,
    TS_DEBUG_STR,
    TS_SECTION_COUNT,
} ts_section_kind;

// In a section, a code label stands for its instruction's index plus 1, and a symbol for its
// index plus TS_SYMBOL_ADDRESS.
#define TS_SYMBOL_ADDRESS (1ULL << 40)

// Part of a variable lives in a register at some point.
typedef struct ts_holding {
    uint32_t variable, offset, source_register;
} ts_holding;

typedef struct ts_ptx_reading {
    ts_module *module;
    TS_VECTOR(ts_line_mark) marks; // one per instruction
    TS_VECTOR(ts_file) files;
    ts_buffer sections[TS_SECTION_COUNT];
    TS_VECTOR(ts_variable) variables;
    TS_VECTOR(ts_holding) holdings;
    TS_VECTOR(ts_watch) watches; // in the order of ts_compare_watches
} ts_ptx_reading;

// A small text can call for far more memory or work than its size. Wherever that is so, a stage
// counts the bytes that it takes outside the arena or goes over again, and stops once this is
// false.
static inline bool ts_spend(ts_module *module, uint64_t bytes)
{
    module->cost += bytes;
    return module->cost + module->arena.bytes <= TS_MAX_MODULE_COST;
}

// The stages, in order. Each fills in more of the program.
bool ts_parse_module(ts_ptx_reading *reading, ts_error *error);
void ts_survey_calls(ts_module *module);
void ts_resolve_locations(ts_ptx_reading *reading);
void ts_place_asm_lines(ts_module *module);
// Those of symbols come before the debug information, and those of functions after it.
void ts_read_annotations(ts_module *module, bool of_functions);
bool ts_read_debug_information(ts_ptx_reading *reading, ts_error *error);
void ts_borrow_debug_information(ts_ptx_reading *reading, const ts_module *debug_build);
void ts_guess_missing_information(ts_ptx_reading *reading);
void ts_index_frames(ts_module *module);
bool ts_add_frame_gaps(ts_ptx_reading *reading, ts_error *error);
void ts_find_watches(ts_ptx_reading *reading);
void ts_place_sites(ts_ptx_reading *reading); // makes the site keys, where the input has none
bool ts_describe_sites(ts_ptx_reading *reading, ts_error *error);
void ts_find_merged_accesses(ts_module *module);

// A change to the module's code. Edits do not overlap, and their texts have no line ends.
typedef struct ts_code_edit {
    ts_span span;
    const char *text;
} ts_code_edit;
void ts_edit_code(ts_module *module, ts_code_edit *edits, size_t count); // and moves the spans

int ts_compare_watches(const void *left, const void *right); // by instruction, kind and register
uint32_t ts_source_of_file(const ts_ptx_reading *reading, uint64_t number); // TS_NONE in a library
// The name proper in "_Z6matmulPKf", "_ZN2ns6matmulEPKf" or "_ZZ6matmulPKfE4tile".
const char *ts_unmangled(ts_arena *arena, const char *mangled);

#endif
