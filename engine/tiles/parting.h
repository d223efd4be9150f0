// Where the computation of a wrong cell parts from a reference's.
#ifndef TILESTEP_TILES_PARTING_H
#define TILESTEP_TILES_PARTING_H

#include "tiles/why.h"

// A cell as a whole run left it.
typedef struct ts_final_cell {
    ts_run_ref run;
    uint32_t allocation;
    uint64_t offset, size;
} ts_final_cell;

// As ts_cell_named reads it.
bool ts_final_cell_named(ts_run_ref run, const char *text, ts_final_cell *cell, ts_error *error);

// The last launch that wrote it, and the cell in that launch's regions. If none did, the last
// launch that has the buffer; TS_NONE if there is no such buffer.
uint32_t ts_locate_final_cell(const ts_final_cell *wanted, ts_cell *cell);

typedef struct ts_parting {
    uint32_t launch; // of the suspect run; an earlier one if the inputs were wrong already
    uint64_t step;   // 0 if there is no moment to go to
    uint32_t block, thread;
    const char *file; // the module's
    uint32_t line;    // 0 if no line can be named
    // "it used b[112] (line 19) where the reference used b[124]", then what is missing or extra.
    // Lines end in '\n'.
    ts_buffer text;
} ts_parting;

// Both runs are recorded at full detail, with at least the blocks that wrote the cell. Free
// `text.data` afterwards.
ts_parting ts_find_parting(const ts_final_cell *suspect, const ts_final_cell *reference);

#endif
