// The memory pane: the current block's shared arrays, then global buffers, sharing out its rows.
#include <stdlib.h>
#include <string.h>

#include "explorer/activity.h"
#include "explorer/panes/panes.h"
#include "explorer/panes/sheet.h"

enum {
    FEWEST_ROWS = 3,
    SMALL_REGION_ROWS = 6,
    SAMPLED_ROWS = 2,
    NARROWEST_MAP = 34,
    LOWEST_MAP = 6,
    LONGEST_SCALE = 14
};

typedef struct shelf {
    TS_VECTOR(const shown_array *) regions;
    size_t interest; // the selected array, or the one touched last
} shelf;

static shelf list_regions(explorer *app)
{
    shelf listed = {0};
    uint32_t youngest = TS_NONE;
    const shown_arrays *all = arrays_of(app);
    for (size_t i = 0; i < all->count; i++) {
        const shown_array *array = &all->items[i];
        if (!sheet_of(app, array).elements)
            continue;
        uint64_t offset;
        uint32_t age = latest_touch(app, array_bytes(app, array), &offset);
        if (array_is_selected(app, array) || (app->view.region == TS_NONE && age < youngest)) {
            listed.interest = listed.regions.count;
            youngest = age;
        }
        TS_PUSH(listed.regions, array);
    }
    return listed;
}

static int wanted_rows(explorer *app, sheet *table, int width, int most)
{
    if (sheet_is_single(table))
        return 1;
    sheet_fit(app, table, width, SAMPLED_ROWS);
    return (int)TS_MIN(1 + (table->elements > 1) + table->row_total, (uint64_t)most);
}

static const char *space_name(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED  ? "shared"
           : region->space == TS_SPACE_CONST ? "constant"
                                             : "global";
}

static style space_look(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED ? ROLE_KEYWORD : ROLE_FAINT;
}

// "tile[16][16] shared float": what matters most comes first.
static int draw_name(explorer *app, const sheet *table, area row, bool is_brief)
{
    const ts_region *region = &table->array->memory;
    const char *shape =
        region->type->kind == TS_TYPE_ARRAY ? strchr(region->type->name, '[') : NULL;
    int x = draw_text(row, 0, 0, ROLE_STRONG, region->name);
    x = draw_text(row, x, 0, ROLE_TEXT, shape && !sheet_is_single(table) ? shape : "");
    area_on_click(row, (request){.action = "select-cell",
                                 .numbers = {table->array->region, (int64_t)table->array->offset}});
    if (is_brief)
        return x;
    x = draw_format(row, x, 0, space_look(region), " %s ", space_name(region));
    if (!app->view.memory_zoomed_out && x + text_width(table->element->name) < row.width - 2)
        x = draw_format(row, x, 0, ROLE_FAINT, "%s ", table->element->name);
    return x;
}

static bool fits_beside_name(explorer *app, const sheet *table, int width)
{
    if (sheet_is_single(table) || table->fields > 1 || table->elements > (uint64_t)width)
        return sheet_is_single(table);
    sheet trial = *table;
    int room = width - draw_name(app, table, (area){0}, true) -
               (int)strlen(table->array->memory.space == TS_SPACE_SHARED ? " =  shared" : " =");
    sheet_fit(app, &trial, room, 1);
    return trial.row_total == 1 && trial.column_count == trial.elements;
}

static void draw_beside_name(explorer *app, sheet *table, area row)
{
    int x = draw_text(row, draw_name(app, table, row, true), 0, ROLE_FAINT, " =");
    x += sheet_draw(app, table, area_from(row, x, 0)) + 2;
    if (x + text_width(space_name(&table->array->memory)) <= row.width)
        draw_text(row, x, 0, space_look(&table->array->memory), space_name(&table->array->memory));
}

// Most skipped accesses aim past the array's end, where there is no cell to mark.
static void draw_skipped(const ts_region *region, skipped_span span, area row)
{
    ts_buffer cells = {0};
    ts_region_cell_name(region, span.low, span.width, &cells);
    if (span.high != span.low) {
        ts_buffer_printf(&cells, GLYPH_MORE);
        ts_region unnamed = *region;
        unnamed.name = "";
        ts_region_cell_name(&unnamed, span.high, span.width, &cells);
    }
    draw_fitted(row, draw_text(row, 0, 0, ROLE_ERROR, "X skipped "), 0, ROLE_ERROR, cells.data);
    free(cells.data);
}

// A region that is cut up says so under its last array.
static skipped_span skipped_near(explorer *app, const shown_array *array)
{
    const shown_arrays *all = arrays_of(app);
    bool is_last = array == &all->items[all->count - 1] || array[1].region != array->region;
    return is_last ? skipped_accesses(app, array->region) : (skipped_span){0};
}

static void draw_region(explorer *app, sheet *table, area place)
{
    skipped_span skipped = skipped_near(app, table->array);
    if (skipped.width && place.height > 1) {
        draw_skipped(&app->launch->regions[table->array->region], skipped,
                     area_row(place, place.height - 1));
        place.height--;
    }
    area title = area_row(place, 0), values = area_from(place, 0, 1);
    if (sheet_is_single(table) ||
        (place.height == 1 && fits_beside_name(app, table, place.width))) {
        draw_beside_name(app, table, title);
    } else if (app->view.memory_zoomed_out) {
        int x = draw_name(app, table, title, place.width < NARROWEST_MAP + LONGEST_SCALE);
        draw_heat_map(app, table, values, area_from(title, x + 1, 0));
    } else {
        draw_name(app, table, title, false);
        if (values.height)
            sheet_draw(app, table, values);
        draw_scroll_marks(title, values.height && table->first_row > 0,
                          !values.height || table->first_row + table->row_count < table->row_total);
    }
}

// Shared memory, the selected region and whatever this phase has touched are served first.
static bool is_favoured(explorer *app, const sheet *table)
{
    uint64_t offset;
    return table->array->memory.space == TS_SPACE_SHARED || array_is_selected(app, table->array) ||
           latest_touch(app, array_bytes(app, table->array), &offset) != TS_NONE ||
           skipped_near(app, table->array).width;
}

// Enough for the name and one band of values.
static int fewest_rows(const sheet *table)
{
    return sheet_is_single(table) ? 1 : FEWEST_ROWS - (table->row_length == 0);
}

// Of the runs of regions that fill the pane, finds the one that holds the region of interest.
static size_t choose_regions(explorer *app, const shelf *listed, int height, size_t *end)
{
    size_t first = 0;
    for (int used = 0; *end < listed->regions.count; (*end)++) {
        sheet table = sheet_of(app, listed->regions.items[*end]);
        int least = is_favoured(app, &table) ? fewest_rows(&table) : 1;
        if (used + least > height && *end > first) {
            if (*end > listed->interest)
                break;
            first = *end;
            used = 0;
        }
        used += least;
    }
    return first;
}

typedef struct share {
    sheet table;
    bool favoured, selected, fits_one_row;
    int wanted, rows;
    int note_rows; // on top of those wanted
} share;

typedef enum turn { NAMES, FAVOURED_BANDS, SELECTED, SMALL_ONES, FAVOURED, THE_REST, TURNS } turn;

static int rows_by_turn(const share *region, turn now)
{
    if (region->fits_one_row && now < FAVOURED)
        return 1;
    switch (now) {
    case NAMES:
        return 1;
    case FAVOURED_BANDS:
        return region->favoured ? fewest_rows(&region->table) : 0;
    case SELECTED:
        return region->selected ? 2 * FEWEST_ROWS : 0;
    case SMALL_ONES:
        return region->wanted <= SMALL_REGION_ROWS ? region->wanted - 1 : 0;
    case FAVOURED:
        return region->favoured ? region->wanted : 0;
    default:
        return region->wanted;
    }
}

// In each turn, rows go round one at a time. Returns how many are left over.
static int share_rows(share *regions, size_t count, int left)
{
    for (turn now = NAMES; now < TURNS; now++)
        for (int before = 0; left > 0 && left != before;) {
            before = left;
            for (size_t i = 0; i < count && left > 0; i++)
                if (regions[i].rows < TS_MIN(rows_by_turn(&regions[i], now), regions[i].wanted) +
                                          (now == NAMES ? 0 : regions[i].note_rows)) {
                    regions[i].rows++;
                    left--;
                }
        }
    return left;
}

static share claim_rows(explorer *app, const shown_array *array, int width, int height)
{
    share region = {.table = sheet_of(app, array), .selected = array_is_selected(app, array)};
    region.favoured = is_favoured(app, &region.table);
    region.fits_one_row = fits_beside_name(app, &region.table, width);
    region.wanted = wanted_rows(app, &region.table, width, height);
    region.note_rows = skipped_near(app, array).width > 0;
    // At a projector, a large buffer would drown the cell that is being talked about.
    if (app->is_presenting && app->view.region != TS_NONE && !region.selected &&
        array->memory.space != TS_SPACE_SHARED && region.wanted > SMALL_REGION_ROWS)
        region.wanted = 1;
    return region;
}

static void draw_tables(explorer *app, const shelf *listed, area body, area caption)
{
    size_t end = 0, first = choose_regions(app, listed, body.height, &end), count = end - first;
    share *regions = ts_alloc(count, sizeof *regions);
    for (size_t i = 0; i < count; i++)
        regions[i] = claim_rows(app, listed->regions.items[first + i], body.width, body.height);
    int gap = share_rows(regions, count, body.height) >= (int)count - 1, y = 0;
    for (size_t i = 0; i < count; y += regions[i++].rows + gap)
        draw_region(app, &regions[i].table, area_part(body, 0, y, body.width, regions[i].rows));
    draw_scroll_marks(caption, first > 0, end < listed->regions.count);
    free(regions);
}

// Side by side, as far as the pane allows.
static void draw_maps(explorer *app, const shelf *listed, area body, area caption)
{
    int count = (int)listed->regions.count;
    int across = TS_MAX(1, TS_MIN(body.width / NARROWEST_MAP, count));
    int down = TS_MAX(1, TS_MIN((count + across - 1) / across, body.height / LOWEST_MAP));
    across = TS_MIN(across, (count + down - 1) / down);
    int first = (int)page_start((int64_t)listed->interest, count, across * down);
    int width = body.width / across, height = body.height / down;
    for (int i = 0; i < TS_MIN(count, across * down); i++) {
        sheet table = sheet_of(app, listed->regions.items[first + i]);
        draw_region(
            app, &table,
            area_part(body, i % across * width, i / across * height, width - (across > 1), height));
    }
    draw_scroll_marks(caption, first > 0, first + across * down < count);
}

static void draw_caption(explorer *app, const shelf *listed, area caption)
{
    memory_cell cell;
    if (selected_cell(app, &cell)) {
        ts_buffer text = {0};
        ts_buffer_printf(&text, " ");
        ts_leaf leaf = part_of_array(app, cell.region, (int64_t)cell.offset, 1, &text);
        ts_buffer_printf(&text, " = ");
        leaf_value value = cell_value(app, cell.region, cell.block, leaf);
        if (value.written)
            describe_value(app, &value, 0, &text);
        ts_buffer_printf(&text, value.written ? " " : "unwritten ");
        // The name gives way before the value does.
        int excess = text_width(text.data) - 1 - caption.width;
        draw_text(caption, -TS_MAX(excess, 0), 0, ROLE_TEXT, text.data);
        draw_text(caption, 0, 0, ROLE_TEXT, excess > 0 ? GLYPH_MORE : "");
        free(text.data);
    } else if (listed->regions.items[0]->memory.space == TS_SPACE_SHARED &&
               traced_blocks(app) > 1) {
        draw_format(caption, 0, 0, ROLE_TEXT, " of block %u ", app->view.block);
    }
}

static void draw(explorer *app, area body, area caption)
{
    shelf listed = list_regions(app);
    if (!listed.regions.count) {
        draw_wrapped(body, 0, ROLE_FAINT, "no shared arrays or buffers");
        return;
    }
    if (app->view.memory_zoomed_out)
        draw_maps(app, &listed, body, caption);
    else
        draw_tables(app, &listed, body, caption);
    draw_caption(app, &listed, caption);
    free(listed.regions.items);
}

// Off the top or the bottom of one region lies the next.
static void move_from(explorer *app, const shelf *listed, int across, int down)
{
    sheet table = sheet_of(app, listed->regions.items[listed->interest]);
    uint64_t offset = table.array->offset + table.interest;
    area body = placed_body(app, &memory_pane);
    sheet_fit(app, &table, body.width, SAMPLED_ROWS);
    size_t next = listed->interest + (down > 0 ? 1 : (size_t)-1);
    if (array_is_selected(app, table.array) && !sheet_neighbour(&table, across, down, &offset) &&
        next < listed->regions.count) {
        table = sheet_of(app, listed->regions.items[next]);
        offset = table.array->offset + (down > 0 ? 0 : (table.elements - 1) * table.element->size);
    }
    explorer_select_cell(app, table.array->region, offset);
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

static void measure(explorer *app, int *width, int *height)
{
    shelf listed = list_regions(app);
    int rows = 0;
    for (size_t i = 0; i < listed.regions.count && rows < *height; i++) {
        share region = claim_rows(app, listed.regions.items[i], *width, *height);
        rows += region.wanted + region.note_rows + (i > 0);
    }
    if (!app->view.memory_zoomed_out)
        *height = TS_MAX(rows, 1);
    free(listed.regions.items);
}

const pane memory_pane = {"memory", "Memory", PANE_TILED, draw, move, choose, .measure = measure};
