// A feature is one file's worth of the explorer: its actions, panes and hooks. Keys, help and the
// bottom bar are all made from the features listed in registry.c.
#ifndef EXPLORER_FEATURE_H
#define EXPLORER_FEATURE_H

#include "explorer/screen/canvas.h"
#include "ptx/module.h"

typedef struct explorer explorer;
struct json_t;

typedef enum pane_kind {
    PANE_TILED,  // has a place in the layout
    PANE_DIALOG, // an overlay in a box; only its own actions and the `anywhere` ones work
    PANE_PAGE,   // likewise, but it fills the space between the header and the bottom bar
    PANE_SCREEN, // takes the place of the tiled panes, and every action works
} pane_kind;

typedef struct pane {
    const char *name, *title;
    pane_kind kind;
    // `caption` is what the title leaves of its row. Only a dialog or page may find no run.
    void (*draw)(explorer *app, area body, area caption);
    // The rest may be NULL.
    void (*move)(explorer *app, int across, int down); // arrows, vi keys and the wheel
    void (*choose)(explorer *app);                     // Enter
    // The size of body that it would like, given the most that it can have.
    void (*measure)(explorer *app, int *width, int *height);
    bool row_is_run; // the view's row is an index into the runs
} pane;

typedef struct action {
    const char *name;
    const char *keys; // with spaces between, as input.h names them; NULL for clicks and prompts
    const char *help; // NULL leaves it out of the help
    void (*run)(explorer *app, const request *asked);
    int preset;                  // handed on in the request, so that rows can share a function
    const char *hint;            // for the bottom bar: the keys, a space and a word or two
    int rank;                    // hints are shown from the lowest up, while they fit
    const pane *only_in;         // it works while this pane has the keys, and then comes first
    bool (*when)(explorer *app); // NULL for always
    bool anywhere;               // it also works with no run, and under a dialog or page
    bool overrides;              // it keeps its keys even from a later row that is `only_in`
} action;

// What a feature puts beside a line, a cell, a thread or a stretch of the timeline.
typedef struct mark {
    const char *glyph; // one column wide; NULL for no mark
    style look;
} mark;

typedef struct memory_cell {
    uint32_t region, block; // the block matters in shared memory only
    uint64_t offset, size;
} memory_cell;

// When to call a feature's `wake`. It starts as never.
typedef struct alarm_clock {
    double at;      // by ts_seconds
    int descriptor; // once this is readable; -1 for none
} alarm_clock;

// Any member may be left out. Where only one feature can win, the first in the registry does.
typedef struct feature {
    const char *title; // of its section in the help
    const action *actions;
    size_t action_count;
    const pane *const *panes; // ends with NULL
    size_t state_size;        // of what feature_state returns, zeroed at first

    void (*open)(explorer *app);
    void (*close)(explorer *app);
    void (*run_changed)(explorer *app); // another run or launch is shown, or this one has ended
    bool (*intercept)(explorer *app, const request *asked); // true drops the request
    void (*after_action)(explorer *app, const request *asked);
    void (*set_alarm)(explorer *app, alarm_clock *alarm);
    void (*wake)(explorer *app);
    void (*settled)(explorer *app); // all news has been handled, and a frame is about to be shown

    // What it shows beyond the view, for walk-throughs, in which NULL stands for nothing. Runs are
    // named by saved_run. What is restored may be a stranger's, and must start no work.
    const char *saved_as;
    struct json_t *(*save)(explorer *app);
    void (*restore)(explorer *app, const struct json_t *saved);

    mark (*mark_line)(explorer *app, ts_location line);
    mark (*mark_cell)(explorer *app, memory_cell cell);
    mark (*mark_thread)(explorer *app, uint32_t block, uint32_t thread);
    mark (*mark_steps)(explorer *app, uint32_t block, uint64_t first, uint64_t last);
    style (*header)(explorer *app, ts_buffer *text); // adds a few words, or none
    // The rows above the bottom bar: how many it wants, and whether it drew in them.
    int (*status_rows)(explorer *app, int width);
    bool (*status)(explorer *app, area place);
    // Draws in the lowest rows of the panes' space, and returns how many it takes from them.
    int (*banner)(explorer *app, area place);
    // Draws between the header and the status rows, in place of the usual layout, if it says so.
    bool (*layout)(explorer *app, area place);
    void (*draw_over)(explorer *app, area screen); // last of all
} feature;

#define FEATURE_ACTIONS(list) .actions = (list), .action_count = TS_COUNT(list)

extern const feature *const features[];
extern const size_t feature_count;

void *feature_state(explorer *app, const feature *owner);
const pane *pane_named(const char *name); // or NULL

mark line_mark(explorer *app, ts_location line);
mark cell_mark(explorer *app, memory_cell cell);
mark thread_mark(explorer *app, uint32_t block, uint32_t thread);
mark steps_mark(explorer *app, uint32_t block, uint64_t first, uint64_t last);

bool action_is_available(explorer *app, const action *row);
const action *action_for_key(explorer *app, const char *key); // or NULL

#endif
