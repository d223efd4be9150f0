// Lays out and draws one array's values.
#include "explorer/panes/sheet.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/activity.h"

enum {
    NARROWEST_VALUE = 2,
    WIDEST_FLOAT = 5, // in an array too long to show every digit
    WIDEST_VALUE = 24,
    FEW_VALUES = 4,
    FEW_ROWS = 4,
    LONGEST_LABEL = 14,
    MARGINS = 2, // after a value: a letter for its access, then a feature's mark or a space
};

sheet sheet_of(explorer *app, const shown_array *array)
{
    const ts_region *memory = &array->memory;
    sheet table = {.array = array, .element = memory->type, .interest = array->offset};
    for (int depth = 0; table.element->kind == TS_TYPE_ARRAY; depth++) {
        table.row_length = depth ? table.element->count : 0;
        table.element = table.element->element;
    }
    table.fields = ts_leaf_count(table.element);
    if (table.element->size && table.fields)
        table.elements = TS_MIN(memory->type->size, memory->size) / table.element->size;
    if (array_is_selected(app, array))
        table.interest = app->view.offset;
    else
        latest_touch(app, array_bytes(app, array), &table.interest);
    table.interest -= array->offset;
    if (table.interest >= table.elements * table.element->size)
        table.interest = 0;
    return table;
}

bool sheet_is_single(const sheet *table)
{
    return table->elements == 1 && table->fields == 1;
}

static ts_leaf leaf_at(const sheet *table, uint64_t element, uint64_t field)
{
    ts_leaf leaf = ts_leaf_by_index(table->element, field, NULL);
    leaf.offset += table->array->offset + element * table->element->size;
    return leaf;
}

// The last field that starts at or before the byte of interest.
static uint64_t field_of_interest(const sheet *table)
{
    uint64_t low = 0, high = table->fields, within = table->interest % table->element->size;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (ts_leaf_by_index(table->element, middle, NULL).offset <= within)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void row_label(const sheet *table, uint64_t row, ts_buffer *text)
{
    uint64_t first = row / table->fields * table->columns, size = table->element->size;
    ts_buffer_clear(text);
    if (table->row_length > 1 && table->elements > table->row_length)
        ts_part_at(table->array->memory.type, first * size, table->row_length * size, text);
    else if (table->elements > table->columns)
        ts_buffer_printf(text, "[%" PRIu64 "]", table->row_length ? row / table->fields : first);
    ts_leaf_by_index(table->element, row % table->fields, text);
}

// Rows of 4, 5, 8, 10, 16... keep indices easy to work out.
static uint64_t round_columns(uint64_t fit, uint64_t elements)
{
    enum { TEN = 10, FIVE = 5 };
    if (elements <= fit)
        return elements;
    if (elements % FIVE == 0 && fit >= FIVE)
        return fit >= TEN ? fit / TEN * TEN : FIVE;
    uint64_t power = 1;
    while (power * 2 <= fit)
        power *= 2;
    return fit == 3 ? fit : power;
}

static void place_window(sheet *table, int width, int rows)
{
    uint64_t fit =
        (uint64_t)TS_MAX(1, (width - table->label_width) / (table->value_width + MARGINS));
    uint64_t element = table->interest / table->element->size;
    table->columns = table->row_length ? table->row_length : round_columns(fit, table->elements);
    table->column_count = TS_MIN(fit, table->columns);
    table->first_column = (uint64_t)page_start((int64_t)(element % table->columns),
                                               (int64_t)table->columns, (int64_t)fit);
    table->row_total = (table->elements + table->columns - 1) / table->columns * table->fields;
    table->row_count = TS_MIN(table->row_total, (uint64_t)TS_MAX(rows, 1));
    if (table->row_count > table->fields)
        table->row_count -= table->row_count % table->fields;
    uint64_t row = element / table->columns * table->fields + field_of_interest(table);
    table->first_row =
        (uint64_t)page_start((int64_t)row, (int64_t)table->row_total, (int64_t)table->row_count);
}

static uint64_t first_in_row(const sheet *table, uint64_t row, uint64_t *count)
{
    uint64_t first = row / table->fields * table->columns + table->first_column;
    *count = first < table->elements ? TS_MIN(table->column_count, table->elements - first) : 0;
    return first;
}

static void cell_text(explorer *app, const sheet *table, ts_leaf leaf, ts_buffer *text)
{
    leaf_value value = cell_value(app, table->array->region, app->view.block, leaf);
    ts_buffer_clear(text);
    describe_value(app, &value, table->elements * table->fields > FEW_VALUES ? WIDEST_FLOAT : 0,
                   text);
}

// Returns whether a label or a value in the window needed more room than it had.
static bool widen(explorer *app, sheet *table, ts_buffer *text)
{
    int label = table->label_width, value = table->value_width;
    value =
        TS_MAX(value, snprintf(NULL, 0, "%" PRIu64, table->first_column + table->column_count - 1));
    row_label(table, table->row_total - 1, text);
    label = TS_MAX(label, TS_MIN(text_width(ts_buffer_text(text)), LONGEST_LABEL));
    for (uint64_t row = table->first_row; row < table->first_row + table->row_count; row++) {
        row_label(table, row, text);
        label = TS_MAX(label, TS_MIN(text_width(ts_buffer_text(text)), LONGEST_LABEL));
        uint64_t count, first = first_in_row(table, row, &count);
        for (uint64_t i = 0; i < count && value == table->value_width; i++) {
            cell_text(app, table, leaf_at(table, first + i, row % table->fields), text);
            value = TS_MAX(value, TS_MIN(text_width(text->data), WIDEST_VALUE));
        }
    }
    bool grew = label > table->label_width || value > table->value_width;
    table->label_width = label;
    table->value_width = value;
    return grew;
}

void sheet_fit(explorer *app, sheet *table, int width, int rows)
{
    ts_buffer text = {0};
    table->value_width = TS_MAX(table->value_width, NARROWEST_VALUE);
    do
        place_window(table, width, rows);
    while (widen(app, table, &text));
    free(text.data);
}

static area cell_place(const sheet *table, area row, uint64_t column)
{
    int width = table->value_width + MARGINS;
    return area_part(row, table->label_width + 1 + (int)column * width, 0, width, 1);
}

static void draw_cell(explorer *app, const sheet *table, area place, ts_leaf leaf, touches how)
{
    ts_buffer text = {0};
    cell_text(app, table, leaf, &text);
    mark access = touch_mark(how);
    style look = access.glyph                         ? access.look
                 : strcmp(text.data, GLYPH_UNWRITTEN) ? ROLE_TEXT
                                                      : ROLE_FAINT;
    if (how & TOUCH_SELECTED)
        look = ROLE_LINKED;
    bool selected = app->view.region == table->array->region &&
                    app->view.offset - leaf.offset < leaf.type->size;
    look = selected ? ROLE_STRONG | STYLE_REVERSE : look;
    area value = area_part(place, 0, 0, table->value_width, 1);
    area_fill(value, look & ~STYLE_UNDERLINE, " ");
    draw_fitted(value, TS_MAX(0, table->value_width - text_width(text.data)), 0, look, text.data);
    if (access.glyph)
        draw_text(place, table->value_width, 0, how & TOUCH_SELECTED ? ROLE_LINKED : access.look,
                  access.glyph);
    mark after = cell_mark(
        app, (memory_cell){table->array->region, app->view.block, leaf.offset, leaf.type->size});
    int after_x = TS_MIN(table->value_width + (access.glyph != NULL), place.width - 1);
    if (after.glyph)
        draw_text(place, after_x, 0, after.look, after.glyph);
    area_on_click(place, (request){.action = "select-cell",
                                   .numbers = {table->array->region, (int64_t)leaf.offset}});
    free(text.data);
}

static void draw_row(explorer *app, const sheet *table, area place, uint64_t row)
{
    ts_buffer label = {0};
    row_label(table, row, &label);
    area margin = area_part(place, 0, 0, table->label_width, 1);
    const char *text = ts_buffer_text(&label);
    draw_fitted(margin, TS_MAX(0, margin.width - text_width(text)), 0, ROLE_FAINT, text);
    free(label.data);
    uint64_t count, first = first_in_row(table, row, &count);
    if (!count)
        return;
    ts_leaf leaf = leaf_at(table, first, row % table->fields);
    touches *how = ts_alloc(count, sizeof *how);
    cell_touches(app,
                 (memory_cell){table->array->region, app->view.block, leaf.offset, leaf.type->size},
                 table->element->size, count, how);
    for (uint64_t i = 0; i < count; i++, leaf.offset += table->element->size)
        draw_cell(app, table, cell_place(table, place, i), leaf, how[i]);
    free(how);
}

static void draw_indices(const sheet *table, area row)
{
    bool wraps = !table->row_length && table->elements > table->columns;
    for (uint64_t i = 0; i < table->column_count; i++) {
        char index[sizeof "+18446744073709551615"];
        snprintf(index, sizeof index, "%s%" PRIu64, wraps ? "+" : "", table->first_column + i);
        draw_right(cell_place(table, row, i), table->value_width, 0, ROLE_FAINT, index);
    }
    if (table->first_column)
        draw_text(row, 0, 0, ROLE_STRONG, GLYPH_LEFT);
    if (table->first_column + table->column_count < table->columns)
        draw_text(row, row.width - 1, 0, ROLE_STRONG, GLYPH_RIGHT);
}

int sheet_draw(explorer *app, sheet *table, area place)
{
    // The indices give way if that lets all the values show, or most of those that fit.
    sheet_fit(app, table, place.width, place.height);
    bool needed = table->column_count < table->columns;
    bool affordable = table->row_total < (uint64_t)place.height ||
                      (table->row_total > (uint64_t)place.height && place.height > FEW_ROWS);
    bool indexed = table->elements > 1 && place.height > 1 && (needed || affordable);
    if (indexed) {
        sheet_fit(app, table, place.width, place.height - 1);
        draw_indices(table, area_row(place, 0));
    }
    for (uint64_t row = 0; row < table->row_count; row++)
        draw_row(app, table, area_row(place, (int)row + indexed), table->first_row + row);
    return table->label_width + (int)table->column_count * (table->value_width + MARGINS);
}

bool sheet_neighbour(const sheet *table, int across, int down, uint64_t *offset)
{
    int64_t fields = (int64_t)table->fields, columns = (int64_t)table->columns;
    int64_t element = (int64_t)(table->interest / table->element->size) + across;
    element = TS_MAX(0, TS_MIN(element, (int64_t)table->elements - 1));
    int64_t row = element / columns * fields + (int64_t)field_of_interest(table);
    int64_t wanted = TS_MAX(0, TS_MIN(row + down, (int64_t)table->row_total - 1));
    element = TS_MIN(wanted / fields * columns + element % columns, (int64_t)table->elements - 1);
    *offset = leaf_at(table, (uint64_t)element, (uint64_t)(wanted % fields)).offset;
    return !down || wanted != row;
}
