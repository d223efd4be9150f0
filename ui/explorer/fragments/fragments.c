// The fragment view: the current warp's latest tensor-core instruction, as whole matrices.
#include <stdlib.h>

#include "explorer/arrays.h"
#include "explorer/features/features.h"
#include "explorer/fragments/panels.h"
#include "explorer/panes/panes.h"
#include "explorer/walk/scene.h"

enum { FEWEST_SOURCE_ROWS = 4 };

typedef struct fragment_view {
    ts_fragment_reader *reader;
    fragment_cursor cursor; // it keeps its place even where the present operand is smaller
} fragment_view;

static fragment_view *view_of(explorer *app)
{
    return feature_state(app, &fragments_feature);
}

static void close_reader(explorer *app)
{
    ts_fragment_reader_close(view_of(app)->reader);
    view_of(app)->reader = NULL;
}

// The warp's latest or else its next. A warp that has none, such as a producer, shows the block's.
static const ts_matrix_work *current_work(explorer *app)
{
    const uint32_t warps[] = {app->view.thread / TS_WARP_SIZE, TS_NONE};
    uint64_t step = TS_NO_STEP;
    for (size_t i = 0; step == TS_NO_STEP && i < 2 * TS_COUNT(warps); i++) {
        bool backwards = i % 2 == 0;
        step = ts_find_matrix_work(app->timeline, app->view.step + backwards, backwards,
                                   app->view.block, warps[i / 2]);
    }
    fragment_view *view = view_of(app);
    if (step == TS_NO_STEP)
        return NULL;
    if (!view->reader)
        view->reader = ts_fragment_reader_open(app->timeline);
    return ts_read_fragments(view->reader, step);
}

static fragment_cursor cursor_in(explorer *app, const ts_matrix_work *work)
{
    fragment_cursor cursor = view_of(app)->cursor;
    cursor.operand = TS_MIN(cursor.operand, work->operand_count - 1);
    const ts_fragment *layout = work->operands[cursor.operand].layout;
    cursor.place.row = (uint16_t)TS_MIN(cursor.place.row, layout->rows - 1);
    cursor.place.column = (uint16_t)TS_MIN(cursor.place.column, layout->columns - 1);
    return cursor;
}

static void draw_caption(explorer *app, const ts_matrix_work *work, area caption)
{
    static const char *const effects[] = {[TS_MATRIX_LOAD] = "loads",
                                          [TS_MATRIX_STORE] = "stores",
                                          [TS_MATRIX_MOVE] = "transposes",
                                          [TS_MATRIX_MULTIPLY] = "D = A" GLYPH_TIMES "B + C",
                                          [TS_MATRIX_ASYNC_MULTIPLY] = "D = A" GLYPH_TIMES "B + C"};
    const ts_site *site = &app->module->sites[work->site];
    ts_buffer text = {0};
    ts_buffer_printf(&text, " w%u, %s", work->warp, work->step > app->view.step ? "next at " : "");
    ts_line_text(app->launch, site_location(app, work->origin), &text);
    ts_buffer_printf(&text, ": %s ", effects[work->matrix.kind]);
    int x = draw_text(caption, 0, 0, ROLE_STRONG, text.data);
    ts_buffer_clear(&text);
    ts_buffer_printf(&text, "%s ", app->module->instructions[site->instruction].name);
    draw_fitted(caption, x, 0, ROLE_FAINT, text.data);
    free(text.data);
}

static void draw(explorer *app, area body, area caption)
{
    const ts_matrix_work *work = current_work(app);
    if (!work) {
        draw_wrapped(area_from(body, 1, 0), 0, ROLE_TEXT,
                     "This block runs no ldmatrix, stmatrix, mma, wmma or wgmma.");
        return;
    }
    fragment_cursor cursor = cursor_in(app, work);
    draw_caption(app, work, caption);
    ts_buffer text = {0};
    describe_fragment_element(app, work, cursor, &text);
    draw_fitted(take_rows(&body, 1), 1, 0, ROLE_TEXT, text.data);
    free(text.data);
    take_rows(&body, draw_fragment_panels(app, work, cursor, body));
    if (body.height >= FEWEST_SOURCE_ROWS)
        draw_pane(app, &source_pane, body);
}

static void move(explorer *app, int across, int down)
{
    const ts_matrix_work *work = current_work(app);
    if (!work)
        return;
    ts_matrix_place from = cursor_in(app, work).place;
    view_of(app)->cursor.place = (ts_matrix_place){(uint16_t)TS_MAX(from.row + down, 0),
                                                   (uint16_t)TS_MAX(from.column + across, 0)};
}

static const pane fragments_pane = {"fragments", "Fragments", PANE_SCREEN, draw, move};

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, app->view.overlay == &fragments_pane ? NULL : &fragments_pane);
}

static void go_on(explorer *app, const request *asked)
{
    const ts_matrix_work *work = current_work(app);
    if (!work)
        return;
    uint64_t step = ts_find_matrix_work(app->timeline, TS_MIN(work->step, app->view.step),
                                        asked->preset == BACKWARDS, work->block, work->warp);
    if (step == TS_NO_STEP)
        explorer_say(app, ROLE_TEXT, "Warp %u has no %s tensor-core instruction.", work->warp,
                     asked->preset == BACKWARDS ? "earlier" : "later");
    else
        explorer_go(app, step);
}

static void change_operand(explorer *app, const request *asked)
{
    const ts_matrix_work *work = current_work(app);
    if (work)
        view_of(app)->cursor.operand =
            (cursor_in(app, work).operand + work->operand_count + (uint32_t)asked->preset) %
            work->operand_count;
}

static void change_aspect(explorer *app, const request *asked)
{
    (void)asked;
    view_of(app)->cursor.aspect = (view_of(app)->cursor.aspect + 1) % ASPECTS;
}

void show_fragment_lanes(explorer *app, bool shows_lanes)
{
    view_of(app)->cursor = (fragment_cursor){.aspect = shows_lanes ? SHOW_LANES : SHOW_VALUES};
}

static void select_element(explorer *app, const request *asked)
{
    fragment_cursor *cursor = &view_of(app)->cursor;
    cursor->operand = (uint32_t)asked->numbers[0];
    cursor->place = (ts_matrix_place){(uint16_t)asked->numbers[1], (uint16_t)asked->numbers[2]};
}

static json_t *save(explorer *app)
{
    const fragment_cursor *cursor = &view_of(app)->cursor;
    return app->view.overlay != &fragments_pane
               ? NULL
               : json_pack("{sisisisi}", "operand", cursor->operand, "row", cursor->place.row,
                           "column", cursor->place.column, "aspect", cursor->aspect);
}

static void restore(explorer *app, const json_t *saved)
{
    view_of(app)->cursor =
        (fragment_cursor){(uint32_t)scene_number(saved, "operand", UINT16_MAX, 0),
                          {(uint16_t)scene_number(saved, "row", UINT16_MAX, 0),
                           (uint16_t)scene_number(saved, "column", UINT16_MAX, 0)},
                          scene_number(saved, "aspect", ASPECTS - 1, 0)};
}

static bool has_tensor_cores(explorer *app)
{
    for (uint32_t i = 0; app->module && i < app->module->site_count; i++)
        if (app->module->sites[i].is_matrix)
            return true;
    return false;
}

static const action actions[] = {
    {"fragments", "*", NULL, toggle, .hint = "* fragments", .rank = 36, .when = has_tensor_cores},
    {"fragments", "*", "tensor-core fragments as matrices, with lanes and registers",
     .run = toggle},
    {"next-fragments", "Right Enter", NULL, go_on, FORWARDS, GLYPH_LEFT GLYPH_RIGHT " instruction",
     5, &fragments_pane},
    {"previous-fragments", "Left", NULL, go_on, BACKWARDS, .only_in = &fragments_pane},
    {"next-operand", "Tab", NULL, change_operand, FORWARDS, "tab matrix", 6, &fragments_pane},
    {"previous-operand", "S-Tab", NULL, change_operand, BACKWARDS, .only_in = &fragments_pane},
    {"fragment-aspect", "a", NULL, change_aspect, .hint = "a values, lanes, registers", .rank = 7,
     .only_in = &fragments_pane},
    {"select-element", .run = select_element},
};

static const pane *const panes[] = {&fragments_pane, NULL};

const feature fragments_feature = {"Looking around",        FEATURE_ACTIONS(actions),
                                   .panes = panes,          .state_size = sizeof(fragment_view),
                                   .close = close_reader,   .run_changed = close_reader,
                                   .saved_as = "fragments", .save = save,
                                   .restore = restore};
