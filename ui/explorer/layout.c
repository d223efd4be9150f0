// Where the tiled panes go. The source lies above threads, memory and printf, and the timeline
// below them. Variables stand beside the source if there is room, else under the threads.
#include "explorer/features/stops.h"
#include "explorer/panes/panes.h"

enum {
    SMALLEST_WIDTH = 56, // below either, only the pane in focus is shown
    SMALLEST_HEIGHT = 11,
    WIDE = 120,
    NARROWEST_COLUMN = 9,
    NARROWEST_MEMORY = 24,
    FEWEST_SOURCE_ROWS = 6,
    FEWEST_VARIABLE_ROWS = 3,
    FEWEST_TIMELINE_ROWS = 3,
};

typedef struct extent {
    int width, height;
} extent;

void draw_pane(explorer *app, const pane *which, area place)
{
    // The source keeps its first column for marks, and overlays set their own margins.
    int margin = which->kind == PANE_TILED && which != &source_pane;
    area title = area_row(place, 0), body = area_from(place, margin, 1);
    area_fill(title, ROLE_RULE, GLYPH_RULE);
    bool focused = which == active_pane(app);
    int end = draw_format(title, 1, 0, focused ? ROLE_FOCUS : ROLE_STRONG,
                          focused ? "[%s]" : " %s ", which->title);
    if (which->kind == PANE_TILED)
        area_on_click(area_part(title, 1, 0, end - 1, 1), (request){.action = "full-screen"});
    TS_PUSH(app->placed, (placed_pane){which, body, place});
    if (body.width > 0 && body.height > 0)
        which->draw(app, body, area_from(title, end, 0));
}

area placed_body(const explorer *app, const pane *which)
{
    for (size_t i = 0; i < app->placed.count; i++)
        if (app->placed.items[i].which == which)
            return app->placed.items[i].body;
    return (area){.width = app->page.width, .height = app->page.height};
}

// With its title row and its margin.
static extent wish(explorer *app, const pane *which, int most_width, int most_height)
{
    extent size = {most_width - 1, most_height - 1};
    if (which->measure)
        which->measure(app, &size.width, &size.height);
    return (extent){TS_MIN(size.width + 1, most_width), TS_MIN(size.height + 1, most_height)};
}

int wished_rows(explorer *app, const pane *which, int most_width, int most_height)
{
    return wish(app, which, most_width, most_height).height;
}

area take_column(area *rest, int width)
{
    area column = area_part(*rest, 0, 0, width, rest->height);
    area_fill(area_part(*rest, width, 0, 1, rest->height), ROLE_RULE, GLYPH_DIVIDER);
    draw_text(*rest, width, 0, ROLE_RULE, GLYPH_JOINT);
    *rest = area_from(*rest, width + 1, 0);
    return column;
}

area take_rows(area *rest, int height)
{
    area rows = area_part(*rest, 0, 0, rest->width, height);
    *rest = area_from(*rest, 0, height);
    return rows;
}

// Whichever of the two has the keys gets the more rows.
static void draw_thread_column(explorer *app, area column)
{
    int kept = app->view.focus == &variables_pane ? column.height * 2 / 3
               : app->view.focus == &threads_pane ? 0
                                                  : FEWEST_VARIABLE_ROWS;
    int rows = wish(app, &threads_pane, column.width, column.height - kept).height;
    draw_pane(app, &threads_pane,
              take_rows(&column, column.height - rows < 2 ? column.height : rows));
    if (column.height)
        draw_pane(app, &variables_pane, column);
}

static void draw_middle_row(explorer *app, area row, bool wide)
{
    const pane *side = app->view.side ? app->view.side : &printf_pane;
    int inner = row.width - 2;
    int threads = wish(app, &threads_pane, inner / 2 + 1, row.height).width;
    threads = TS_MAX(threads, wide ? inner / 5 : inner / 3);
    int most = TS_MIN(inner * 2 / 5, inner - threads - NARROWEST_MEMORY);
    int right = wish(app, side, most, row.height).width;
    right = TS_MAX(right, NARROWEST_COLUMN);
    if (!wide)
        threads = TS_MAX(threads, (inner - right) / 2 - 1);
    area left = take_column(&row, threads);
    if (wide)
        draw_pane(app, &threads_pane, left);
    else
        draw_thread_column(app, left);
    draw_pane(app, &memory_pane, take_column(&row, inner - threads - right));
    draw_pane(app, side, row);
}

void draw_results(explorer *app, area place)
{
    size_t printed;
    ts_timeline_printed(app->timeline, &printed);
    int most = printed ? place.height / 2 : place.height;
    draw_pane(
        app, &memory_pane,
        take_rows(&place, printed ? wished_rows(app, &memory_pane, place.width, most) : most));
    if (printed)
        draw_pane(app, &printf_pane, place);
}

void draw_tiled_panes(explorer *app, area place)
{
    if (app->view.full_screen || place.width < SMALLEST_WIDTH || place.height < SMALLEST_HEIGHT) {
        draw_pane(app, app->view.focus, place);
        return;
    }
    bool wide = place.width >= WIDE;
    // Blocks of one warp need so few rows elsewhere that a few of them can all have a bar.
    bool slight = traced_blocks(app) <= FEW_BLOCKS && block_threads(app) <= TS_WARP_SIZE;
    // To answer a question one has to read the code.
    bool asks = current_stop(app) && current_stop(app)->ask;
    int most = TS_MAX(FEWEST_TIMELINE_ROWS - asks, place.height / (slight && !asks ? 4 : 7));
    int timeline = wish(app, &timeline_pane, place.width, most).height;
    int rest = place.height - timeline;
    int source = wish(app, &source_pane, place.width,
                      rest *
                          (asks   ? 11
                           : wide ? 10
                                  : 9) /
                          20)
                     .height;
    area top = take_rows(&place, TS_MAX(source, TS_MIN(FEWEST_SOURCE_ROWS, rest / 2)));
    if (wide) {
        draw_pane(app, &source_pane, take_column(&top, top.width * 5 / 8));
        draw_pane(app, &variables_pane, top);
    } else {
        draw_pane(app, &source_pane, top);
    }
    draw_middle_row(app, take_rows(&place, place.height - timeline), wide);
    draw_pane(app, &timeline_pane, place);
}

void draw_scroll_marks(area caption, bool above, bool below)
{
    if (above)
        draw_text(caption, caption.width - 2, 0, ROLE_STRONG, GLYPH_ABOVE);
    if (below)
        draw_text(caption, caption.width - 1, 0, ROLE_STRONG, GLYPH_BELOW);
}
