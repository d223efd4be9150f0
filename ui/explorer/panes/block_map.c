// A launch of many blocks at a glance: a character for each, as high as it has got. It asks only
// for the blocks' spans, so it is as quick for thousands as for ten.
#include <stdio.h>

#include "explorer/panes/panes.h"

static mark progress_mark(explorer *app, uint32_t block)
{
    ts_block_span span = ts_timeline_block(app->timeline, block);
    uint64_t now = app->view.step;
    if (!span.first_step || span.first_step > now)
        return thread_glyph((ts_thread){.status = TS_THREAD_NOT_STARTED});
    if (span.ended && span.last_step <= now)
        return thread_glyph((ts_thread){.status = TS_THREAD_EXITED});
    uint64_t done = TS_MIN(now, span.last_step) - span.first_step;
    int level = (int)(done * HEAT_LEVELS / (span.last_step - span.first_step + 1));
    return (mark){heat_glyph(level), (style)(ROLE_HEAT + level)};
}

static int label_width(const explorer *app)
{
    return snprintf(NULL, 0, "b%u ", app->launch->first_traced + traced_blocks(app) - 1);
}

// A grid of two dimensions keeps its shape if it fits.
uint32_t block_map_columns(const explorer *app, int width)
{
    uint32_t room = (uint32_t)TS_MAX(1, width - label_width(app)), columns = 1;
    if (app->launch->grid.y > 1 && app->launch->grid.x && app->launch->grid.x <= room)
        return app->launch->grid.x;
    while (columns * 2 <= room)
        columns *= 2;
    return columns;
}

void draw_block_map(explorer *app, area body, area caption)
{
    uint32_t first = app->launch->first_traced, count = traced_blocks(app);
    uint32_t columns = block_map_columns(app, body.width), rows = (count + columns - 1) / columns;
    uint32_t top = (uint32_t)page_start((app->view.block - first) / columns, rows, body.height);
    int left = label_width(app), stride = left + 2 * (int)columns <= body.width ? 2 : 1;
    for (int y = 0; y < body.height && top + (uint32_t)y < rows; y++) {
        uint32_t start = first + (top + (uint32_t)y) * columns;
        draw_format(body, 0, y, ROLE_FAINT, "b%u", start);
        for (uint32_t block = start; block < TS_MIN(start + columns, first + count); block++) {
            mark shown = progress_mark(app, block);
            area spot = area_part(body, left + (int)(block - start) * stride, y, stride, 1);
            draw_text(spot, 0, 0, shown.look | (block == app->view.block ? STYLE_REVERSE : 0),
                      shown.glyph);
            area_on_click(spot, (request){.action = "select-block", .numbers = {block}});
        }
    }
    draw_text(caption, 0, 0, ROLE_TEXT, " each block's progress ");
    draw_scroll_marks(caption, top > 0, top + (uint32_t)body.height < rows);
}
