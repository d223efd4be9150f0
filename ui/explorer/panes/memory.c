// The memory pane: the current block's shared arrays, then global buffers, sharing out its rows.
#include <stdlib.h>
#include <string.h>

#include "explorer/activity.h"
#include "explorer/panes/panes.h"
#include "explorer/panes/sheet.h"

enum { FEWEST_ROWS = 3, SAMPLED_ROWS = 2 };

typedef struct shelf {
    TS_VECTOR(uint32_t) regions;
    size_t interest; // the selected region, or the one touched last
} shelf;

static shelf list_regions(explorer *app)
{
    shelf listed = {0};
    uint32_t youngest = TS_NONE;
    for (uint32_t index = 0; index < app->launch->region_count; index++) {
        if (app->launch->regions[index].is_internal || !sheet_of(app, index).elements)
            continue;
        uint64_t offset;
        uint32_t age = latest_touch(app, index, &offset);
        if (app->view.region == index || (app->view.region == TS_NONE && age < youngest)) {
            listed.interest = listed.regions.count;
            youngest = age;
        }
        TS_PUSH(listed.regions, index);
    }
    return listed;
}

static int wanted_rows(explorer *app, sheet *table, int width, int most)
{
    if (sheet_is_single(table))
        return 1;
    if (app->view.memory_zoomed_out)
        return TS_MIN(1 + heat_map_rows(table, width), most);
    sheet_fit(app, table, width, SAMPLED_ROWS);
    return (int)TS_MIN(1 + (table->elements > 1) + table->row_total, (uint64_t)most);
}

static const char *space_name(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED  ? "shared"
           : region->space == TS_SPACE_CONST ? "constant"
                                             : "global";
}

// "tile[16][16] shared float": what matters most comes first.
static int draw_name(explorer *app, const sheet *table, area row)
{
    const ts_region *region = table->region;
    const char *shape =
        region->type->kind == TS_TYPE_ARRAY ? strchr(region->type->name, '[') : NULL;
    int x = draw_text(row, 0, 0, ROLE_STRONG, region->name);
    x = draw_text(row, x, 0, ROLE_TEXT, shape && !sheet_is_single(table) ? shape : "");
    area_on_click(row, (request){.action = "select-cell", .numbers = {table->index}});
    if (sheet_is_single(table))
        return x;
    x = draw_format(row, x, 0, region->space == TS_SPACE_SHARED ? ROLE_KEYWORD : ROLE_FAINT, " %s ",
                    space_name(region));
    if (!app->view.memory_zoomed_out && x + text_width(table->element->name) < row.width - 2)
        x = draw_format(row, x, 0, ROLE_FAINT, "%s ", table->element->name);
    return x;
}

static void draw_region(explorer *app, sheet *table, area place)
{
    area title = area_row(place, 0);
    int x = draw_name(app, table, title);
    if (sheet_is_single(table)) {
        x = draw_text(title, x, 0, ROLE_FAINT, " =");
        sheet_draw(app, table, area_from(title, x, 0));
        draw_text(title, x + table->value_width + 3, 0,
                  table->region->space == TS_SPACE_SHARED ? ROLE_KEYWORD : ROLE_FAINT,
                  space_name(table->region));
    } else if (app->view.memory_zoomed_out) {
        draw_heat_map(app, table, area_from(place, 0, 1), area_from(title, x, 0));
    } else if (place.height > 1) {
        sheet_draw(app, table, area_from(place, 0, 1));
        draw_scroll_marks(title, table->first_row > 0,
                          table->first_row + table->row_count < table->row_total);
    }
}

// Starts from the region of interest, and takes in its neighbours while each gets a few rows.
static size_t choose_regions(explorer *app, const shelf *listed, area body, size_t *end)
{
    size_t first = 0;
    for (int used = 0; *end < listed->regions.count; (*end)++) {
        sheet table = sheet_of(app, listed->regions.items[*end]);
        int least = sheet_is_single(&table) ? 1 : FEWEST_ROWS - (table.row_length == 0);
        if (used + least > body.height && *end > first) {
            if (*end > listed->interest)
                break;
            first = *end;
            used = 0;
        }
        used += least;
    }
    return first;
}

// Rows go round one at a time, but shared memory and the region of interest are served first.
static void share_rows(const sheet *tables, const int *wanted, int *rows, size_t count,
                       size_t interest, int left)
{
    for (int round = 0; round < 4; round++)
        for (bool gave = true; gave && left > 0;) {
            gave = false;
            for (size_t i = 0; i < count && left > 0; i++) {
                bool favoured = i == interest || tables[i].region->space == TS_SPACE_SHARED;
                int limit = round == 0   ? FEWEST_ROWS - (tables[i].row_length == 0)
                            : round == 1 ? (i == interest ? FEWEST_ROWS + 2 : 0)
                            : round == 2 ? (favoured ? wanted[i] : 0)
                                         : wanted[i];
                if (rows[i] < TS_MIN(limit, wanted[i])) {
                    rows[i]++;
                    left--;
                    gave = true;
                }
            }
        }
}

static void draw_caption(explorer *app, const shelf *listed, area caption)
{
    memory_cell cell;
    if (selected_cell(app, &cell)) {
        const ts_region *region = &app->launch->regions[cell.region];
        ts_buffer text = {0};
        ts_buffer_printf(&text, " ");
        ts_region_cell_name(region, (int64_t)cell.offset, cell.size, &text);
        ts_buffer_printf(&text, " = ");
        leaf_value value = cell_value(app, cell.region, cell.block,
                                      ts_part_at(region->type, cell.offset, 1, NULL));
        if (value.written)
            describe_value(app, &value, 0, &text);
        ts_buffer_printf(&text, value.written ? " " : "unwritten ");
        draw_fitted(caption, 0, 0, ROLE_TEXT, text.data);
        free(text.data);
    } else if (app->launch->regions[listed->regions.items[0]].space == TS_SPACE_SHARED &&
               traced_blocks(app) > 1) {
        draw_format(caption, 0, 0, ROLE_TEXT, " of block %u ", app->view.block);
    }
}

static void draw(explorer *app, area body, area caption)
{
    shelf listed = list_regions(app);
    if (!listed.regions.count) {
        draw_wrapped(area_from(body, 1, 0), 0, ROLE_FAINT, "no shared arrays or buffers");
        return;
    }
    size_t end = 0, first = choose_regions(app, &listed, body, &end), count = end - first;
    sheet *tables = ts_alloc(count, sizeof *tables);
    int *wanted = ts_alloc(count, sizeof *wanted), *rows = ts_alloc(count, sizeof *rows);
    int spare = body.height;
    for (size_t i = 0; i < count; i++) {
        tables[i] = sheet_of(app, listed.regions.items[first + i]);
        spare -= wanted[i] = wanted_rows(app, &tables[i], body.width, body.height);
    }
    share_rows(tables, wanted, rows, count, listed.interest - first, body.height);
    for (size_t i = 0, y = 0; i < count; i++) {
        draw_region(app, &tables[i], area_part(body, 0, (int)y, body.width, rows[i]));
        y += (size_t)rows[i] + (spare >= (int)count - 1);
    }
    draw_caption(app, &listed, caption);
    draw_scroll_marks(caption, first > 0, end < listed.regions.count);
    free(tables);
    free(wanted);
    free(rows);
    free(listed.regions.items);
}

// Off the top or the bottom of one region lies the next.
static void move_from(explorer *app, const shelf *listed, int across, int down)
{
    sheet table = sheet_of(app, listed->regions.items[listed->interest]);
    uint64_t offset = table.interest;
    area body = placed_body(app, &memory_pane);
    sheet_fit(app, &table, body.width, SAMPLED_ROWS);
    size_t next = listed->interest + (down > 0 ? 1 : (size_t)-1);
    if (app->view.region == table.index && !sheet_neighbour(&table, across, down, &offset) &&
        next < listed->regions.count) {
        table = sheet_of(app, listed->regions.items[next]);
        offset = down > 0 ? 0 : (table.elements - 1) * table.element->size;
    }
    explorer_select_cell(app, table.index, offset);
}

static void move(explorer *app, int across, int down)
{
    shelf listed = list_regions(app);
    if (listed.regions.count)
        move_from(app, &listed, across, down);
    free(listed.regions.items);
}

static void choose(explorer *app)
{
    if (app->view.region == TS_NONE)
        move(app, 0, 0);
    else
        explorer_do(app, "run-to-write");
}

const pane memory_pane = {"memory", "Memory", PANE_TILED, draw, move, choose, NULL};
