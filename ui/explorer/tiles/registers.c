// The current thread's register tiles as grids. Where each thread holds one number of the result,
// the grid is that number in every thread of the block.
#include <stdlib.h>

#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

enum { MOST_TILES = 4, MARGIN = 1, NARROWEST = 22, FEWEST_COLUMNS = 8 };

typedef struct register_grid {
    explorer *app;
    uint32_t variable;
    const ts_type *type;
    uint64_t rows, columns;
    bool is_across_threads, is_inferred;
    uint8_t *bytes; // of a tile, while it is drawn
    bool *written;
} register_grid;

static register_grid tile_grid(explorer *app, const ts_register_tile *tile)
{
    const ts_type *declared = app->module->variables[tile->variable].type;
    const ts_type *type = variable_type(app, tile->variable), *row = type;
    register_grid grid = {app,
                          tile->variable,
                          type == declared ? tile->type : type,
                          tile->rows,
                          .columns = tile->columns * ts_leaf_count(tile->element),
                          .is_inferred = tile->is_inferred};
    while (row->kind == TS_TYPE_ARRAY && row->element->kind == TS_TYPE_ARRAY)
        row = row->element;
    if (type != declared) {
        grid.columns = TS_MAX(ts_leaf_count(row), 1);
        grid.rows = ts_leaf_count(type) / grid.columns;
        grid.is_inferred = false;
    }
    return grid;
}

static size_t list_grids(explorer *app, register_grid grids[MOST_TILES])
{
    size_t total = 0, count = 0;
    const ts_register_tile *tiles = tiles_of(app) ? ts_register_tiles(tiles_of(app), &total) : NULL;
    for (size_t i = 0; i < total && count < MOST_TILES; i++)
        if (app->module->variables[tiles[i].variable].type->size <= TS_MAX_LOCAL_BYTES)
            grids[count++] = tile_grid(app, &tiles[i]);
    uint32_t sum = model_of(app)->accumulator, threads = block_threads(app);
    if (sum != TS_NONE && count < MOST_TILES) {
        ts_dim3 block = app->launch->block;
        uint64_t columns = block.y > 1 ? block.x : TS_MIN(threads, FEWEST_COLUMNS);
        while (block.y == 1 && columns * columns < threads)
            columns *= 2;
        grids[count++] = (register_grid){
            app,     sum, app->module->variables[sum].type, (threads + columns - 1) / columns,
            columns, true};
    }
    return count;
}

bool has_registers(explorer *app)
{
    register_grid grids[MOST_TILES];
    return list_grids(app, grids) > 0;
}

static bool is_selected(const register_grid *grid)
{
    const view_state *view = &grid->app->view;
    return view->region == TS_NONE && view->variable.variable == grid->variable;
}

// The cursor counts the leaves of the declared type, which the user may have replaced.
static uint64_t index_of_interest(const register_grid *grid)
{
    const explorer *app = grid->app;
    if (grid->is_across_threads)
        return app->view.thread;
    if (!is_selected(grid))
        return 0;
    const ts_type *declared = app->module->variables[grid->variable].type;
    return ts_leaf_by_index(declared, app->view.variable.leaf, NULL).offset *
           ts_leaf_count(grid->type) / grid->type->size;
}

static void read_row(void *context, uint64_t row, uint64_t column, size_t count, bool is_drawn,
                     grid_cell *cells)
{
    (void)is_drawn;
    const register_grid *grid = context;
    explorer *app = grid->app;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = row * grid->columns + column + i;
        cells[i] = (grid_cell){0};
        if (grid->is_across_threads && index < block_threads(app)) {
            cells[i].value = variable_value(app, app->view.block, (uint32_t)index,
                                            (variable_part){grid->variable});
            cells[i].click =
                (request){.action = "select-thread", .numbers = {app->view.block, (int64_t)index}};
        } else if (!grid->is_across_threads && index < ts_leaf_count(grid->type)) {
            ts_leaf leaf = ts_leaf_by_index(grid->type, index, NULL);
            cells[i].value =
                make_value(leaf.type, grid->bytes + leaf.offset, grid->written + leaf.offset);
        }
        if (index == index_of_interest(grid) && (is_selected(grid) || grid->is_across_threads))
            cells[i].look = is_selected(grid) ? ROLE_STRONG | STYLE_REVERSE
                                              : ROLE_WRITTEN | STYLE_BOLD | STYLE_UNDERLINE;
    }
}

static value_grid open_grid(register_grid *grid)
{
    explorer *app = grid->app;
    uint64_t size = app->module->variables[grid->variable].type->size,
             kept = index_of_interest(grid);
    grid->bytes = ts_alloc(size + 1, 1);
    grid->written = ts_alloc(size + 1, sizeof *grid->written);
    ts_timeline_variable(app->timeline, app->view.block, app->view.thread, grid->variable,
                         grid->bytes, grid->written);
    bool counts_threads = grid->is_across_threads && app->launch->block.y == 1;
    return (value_grid){{{0, grid->rows}, {0, grid->columns}},
                        kept / grid->columns,
                        kept % grid->columns,
                        .row_stride = counts_threads ? grid->columns : 0,
                        .read = read_row,
                        .context = grid};
}

static void close_grid(register_grid *grid)
{
    free(grid->bytes);
    free(grid->written);
}

int registers_width(explorer *app, int most)
{
    register_grid grids[MOST_TILES];
    if (!list_grids(app, grids))
        return 0;
    value_grid values = open_grid(&grids[0]);
    int width = grid_width(app, &values, most) + MARGIN;
    close_grid(&grids[0]);
    return TS_MIN(TS_MAX(width, NARROWEST), most);
}

static void draw_one(explorer *app, register_grid *grid, area place)
{
    area title = draw_panel_title(place, app->module->variables[grid->variable].name, ROLE_WRITTEN,
                                  app->view.focus == &tiles_pane && is_selected(grid));
    char *shape = ts_format("%s%u" GLYPH_TIMES "%u ", grid->is_inferred ? GLYPH_INFERRED : "",
                            (unsigned)grid->rows, (unsigned)grid->columns);
    char *holder = ts_format("of t%u ", app->view.thread);
    bool has_room = text_width(shape) + text_width(holder) < title.width;
    int x = grid->is_across_threads
                ? draw_text(title, 0, 0, ROLE_TEXT, "of each thread ")
                : draw_format(title, 0, 0, ROLE_TEXT, "%s%s", has_room ? shape : "", holder);
    free(shape);
    free(holder);
    value_grid values = open_grid(grid);
    if (app->view.tile_zoom == ZOOM_OUT && place.height > 1)
        draw_grid_heat(&values, area_from(place, MARGIN, 1), area_from(title, x, 0));
    else
        draw_grid(app, &values, area_from(place, MARGIN, 1), area_from(title, x, 0));
    close_grid(grid);
}

// From the selected one on, each takes the rows that it needs, while there are any.
void draw_registers(explorer *app, area place)
{
    register_grid grids[MOST_TILES];
    size_t count = list_grids(app, grids), first = 0;
    uint64_t above = 0;
    for (size_t i = 0; i < count; above += grids[i++].rows + 1)
        first = is_selected(&grids[i]) && above + 2 > (uint64_t)place.height ? i : first;
    for (size_t i = first; i < count && place.height > 1; i++) {
        int rows = (int)TS_MIN(grids[i].rows, INT16_MAX) + 1;
        bool has_heading = grids[i].rows > 1 && (i + 1 == count || place.height > rows + 4);
        draw_one(app, &grids[i], take_rows(&place, rows + has_heading));
    }
}

static void select_index(explorer *app, const register_grid *grid, uint64_t index)
{
    const ts_type *declared = app->module->variables[grid->variable].type;
    view_state view = app->view;
    view.focus = &tiles_pane;
    view.region = TS_NONE;
    view.thread_selected = true;
    view.variable = (variable_part){grid->variable};
    if (grid->is_across_threads)
        view.thread = (uint32_t)TS_MIN(index, block_threads(app) - 1);
    else
        view.variable.leaf = (uint32_t)(TS_MIN(index, ts_leaf_count(grid->type) - 1) *
                                        ts_leaf_count(declared) / ts_leaf_count(grid->type));
    explorer_set_view(app, view);
}

bool select_registers(explorer *app)
{
    register_grid grids[MOST_TILES];
    if (!list_grids(app, grids))
        return false;
    select_index(app, &grids[0], index_of_interest(&grids[0]));
    return true;
}

// Off the top or the bottom of one grid lies the next.
void move_in_registers(explorer *app, int across, int down)
{
    register_grid grids[MOST_TILES];
    size_t count = list_grids(app, grids), at = 0;
    while (at < count && !is_selected(&grids[at]))
        at++;
    if (at == count) {
        select_registers(app);
        return;
    }
    const register_grid *grid = &grids[at];
    int64_t index = (int64_t)index_of_interest(grid), columns = (int64_t)grid->columns;
    int64_t row = index / columns + down, last = (int64_t)grid->rows - 1;
    size_t next = at + (row < 0 && row == down ? (size_t)-1 : row > last && row - down == last);
    int64_t column = TS_MAX(0, TS_MIN(index % columns + across, columns - 1));
    if (next != at && next < count)
        select_index(app, &grids[next], index_of_interest(&grids[next]));
    else
        select_index(app, grid, (uint64_t)(TS_MAX(0, TS_MIN(row, last)) * columns + column));
}
