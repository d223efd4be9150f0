// Draws a grid of values.
#include "explorer/tiles/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_FLOAT = 4, WIDEST_VALUE = 12, FEW_ROWS = 3, SAMPLED_ROWS = 4 };

typedef struct grid_window {
    uint64_t first_row, first_column;
    int rows, columns, label_width, value_width;
    value_range range; // of the floats in it, which share a number of decimals
    bool has_fractions;
} grid_window;

static int digits(uint64_t number)
{
    return snprintf(NULL, 0, "%" PRIu64, number);
}

static uint64_t row_label(const value_grid *grid, uint64_t row)
{
    return grid->row_stride ? row * grid->row_stride : row;
}

static void place_axis(span all, uint64_t wanted, int room, uint64_t *first, int *count)
{
    *count = (int)TS_MIN(span_length(all), (uint64_t)TS_MAX(room, 1));
    wanted = wanted - all.begin < span_length(all) ? wanted - all.begin : 0;
    *first = all.begin + (uint64_t)page_start((int64_t)wanted, (int64_t)span_length(all), *count);
}

static bool is_float(const leaf_value *value)
{
    return value->type && value->written &&
           (value->type->kind == TS_TYPE_FLOAT || value->type->kind == TS_TYPE_BFLOAT);
}

// Floats line up at their points, with three digits for the largest. The cursor shows the rest.
static void cell_text(explorer *app, const grid_window *window, const grid_cell *cell,
                      ts_buffer *text)
{
    ts_buffer_clear(text);
    double number =
        is_float(&cell->value) ? ts_value_number(cell->value.type, cell->value.bytes) : 0;
    double largest = fmax(fabs(window->range.least), fabs(window->range.greatest));
    if (number != 0 && fabs(number) <= largest && window->has_fractions && !app->view.hex &&
        largest >= 0.1 && largest < 1e4)
        ts_buffer_printf(text, "%.*f", (largest < 10) + (largest < 100), number);
    else if (cell->value.type)
        describe_value(app, &cell->value, WIDEST_FLOAT, text);
}

static int widest_value(explorer *app, const value_grid *grid, grid_window *window)
{
    size_t columns = (size_t)window->columns, count = columns * (size_t)window->rows;
    grid_cell *cells = ts_alloc(count, sizeof *cells);
    for (int y = 0; y < window->rows; y++)
        grid->read(grid->context, window->first_row + (uint64_t)y, window->first_column, columns,
                   false, cells + (size_t)y * columns);
    for (const grid_cell *cell = cells; cell < cells + count; cell++)
        if (is_float(&cell->value)) {
            double number = ts_value_number(cell->value.type, cell->value.bytes);
            range_add(&window->range, &cell->value);
            window->has_fractions |= isfinite(number) && number != floor(number);
        }
    ts_buffer text = {0};
    int widest = window->value_width;
    for (size_t i = 0; i < count; i++) {
        cell_text(app, window, &cells[i], &text);
        widest = TS_MAX(widest, text_width(ts_buffer_text(&text)));
    }
    free(text.data);
    free(cells);
    return TS_MIN(widest, WIDEST_VALUE);
}

static grid_window fit_window(explorer *app, const value_grid *grid, int width, int height)
{
    grid_window window = {.label_width = digits(row_label(grid, grid->cells.rows.end - 1))};
    place_axis(grid->cells.rows, grid->row, height, &window.first_row, &window.rows);
    for (int wanted = 1; wanted > window.value_width;) {
        window.value_width = wanted;
        place_axis(grid->cells.columns, grid->column, (width - window.label_width) / (wanted + 1),
                   &window.first_column, &window.columns);
        wanted = widest_value(app, grid, &window);
    }
    return window;
}

int grid_width(explorer *app, const value_grid *grid, int most)
{
    grid_window window = fit_window(app, grid, most, SAMPLED_ROWS);
    uint64_t values = span_length(grid->cells.columns) * (uint64_t)(window.value_width + 1);
    return (int)TS_MIN((uint64_t)window.label_width + values + 1, (uint64_t)most);
}

static area value_place(const grid_window *window, area row, int x)
{
    return area_part(row, window->label_width + 1 + x * (window->value_width + 1), 0,
                     window->value_width, 1);
}

static void draw_number(area place, int end, uint64_t number)
{
    draw_format(place, end - digits(number), 0, ROLE_FAINT, "%" PRIu64, number);
}

static void draw_heading(const value_grid *grid, const grid_window *window, area row)
{
    uint64_t fields = TS_MAX(grid->fields, 1), every = fields;
    // Narrow columns have room for only some of their numbers.
    while ((uint64_t)digits((grid->cells.columns.end - 1) / fields) >=
           every * (uint64_t)(window->value_width + 1))
        every *= 4;
    for (int x = 0; x < window->columns; x++) {
        uint64_t column = window->first_column + (uint64_t)x;
        if (column % every == 0)
            draw_number(row, value_place(window, row, x).x - row.x + window->value_width,
                        column / fields);
    }
}

static void draw_row(explorer *app, const value_grid *grid, const grid_window *window, area row,
                     uint64_t number)
{
    grid_cell *cells = ts_alloc((size_t)window->columns, sizeof *cells);
    ts_buffer text = {0};
    draw_number(row, window->label_width, row_label(grid, number));
    grid->read(grid->context, number, window->first_column, (size_t)window->columns, true, cells);
    for (int x = 0; x < window->columns; x++) {
        const grid_cell *cell = &cells[x];
        area place = value_place(window, row, x);
        style look = cell->look != ROLE_TEXT || cell->value.written ? cell->look : ROLE_FAINT;
        cell_text(app, window, cell, &text);
        const char *shown = ts_buffer_text(&text);
        area_fill(place, look & ~STYLE_UNDERLINE, " ");
        draw_fitted(place, TS_MAX(0, window->value_width - text_width(shown)), 0, look, shown);
        if (cell->after.glyph)
            draw_text(row, place.x - row.x + window->value_width, 0, cell->after.look,
                      cell->after.glyph);
        if (cell->click.action)
            area_on_click(place, cell->click);
    }
    free(text.data);
    free(cells);
}

static void draw_beyond(const value_grid *grid, const grid_window *window, area title)
{
    char arrows[sizeof GLYPH_LEFT * 4];
    snprintf(arrows, sizeof arrows, "%s%s%s%s",
             window->first_column > grid->cells.columns.begin ? GLYPH_LEFT : "",
             window->first_row > grid->cells.rows.begin ? GLYPH_ABOVE : "",
             window->first_row + (uint64_t)window->rows < grid->cells.rows.end ? GLYPH_BELOW : "",
             window->first_column + (uint64_t)window->columns < grid->cells.columns.end
                 ? GLYPH_RIGHT
                 : "");
    draw_right(title, title.width, 0, ROLE_STRONG, arrows);
}

void draw_grid(explorer *app, const value_grid *grid, area place, area title)
{
    if (place.height < 1 || !span_length(grid->cells.rows) || !span_length(grid->cells.columns))
        return;
    // The heading gives way if that lets every row show.
    uint64_t rows = span_length(grid->cells.rows);
    int heading =
        rows < (uint64_t)place.height || (rows > (uint64_t)place.height && place.height > FEW_ROWS);
    grid_window window = fit_window(app, grid, place.width, place.height - heading);
    if (heading)
        draw_heading(grid, &window, area_row(place, 0));
    for (int y = 0; y < window.rows; y++)
        draw_row(app, grid, &window, area_row(place, y + heading), window.first_row + (uint64_t)y);
    draw_beyond(grid, &window, title);
}

// The cell to keep in view stands for its spot, so that the cursor shows.
static grid_cell sample_spot(const value_grid *grid, box spot)
{
    bool is_kept = grid->row - spot.rows.begin < span_length(spot.rows) &&
                   grid->column - spot.columns.begin < span_length(spot.columns);
    grid_cell cell = {0};
    grid->read(grid->context, is_kept ? grid->row : spot.rows.begin,
               is_kept ? grid->column : spot.columns.begin, 1, is_kept, &cell);
    return cell;
}

matrix_map draw_grid_heat(const value_grid *grid, area place, area title)
{
    matrix_map map = map_fit(grid->cells, place);
    int count = map.columns * map.rows;
    grid_cell *cells = ts_alloc((size_t)count + 1, sizeof *cells);
    value_range range = {0};
    for (int i = 0; i < count; i++) {
        cells[i] = sample_spot(grid, map_spot_elements(&map, i % map.columns, i / map.columns));
        if (cells[i].value.type)
            range_add(&range, &cells[i].value);
    }
    for (int i = 0; i < count; i++) {
        area spot = map_spot(&map, i % map.columns, i / map.columns);
        mark heat = cells[i].value.type ? heat_mark(&range, &cells[i].value) : (mark){" "};
        if (cells[i].look & STYLE_REVERSE)
            heat = (mark){GLYPH_CURSOR, cells[i].look};
        area_fill(spot, heat.look, heat.glyph);
        if (cells[i].click.action)
            area_on_click(spot, cells[i].click);
    }
    draw_heat_scale(title, 0, 0, &range);
    free(cells);
    return map;
}
