// Changes to the lines of a source file, as a text to try and as a patch to offer.
#ifndef TILESTEP_SCHEDULE_FIX_EDITS_H
#define TILESTEP_SCHEDULE_FIX_EDITS_H

#include "base/base.h"

// Zeroed it is empty. Lines count from 1.
typedef struct ts_source_lines {
    TS_VECTOR(const char *) lines; // with no ends
    const char *line_end;
    bool ends_last_line;
    ts_arena arena;
} ts_source_lines;

// A new line before one, or else a new text for it.
typedef struct ts_edit {
    uint32_t line;
    bool inserts;
    const char *text; // NULL removes the line
    bool is_optional; // it is dropped again if the fix works without it
} ts_edit;

typedef TS_VECTOR(ts_edit) ts_edits;

bool ts_same_edit(const ts_edit *a, const ts_edit *b);
void ts_split_lines(const char *text, ts_source_lines *source);
void ts_source_lines_free(ts_source_lines *source);
// A new line shares the number of the one after it, so that findings keep theirs.
void ts_edited_text(const ts_source_lines *source, const ts_edits *edits, ts_buffer *text);
void ts_edits_as_patch(const ts_source_lines *source, const ts_edits *edits, const char *path,
                       ts_buffer *patch);

#endif
