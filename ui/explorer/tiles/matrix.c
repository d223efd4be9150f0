// The geometry of a matrix, and its cells for a grid.
#include "explorer/tiles/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

#include "explorer/activity.h"

enum { SHORTEST_WRAPPED_ROW = 16 };

matrix matrix_of(const shown_array *array)
{
    const ts_type *type = array->memory.type;
    matrix of = {.array = array, .element = ts_innermost_element(type), .stages = 1};
    of.fields = ts_leaf_count(of.element);
    if (of.fields && of.element->size)
        of.count = TS_MIN(type->size, array->memory.size) / of.element->size;
    uint64_t rows = 0;
    for (; type->kind == TS_TYPE_ARRAY; type = type->element) {
        rows = of.pitch;
        of.pitch = type->count;
    }
    of.is_flat = !rows || !of.pitch;
    if (of.is_flat) {
        for (of.pitch = SHORTEST_WRAPPED_ROW; of.pitch * of.pitch < of.count;)
            of.pitch *= 2;
        of.pitch = TS_MAX(1, TS_MIN(of.pitch, of.count));
    }
    uint64_t all_rows = TS_MAX(1, (of.count + of.pitch - 1) / of.pitch);
    of.stage_rows = of.is_flat || !matrix_is_shared(&of) ? all_rows : rows;
    of.stages = (all_rows + of.stage_rows - 1) / of.stage_rows;
    return of;
}

bool matrix_holding(const explorer *app, uint32_t region, uint64_t offset, matrix *found)
{
    const shown_array *array = array_holding(app, region, offset);
    if (array)
        *found = matrix_of(array);
    return array && found->count && element_at(found, offset) < found->count;
}

box matrix_box(const matrix *of)
{
    return (box){{0, of->stages * of->stage_rows}, {0, of->pitch}};
}

box element_box(const matrix *of, uint64_t offset)
{
    uint64_t row = element_at(of, offset) / of->pitch, column = element_at(of, offset) % of->pitch;
    return (box){{row, row + 1}, {column, column + 1}};
}

void add_elements(const matrix *of, uint64_t offset, uint64_t size, span_list *elements)
{
    uint64_t begin = TS_MAX(offset, of->array->offset);
    uint64_t end = TS_MIN(offset + size, element_offset(of, of->count));
    if (begin < end)
        add_span(elements, element_at(of, begin), element_at(of, end - 1) + 1);
}

void describe_matrix_shape(const matrix *of, ts_buffer *text)
{
    if (of->is_flat)
        ts_buffer_printf(text, "%" PRIu64, of->count);
    else
        ts_buffer_printf(text, "%s%" PRIu64 GLYPH_TIMES "%" PRIu64,
                         of->array->origin == SHAPE_INFERRED ? GLYPH_INFERRED : "", of->stage_rows,
                         of->pitch);
}

static void describe_span(span part, const char *after, ts_buffer *text)
{
    ts_buffer_printf(text, "%" PRIu64, part.begin);
    if (span_length(part) > 1)
        ts_buffer_printf(text, ":%" PRIu64, part.end);
    ts_buffer_printf(text, "%s", after);
}

void describe_boxes(const matrix *of, const box_list *boxes, ts_buffer *text)
{
    box bounds = bounds_of(boxes);
    span flat = {0};
    uint64_t count = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        box each = boxes->items[i];
        flat = span_hull(flat, (span){each.rows.begin * of->pitch + each.columns.begin,
                                      (each.rows.end - 1) * of->pitch + each.columns.end});
        count += span_length(each.rows) * span_length(each.columns);
    }
    uint64_t room =
        of->is_flat ? span_length(flat) : span_length(bounds.rows) * span_length(bounds.columns);
    if (count < room)
        ts_buffer_printf(text, "%" PRIu64 " of ", count);
    ts_buffer_printf(text, "%s[", of->array->memory.name);
    if (!of->is_flat)
        describe_span(bounds.rows, ", ", text);
    describe_span(of->is_flat ? flat : bounds.columns, "]", text);
}

static bool holds(memory_cell cell, uint32_t region, ts_leaf leaf)
{
    return cell.region == region && spans_meet((span){cell.offset, cell.offset + cell.size},
                                               (span){leaf.offset, leaf.offset + leaf.type->size});
}

// Earlier accesses show for the selected thread alone: a whole phase's would light every cell.
static style touch_look(touches how)
{
    mark fresh = touch_mark(how & ~TOUCH_EARLIER);
    if (fresh.glyph)
        return fresh.look;
    return how & TOUCH_SELECTED ? touch_mark(how).look | STYLE_BOLD | STYLE_UNDERLINE : ROLE_TEXT;
}

static void decorate(const matrix_reader *reader, ts_leaf leaf, touches how, grid_cell *cell)
{
    explorer *app = reader->app;
    uint32_t region = reader->shown.array->region;
    cell->look = holds((memory_cell){app->view.region, 0, app->view.offset, 1}, region, leaf)
                     ? ROLE_STRONG | STYLE_REVERSE
                 : holds(reader->linked, region, leaf) ? ROLE_LINKED
                                                       : touch_look(how);
    cell->after =
        cell_mark(app, (memory_cell){region, app->view.block, leaf.offset, leaf.type->size});
    if (!cell->after.glyph && cell->look == ROLE_LINKED)
        cell->after = (mark){GLYPH_LINKED, ROLE_DIVERGED};
}

void read_matrix_cells(const matrix_reader *reader, uint64_t first_scalar, size_t count,
                       bool is_drawn, grid_cell *cells)
{
    const matrix *of = &reader->shown;
    uint32_t region = of->array->region, block = reader->app->view.block;
    uint64_t first = first_scalar / of->fields, size = of->element->size;
    size_t elements = (first_scalar + count - 1) / of->fields + 1 - first;
    touches *how = ts_alloc(elements, sizeof *how);
    if (is_drawn)
        cell_touches(reader->app, (memory_cell){region, block, element_offset(of, first), size},
                     size, elements, how);
    for (size_t i = 0; i < count; i++) {
        uint64_t element = (first_scalar + i) / of->fields;
        cells[i] = (grid_cell){0};
        if (element >= of->count)
            continue;
        ts_leaf leaf = ts_leaf_by_index(of->element, (first_scalar + i) % of->fields, NULL);
        leaf.offset += element_offset(of, element);
        cells[i].value = cell_value(reader->app, region, block, leaf);
        cells[i].click = (request){.action = "point-at", .numbers = {region, (int64_t)leaf.offset}};
        if (is_drawn)
            decorate(reader, leaf, how[element - first], &cells[i]);
    }
    free(how);
}

static void read_row(void *context, uint64_t row, uint64_t column, size_t count, bool is_drawn,
                     grid_cell *cells)
{
    const matrix_reader *reader = context;
    const matrix *of = &reader->shown;
    row += reader->stage * of->stage_rows;
    read_matrix_cells(reader, row * of->pitch * of->fields + column, count, is_drawn, cells);
}

value_grid matrix_grid(matrix_reader *reader, uint64_t offset_in_view)
{
    const matrix *of = &reader->shown;
    box kept = element_box(of, offset_in_view);
    uint64_t within = (offset_in_view - of->array->offset) % of->element->size;
    return (value_grid){.cells = {{0, of->stage_rows}, {0, of->pitch * of->fields}},
                        .row = kept.rows.begin % of->stage_rows,
                        .column = kept.columns.begin * of->fields +
                                  within * of->fields / of->element->size,
                        .fields = of->fields,
                        .row_stride = of->is_flat ? of->pitch : 0,
                        .read = read_row,
                        .context = reader};
}
