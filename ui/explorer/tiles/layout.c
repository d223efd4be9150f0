// Where the parts of the tile view go. The matrices lie above the shared tiles. On a wide screen
// the source stands beside the matrices and the registers beside the tiles; on a narrow one the
// registers stand beside the matrices, and the source lies below everything.
#include <stdlib.h>

#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

enum {
    WIDE = 120,
    NARROWEST_SOURCE = 60,
    NARROWEST_REGISTERS = 18,
    FEWEST_SOURCE_ROWS = 4,
    FEWEST_SHARED_ROWS = 4,
    FEWEST_WIDE_ROWS = 12,
    TIMELINE_ROWS = 2,
};

// A click there gives the keys back to the tiles.
static area claim(explorer *app, area place)
{
    TS_PUSH(app->placed, (placed_pane){&tiles_pane, place, place});
    return place;
}

static void draw_caption(explorer *app, area row)
{
    ts_buffer text = {0};
    if (app->view.region != TS_NONE && app->view.paint != TS_PAINT_WRONG)
        describe_cursor(app, &text);
    else
        describe_paint(app, &text);
    int end = draw_fitted(row, 1, 0, ROLE_STRONG, ts_buffer_text(&text));
    int start = row.width - 1 - draw_legend(app, (area){0}, 0);
    if (start >= end)
        draw_legend(app, row, start);
    free(text.data);
}

// With no room for the timeline, its sentence takes the source's title.
void draw_source_and_step(explorer *app, area place)
{
    draw_pane(app, &source_pane, place);
    area caption = area_from(area_row(place, 0), text_width(source_pane.title) + 3, 0);
    if (!app->view.step || app->is_presenting) // which has a rule for it
        return;
    area_fill(caption, ROLE_RULE, GLYPH_RULE);
    draw_step_sentence(app, caption);
}

static void draw_wide(explorer *app, area place)
{
    area timeline = area_from(place, 0, place.height - TIMELINE_ROWS);
    place.height -= TIMELINE_ROWS;
    int registers = registers_width(app, place.width / 3);
    int below = shared_tiles_height(app, place.width - registers);
    int most = TS_MAX(place.height * 2 / 5, place.height - 1 - TS_MAX(below, FEWEST_WIDE_ROWS));
    area maps =
        matrices_extent(app, area_part(place, 0, 0, place.width - NARROWEST_SOURCE, most), false);
    int source = wished_rows(app, &source_pane, place.width, most);
    area top = take_rows(&place, TS_MAX(maps.height, source));
    if (maps.width)
        draw_matrices(app, claim(app, take_column(&top, maps.width)), NULL);
    draw_pane(app, &source_pane, top);
    draw_caption(app, take_rows(&place, 1));
    claim(app, place);
    if (below)
        draw_shared_tiles(app,
                          registers ? take_column(&place, place.width - registers - 1) : place);
    if (registers)
        draw_registers(app, place);
    draw_pane(app, &timeline_pane, timeline);
}

static void draw_narrow(explorer *app, area place)
{
    int below = shared_tiles_height(app, place.width);
    int kept = 1 + FEWEST_SOURCE_ROWS + TS_MIN(below, TS_MAX(FEWEST_SHARED_ROWS, place.height / 3));
    area room = area_part(place, 0, 0, place.width, TS_MIN(place.height - kept, place.height / 2));
    int registers = registers_width(app, place.width / 3);
    area maps = matrices_extent(app, room, false);
    area beside = matrices_extent(app, area_from(room, registers + 1, 0), false);
    bool is_crowded = model_of(app)->globals.count > 3 && beside.width < maps.width;
    bool has_cursor = app->view.region == TS_NONE && app->view.variable.variable != TS_NONE;
    if (registers && (has_cursor || !is_crowded))
        maps = beside;
    bool shows_registers = registers && place.width - maps.width > NARROWEST_REGISTERS;
    area top = claim(
        app, take_rows(&place, shows_registers ? TS_MAX(maps.height,
                                                        TS_MIN(room.height, FEWEST_SHARED_ROWS + 2))
                                               : maps.height));
    draw_matrices(app, shows_registers ? take_column(&top, maps.width) : top, NULL);
    if (shows_registers)
        draw_registers(app, top);
    draw_caption(app, take_rows(&place, 1));
    int source =
        TS_MAX(FEWEST_SOURCE_ROWS, place.height / (app->view.focus == &source_pane ? 2 : 3));
    if (below)
        draw_shared_tiles(app, claim(app, take_rows(&place, TS_MIN(below, place.height - source))));
    draw_source_and_step(app, place);
}

void draw_tile_view(explorer *app, area place)
{
    if (place.width >= WIDE)
        draw_wide(app, place);
    else
        draw_narrow(app, place);
}

// Filling the screen, it shows the array that has the cursor, or else all the matrices.
static void draw_alone(explorer *app, area body, area caption)
{
    matrix of;
    if (!tiles_of(app)) {
        draw_wrapped(body, 0, ROLE_FAINT, "The tiles are shown once the launch has ended.");
        return;
    }
    area_fill(caption, ROLE_TEXT, " ");
    draw_caption(app, caption);
    if (app->view.region == TS_NONE && app->view.variable.variable != TS_NONE)
        draw_registers(app, body);
    else if (app->view.region == TS_NONE ||
             !matrix_holding(app, app->view.region, app->view.offset, &of))
        draw_matrices(app, body, NULL);
    else if (matrix_is_shared(&of))
        draw_shared_stage(app, &of, stage_at(&of, app->view.offset), body);
    else
        draw_global(app, &of, body);
}

const pane tiles_pane = {"tiles", "Tiles", PANE_TILED, draw_alone, move_cursor, go_to_cursor};
