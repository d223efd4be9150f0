// The parts of the stage that decides what to watch, and what they share.
#ifndef TILESTEP_PTX_WATCHING_H
#define TILESTEP_PTX_WATCHING_H

#include "ptx/address_base.h"
#include "ptx/stages.h"

// A function's registers, seen from their writers and their readers. Each array has one entry for
// each register.
typedef struct ts_register_map {
    const ts_module *module;
    const ts_function *function;
    const ts_address_base *bases;
    uint32_t *writer;       // TS_NONE if there is none, TS_MANY_WRITERS if several
    uint32_t *first_reader; // a register's readers end where those of the next one begin
    uint32_t *readers;
    uint32_t *first_holding, *next_holding; // chains through the reading's holdings
    size_t holdings_before;                 // those of earlier functions, which the chains skip
} ts_register_map;
#define TS_MANY_WRITERS (TS_NONE - 1)

ts_register_map ts_map_registers(const ts_ptx_reading *reading, const ts_function *function);
void ts_register_map_free(ts_register_map *map);
const ts_instruction *ts_only_writer(const ts_register_map *map, uint32_t reg); // or NULL

#define TS_EACH_READER(reader, map, reg)                                                           \
    for (const uint32_t *(reader) = (map)->readers + (map)->first_reader[reg];                     \
         (reader) < (map)->readers + (map)->first_reader[(reg) + 1]; (reader)++)
#define TS_EACH_HOLDING(holding, reading, map, reg)                                                \
    for (const ts_holding *(holding) =                                                             \
             ts_chained_holding(reading, map, (map)->first_holding[reg]);                          \
         (holding); (holding) = ts_next_holding(reading, map, holding))

static inline const ts_holding *ts_chained_holding(const ts_ptx_reading *reading,
                                                   const ts_register_map *map, uint32_t link)
{
    return link == TS_NONE ? NULL : &reading->holdings.items[map->holdings_before + link];
}

static inline const ts_holding *ts_next_holding(const ts_ptx_reading *reading,
                                                const ts_register_map *map, const ts_holding *last)
{
    size_t link = (size_t)(last - reading->holdings.items) - map->holdings_before;
    return ts_chained_holding(reading, map, map->next_holding[link]);
}

// Calls `visit` with each register that an instruction reads, its guard included.
void ts_visit_sources(const ts_instruction *instruction, void (*visit)(void *context, uint32_t reg),
                      void *context);
// The labels that an instruction may go to.
const ts_operand *ts_jump_targets(const ts_instruction *instruction, uint32_t *count);
// The register whose value an instruction only copies, perhaps to another width; or TS_NONE.
uint32_t ts_copied_register(const ts_instruction *instruction);
// The function to which a store of an argument passes its value, or NULL. It sets which one that
// is.
const ts_function *ts_receiving_function(const ts_module *module, uint32_t store,
                                         uint32_t *argument);
// As opposed to a struct, which may have members with no value.
bool ts_returns_number(const ts_register_map *map, const ts_instruction *store);
// What one instruction, which is no copy, makes of a register that it reads.
ts_value_use ts_use_by(const ts_register_map *map, uint32_t instruction, uint32_t reg);
// The most that is made of a register and of its copies.
ts_value_use ts_use_of(const ts_register_map *map, uint32_t reg);

// The words of a statement, as far as they tell what PTX cannot.
typedef struct ts_statement_reader {
    const ts_module *module;
    struct ts_line_starts *lines; // per source
    ts_location location;
    ts_buffer text;
} ts_statement_reader;
const char *ts_line_start(ts_statement_reader *reader, ts_location location);
// From the start of that line to the end of the statement, less comments and strings; then the
// bodies of the macros that it names. It lasts until the next call.
const char *ts_statement_at(ts_statement_reader *reader, ts_location location);
void ts_statement_reader_close(ts_statement_reader *reader);
const char *ts_after_word(const char *text, const char *word); // its next occurrence, or NULL
const char *ts_after_subscript(const char *text);              // NULL if none stands there

// Where a loop comes round to the declaration of a variable with no initialiser.
typedef struct ts_redeclaration {
    uint32_t instruction, variable;
} ts_redeclaration;

typedef struct ts_watcher {
    ts_ptx_reading *reading;
    ts_statement_reader statements;
    ts_register_map map;                        // of the function in hand
    TS_VECTOR(ts_redeclaration) redeclarations; // of its variables in registers, by instruction
    bool has_filler, has_leaks;                 // in any function's frame
} ts_watcher;

bool ts_has_initializer(ts_watcher *watcher, const ts_variable *variable);
bool ts_has_ended(ts_watcher *watcher, const ts_variable *variable, uint32_t instruction);
void ts_find_redeclarations(ts_watcher *watcher); // and watches those in the frame
void ts_watch_accumulators(ts_ptx_reading *reading);
void ts_watch_pointers(ts_watcher *watcher);
void ts_watch_indices(ts_watcher *watcher);
void ts_watch_registers(ts_watcher *watcher);
void ts_watch_folded_uses(ts_watcher *watcher); // of variables that the above left unwatched
void ts_survey_frame(ts_watcher *watcher, ts_function *function);
void ts_watch_stack(ts_watcher *watcher); // once all frames have been surveyed

#endif
