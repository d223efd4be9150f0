// What the kinds of fix share: a rough reading of the source, by its lines and their indents.
#ifndef TILESTEP_SCHEDULE_FIX_GUESSER_H
#define TILESTEP_SCHEDULE_FIX_GUESSER_H

#include "schedule/fix/candidates.h"

typedef struct ts_guesser {
    ts_source_lines *source;
    const ts_finding *finding;
    uint32_t lines[2];                    // of the earlier and the later side
    uint32_t places[TS_MAX_FIXED_PLACES]; // all the finding's lines in this file
    uint32_t place_count;
    ts_candidate_fixes found;
} ts_guesser;

#define TS_GUESS_TEXT(guess, ...) ts_arena_format(&(guess)->source->arena, __VA_ARGS__)

// guesser.c
const char *ts_text_at(const ts_guesser *guess, uint32_t line);
int ts_indent_of(const char *text);
char ts_last_code(const char *text);            // the last character before any comment, or 0
const char *ts_skip_brackets(const char *text); // past the one that it begins with; or NULL
// These move `text` past `if (CONDITION)` or a cell such as `a[i].x`, or else return NULL.
const char *ts_take_condition(const ts_guesser *guess, const char **text);
const char *ts_take_cell(const ts_guesser *guess, const char **text);

// Whether a statement can go before a line without changing what an `if` or a loop governs.
bool ts_is_between_statements(const ts_guesser *guess, uint32_t line);
// These give a line, or 0. The places are lines to insert before.
uint32_t ts_code_before(const ts_guesser *guess, uint32_t line);
uint32_t ts_place_before(const ts_guesser *guess, uint32_t line);
uint32_t ts_place_after(const ts_guesser *guess, uint32_t line);
// The nearest in that direction that is indented less, as the head or the end of the block is.
uint32_t ts_edge_of_block(const ts_guesser *guess, uint32_t line, int direction);

ts_edit ts_insertion(const ts_guesser *guess, uint32_t line, const char *statement);
void ts_add_edit(ts_candidate_fix *fix, ts_edit edit);
void ts_offer_fix(ts_guesser *guess,
                  const ts_candidate_fix *fix); // unless it is known, empty or full
void ts_offer_at(ts_guesser *guess, const char *name, const char *statement, uint32_t line,
                 uint32_t other_line);

// atomics.c: adds the line with its update made an atomic, if it has one.
void ts_add_atomic(const ts_guesser *guess, uint32_t line, ts_candidate_fix *fix);

// barriers.c
void ts_add_barriers_around(const ts_guesser *guess, ts_candidate_fix *fix); // each one optional
void ts_offer_read_then_write(ts_guesser *guess, uint32_t line);
void ts_offer_barrier_across_branch(ts_guesser *guess, uint32_t place);
void ts_offer_barrier_out_of_branch(ts_guesser *guess, uint32_t line);

// waits.c
void ts_offer_release_after_wait(ts_guesser *guess);
void ts_offer_parity_of_ring(ts_guesser *guess);

#endif
