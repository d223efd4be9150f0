// The block's shared arrays with their values, each titled with where its tile came from.
#include <inttypes.h>
#include <stdlib.h>

#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

enum { NARROWEST_PANEL = 34, LOWEST_PANEL = 8, MOST_STAGES_SHOWN = 4, MARGIN = 1 };

typedef struct panel {
    const matrix *of;
    uint64_t stage;
} panel;

typedef TS_VECTOR(panel) panel_list;

const patch *logical_patch(explorer *app, const matrix *shared, uint64_t stage)
{
    if (!app->view.logical_order || !matrix_is_shared(shared))
        return NULL;
    const patch *tile = stage_patch(app, shared, stage, true);
    return tile ? tile : stage_patch(app, shared, stage, false);
}

typedef struct logical_reader {
    const matrix_reader *physical;
    const patch *tile;
    matrix global;
} logical_reader;

static void read_logically(void *context, uint64_t row, uint64_t column, size_t count,
                           bool is_drawn, grid_cell *cells)
{
    const logical_reader *reader = context;
    const matrix *shared = &reader->physical->shown, *global = &reader->global;
    explorer *app = reader->physical->app;
    for (size_t i = 0; i < count; i++) {
        uint64_t element = row * global->pitch + column + i;
        memory_cell cell = {global->array->region, app->view.block,
                            element_offset(global, element)};
        cell_link link = link_of(app, cell, reader->tile->last_step);
        uint64_t place = link.other.offset - shared->array->offset;
        cells[i] = (grid_cell){0};
        if (link.other.region == shared->array->region && place < shared->array->memory.size &&
            link.step >= reader->tile->first_step && link.step <= reader->tile->last_step)
            read_matrix_cells(reader->physical, place * shared->fields / shared->element->size, 1,
                              is_drawn, &cells[i]);
    }
}

// Its rows and columns are those of the global matrix.
static value_grid logical_grid(logical_reader *reader, uint64_t offset_in_view)
{
    explorer *app = reader->physical->app;
    memory_cell cell = {reader->physical->shown.array->region, app->view.block, offset_in_view};
    cell = link_of(app, cell, reader->tile->last_step).other;
    box kept = cell.region == reader->global.array->region
                   ? element_box(&reader->global, cell.offset)
                   : (box){0};
    return (value_grid){.cells = bounds_of(&reader->tile->boxes),
                        .row = kept.rows.begin,
                        .column = kept.columns.begin,
                        .row_stride = reader->global.is_flat ? reader->global.pitch : 0,
                        .read = read_logically,
                        .context = reader};
}

static void describe_patch(const explorer *app, const patch *tile, ts_buffer *text)
{
    matrix global = matrix_of(tile->global);
    ts_buffer_printf(text, "%s %s", tile->is_load ? GLYPH_FROM : GLYPH_TO,
                     tile->first_step > app->view.step ? "next " : "");
    describe_boxes(&global, &tile->boxes, text);
    ts_buffer_printf(text, " ");
}

// Draws the text only if it fits, with a column to spare for the arrows.
static void add_to_title(area *title, style look, ts_buffer *text)
{
    if (text->size && text_width(text->data) < title->width)
        *title = area_from(*title, draw_text(*title, 0, 0, look, text->data), 0);
    ts_buffer_clear(text);
}

static void add_patch_to_title(explorer *app, area *title, const patch *tile, ts_buffer *text)
{
    if (!tile)
        return;
    describe_patch(app, tile, text);
    add_to_title(title,
                 tile->first_step > app->view.step ? ROLE_FAINT
                                                   : matrix_hue(app, tile->global->region),
                 text);
    if (tile->layout != TS_LAYOUT_PLAIN && !app->view.logical_order)
        ts_buffer_printf(text, "%s ", ts_layout_name(tile->layout));
    add_to_title(title, ROLE_FAINT, text);
}

static area draw_title(explorer *app, panel shown, area place)
{
    const matrix *of = shown.of;
    const patch *in = stage_patch(app, of, shown.stage, true);
    const patch *out = stage_patch(app, of, shown.stage, false);
    ts_buffer text = {0};
    ts_buffer_printf(&text, "%s", of->array->memory.name);
    if (of->stages > 1)
        ts_buffer_printf(&text, "[%" PRIu64 "]", shown.stage);
    bool has_cursor = app->view.focus == &tiles_pane && array_is_selected(app, of->array) &&
                      stage_at(of, app->view.offset) == shown.stage;
    area title = draw_panel_title(
        place, text.data, in ? matrix_hue(app, in->global->region) : ROLE_STRONG, has_cursor);
    // The way out matters more than the way in once it has begun.
    const patch *first =
        !in || (out && out->first_step <= app->view.step && out->first_step > in->first_step) ? out
                                                                                              : in;
    ts_buffer_clear(&text);
    if (first)
        describe_patch(app, first, &text);
    area spare = area_from(title, text_width(ts_buffer_text(&text)), 0);
    ts_buffer_clear(&text);
    if (logical_patch(app, of, shown.stage))
        ts_buffer_printf(&text, "in logical order");
    else
        describe_matrix_shape(of, &text);
    ts_buffer_printf(&text, " ");
    // That a tile is transposed or swizzled says more than its shape.
    bool names_layout = first && first->layout != TS_LAYOUT_PLAIN && !app->view.logical_order;
    int layout_width = names_layout ? text_width(ts_layout_name(first->layout)) + 1 : 0;
    if (text_width(text.data) < spare.width - (layout_width < spare.width ? layout_width : 0))
        add_to_title(&title, ROLE_TEXT, &text);
    ts_buffer_clear(&text);
    add_patch_to_title(app, &title, first, &text);
    add_patch_to_title(app, &title, first == in ? out : in, &text);
    free(text.data);
    return title;
}

void draw_shared_stage(explorer *app, const matrix *of, uint64_t stage, area place)
{
    matrix_reader reader = {app, *of, stage, cursor_link(app).other};
    uint64_t offset;
    byte_of_interest(app, of->array, &offset);
    value_grid grid = matrix_grid(&reader, offset);
    logical_reader logical = {&reader, logical_patch(app, of, stage)};
    if (logical.tile) {
        logical.global = matrix_of(logical.tile->global);
        grid = logical_grid(&logical, offset);
    }
    area title = draw_title(app, (panel){of, stage}, place), body = area_from(place, MARGIN, 1);
    *stride_in(app, of) = (stride){1, 1};
    if (app->view.tile_zoom == ZOOM_OUT && body.height > 0) {
        matrix_map map = draw_grid_heat(&grid, body, title);
        *stride_in(app, of) = (stride){map.across, map.down};
    } else {
        draw_grid(app, &grid, body, title);
    }
}

// Every stage if there is room; else for each array the stage of interest.
static panel_list list_panels(explorer *app, size_t room, size_t *interest)
{
    const matrix_list *all = &model_of(app)->shareds;
    panel_list panels = {0};
    uint64_t stages = 0, offset;
    uint32_t youngest = TS_NONE;
    for (size_t i = 0; i < all->count; i++)
        stages += all->items[i].stages;
    for (const matrix *of = all->items; of < all->items + all->count; of++) {
        uint32_t age = byte_of_interest(app, of->array, &offset);
        if (age < youngest && (age == 0 || app->view.region == TS_NONE)) {
            youngest = age;
            *interest = panels.count;
        }
        bool is_whole = stages <= room && of->stages <= MOST_STAGES_SHOWN;
        for (uint64_t stage = 0; stage < (is_whole ? of->stages : 1); stage++)
            TS_PUSH(panels,
                    (panel){of, is_whole ? stage : TS_MIN(stage_at(of, offset), of->stages - 1)});
    }
    return panels;
}

static int panels_across(int width)
{
    return TS_MAX(1, (width + 1) / (NARROWEST_PANEL + 1));
}

static int wished_width(explorer *app, panel shown, int most)
{
    matrix_reader reader = {app, *shown.of, shown.stage, .linked.region = TS_NONE};
    value_grid grid = matrix_grid(&reader, shown.of->array->offset);
    const patch *logical = logical_patch(app, shown.of, shown.stage);
    return logical ? most : TS_MAX(NARROWEST_PANEL, grid_width(app, &grid, most) + MARGIN);
}

// A panel that needs less than its share leaves the rest to those that need more.
static void draw_band(explorer *app, const panel *panels, int count, area band)
{
    int *widths = ts_alloc((size_t)count, sizeof *widths);
    int room = band.width - count + 1, share = room / count, wide = 0;
    for (int i = 0; i < count; i++) {
        widths[i] = wished_width(app, panels[i], band.width);
        wide += widths[i] > share;
        room -= widths[i] > share ? 0 : widths[i];
    }
    for (int i = 0; i < count; i++) {
        int width = !wide ? share : widths[i] > share ? room / wide : widths[i];
        draw_shared_stage(app, panels[i].of, panels[i].stage,
                          i + 1 < count ? take_column(&band, width) : band);
    }
    free(widths);
}

void draw_shared_tiles(explorer *app, area place)
{
    int across = panels_across(place.width), bands = TS_MAX(1, place.height / LOWEST_PANEL);
    size_t interest = 0;
    panel_list panels = list_panels(app, (size_t)across * (size_t)bands, &interest);
    int count = TS_MIN((int)panels.count, across * bands);
    int first = (int)page_start((int64_t)interest, (int64_t)panels.count, count);
    bands = (count + across - 1) / across;
    area rest = place;
    rest.height -= count < (int)panels.count;
    for (int done = 0; panels.count && bands; bands--) {
        int in_band = (count - done + bands - 1) / bands;
        draw_band(app, panels.items + first + done, in_band, take_rows(&rest, rest.height / bands));
        done += in_band;
    }
    if (count < (int)panels.count) {
        char *note = ts_format(" +%zu more ", panels.count - (size_t)count);
        draw_right(place, place.width, place.height - 1, ROLE_KEY, note);
        free(note);
    }
    free(panels.items);
}

int shared_tiles_height(explorer *app, int width)
{
    const matrix_list *all = &model_of(app)->shareds;
    uint64_t tallest = 0, across = (uint64_t)panels_across(width);
    for (size_t i = 0; i < all->count; i++)
        tallest = TS_MAX(tallest, all->items[i].stage_rows + 2);
    uint64_t bands = (all->count + across - 1) / across;
    return (int)TS_MIN(bands * TS_MAX(tallest, bands > 1 ? LOWEST_PANEL : 0), INT16_MAX);
}
