// A Triton launch in its own terms: one program, and the tile of each of its loads and stores.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/tiles/tile_view.h"
#include "tiles/footprints.h"

enum { MOST_LIST_ROWS = 12, CELL_WIDTH = 2 };

typedef struct program_state {
    ts_tile_accesses accesses; // of `block`, if `is_known`
    uint32_t block;
    bool is_known;
} program_state;

static const pane program_pane;
static const mark marks[] = {[TS_CELL_APART] = {GLYPH_UNLIT, ROLE_FAINT},
                             [TS_CELL_MASKED] = {GLYPH_TO_COME, ROLE_WARNING},
                             [TS_CELL_USED] = {GLYPH_LIT, ROLE_GOOD},
                             [TS_CELL_OUTSIDE] = {GLYPH_ABORTED, ROLE_ERROR}};

static program_state *state_of(explorer *app)
{
    return feature_state(app, &programs_feature);
}

static bool is_triton(explorer *app)
{
    return app->module && app->module->dialect == TS_DIALECT_TRITON && tiles_of(app);
}

static const ts_tile_accesses *accesses_of(explorer *app)
{
    program_state *state = state_of(app);
    if (!state->is_known || state->block != app->view.block) {
        ts_tile_accesses_free(&state->accesses);
        if (is_triton(app))
            state->accesses = ts_block_accesses(tiles_of(app), app->view.block);
        state->block = app->view.block;
        state->is_known = true;
    }
    return &state->accesses;
}

static const ts_tile_access *selected(explorer *app)
{
    const ts_tile_accesses *accesses = accesses_of(app);
    return accesses->count ? &accesses->items[TS_MIN(app->view.row, accesses->count - 1)] : NULL;
}

static int draw_extent(explorer *app, area row, int x, style look, const ts_tile_access *access)
{
    x = draw_format(row, x, 0, look, "%s[", app->launch->regions[access->region].name);
    if (ts_matrix_of(tiles_of(app), access->region)->rows > 1)
        x = draw_format(row, x, 0, look, "%" PRId64 ":%" PRId64 ", ", access->rows[0],
                        access->rows[1]);
    return draw_format(row, x, 0, look, "%" PRId64 ":%" PRId64 "]", access->columns[0],
                       access->columns[1]);
}

static void draw_row(explorer *app, area row, const ts_tile_access *access)
{
    const char *verb = access->kind == TS_EVENT_LOAD    ? "load"
                       : access->kind == TS_EVENT_STORE ? "store"
                                                        : "atomic";
    int x = draw_format(row, 0, 0, ROLE_FAINT, "%s %4u  ",
                        access == selected(app) ? GLYPH_HERE : " ", access->location.line);
    x = draw_format(row, x, 0, ROLE_KEYWORD, "%-7s", verb);
    x = draw_extent(app, row, x, access == selected(app) ? ROLE_STRONG : ROLE_TEXT, access);
    if (access->counts[TS_CELL_MASKED])
        x = draw_format(row, x, 0, ROLE_WARNING, "  %" PRIu64 " masked",
                        access->counts[TS_CELL_MASKED]);
    if (access->counts[TS_CELL_OUTSIDE])
        draw_format(row, x, 0, ROLE_ERROR, "  %" PRIu64 " out of bounds",
                    access->counts[TS_CELL_OUTSIDE]);
}

// `rows` and `columns` are the part of the matrix to show. A single row wraps.
static void draw_map(area place, const ts_tile_access *access, const int64_t rows[2],
                     const int64_t columns[2])
{
    int64_t height = rows[1] - rows[0], width = columns[1] - columns[0],
            room = place.width / CELL_WIDTH;
    if (room < 1 || place.height < 1)
        return;
    bool wraps = height == 1;
    int64_t scale = wraps ? (width - 1) / (room * place.height) + 1
                          : TS_MAX((height - 1) / place.height, (width - 1) / room) + 1;
    int64_t count = wraps ? (width - 1) / scale + 1 : ((height - 1) / scale + 1) * room;
    uint8_t *uses = ts_alloc((size_t)count, 1);
    for (size_t i = 0; i < access->cells.count; i++) {
        const ts_covered_cell *cell = &access->cells.items[i];
        uses[(cell->row - rows[0]) / scale * room + (cell->column - columns[0]) / scale] |=
            1 << cell->use;
    }
    for (int64_t at = 0; at < count; at++) {
        mark shown = marks[uses[at] ? 31 - __builtin_clz(uses[at]) : TS_CELL_APART];
        if (uses[at] == (1 << TS_CELL_USED | 1 << TS_CELL_MASKED))
            shown.glyph = GLYPH_DONE;
        if (wraps || at % room * scale < width)
            area_fill(
                area_part(place, (int)(at % room) * CELL_WIDTH, (int)(at / room), CELL_WIDTH, 1),
                shown.look, shown.glyph);
    }
    free(uses);
}

static void draw_maps(explorer *app, area place, const ts_tile_access *access)
{
    const ts_matrix *whole = ts_matrix_of(tiles_of(app), access->region);
    const ts_region *region = &app->launch->regions[access->region];
    area left = take_column(&place, place.width / 2);
    draw_extent(app, area_row(left, 0), 0, ROLE_STRONG, access);
    draw_map(area_from(left, 0, 1), access, access->rows, access->columns);
    draw_format(place, 0, 0, ROLE_STRONG, "in %s, %s", region->name, region->type->name);
    draw_map(area_from(place, 0, 1), access,
             (int64_t[]){TS_MIN(access->rows[0], 0), TS_MAX(access->rows[1], (int64_t)whole->rows)},
             (int64_t[]){TS_MIN(access->columns[0], 0),
                         TS_MAX(access->columns[1], (int64_t)whole->pitch)});
}

static void draw(explorer *app, area body, area caption)
{
    const ts_tile_accesses *accesses = accesses_of(app);
    const ts_tile_access *access = selected(app);
    ts_dim3 grid = app->launch->grid;
    uint32_t block = app->view.block;
    int x = draw_format(caption, 0, 0, ROLE_TEXT, " (%u, %u, %u) of %u, %u, %u  ", block % grid.x,
                        block / grid.x % grid.y, block / grid.x / grid.y, grid.x, grid.y, grid.z);
    x = draw_legend_entry(caption, x, marks[TS_CELL_USED], "used");
    x = draw_legend_entry(caption, x, marks[TS_CELL_MASKED], "masked");
    draw_legend_entry(caption, x, marks[TS_CELL_OUTSIDE], "out of bounds");
    if (!access) {
        draw_text(body, 0, 0, ROLE_FAINT, "This program loads and stores nothing.");
        return;
    }
    area list = take_rows(
        &body, (int)TS_MIN(accesses->count, (size_t)TS_MIN(body.height / 3, MOST_LIST_ROWS)));
    int64_t first =
        page_start(access - accesses->items, (int64_t)accesses->count, TS_MAX(list.height, 1));
    for (int y = 0; y < list.height && (size_t)(first + y) < accesses->count; y++)
        draw_row(app, area_row(list, y), &accesses->items[first + y]);
    size_t length;
    const char *line = ts_source_line(&app->module->sources[access->location.source],
                                      access->location.line, &length);
    size_t indent = TS_MIN(strspn(line, " \t"), length);
    area_fill(area_row(body, 0), ROLE_RULE, GLYPH_RULE);
    draw_bytes(area_row(body, 1), 0, 0, ROLE_CURRENT, line + indent, length - indent);
    draw_maps(app, area_from(body, 0, 3), access);
}

static void move(explorer *app, int across, int down)
{
    if (across) {
        view_state view = app->view;
        view.block += (uint32_t)across;
        if (view.block - app->launch->first_traced < traced_blocks(app))
            explorer_set_view(app, view);
    }
    explorer_move_row(app, down, accesses_of(app)->count);
}

static void show_threads(explorer *app)
{
    const ts_tile_access *access = selected(app);
    explorer_show_overlay(app, NULL);
    show_tile_view(app, false);
    if (access)
        explorer_go(app, access->first_step);
}

static const pane program_pane = {"triton-program", "Program", PANE_PAGE, draw, move, show_threads};

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, app->view.overlay == &program_pane ? NULL : &program_pane);
}

static void pass_on(explorer *app, const request *asked)
{
    explorer_show_overlay(app, NULL);
    explorer_do(app, asked->preset > 0 ? "next-launch" : "previous-launch");
    if (!app->view.overlay && is_triton(app))
        explorer_show_overlay(app, &program_pane);
}

static void on_run_changed(explorer *app)
{
    state_of(app)->is_known = false;
    if (is_triton(app) && !app->view.step && !app->view.overlay && !is_replaying(app))
        explorer_show_overlay(app, &program_pane);
    else if (app->view.overlay == &program_pane && !is_triton(app))
        explorer_show_overlay(app, NULL);
}

static void on_close(explorer *app)
{
    ts_tile_accesses_free(&state_of(app)->accesses);
}

static const action actions[] = {
    {"program-view", "U", NULL, toggle, .hint = "U threads", .rank = 12, .only_in = &program_pane},
    {"program-next-launch", "C-n", NULL, pass_on, 1, "^N launch", .rank = 14,
     .only_in = &program_pane},
    {"program-previous-launch", "C-p", NULL, pass_on, -1, .only_in = &program_pane},
    {"program-view", "U", "a Triton program's loads and stores; h and l choose the program", toggle,
     .hint = "U program", .rank = 12, .when = is_triton},
};

static const pane *const panes[] = {&program_pane, NULL};

const feature programs_feature = {
    "Triton",          FEATURE_ACTIONS(actions),
    .panes = panes,    .state_size = sizeof(program_state),
    .close = on_close, .run_changed = on_run_changed,
};
