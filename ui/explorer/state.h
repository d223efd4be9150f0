// The explorer's state, and what features do to it. Nothing here needs a terminal.
#ifndef EXPLORER_STATE_H
#define EXPLORER_STATE_H

#include "explorer/explorer.h"
#include "explorer/feature.h"
#include "explorer/screen/input.h"
#include "explorer/screen/terminal.h"
#include "lesson/lesson.h"
#include "run/worker.h"

#define FEW_BLOCKS 4 // up to this many are shown together

typedef enum follow_mode { FOLLOW_ALL, FOLLOW_BLOCK, FOLLOW_THREAD } follow_mode;

enum { ZOOM_USUAL, ZOOM_IN, ZOOM_OUT, ZOOMS }; // matrices as numbers; tiles as heat

// One scalar of a variable: `leaf` counts as in ts_leaf_by_index.
typedef struct variable_part {
    uint32_t variable, leaf; // the variable is TS_NONE for none
} variable_part;

// All that decides what the panes show, at any size of terminal: even scrolling follows from it.
typedef struct view_state {
    uint32_t run, launch;
    uint64_t step;
    uint32_t block, thread; // the latest event's, unless a thread is selected
    bool thread_selected;
    follow_mode follow; // whose events the steps stop at
    uint32_t region;    // of the selected cell, or TS_NONE
    uint64_t offset;
    variable_part variable; // selected in the table
    variable_part colour;   // by which the threads are coloured
    ts_location line;       // selected in the source; line 0 stays with the thread
    uint32_t pan;           // columns by which the source or printf is scrolled sideways
    uint32_t stop;          // of the lesson, or TS_NONE
    bool answered;          // the stop's question
    const pane *focus;
    const pane *side;    // takes the printf pane's place; or NULL
    const pane *overlay; // or NULL
    uint32_t row;        // the overlay's cursor
    bool full_screen, hex, threads_zoomed_out, memory_zoomed_out;
    bool tile_view;              // it stays while the source or the timeline has the keys
    bool logical_order;          // shared tiles are shown as they lie in their global matrix
    uint32_t paint, tile_zoom;   // a ts_paint, and a zoom as above
    uint32_t open_fold, operand; // on the page of a computation; the fold may be TS_NONE
} view_state;

typedef struct held_run {
    ts_recording *recording;
    uint32_t index;    // within the recording
    uint32_t revision; // goes up when another recording takes this one's place
    bool owns_recording;
    ts_target *target;            // from which to run it again; may be NULL
    const ts_target *file_target; // that opened its recording; may be NULL
    ts_worker *worker;            // while it runs
    ts_run_origin origin;
    ts_timeline *timeline;  // of the launch last shown
    struct ts_tiles *tiles; // likewise, through tiles_of
    ts_lesson *lesson;      // through run_lesson
    double started;
} held_run;

typedef struct placed_pane {
    const pane *which;
    area body, whole;
} placed_pane;

struct explorer {
    explorer_options options;
    view_state view;
    TS_VECTOR(held_run *) runs; // only ever added to
    held_run *pending;          // a run that has nothing to show yet

    // These follow from the view. All but `run` are NULL in a run with no launch.
    held_run *run;
    ts_timeline *timeline;
    const ts_launch *launch;
    const ts_module *module;

    canvas page; // the latest frame
    TS_VECTOR(placed_pane) placed;
    const theme *palette;
    bool is_presenting;
    terminal *screen; // NULL when there is none

    ts_buffer message; // until the next action
    style message_look;
    bool message_is_aside; // it stands above the narration, not in its place
    ts_buffer report;      // the text of the report page
    char last_key[sizeof((input_event){0}).key];
    struct {
        const char *action; // NULL unless a prompt is open
        ts_buffer label, text;
    } prompt;

    struct activity *activity;
    struct array_shelf *shelf;
    void **feature_states;
    bool quitting;
    ts_error failure; // why it had to quit
};

// state.c

explorer *explorer_new(const explorer_options *options); // call canvas_set_locale first
void explorer_free(explorer *app);
view_state fresh_view(void);
// Shows a view from anywhere, even a file: what the run does not have is put right.
void explorer_set_view(explorer *app, view_state wanted);
// Likewise, but no feature is told. Returns whether that is another launch.
bool explorer_look_at(explorer *app, view_state wanted);
void explorer_show_launch(explorer *app, uint32_t run, uint32_t launch); // at step 0
void explorer_go(explorer *app, uint64_t step); // and on to that event's thread, unless selected
void explorer_select_thread(explorer *app, uint32_t block, uint32_t thread);
void explorer_select_cell(explorer *app, uint32_t region, uint64_t offset);
void explorer_show_overlay(explorer *app, const pane *overlay); // NULL closes it
void explorer_move_row(explorer *app, int down, size_t count);  // the overlay's cursor
void explorer_tell_run_changed(explorer *app);

bool has_run(explorer *app);
const pane *active_pane(const explorer *app); // the one that has the keys
bool shows_tiles(const explorer *app);        // so that arrays have their inferred shapes
bool selected_cell(const explorer *app, memory_cell *cell);
uint32_t block_threads(const explorer *app);
uint32_t traced_blocks(const explorer *app);                   // from launch->first_traced; never 0
uint32_t shown_blocks(const explorer *app, uint32_t *first);   // all of a few, or the current one
ts_location site_location(const explorer *app, uint32_t site); // line 0 for TS_NONE
ts_location current_line(const explorer *app);                 // where the current thread stands
ts_location selected_line(const explorer *app);                // that, or the one selected

// dispatch.c

bool explorer_request(explorer *app, request asked); // false if no such action works just now
bool explorer_do(explorer *app, const char *name);
void explorer_input(explorer *app, const input_event *event); // clicks refer to the latest frame
void explorer_say(explorer *app, style look, const char *format, ...) TS_PRINTF(3);
// Takes a line of text, and hands it to the action on Enter.
void explorer_prompt(explorer *app, const char *label, const char *action_name);

// runs.c

// Takes over the target and starts it. The view moves to its run once that has a launch; if it
// gives none, the view stays and the report page says why.
void explorer_start(explorer *app, ts_target *target);
// Likewise, with a worker of the caller's making, which also sets the run's recording.
typedef ts_worker *worker_starter(explorer *app, held_run *run, ts_error *error);
void explorer_start_with(explorer *app, ts_target *target, worker_starter *start_worker);
void explorer_drop_pending(explorer *app);
// Returns the new run's index, without showing it.
uint32_t explorer_add_run(explorer *app, ts_recording *recording, uint32_t index, bool owned);
void explorer_wait(explorer *app);                     // until no worker runs
void explorer_report(explorer *app, const char *text); // on a page that scrolls
void run_free(held_run *run);
const ts_recorded_run *run_record(const held_run *run);
ts_lesson *run_lesson(held_run *run);                  // NULL until the run has ended
void run_origin(const held_run *run, ts_buffer *text); // "H100 live", "simulator, seed 7"

// frame.c and layout.c

void explorer_draw(explorer *app, int width, int height);     // onto app->page
void draw_pane(explorer *app, const pane *which, area place); // a title row, then its body
area placed_body(const explorer *app, const pane *which);     // in the latest frame
area take_column(area *rest, int width); // off the left, with a divider after it
area take_rows(area *rest, int height);
int wished_rows(explorer *app, const pane *which, int most_width, int most_height);
void draw_results(explorer *app, area place); // the memory, above printf if there is any
void draw_tiled_panes(explorer *app, area place);

#endif
