// Scenario files: a kernel with its variants, launches, inputs, expected findings and narration.
#ifndef TILESTEP_LESSON_SCENARIO_H
#define TILESTEP_LESSON_SCENARIO_H

#include "base/paths.h"
#include "job/job.h"

#define TS_SCENARIO_FORMAT 1
#define TS_MAX_SCENARIO_BYTES TS_MIB

// Throughout, a text that the file leaves out is NULL unless a comment says otherwise.
// Expressions and templates are in the language of docs/lessons.md; lesson.h evaluates them.

typedef enum ts_anchor_kind {
    TS_ANCHOR_START,
    TS_ANCHOR_END,
    TS_ANCHOR_BEFORE, // a line that holds `text` is about to run
    TS_ANCHOR_AFTER,  // that line has run
    TS_ANCHOR_PHASE,  // a block's barrier opens for the `pass`-th time
    TS_ANCHOR_PRINTF, // a printf whose output holds `text`
    TS_ANCHOR_READ,   // of the cell or array that the expression `text` names
    TS_ANCHOR_WRITE,
    TS_ANCHOR_EVENT, // `text` is a ts_event_kind_name
    TS_ANCHOR_WHEN,  // the first step at which the expression `text` holds
} ts_anchor_kind;

#define TS_LAST_PASS TS_NONE

// A moment of a run, described so that it can be found in any run of the variant.
typedef struct ts_anchor {
    ts_anchor_kind kind;
    const char *text;
    uint32_t launch;        // from 0, or TS_NONE for the first that has such a moment
    uint32_t block, thread; // TS_NONE for any
    uint32_t pass;          // which occurrence, from 1, or TS_LAST_PASS; 0 if not given
} ts_anchor;

// What the tile view's matrices show. Walk-throughs store these numbers: add to the end only.
typedef enum ts_paint {
    TS_PAINT_TILES,
    TS_PAINT_VALUES,
    TS_PAINT_BLOCKS,
    TS_PAINT_WARPS,
    TS_PAINT_THREADS,
    TS_PAINT_WRONG,
    TS_PAINTS
} ts_paint;

typedef struct ts_view {
    const char *pane;           // its name in the explorer
    const char *block, *thread; // expressions
    const char *cell;           // an expression that names a cell or an array
    const char *line;           // text that the source line to select holds
    const char *variable;       // by which to colour the threads
    ts_paint matrices;
    bool is_logical; // swizzled tiles are shown as they lie in their matrix
} ts_view;

typedef struct ts_stop {
    uint32_t line; // in the scenario file
    ts_anchor at;
    const char *condition; // the stop is left out of runs in which this does not hold
    const char *say;       // a template; never NULL
    ts_view view;
    const char *ask, *answer; // templates: a question, and what is revealed afterwards
    const char *task, *goal;  // a challenge: a template, and what must hold when the run ends
    ts_texts claims;          // what the narration takes for granted; these hold in every run
    bool is_key;              // the moment that shows the variant's point
} ts_stop;

typedef enum ts_outcomes { TS_OUTCOMES_UNSTATED, TS_OUTCOMES_ONE, TS_OUTCOMES_SEVERAL } ts_outcomes;

// With what it inherits from the top of the file filled in.
typedef struct ts_variant {
    const char *name, *title; // never NULL
    const char *source;       // relative to the scenario file; never NULL
    ts_texts defines;         // "TILE=4"
    bool optimize;
    uint32_t arch;      // the oldest GPU that can run it: 80 for sm_80; or 0
    bool is_arch_exact; // newer ones cannot, as with sm_90a
    ts_job_spec spec;
    bool states_findings;
    ts_texts required_findings; // kinds that every run has: "data-race"
    ts_texts possible_findings; // kinds that depend on the schedule
    ts_outcomes outcomes;       // how many final results the schedules lead to
    const char *shows;          // what holds at the end of the shipped recording
    const ts_stop *stops;
    uint32_t stop_count;
} ts_variant;

typedef struct ts_scenario {
    const char *name;            // the file's, less its folder and ".yaml"
    const char *folder;          // that holds the file; NULL if it came from a recording
    const char *text;            // of the whole file
    const char *title, *summary; // never NULL
    const char *topic;           // a heading that neighbours in a gallery share; never NULL
    uint32_t position;           // a gallery is sorted by this, then by name
    const ts_variant *variants;  // at least one; the first is the default
    uint32_t variant_count;
    ts_arena arena;
} ts_scenario;

// Errors read "FILE:LINE: ..." and list the allowed keys.
ts_scenario *ts_scenario_read(const char *path, ts_error *error);
// For the text in a recording. `name` stands for the file in errors.
ts_scenario *ts_scenario_parse(const char *name, const char *text, ts_error *error);
void ts_scenario_free(ts_scenario *scenario);

// NULL or "" names the first. On failure it returns NULL, and the error lists the variants.
const ts_variant *ts_scenario_variant(const ts_scenario *scenario, const char *name,
                                      ts_error *error);
// Where a variant's recording is kept, whether or not it exists. The caller frees it.
char *ts_scenario_recording_path(const ts_scenario *scenario, const ts_variant *variant);

typedef struct ts_gallery_entry {
    char *path;            // a TARGET for ts_target_open
    ts_scenario *scenario; // NULL if the file has a mistake
    char *mistake;
} ts_gallery_entry;

typedef TS_VECTOR(ts_gallery_entry) ts_gallery;

// Lists a folder's scenarios in order, broken ones last. NULL names the built-in ones.
bool ts_gallery_read(ts_gallery *gallery, const char *folder, ts_error *error);
void ts_gallery_free(ts_gallery *gallery);

bool ts_is_scenario_path(const char *path);

#endif
