// Two runs side by side, and the first moment at which they differ.
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/activity.h"
#include "explorer/arrays.h"
#include "explorer/features/findings.h"
#include "explorer/features/schedules.h"
#include "explorer/panes/panes.h"

// The left run is the view's, and the right one is its row.
typedef struct comparison {
    uint32_t shown, shown_before;    // runs, counted from 1
    struct ts_difference_side right; // where the right run stands
    uint64_t left_step;              // when the left one stands here; they step together
    ts_buffer words;
    explorer *sides[2]; // while they are drawn
} comparison;

static const pane compare_pane;

static comparison *state_of(explorer *app)
{
    return feature_state(app, &compare_feature);
}

static bool is_comparing(explorer *app)
{
    return app->view.overlay == &compare_pane;
}

static held_run *right_run(explorer *app)
{
    return app->runs.items[TS_MIN(app->view.row, app->runs.count - 1)];
}

static void run_changed(explorer *app)
{
    comparison *state = state_of(app);
    // Driving makes a run with each move; the one to compare with is where it began.
    bool is_move = app->view.overlay == &drive_pane && state->shown &&
                   run_has_order(app->runs.items[state->shown - 1], TS_ORDER_DRIVEN);
    if (state->shown != app->view.run + 1 && !is_move)
        state->shown_before = state->shown;
    state->shown = app->view.run + 1;
}

static void show_left(explorer *app, const struct ts_difference_side *side, uint32_t right)
{
    show_thread_step(app, side->launch, side->step, side->block, side->thread, side->region,
                     side->offset);
    app->view.overlay = &compare_pane;
    app->view.row = right;
    state_of(app)->left_step = app->view.step;
}

static struct ts_difference_side end_of(const held_run *run)
{
    const ts_recorded_run *record = run_record(run);
    uint32_t last = record->launch_count ? record->launch_count - 1 : 0;
    return (struct ts_difference_side){
        last, last < record->launch_count ? record->launches[last]->event_count : 0,
        .region = TS_NONE};
}

// The panes draw from an explorer, so the right run gets a copy that looks at it.
static explorer looking_right(explorer *app)
{
    const comparison *state = state_of(app);
    explorer right = *app;
    view_state view = fresh_view();
    view.run = (uint32_t)TS_MIN(app->view.row, app->runs.count - 1);
    view.launch = state->right.launch;
    view.step = state->right.step + app->view.step;
    view.step -= TS_MIN(view.step, state->left_step);
    view.block = state->right.block;
    view.thread = state->right.thread;
    view.thread_selected = app->view.thread_selected;
    view.region = state->right.region;
    view.offset = state->right.offset;
    view.hex = app->view.hex;
    view.overlay = &compare_pane;
    right.activity = NULL;
    right.placed.items = NULL;
    right.placed.count = right.placed.capacity = 0;
    explorer_look_at(&right, view);
    return right;
}

static uint32_t namesake(const explorer *side, const explorer *other, uint32_t region)
{
    for (uint32_t i = 0; other->timeline && i < other->launch->region_count; i++)
        if (strcmp(other->launch->regions[i].name, side->launch->regions[region].name) == 0)
            return i;
    return TS_NONE;
}

static bool differs(explorer *side, explorer *other, memory_cell cell)
{
    uint32_t region = namesake(side, other, cell.region);
    if (region == TS_NONE || cell.offset + cell.size > other->launch->regions[region].size)
        return false;
    ts_leaf leaf = part_of_array(side, cell.region, (int64_t)cell.offset, 1, NULL);
    leaf_value own = cell_value(side, cell.region, cell.block, leaf);
    leaf_value theirs = cell_value(other, region, cell.block, leaf);
    return leaf.type->kind != TS_TYPE_POINTER &&
           (own.written != theirs.written ||
            (own.written && memcmp(own.bytes, theirs.bytes, leaf.type->size) != 0));
}

// From `offset` on; the region's size if there is none. Pages that agree are passed over whole.
static uint64_t next_difference(explorer *app, explorer *right, uint32_t region, uint64_t offset)
{
    enum { PAGE = 4096 };
    uint32_t theirs = namesake(app, right, region);
    const ts_region *own = &app->launch->regions[region];
    bool is_result = theirs != TS_NONE && !own->is_internal && own->space != TS_SPACE_SHARED;
    uint64_t end = is_result ? TS_MIN(own->size, right->launch->regions[theirs].size) : 0;
    while (offset < end) {
        uint8_t bytes[2][PAGE];
        bool written[2][PAGE];
        uint64_t size = TS_MIN(end - offset, PAGE);
        ts_timeline_read(app->timeline, region, 0, offset, size, bytes[0], written[0]);
        ts_timeline_read(right->timeline, theirs, 0, offset, size, bytes[1], written[1]);
        for (uint64_t i = 0; i < size; i++)
            if ((bytes[0][i] != bytes[1][i] || written[0][i] != written[1][i]) &&
                differs(app, right, (memory_cell){region, 0, offset + i, 1}))
                return offset + i;
        offset += size;
    }
    return own->size;
}

// Selects, on both sides, the first cell that differs after the selected one.
static bool select_difference(explorer *app)
{
    memory_cell cell = {0};
    if (!app->timeline || right_run(app) == app->run)
        return false;
    explorer right = looking_right(app);
    selected_cell(app, &cell);
    for (cell.offset += cell.size; cell.region < app->launch->region_count;
         cell = (memory_cell){cell.region + 1}) {
        cell.offset = next_difference(app, &right, cell.region, cell.offset);
        if (cell.offset < app->launch->regions[cell.region].size) {
            explorer_select_cell(app, cell.region, cell.offset);
            state_of(app)->right.region = namesake(app, &right, cell.region);
            state_of(app)->right.offset = cell.offset;
            return true;
        }
    }
    return false;
}

static void next_cell(explorer *app, const request *asked)
{
    (void)asked;
    if (select_difference(app))
        return;
    app->view.region = TS_NONE;
    if (!select_difference(app))
        explorer_say(app, ROLE_TEXT, "No cell of a buffer differs at this moment.");
}

static void show_ends(explorer *app, uint32_t right)
{
    comparison *state = state_of(app);
    struct ts_difference_side left = end_of(app->run);
    show_left(app, &left, right);
    app->view.thread_selected = false;
    state->right = end_of(right_run(app));
    select_difference(app);
    ts_result *own = ts_result_of_run(run_reference(app->run));
    ts_result *other = ts_result_of_run(run_reference(right_run(app)));
    ts_buffer contrast = {0};
    ts_result_contrast(own, other, 1, &contrast);
    ts_buffer_clear(&state->words);
    ts_buffer_printf(&state->words, contrast.size ? "The left run:" : "The results are the same.");
    for (char *line = contrast.data, *end; line && (end = strchr(line, '\n')); line = end + 1)
        ts_buffer_printf(&state->words, " %.*s%c", (int)(end - line), line, end[1] ? ',' : '.');
    ts_buffer_printf(&state->words, " A * marks a cell that differs.");
    free(contrast.data);
    ts_result_free(own);
    ts_result_free(other);
}

static void compare(explorer *app, const request *asked)
{
    uint32_t before = state_of(app)->shown_before, count = (uint32_t)app->runs.count;
    (void)asked;
    if (count < 2)
        explorer_say(app, ROLE_TEXT,
                     "Make a second run first: v a variant, S a seed, O the other build.");
    else
        show_ends(app,
                  before && before - 1 != app->view.run ? before - 1 : (app->view.run + 1) % count);
}

static void change_right(explorer *app, const request *asked)
{
    uint32_t count = (uint32_t)app->runs.count, right = app->view.row;
    do
        right = (right + count + asked->preset) % count;
    while (right == app->view.run && count > 1);
    show_ends(app, right);
}

static void go_to_difference(explorer *app, const request *asked)
{
    comparison *state = state_of(app);
    const ts_run_ref runs[] = {run_reference(app->run), run_reference(right_run(app))};
    ts_difference_point point;
    (void)asked;
    ts_buffer_clear(&state->words);
    if (!ts_first_difference(runs, &point, &state->words))
        return;
    show_left(app, &point.sides[0], app->view.row);
    state->right = point.sides[1];
}

static void draw_side(explorer *side, area place)
{
    ts_buffer origin = {0};
    area title = take_rows(&place, 1);
    run_origin(side->run, &origin);
    if (side->module && !side->module->is_debug)
        ts_buffer_printf(&origin, ", optimised");
    area_fill(title, ROLE_TEXT, " ");
    int x = draw_format(title, 0, 0, ROLE_BADGE, " %s ", origin.data);
    const ts_run_info *info = &run_record(side->run)->info;
    x = draw_fitted(title, x + 1, 0, ROLE_STRONG, *info->variant ? info->variant : info->title);
    free(origin.data);
    if (!side->timeline)
        return;
    draw_format(title, x + 2, 0, ROLE_FAINT, "step %" PRIu64, side->view.step);
    draw_pane(side, &source_pane,
              take_rows(&place, wished_rows(side, &source_pane, place.width, place.height / 3)));
    draw_results(side, place);
}

static void draw(explorer *app, area body, area caption)
{
    (void)caption;
    comparison *state = state_of(app);
    if (right_run(app) == app->run)
        return;
    explorer right = looking_right(app);
    state->sides[0] = app;
    state->sides[1] = &right;
    area place = {body.canvas, body.x, body.y - 1, body.width, body.height + 1}; // with the title
    draw_side(app, take_column(&place, place.width / 2));
    size_t clickable = app->page.hotspots.count; // a click would act on the left run
    draw_side(&right, place);
    app->page.hotspots.count = clickable;
    state->sides[0] = state->sides[1] = NULL;
    activity_forget(&right);
    free(right.placed.items);
}

static mark mark_cell(explorer *side, memory_cell cell)
{
    explorer *const *sides = state_of(side)->sides, *other = sides[sides[0] == side];
    return other && differs(side, other, cell) ? (mark){"*", ROLE_ERROR | STYLE_BOLD} : (mark){0};
}

static int status_rows(explorer *app, int width)
{
    return is_comparing(app) ? wrapped_height(ts_buffer_text(&state_of(app)->words), width) : 0;
}

static bool status(explorer *app, area place)
{
    if (is_comparing(app))
        draw_wrapped(place, 0, ROLE_NARRATION, ts_buffer_text(&state_of(app)->words));
    return is_comparing(app);
}

#define SAVED_NUMBERS(X)                                                                           \
    X(right.launch)                                                                                \
    X(right.step) X(right.block) X(right.thread) X(right.region) X(right.offset) X(left_step)

static json_t *save(explorer *app)
{
    const comparison *state = state_of(app);
    json_t *saved = is_comparing(app) ? json_object() : NULL;
#define PUT(field) json_object_set_new(saved, #field, json_integer((json_int_t)state->field));
    SAVED_NUMBERS(PUT)
    json_object_set_new(saved, "words", json_string(ts_buffer_text(&state->words)));
    return saved;
}

static void restore(explorer *app, const json_t *saved)
{
    comparison *state = state_of(app);
    const char *words = json_string_value(json_object_get(saved, "words"));
#define TAKE(field) state->field = json_integer_value(json_object_get(saved, #field));
    SAVED_NUMBERS(TAKE)
    ts_buffer_clear(&state->words);
    ts_buffer_printf(&state->words, "%s", words ? words : "");
}

static void close_comparison(explorer *app)
{
    free(state_of(app)->words.data);
}

static bool can_compare(explorer *app)
{
    return !is_comparing(app) && !working_run(app);
}

static bool has_two_runs(explorer *app)
{
    return can_compare(app) && app->runs.count > 1;
}

static const pane compare_pane = {"compare", "Compare", PANE_SCREEN, draw, .row_is_run = true};

static const action actions[] = {
    {"compare", "C", NULL, compare, .hint = "C compare", .rank = 32, .when = has_two_runs},
    {"compare", "C", "compare this run with the one before, side by side", compare,
     .when = can_compare},
    {"first-difference", "Enter", "while comparing: go to the first difference", go_to_difference,
     .hint = "enter first difference", .rank = 1, .only_in = &compare_pane},
    {"next-differing-cell", "*", "the next cell that differs", next_cell, .hint = "* next cell",
     .rank = 2, .only_in = &compare_pane},
    {"compare-next", "Tab", "put another run on the right", change_right, FORWARDS,
     .hint = "tab another run", .rank = 2, .only_in = &compare_pane},
    {"compare-previous", "S-Tab", NULL, change_right, BACKWARDS, .only_in = &compare_pane},
};

static const pane *const panes[] = {&compare_pane, NULL};

const feature compare_feature = {
    "Schedules",
    FEATURE_ACTIONS(actions),
    .panes = panes,
    .state_size = sizeof(comparison),
    .close = close_comparison,
    .run_changed = run_changed,
    .mark_cell = mark_cell,
    .status_rows = status_rows,
    .status = status,
    .saved_as = "compare",
    .save = save,
    .restore = restore,
};
